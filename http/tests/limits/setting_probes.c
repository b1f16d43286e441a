/* The ranges of settings. A simulation checks them all, but starts no threads for them. */
#include <weft/net.h>

#include "probe.h"

WF_TASK(open_executor, { wf_executor executor; }) {
    WF_TRY(wf_executor_open(&(wf_executor_options){.threads = (int)amount}, &self->executor));
}
WF_END;

WF_TASK(allow_head, { wf_listener listener; }) {
    static const wf_route no_routes[] = {{0}};

    WF_TRY(wf_listen("127.0.0.1:0", NULL, &self->listener));
    WF_TRY(wf_race(
        NULL, wf_http_serve(self->listener, no_routes, &(wf_http_options){.max_head_size = amount}),
        wf_sleep(MOMENT)));
}
WF_END;

WF_TASK(keep_sessions, {
    wf_tls_server_options options;
    wf_tls_server server;
}) {
    self->options.session_lifetime = (wf_duration)amount;
    WF_TRY(wf_tls_self_signed(NULL, &self->options.certificate));
    WF_TRY(wf_tls_server_open(&self->options, &self->server));
}
WF_END;

const probe setting_probes[] = {
    PROBE_VARIABLE("Workers", "WEFT_WORKERS"),
    PROBE_VARIABLE("Threads of the blocking pool", "WEFT_BLOCKING"),
    PROBE_VARIABLE("Milliseconds before a turn is logged", "WEFT_LONG_TURN_MS"),
    PROBE("Threads of an executor", open_executor),
    PROBE("The limit on a request's head", allow_head),
    PROBE("A TLS session's lifetime", keep_sessions),
    {0},
};
