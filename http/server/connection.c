/* A connection's task: it waits for requests, and has an engine serve them.
 *
 * This frame and its one wait are all that an idle connection costs here, so both stay small. */
#include "server/connection.h"

#include "server/h1_connection.h"
#include "server/https.h"
#include "server/idle.h"

WF_TASK(connection, {
    wf_http_service *service;
    wf_stream peer;
    wf_status status;
}) {
    wf_stream_set_stall_limit(self->peer, self->service->options.stall_timeout);
    WF_AWAIT(self->status, wf_await_first_request(self->service, self->peer));
    if (self->status == WF_OK && self->service->options.tls.handle.node) {
        WF_AWAIT(self->status, wf_https_begin(self->service, &self->peer));
        if (self->status == WF_OK) {
            WF_AWAIT(self->status, wf_await_first_request(self->service, self->peer));
        }
    }

    /* The client has spoken. From here on, `peer` must carry plain HTTP/1.1. */
    while (self->status == WF_OK) {
        wf_op rest;
        self->status = wf_h1_serve(self->service, self->peer, &rest);
        if (self->status == WF_PENDING) WF_AWAIT(self->status, rest);
        if (self->status != WF_OK) break;

        WF_AWAIT(self->status, wf_await_next_request(self->service, self->peer));
    }

    /* Clients vanish all the time. That is no failure of the server's, and not worth a log line. */
    if (self->status == WF_CLOSED || self->status == WF_TIMED_OUT) {
        WF_AWAIT(self->status, wf_flush(self->peer));
    }
    if (self->status != WF_OK) wf_abort(self->peer);
    if (self->status == WF_NO_MEMORY) wf_log_limited(WF_LOG_ERROR, "serve HTTP: out of memory");
}
WF_END;

void wf_spawn_connection(wf_http_service *service, wf_stream peer) {
    wf_give(wf_spawn(connection, .service = service, .peer = peer), peer);
}
