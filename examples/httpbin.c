/* A server to try clients against, with a route for each way to read a request or to reply. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/http_program.h"

#define LARGEST_COUNT INT64_C(1000000000000)

/* ---- Handlers that never wait ---- */

static wf_status index_page(wf_request *request) {
    return wf_replyf(request, 200,
                     "Try /echo, /delay/{ms}, /bytes/{n}, /stream/{n}, /status/{code}, /headers, "
                     "/form, /upload, /events, /ws, /ip, /metrics, /healthz, /readyz or "
                     "/debug/tasks.\n");
}

static wf_status status_code(wf_request *request) {
    int64_t code;
    wf_status status = wf_param_integer(request, "code", 200, 599, &code);
    if (status != WF_OK) return status;

    return wf_replyf(request, (int)code, "%s\n", wf_http_reason((int)code).data);
}

static wf_status client_ip(wf_request *request) {
    wf_address client;
    char text[WF_ADDRESS_TEXT_SIZE];
    bool is_known = wf_client_address(request, &client) == WF_OK;

    return wf_replyf(request, 200, "%s over %s\n",
                     is_known ? wf_ip_format(&client, text) : "unknown",
                     wf_client_is_secure(request) ? "https" : "http");
}

static wf_status put_line(wf_stream out, const char *name, const char *separator, wf_bytes value) {
    const wf_bytes pieces[] = {wf_string(name), wf_string(separator), value, wf_string("\n")};
    wf_status status = WF_OK;
    for (size_t i = 0; status == WF_OK && i < WF_COUNT_OF(pieces); i++)
        status = wf_stream_put(out, pieces[i]);
    return status;
}

static wf_status headers(wf_request *request) {
    wf_fields all = wf_headers(request);
    wf_stream out;

    wf_status status = wf_reply_stream(request, 200, WF_UNKNOWN_LENGTH, &out);
    for (size_t i = 0; status == WF_OK && i < all.count; i++)
        status = put_line(out, all.items[i].name.data, ": ", all.items[i].value);
    return status;
}

static wf_status form(wf_request *request) {
    wf_field_set sets[2];
    wf_stream out;

    wf_status status = wf_query_fields(request, &sets[0]);
    if (status == WF_OK) status = wf_form_fields(request, &sets[1]);
    if (status == WF_OK) status = wf_reply_stream(request, 200, WF_UNKNOWN_LENGTH, &out);

    for (const wf_field_set *set = sets; set < sets + WF_COUNT_OF(sets); set++) {
        for (size_t i = 0; status == WF_OK && i < set->count; i++)
            status = put_line(out, set->items[i].name, "=", set->items[i].value);
    }
    return status;
}

/* ---- Handlers that wait ---- */

WF_TASK(echo, {
    wf_request *request;
    wf_stream in, out;
}) {
    WF_TRY(wf_body_stream(self->request, &self->in));

    /* A fault in what arrives first can still get a 400. A later one aborts the reply. */
    WF_TRY(wf_readable(self->in));
    WF_TRY(wf_race(NULL, wf_broken(self->in), wf_always(WF_OK)));

    wf_set_header(self->request, "Content-Type", "application/octet-stream");
    WF_TRY(wf_reply_stream(self->request, 200, wf_body_length(self->request), &self->out));
    WF_TRY(wf_copy(self->in, self->out, WF_NO_LIMIT, NULL));
}
WF_END;

WF_TASK(delay, {
    wf_request *request;
    int64_t millis;
}) {
    WF_TRY(wf_param_integer(self->request, "ms", 0, 3600000, &self->millis));
    WF_TRY(wf_sleep(WF_MILLIS(self->millis)));
    WF_RETURN(wf_reply(self->request, 200, wf_string("ok")));
}
WF_END;

WF_TASK(bytes, {
    wf_request *request;
    int64_t left;
    wf_stream out;
    wf_bytes piece;
}) {
    static const char zeros[64 * 1024];

    WF_TRY(wf_param_integer(self->request, "n", 0, LARGEST_COUNT, &self->left));
    wf_set_header(self->request, "Content-Type", "application/octet-stream");
    WF_TRY(wf_reply_stream(self->request, 200, self->left, &self->out));

    while (self->left > 0 && wf_reply_has_body(self->request)) {
        self->piece = (wf_bytes){zeros, sizeof zeros};
        if (self->left < (int64_t)sizeof zeros) self->piece.size = (size_t)self->left;

        WF_TRY(wf_write_borrowed(self->out, self->piece, NULL, NULL));
        self->left -= (int64_t)self->piece.size;
    }
}
WF_END;

