/* Reloads a server's certificates when the operator asks for it. */
#include <weft/tls.h>

WF_TASK(reload_on_signal, {
    wf_tls_server server;
    wf_signal watch;
    wf_status status;
}) {
    for (;;) {
        WF_TRY(wf_signal_arrived(self->watch));
        WF_AWAIT(self->status, wf_tls_server_reload(self->server, NULL));

        if (self->status == WF_CLOSED) break;
        if (self->status == WF_OK) {
            wf_log(WF_LOG_INFO, "reloaded the certificates");
        } else {
            wf_log(WF_LOG_ERROR, "kept the old certificates: %s", wf_message(self->status));
        }
    }
}
WF_END;

wf_status wf_tls_server_reload_on_signal(wf_tls_server server) {
    wf_signal watch;
    wf_status status = wf_signal_watch(WF_SIGNAL_RELOAD, &watch);
    if (status != WF_OK) return status;

    wf_op reloader = wf_call(reload_on_signal, .server = server, .watch = watch);
    return wf_give(wf_spawn_in(wf_service(), reloader), watch);
}
