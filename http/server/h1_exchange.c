/* What handlers ask of HTTP/1.1: the request's body off the connection, and the reply onto it. */
#include "server/h1_exchange.h"

#include "h1/output.h"
#include "h1/writer.h"

enum {
    /* Room for the status line and every header that the server adds. */
    OWN_LINES_BYTES = 2 * WF_H1_LINE_BYTES + 128,

    /* A larger body is queued apart from its head, so that no buffer has to fit both. */
    MAX_JOINED_BODY_BYTES = 8192
};

static wf_h1_exchange *exchange_of(wf_request *request) {
    return WF_CONTAINER_OF(request, wf_h1_exchange, request);
}

/* ---- The request's body ---- */

wf_status wf_h1_next_piece(wf_h1_exchange *exchange, wf_bytes *piece) {
    wf_h1_parser *parser = &exchange->parser;
    *piece = (wf_bytes){0};

    while (!wf_h1_is_complete(parser)) {
        wf_status status = wf_h1_need_input(exchange);
        if (status != WF_OK) return status;
        if (exchange->input.size == 0) return wf_h1_parse_end(parser);

        status = wf_h1_parse_body(parser, &exchange->input, piece);
        if (status != WF_WOULD_BLOCK) return status;
    }
    return WF_OK;
}

static wf_status receive(wf_request *request, wf_bytes *piece) {
    wf_h1_exchange *exchange = exchange_of(request);
    const wf_h1_parser *parser = &exchange->parser;
    wf_status status = wf_h1_next_piece(exchange, piece);

    if (parser->stage == WF_H1_REFUSED) {
        return wf_request_refuse(request, status, parser->refusal.status, parser->refusal.reason);
    }
    if (status == WF_OK && piece->size == 0) request->body->trailers = parser->trailers;
    return status;
}

static wf_buffer *take_piece(wf_request *request, wf_bytes piece) {
    wf_buffer *buffer = wf_stream_take(request->connection, piece);
    if (buffer) exchange_of(request)->peeked = 0;
    return buffer;
}

static wf_op receivable(wf_request *request) {
    return wf_readable(request->connection);
}

static wf_status send_continue(wf_request *request) {
    return wf_stream_put(request->connection, WF_LITERAL("HTTP/1.1 100 Continue\r\n\r\n"));
}

/* ---- The reply's head ---- */

/* Whether the rest of the request's body will be read, by a handler or else by the connection. */
static bool body_will_be_read(const wf_h1_exchange *exchange, bool reply_is_whole) {
    const wf_request *request = &exchange->request;
    const wf_h1_parser *parser = &exchange->parser;
    if (request->head.expects_continue) return false;
    if (request->body && !reply_is_whole) return true;

    return parser->stage != WF_H1_SIZED_BODY || parser->remaining <= WF_H1_MAX_DISCARDED_BYTES;
}

/* The client is told in the head, so that it sends no request that would be lost. */
static inline bool must_close(const wf_h1_exchange *exchange, bool reply_is_whole) {
    const wf_request *request = &exchange->request;
    if (!exchange->parser.keep_alive || wf_service_is_stopping(request->service)) return true;

    return !wf_h1_is_complete(&exchange->parser) && !body_will_be_read(exchange, reply_is_whole);
}

static inline char *write_defaults(wf_request *request, char *out) {
    if (wf_reply_wants_default(request, WF_DEFAULT_SERVER)) {
        out = wf_h1_write(out, WF_LITERAL("Server: " WF_SERVER_NAME "\r\n"));
    }
    if (wf_reply_wants_default(request, WF_DEFAULT_DATE)) {
        out = wf_h1_write(out, WF_LITERAL("Date: "));
        out = wf_h1_write(out, wf_service_date(request->service));
        out = wf_h1_write(out, WF_H1_LINE_END);
    }
    if (wf_reply_wants_default(request, WF_DEFAULT_CONTENT_TYPE)) {
        out = wf_h1_write(out, WF_LITERAL("Content-Type: " WF_PLAIN_TEXT "\r\n"));
    }
    return out;
}

