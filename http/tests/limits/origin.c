/* The routes of the server that the probes try. */
#include "origin.h"

#include <inttypes.h>
#include <stdlib.h>

#include "script.h"

enum {
    PIECE_BYTES = 16 * 1024,
    WIDE_FIELD_BYTES = 4096
};

struct origin_state origin;

/* ---- Tallies ---- */

static wf_status reply_tally(wf_request *request, uint64_t count) {
    wf_set_header(request, TALLY_HEADER, wf_request_format(request, "%" PRIu64, count));
    return wf_reply(request, 200, wf_string(""));
}

static wf_status tally_nothing(wf_request *request) {
    return reply_tally(request, 0);
}

static wf_status tally_request(wf_request *request) {
    return reply_tally(request, tally(wf_string(wf_target(request))) + tally(wf_body(request)) +
                                    tally_fields(wf_headers(request)) +
                                    tally_fields(wf_trailers(request)));
}

static wf_status tally_form(wf_request *request) {
    wf_field_set form;
    wf_status status = wf_form_fields(request, &form);
    if (status != WF_OK) return status;

    uint64_t count = 0;
    for (size_t index = 0; index < form.count; index++)
        count += tally(wf_string(form.items[index].name));
    return reply_tally(request, count);
}

static wf_status tally_id(wf_request *request) {
    return reply_tally(request, tally(wf_string(wf_request_id(request))));
}

static wf_status set_cookie(wf_request *request) {
    wf_set_cookie(request, "c", wf_header(request, "X-Cookie"), NULL);
    return reply_tally(request, tally_fields(wf_reply_headers(request)));
}

/* ---- For clients ---- */

/* The client's port tells one connection from another. */
static wf_status tell_port(wf_request *request) {
    wf_address client;
    wf_status status = wf_client_address(request, &client);
    return status == WF_OK ? wf_replyf(request, 200, "%d", client.port) : status;
}

static wf_status reply_widely(wf_request *request) {
    const char *value = wf_request_format(request, "%0*d", WIDE_FIELD_BYTES, 0);
    for (uint64_t count = 0; count < amount / WIDE_FIELD_BYTES; count++)
        wf_add_header(request, "X-Wide", value);
    return tally_nothing(request);
}

static wf_status hop(wf_request *request) {
    uint64_t made = strtoull(wf_param(request, "made"), NULL, 10);
    if (made == amount) return tally_nothing(request);
    return wf_redirect(request, 302, wf_request_format(request, "/hop/%" PRIu64, made + 1));
}

/* ---- Handlers that last ---- */

static void note_end(void *unused) {
    (void)unused;
    origin.running--;
}

static wf_status note_start(void) {
    origin.running++;
    return wf_own(NULL, note_end, NULL);
}

WF_TASK(hold, { wf_request *request; }) {
    WF_TRY(note_start());
    WF_TRY(wf_never());
}
WF_END;

WF_TASK(doze, { wf_request *request; }) {
    WF_TRY(wf_sleep((wf_duration)amount));
    WF_RETURN(tally_nothing(self->request));
}
WF_END;

WF_TASK(produce, {
    wf_request *request;
    wf_stream body;
    uint64_t left;
    size_t size;
    char piece[PIECE_BYTES];
}) {
    memset(self->piece, '~', sizeof self->piece);
    WF_TRY(note_start());
    WF_TRY(wf_reply_stream(self->request, 200, WF_UNKNOWN_LENGTH, &self->body));

    self->left = strtoull(wf_param(self->request, "size"), NULL, 10);
    for (; self->left > 0; self->left -= self->size) {
        self->size = self->left < PIECE_BYTES ? self->left : PIECE_BYTES;
        WF_TRY(wf_write(self->body, (wf_bytes){self->piece, self->size}));
    }
}
WF_END;

/* Answers each message with its tally; or at /socket?close, begins by closing. */
WF_TASK(converse, {
    wf_request *request;
    wf_websocket socket;
    wf_websocket_message message;
    char answer[24];
}) {
    WF_TRY(wf_websocket_accept(self->request, NULL, &self->socket));
    if (wf_query(self->request, "close"))
        WF_TRY(wf_websocket_close(self->socket, WF_WEBSOCKET_NORMAL, NULL));

    for (;;) {
        WF_TRY(wf_websocket_receive(self->socket, &self->message));
        if (self->message.kind == WF_WEBSOCKET_CLOSE) break;

        snprintf(self->answer, sizeof self->answer, "%" PRIu64, tally(self->message.data));
        WF_TRY(wf_websocket_send(self->socket, WF_WEBSOCKET_TEXT, wf_string(self->answer)));
    }
}
WF_END;

/* ---- The server ---- */

static wf_access_log access_log;

static const wf_route routes[] = {
    WF_ROUTE("/", tally_request, .reads_body = true),
    WF_ROUTE("/ignore", tally_nothing),
    WF_ROUTE("/form", tally_form, .reads_body = true),
    WF_ROUTE("/cookie", set_cookie),
    WF_ROUTE("/port", tell_port),
    WF_ROUTE("/wide", reply_widely),
    WF_ROUTE("/hop/{made}", hop),
    WF_ROUTE("/hold", WF_TASK_HANDLER(hold)),
    WF_ROUTE("/doze", WF_TASK_HANDLER(doze)),
    WF_ROUTE("/socket", WF_TASK_HANDLER(converse)),
    WF_GROUP(WF_GZIP, WF_ROUTE("/produce/{size}", WF_TASK_HANDLER(produce))),
    WF_GROUP(WF_REQUEST_ID, WF_ROUTE("/id", tally_id)),
    WF_GROUP(WF_ACCESS_LOG(&access_log), WF_ROUTE("/logged", tally_request)),
    {0},
};

WF_TASK(serve, {
    wf_stream log_output;
    wf_listener listener;
}) {
    WF_TRY(wf_stream_pair(&self->log_output, &origin.log));
    WF_TRY(wf_access_log_open(self->log_output, WF_ACCESS_COMBINED, &access_log));

    WF_TRY(wf_simulate_host("origin"));
    WF_TRY(wf_listen(":80", NULL, &self->listener));
    WF_TRY(wf_http_serve(self->listener, routes, NULL));
}
WF_END;

wf_op origin_serve(void) {
    return wf_call(serve);
}
