/* What handlers ask of HTTP/2: the request's body off a stream, and the reply onto it. */
#include "server/h2_exchange.h"

#include "server/exchange.h"

enum {
    /* The start of the arena. The request's head is in the stream's. */
    ARENA_BYTES = 1024
};

typedef struct h2_exchange {
    wf_request request;
    wf_h2_stream *stream;
    wf_h2_exchanges *siblings;
    max_align_t storage[ARENA_BYTES / sizeof(max_align_t)];
} h2_exchange;

static h2_exchange *exchange_of(wf_request *request) {
    return WF_CONTAINER_OF(request, h2_exchange, request);
}

static wf_h2_stream *stream_of(wf_request *request) {
    return exchange_of(request)->stream;
}

/* ---- The request's body ---- */

static wf_status receive(wf_request *request, wf_bytes *piece) {
    wf_h2_stream *stream = stream_of(request);
    wf_status status = wf_h2_read(stream, piece);
    if (status != WF_OK || piece->size > 0) return status;

    if (stream->refusal) {
        return wf_request_refuse(request, stream->refusal == 431 ? WF_TOO_LARGE : WF_PROTOCOL,
                                 stream->refusal, stream->refusal_reason);
    }
    request->body->trailers = stream->trailers;
    return WF_OK;
}

static wf_op receivable(wf_request *request) {
    return wf_h2_await_input(&exchange_of(request)->stream);
}

static wf_status send_continue(wf_request *request) {
    return wf_h2_send_continue(stream_of(request));
}

/* ---- The reply ---- */

static size_t list_defaults(wf_request *request, wf_field *fields) {
    size_t count = 0;
    if (wf_reply_wants_default(request, WF_DEFAULT_SERVER)) {
        fields[count++] = (wf_field){WF_LITERAL("server"), WF_LITERAL(WF_SERVER_NAME)};
    }
    if (wf_reply_wants_default(request, WF_DEFAULT_DATE)) {
        fields[count++] = (wf_field){WF_LITERAL("date"), wf_service_date(request->service)};
    }
    if (wf_reply_wants_default(request, WF_DEFAULT_CONTENT_TYPE)) {
        fields[count++] = (wf_field){WF_LITERAL("content-type"), WF_LITERAL(WF_PLAIN_TEXT)};
    }
    return count;
}

static wf_status send_head(wf_request *request, wf_bytes body, bool last) {
    wf_h2_stream *stream = stream_of(request);
    const wf_reply_state *reply = &request->reply;

    /* A request that was turned away has lost its method, and may have been a HEAD. */
    if (stream->refusal && wf_same_bytes(stream->head.method, WF_LITERAL("HEAD"))) body.size = 0;

    wf_field defaults[3];
    wf_h2_message message = {
        .fields = wf_field_list_view(&reply->headers),
        .constants = {defaults, list_defaults(request, defaults)},
        .length = wf_status_allows_body(reply->status) ? reply->length : WF_UNKNOWN_LENGTH,
        .has_body = !last || body.size > 0,
    };

    wf_status status = wf_h2_respond(stream, reply->status, &message);
    return status == WF_OK && body.size > 0 ? wf_h2_finish(stream, body, (wf_fields){0}) : status;
}

static wf_status send_body(wf_request *request, wf_bytes data, bool last) {
    if (!last) return wf_h2_write(stream_of(request), data);
    return wf_h2_finish(stream_of(request), data, wf_field_list_view(&request->reply.trailers));
}

static wf_status send_borrowed(wf_request *request, wf_bytes body, void (*release)(void *),
                               void *context) {
    wf_h2_stream *stream = stream_of(request);
    wf_status status = wf_h2_write_borrowed(stream, body, release, context);
    return status == WF_OK ? wf_h2_finish(stream, (wf_bytes){0}, (wf_fields){0}) : status;
}

static wf_op sendable(wf_request *request) {
    return wf_h2_await_room(&exchange_of(request)->stream);
}

static bool has_room(wf_request *request) {
    return wf_h2_has_room(&exchange_of(request)->stream);
}

static const wf_exchange_kind h2_exchange_kind = {
    .receive = receive,
    .receivable = receivable,
    .send_continue = send_continue,
    .send_head = send_head,
    .send_body = send_body,
    .send_borrowed = send_borrowed,
    .sendable = sendable,
    .has_room = has_room,
};

/* ---- From the head to the end ---- */

static h2_exchange *open_exchange(wf_h2_exchanges *exchanges, wf_h2_stream *stream) {
    h2_exchange *exchange = wf_alloc(sizeof *exchange);
    if (!exchange) return NULL;

    exchange->request.kind = &h2_exchange_kind;
    exchange->request.service = exchanges->service;
    exchange->request.connection = exchanges->pump->connection;
    exchange->request.head = stream->head;
    wf_arena_init(&exchange->request.arena, exchange->storage, sizeof exchange->storage);
    exchange->stream = stream;
    exchange->siblings = exchanges;
    exchanges->count++;
    return exchange;
}

static void close_exchange(void *pointer) {
    h2_exchange *exchange = pointer;
    wf_request_release(&exchange->request);
    wf_arena_release(&exchange->request.arena);
    wf_h2_release(exchange->stream);

    exchange->siblings->count--;
    wf_h2_stir(&exchange->siblings->pump->session);
    wf_free(exchange, sizeof *exchange);
}

/* A reset is the client's affair, and not worth a log line. */
WF_TASK(serve_stream, {
    wf_request *request;
    wf_status ignored;
}) {
    WF_AWAIT(self->ignored,
             wf_race(NULL, wf_request_finish(self->request),
                     self->request->match.endpoint->survives_reset
                         ? wf_never()
                         : wf_h2_await_failure(&exchange_of(self->request)->stream)));
}
WF_END;

static void start_exchange(h2_exchange *exchange) {
    wf_request *request = &exchange->request;
    const wf_h2_stream *stream = exchange->stream;

    if (stream->refusal) wf_request_turn_away(request, stream->refusal, stream->refusal_reason);
    if (stream->refusal || wf_request_start(request)) {
        close_exchange(exchange);
        return;
    }

    wf_resource ownership;
    if (wf_own(exchange, close_exchange, &ownership) != WF_OK) return;
    wf_give(wf_spawn(serve_stream, .request = request), ownership);
}

void wf_h2_start_exchanges(wf_h2_exchanges *exchanges) {
    while (exchanges->count < exchanges->service->options.http2.max_streams) {
        wf_h2_stream *stream = wf_h2_accept(&exchanges->pump->session);
        if (!stream) return;

        h2_exchange *exchange = open_exchange(exchanges, stream);
        if (exchange) {
            start_exchange(exchange);
        } else {
            wf_h2_release(stream);
        }
    }
}