/* Decides how the body will end and whether the connection will, and writes that. */
static inline char *write_framing(wf_h1_exchange *exchange, char *out, bool reply_is_whole) {
    wf_reply_state *reply = &exchange->request.reply;
    bool current = exchange->request.head.version == WF_HTTP_1_1;
    if (reply->status == 101) return wf_h1_write(out, WF_LITERAL("Connection: Upgrade\r\n"));

    if (reply->length != WF_UNKNOWN_LENGTH) {
        if (wf_status_allows_body(reply->status)) {
            out = wf_h1_write_content_length(out, (uint64_t)reply->length);
        }
    } else if (reply->has_body && current) {
        out = wf_h1_write(out, WF_H1_CHUNKED);
    } else if (reply->has_body) {
        reply->closes_connection = true;
    }

    if (must_close(exchange, reply_is_whole)) reply->closes_connection = true;
    if (reply->closes_connection) return wf_h1_write(out, WF_LITERAL("Connection: close\r\n"));
    return current ? out : wf_h1_write(out, WF_LITERAL("Connection: keep-alive\r\n"));
}

static wf_status send_head(wf_request *request, wf_bytes body, bool last) {
    wf_fields headers = wf_field_list_view(&request->reply.headers);
    bool joined = body.size <= MAX_JOINED_BODY_BYTES;
    size_t room = OWN_LINES_BYTES + wf_h1_fields_size(headers) + (joined ? body.size : 0);

    char *start;
    wf_status status = wf_stream_reserve(request->connection, room, &start);
    if (status != WF_OK) return status;

    char *out = wf_h1_write_status_line(start, request->reply.status);
    out = write_defaults(request, out);
    if (headers.count > 0) out = wf_h1_write_fields(out, headers);
    out = write_framing(exchange_of(request), out, last);
    out = wf_h1_write(out, WF_H1_LINE_END);
    if (joined) out = wf_h1_write(out, body);

    wf_stream_advance(request->connection, (size_t)(out - start));
    return joined ? WF_OK : wf_stream_put(request->connection, body);
}

/* ---- The reply's body ---- */

static bool is_chunked(const wf_request *request) {
    return request->reply.length == WF_UNKNOWN_LENGTH && request->head.version != WF_HTTP_1_0;
}

static wf_status send_body(wf_request *request, wf_bytes data, bool last) {
    wf_stream connection = request->connection;
    if (!is_chunked(request)) return data.size > 0 ? wf_stream_put(connection, data) : WF_OK;

    return wf_h1_put_chunked(connection, data, last, wf_field_list_view(&request->reply.trailers));
}

static wf_status send_borrowed(wf_request *request, wf_bytes body, void (*release)(void *),
                               void *context) {
    return wf_stream_put_borrowed(request->connection, body, release, context);
}

static wf_status send_buffer(wf_request *request, wf_buffer *buffer) {
    if (is_chunked(request)) return wf_h1_put_chunk_in(request->connection, buffer);

    wf_bytes data = {buffer->data, buffer->size};
    return send_borrowed(request, data, wf_buffer_release, buffer);
}

static bool has_room(wf_request *request) {
    return wf_stream_has_room(request->connection);
}

static wf_op sendable(wf_request *request) {
    return wf_writable(request->connection);
}

static wf_op send_file(wf_request *request, wf_file file, uint64_t offset, uint64_t size) {
    return wf_send_file(request->connection, file, offset, size);
}

/* ---- Upgrades ---- */

static bool can_upgrade(const wf_request *request) {
    const wf_h1_parser *parser = &WF_CONTAINER_OF(request, wf_h1_exchange, request)->parser;
    return parser->upgrade && wf_h1_is_complete(parser);
}

static wf_status upgrade(wf_request *request) {
    wf_h1_settle_input(exchange_of(request));
    request->reply.closes_connection = true;
    return send_head(request, (wf_bytes){0}, true);
}

const wf_exchange_kind wf_h1_exchange_kind = {
    .receive = receive,
    .receivable = receivable,
    .send_continue = send_continue,
    .take_piece = take_piece,
    .send_head = send_head,
    .send_body = send_body,
    .send_buffer = send_buffer,
    .send_borrowed = send_borrowed,
    .has_room = has_room,
    .sendable = sendable,
    .send_file = send_file,
    .can_upgrade = can_upgrade,
    .upgrade = upgrade,
};
