/* What the scenario's client does, and what it demands of the answers. */
#include <stdio.h>

#include "scenario.h"

static wf_status check_text(wf_bytes actual, size_t offset, size_t size) {
    const char *expected = scenario_text(0).data + offset;
    if (actual.size == size && (size == 0 || memcmp(actual.data, expected, size) == 0))
        return WF_OK;

    return wf_fail(WF_FAILED, "got %zu bytes that are not the %zu from %zu", actual.size, size,
                   offset);
}

/* An empty piece is the end, and is right only when nothing is left. */
static wf_status check_piece(wf_bytes piece, size_t offset, size_t whole_size) {
    size_t left = whole_size - offset;
    return check_text(piece, offset, piece.size > 0 && piece.size < left ? piece.size : left);
}

WF_TASK(ask, {
    const errand *job;
    const char *path;
    wf_client_request request;
    wf_response **response;
    char url[128];
}) {
    snprintf(self->url, sizeof self->url, "%s://%s%s", self->job->is_secure ? "https" : "http",
             self->job->authority, self->path);
    self->request.url = self->url;
    WF_TRY(wf_http_send(self->job->client, &self->request, self->response));

    const char *version = wf_response_version(*self->response);
    if ((strcmp(version, "HTTP/1.1") != 0) != self->job->prefers_http2)
        WF_RETURN(wf_fail(WF_FAILED, "%s came over %s", self->path, version));

    int status = wf_response_status(*self->response);
    if (status != 200) {
        WF_RETURN(wf_fail(status >= 500 || status == 408 ? WF_REFUSED : WF_FAILED, "%s gave %d: %s",
                          self->path, status, wf_text(*self->response)));
    }
    wf_give_back_all();
}
WF_END;

#define ASK(at, ...) \
    wf_call(ask, .job = &self->job, .path = at, .response = &self->response, __VA_ARGS__)

/* A whole body each way. */
WF_TASK(exchange, {
    errand job;
    const char *format;
    bool sends;
    wf_response *response;
    char path[32];
}) {
    snprintf(self->path, sizeof self->path, self->format, self->job.size);
    WF_TRY(ASK(self->path, .request.method = self->sends ? "POST" : "GET",
               .request.body = scenario_text(self->sends ? self->job.size : 0)));

    if (self->job.kind == ERRAND_CUT) WF_RETURN(wf_fail(WF_FAILED, "a cut body seemed whole"));
    WF_TRY(check_text(wf_response_body(self->response), 0, self->job.size));
}
WF_END;

WF_TASK(expect_cut, {
    errand job;
    wf_status status;
}) {
    WF_AWAIT(self->status, wf_call(exchange, .job = self->job, .format = "/cut/%zu"));
    if (self->status == WF_FAILED || self->status == WF_TIMED_OUT) WF_RETURN(self->status);
}
WF_END;

WF_TASK(feed, {
    wf_stream to;
    size_t size;
}) {
    WF_TRY(wf_write(self->to, scenario_text(self->size / 2)));
    WF_TRY(wf_sleep(WF_MILLIS(4)));
    WF_TRY(wf_write(
        self->to, (wf_bytes){scenario_text(0).data + self->size / 2, self->size - self->size / 2}));
    WF_TRY(wf_half_close(self->to));
}
WF_END;

WF_TASK(hear_back, {
    errand job;
    wf_stream source, body;
    wf_response *response;
    wf_bytes piece;
    size_t heard;
}) {
    WF_TRY(ASK("/relay", .request.body_stream = self->source, .request.streams_response = true));
    WF_TRY(wf_response_stream(self->response, &self->body));

    do {
        WF_TRY(wf_read(self->body, &self->piece));
        WF_TRY(check_piece(self->piece, self->heard, self->job.size));
        self->heard += self->piece.size;
    } while (self->piece.size > 0);
}
WF_END;

WF_TASK(stream_both_ways, {
    errand job;
    wf_stream ends[2];
}) {
    WF_TRY(wf_stream_pair(&self->ends[0], &self->ends[1]));
    WF_TRY(wf_all(wf_call(feed, .to = self->ends[0], .size = self->job.size),
                  wf_call(hear_back, .job = self->job, .source = self->ends[1])));
}
WF_END;

WF_TASK(abandon, {
    errand job;
    wf_response *response;
}) {
    WF_TRY(ASK("/endless", .request.streams_response = true));
}
WF_END;

WF_TASK(chat, {
    errand job;
    wf_websocket socket;
    wf_websocket_message message;
    size_t size;
    char url[128];
}) {
    snprintf(self->url, sizeof self->url, "%s://%s/chat", self->job.is_secure ? "wss" : "ws",
             self->job.authority);
    WF_TRY(wf_websocket_connect(self->job.client, self->url,
                                &(wf_websocket_options){.compression = self->job.size % 2},
                                &self->socket));

    for (self->size = self->job.size; self->size > 0; self->size /= 64) {
        WF_TRY(wf_websocket_send(self->socket, WF_WEBSOCKET_TEXT, scenario_text(self->size)));
        WF_TRY(wf_websocket_receive(self->socket, &self->message));
        if (self->message.kind == WF_WEBSOCKET_CLOSE)
            WF_RETURN(wf_fail(WF_CLOSED, "the chat closed with %d", self->message.close_code));
        WF_TRY(check_text(self->message.data, 0, self->size));
    }
}
WF_END;

wf_op errand_run(errand job) {
    switch (job.kind) {
    case ERRAND_ECHO:
        return wf_call(exchange, .job = job, .format = "/echo", .sends = true);
    case ERRAND_STREAM:
        return wf_call(stream_both_ways, .job = job);
    case ERRAND_DOWNLOAD:
        return wf_call(exchange, .job = job, .format = "/moved/%zu");
    case ERRAND_CUT:
        return wf_call(expect_cut, .job = job);
    case ERRAND_ABANDON:
        return wf_call(abandon, .job = job);
    case ERRAND_IGNORED:
        return wf_call(exchange, .job = job, .format = "/text/%zu", .sends = true);
    case ERRAND_FILE:
        return wf_call(exchange, .job = job, .format = "/file/%zu");
    default:
        return wf_call(chat, .job = job);
    }
}