WF_TASK(lines, {
    wf_request *request;
    int64_t count, sent;
    wf_stream out;
    char line[32];
}) {
    WF_TRY(wf_param_integer(self->request, "n", 0, LARGEST_COUNT, &self->count));
    WF_TRY(wf_reply_stream(self->request, 200, WF_UNKNOWN_LENGTH, &self->out));

    while (self->sent < self->count && wf_reply_has_body(self->request)) {
        snprintf(self->line, sizeof self->line, "line %" PRId64 "\n", ++self->sent);
        WF_TRY(wf_write(self->out, wf_string(self->line)));
    }
}
WF_END;

/* Takes a multipart form of any size. */
WF_TASK(upload, {
    wf_request *request;
    const wf_form_field *part;
    wf_bytes piece;
    unsigned long long parts, size;
}) {
    for (;; self->parts++) {
        WF_TRY(wf_next_part(self->request, &self->part));
        if (!self->part) break;

        do {
            WF_TRY(wf_read_part(self->request, &self->piece));
            self->size += self->piece.size;
        } while (self->piece.size > 0);
    }
    WF_RETURN(wf_replyf(self->request, 200, "parts=%llu\nbytes=%llu\n", self->parts, self->size));
}
WF_END;

WF_TASK(ticks, {
    wf_request *request;
    unsigned long long count;
    char id[24];
}) {
    for (;;) {
        snprintf(self->id, sizeof self->id, "%llu", ++self->count);
        WF_TRY(wf_send_event(self->request, (wf_event){.id = self->id, .data = "tick"}));
        WF_TRY(wf_sleep(WF_MILLIS(200)));
    }
}
WF_END;

/* A client that reconnects goes on from the last event that it saw. */
static wf_status events(wf_request *request) {
    const char *last = wf_header(request, "Last-Event-ID");
    return wf_reply_events(request, ticks, .request = request,
                           .count = last ? strtoull(last, NULL, 10) : 0);
}

WF_TASK(echo_messages, {
    wf_request *request;
    wf_websocket socket;
    wf_websocket_message message;
}) {
    WF_TRY(wf_websocket_accept(self->request, &(wf_websocket_options){.compression = true},
                               &self->socket));
    for (;;) {
        WF_TRY(wf_websocket_receive(self->socket, &self->message));
        if (self->message.kind == WF_WEBSOCKET_CLOSE) break;
        WF_TRY(wf_websocket_send(self->socket, self->message.kind, self->message.data));
    }
}
WF_END;

static const wf_route routes[] = {
    WF_USE(wf_measure_requests),
    WF_ROUTE("GET /", index_page),
    WF_ROUTE("GET /ip", client_ip),
    WF_ROUTE("/status/{code}", status_code),
    WF_ROUTE("/headers", headers),
    WF_ROUTE("/form", form, .reads_body = true, .max_body_size = (size_t)16 * 1024 * 1024),
    WF_ROUTE("/echo", WF_TASK_HANDLER(echo)),
    WF_ROUTE("/delay/{ms}", WF_TASK_HANDLER(delay)),
    WF_ROUTE("GET /bytes/{n}", WF_TASK_HANDLER(bytes)),
    WF_ROUTE("GET /stream/{n}", WF_TASK_HANDLER(lines)),
    WF_ROUTE("POST /upload", WF_TASK_HANDLER(upload)),
    WF_ROUTE("GET /events", events),
    WF_ROUTE("GET /ws", WF_TASK_HANDLER(echo_messages)),
    WF_ROUTE("GET /healthz", wf_serve_health),
    WF_ROUTE("GET /readyz", wf_serve_readiness),
    WF_ROUTE("GET /metrics", wf_serve_metrics),
    WF_ROUTE("GET /debug/tasks", wf_serve_tasks),
    {0},
};

int main(int argc, char **argv) {
    example_http server = {
        .program = {.name = "httpbin", .summary = "Answers in many ways, to test HTTP clients."}};
    example_http_parse(&server, argc, argv);
    return example_http_main(&server, routes);
}
