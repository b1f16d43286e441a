/* A connection's task: it waits for requests, and has an engine serve them.
 *
 * This frame and its one wait are all that an idle connection costs here, so both stay small. */
#include "server/connection.h"

#include "server/h1_connection.h"
#include "server/h2_connection.h"
#include "server/https.h"
#include "server/idle.h"
#include "server/proxies.h"

static bool is_secure(const wf_http_service *service) {
    return service->options.tls.handle.node;
}

WF_TASK(connection, {
    wf_http_service *service;
    wf_stream peer;
    wf_status status;
    bool may_switch;
}) {
    wf_stream_set_stall_timeout(self->peer, self->service->options.stall_timeout);
    if (self->service->options.proxy_protocol) {
        WF_AWAIT(self->status, wf_hear_proxy(self->service, self->peer));
    }
    if (self->status == WF_OK) {
        WF_AWAIT(self->status, wf_await_first_request(self->service, self->peer));
    }
    if (self->status == WF_OK && is_secure(self->service)) {
        WF_AWAIT(self->status, wf_https_begin(self->service, &self->peer));
        if (self->status == WF_OK) {
            WF_AWAIT(self->status, wf_await_first_request(self->service, self->peer));
        }
        if (self->status == WF_OK && wf_https_chose_http2(self->peer)) {
            self->status = WF_UNSUPPORTED;
        }
    }

    /* The client has spoken. WF_UNSUPPORTED says that it has done so in HTTP/2. That must come
     * first, or a proxy that speaks HTTP/1.1 could be made to pass requests that it cannot see. */
    self->may_switch = !is_secure(self->service) && !self->service->options.http2.disabled;
    while (self->status == WF_OK) {
        wf_op rest;
        self->status = wf_h1_serve(self->service, self->peer, self->may_switch, &rest);
        if (self->status == WF_PENDING) WF_AWAIT(self->status, rest);
        if (self->status != WF_OK) break;

        self->may_switch = false;
        WF_AWAIT(self->status, wf_await_next_request(self->service, self->peer));
    }
    if (self->status == WF_UNSUPPORTED) {
        WF_AWAIT(self->status, wf_h2_serve(self->service, self->peer));
    }

    /* Clients vanish all the time. That is no failure of the server's, and not worth a log line. */
    if (self->status == WF_CLOSED || self->status == WF_TIMED_OUT) {
        /* So that close_notify leaves in one send with the last reply. */
        if (is_secure(self->service)) wf_half_close(self->peer);
        WF_AWAIT(self->status, wf_flush(self->peer));
    }
    if (self->status != WF_OK) wf_abort(self->peer);
    if (self->status == WF_NO_MEMORY) wf_log_limited(WF_LOG_ERROR, "serve HTTP: out of memory");
    wf_admission_leave(&self->service->admission);
}
WF_END;

void wf_spawn_connection(wf_http_service *service, wf_stream peer) {
    if (!wf_admit(&service->admission, peer)) return;

    wf_task task = wf_spawn(connection, .service = service, .peer = peer);
    wf_give(task, peer);
    if (!task.handle.node) wf_admission_leave(&service->admission);
}
