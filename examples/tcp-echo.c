/* A TCP server that sends back whatever it receives: a listening loop on every worker, and a task
 * for every connection. Given a certificate, it does so over TLS. */
#include <weft/tls.h>

#include "support/program.h"
#include "support/tls_program.h"

#define IDLE_TIMEOUT WF_SECONDS(30)
#define DRAIN_TIMEOUT WF_SECONDS(5)

WF_TASK(echo, {
    wf_stream peer;
    wf_bytes data;
}) {
    for (;;) {
        WF_TRY(wf_within(IDLE_TIMEOUT, wf_read(self->peer, &self->data)));
        if (self->data.size == 0) WF_RETURN(WF_OK);
        WF_TRY(wf_write(self->peer, self->data));
    }
}
WF_END;

WF_TASK(secure_echo, {
    wf_tls_server tls;
    wf_stream peer;
    wf_status status;
}) {
    WF_TRY(wf_tls_accept(self->tls, self->peer, NULL, &self->peer));
    WF_AWAIT(self->status, wf_call(echo, .peer = self->peer));

    /* Many clients hang up without close_notify. To an echo, that is an end like any other. */
    if (self->status != WF_TRUNCATED) WF_RETURN(self->status);
    wf_abort(self->peer);
}
WF_END;

static wf_op converse(const wf_tls_server *tls, wf_stream peer) {
    return tls ? wf_call(secure_echo, .tls = *tls, .peer = peer) : wf_call(echo, .peer = peer);
}

WF_TASK(accept_loop, {
    wf_listener listener;
    const wf_tls_server *tls; /* NULL for plain TCP */
    wf_stream peer;
    wf_op stop;
    int winner;
    wf_status status;
}) {
    self->stop = wf_shutdown_requested();

    for (;;) {
        WF_AWAIT(self->status,
                 wf_first(&self->winner, self->stop, wf_accept(self->listener, &self->peer)));

        /* Another worker's loop may have stopped, and closed the listener, a moment earlier. */
        if (self->status == WF_OK ? self->winner == 0 : self->status == WF_CLOSED) break;
        if (self->status == WF_OK)
            wf_give(wf_spawn_op(converse(self->tls, self->peer)), self->peer);
    }
    wf_close(self->listener);

    /* If the time passes, this task fails, which cancels the connections that are left. */
    WF_TRY(wf_within(DRAIN_TIMEOUT, wf_children()));
}
WF_END;

WF_TASK(serve, {
    const char *address;
    const example_tls *tls_flags;
    wf_tls_server tls_server;
    const wf_tls_server *tls;
    wf_listener listener;
    wf_status status;
}) {
    WF_TRY(example_tls_open(self->tls_flags, &self->tls_server));
    if (example_tls_is_on(self->tls_flags)) self->tls = &self->tls_server;

    WF_TRY(wf_listen(self->address, NULL, &self->listener));
    WF_TRY(example_announce(self->tls ? "tls" : "tcp", self->listener));

    WF_AWAIT(self->status, wf_on_every_worker(
                               wf_call(accept_loop, .listener = self->listener, .tls = self->tls)));
    WF_RETURN(self->status == WF_TIMED_OUT ? WF_OK : self->status);
}
WF_END;

int main(int argc, char **argv) {
    example_tls tls = {0};
    example_program program = {
        .name = "tcp-echo",
        .summary = "Sends back whatever each client sends.",
        .flags = example_tls_flags(&tls),
        .listen = "127.0.0.1:7000",
    };
    example_parse(&program, argc, argv);

    return wf_main(NULL, serve, .address = program.listen, .tls_flags = &tls);
}
