/* A request onto an HTTP/1.1 connection, and its response off it. */
#include "client/h1_transfer.h"

#include "h1/output.h"
#include "h1/parser.h"
#include "h1/writer.h"

enum {
    /* Room for the request line's own text, and for every header that the engine adds. */
    OWN_LINES_BYTES = 4 * WF_H1_LINE_BYTES
};

typedef struct h1_engine {
    wf_loan loan;
    wf_stream connection;
    size_t parsed; /* bytes that are still in the stream, since a piece of them is lent */
    bool sent_all, in_head, has_final_head;
    wf_h1_parser parser;
} h1_engine;

/* ---- The request ---- */

static wf_status send_body(wf_transfer *transfer, wf_bytes data, bool last, wf_fields trailers) {
    h1_engine *engine = transfer->engine;
    wf_status status = transfer->request.length == WF_UNKNOWN_LENGTH
                           ? wf_h1_put_chunked(engine->connection, data, last, trailers)
                           : wf_stream_put(engine->connection, data);

    engine->sent_all = last && status == WF_OK;
    return status;
}

static wf_status lend_body(wf_transfer *transfer, wf_bytes data, bool last, void (*release)(void *),
                           void *context) {
    h1_engine *engine = transfer->engine;
    wf_status status = wf_stream_put_borrowed(engine->connection, data, release, context);

    engine->sent_all = last && status == WF_OK;
    return status;
}

static char *write_framing(char *out, const wf_request_head *request) {
    if (request->upgrade) {
        out = wf_h1_write(out, WF_LITERAL("Connection: Upgrade\r\nUpgrade: "));
        out = wf_h1_write(out, wf_string(request->upgrade));
        out = wf_h1_write(out, WF_H1_LINE_END);
    } else if (wf_fields_get(request->fields, "TE")) {
        out = wf_h1_write(out, WF_LITERAL("Connection: TE\r\n"));
    }

    if (request->length == WF_UNKNOWN_LENGTH) return wf_h1_write(out, WF_H1_CHUNKED);
    if (!request->declares_length) return out;
    return wf_h1_write_content_length(out, (uint64_t)request->length);
}

static wf_status send_head(wf_transfer *transfer, wf_bytes data, bool last) {
    const h1_engine *engine = transfer->engine;
    const wf_request_head *request = &transfer->request;
    size_t room = OWN_LINES_BYTES + request->method.size + request->target.size +
                  request->authority.size + wf_h1_fields_size(request->fields) +
                  (request->upgrade ? strlen(request->upgrade) : 0);

    char *start;
    wf_status status = wf_stream_reserve(engine->connection, room, &start);
    if (status != WF_OK) return status;

    char *out = wf_h1_write_request_line(start, request->method, request->target);
    out = wf_h1_write(out, WF_LITERAL("Host: "));
    out = wf_h1_write(out, request->authority);
    out = wf_h1_write(out, WF_H1_LINE_END);
    out = wf_h1_write_fields(out, request->fields);
    out = write_framing(out, request);
    out = wf_h1_write(out, WF_H1_LINE_END);

    wf_stream_advance(engine->connection, (size_t)(out - start));
    return send_body(transfer, data, last, (wf_fields){0});
}

static wf_op sendable(wf_transfer *transfer) {
    return wf_writable(((h1_engine *)transfer->engine)->connection);
}

/* ---- The response ---- */

static void drop_parsed(h1_engine *engine) {
    if (engine->parsed > 0) wf_stream_consume(engine->connection, engine->parsed);
    engine->parsed = 0;
}

static wf_status next_input(h1_engine *engine, wf_bytes *input) {
    drop_parsed(engine);
    return wf_stream_peek(engine->connection, input);
}

/* Gives a refusal of the parser its message. */
static wf_status explain(const wf_h1_parser *parser, wf_status status) {
    if (status == WF_OK || status == WF_WOULD_BLOCK) return status;

    const char *kind = status == WF_PROTOCOL ? "the response is malformed: " : "";
    return wf_fail(status, "%s%s", kind, parser->refusal.reason);
}

static wf_status receive_head(wf_transfer *transfer) {
    h1_engine *engine = transfer->engine;
    wf_h1_parser *parser = &engine->parser;
    if (!engine->in_head) wf_h1_expect_response(parser, transfer->request.method);
    engine->in_head = true;

    wf_status status = WF_WOULD_BLOCK;
    while (status == WF_WOULD_BLOCK) {
        wf_bytes input;
        status = next_input(engine, &input);
        if (status != WF_OK) return status;

        if (input.size == 0 && !wf_h1_has_begun(parser)) {
            return wf_fail(WF_TRUNCATED, "the server closed the connection without a response");
        }
        if (input.size == 0) return explain(parser, wf_h1_parse_end(parser));

        size_t size = input.size;
        status = wf_h1_parse_head(parser, &input, &transfer->head);
        engine->parsed = size - input.size;
        transfer->may_be_stale = false;
    }
    if (status != WF_OK) return explain(parser, status);

    /* A server that gives up on an idle connection may say so, and cross with the request. */
    transfer->may_be_stale = transfer->head.status == 408 && wf_loan_is_reused(engine->loan);

    engine->in_head = false;
    engine->has_final_head = transfer->head.status >= 200;
    transfer->ends_with_response = !parser->keep_alive;
    return WF_OK;
}

static wf_status next_body_input(wf_transfer *transfer, wf_bytes *input) {
    h1_engine *engine = transfer->engine;
    drop_parsed(engine);

    char *place = transfer->destination;
    size_t size = wf_stream_receive(engine->connection, place, transfer->destination_size);
    if (size == 0) return wf_stream_peek(engine->connection, input);

    *input = (wf_bytes){place, size};
    return WF_OK;
}

static wf_status receive(wf_transfer *transfer, wf_bytes *piece) {
    h1_engine *engine = transfer->engine;
    wf_h1_parser *parser = &engine->parser;
    *piece = (wf_bytes){0};

    while (piece->size == 0 && !wf_h1_is_complete(parser)) {
        wf_bytes input;
        wf_status status = next_body_input(transfer, &input);
        if (status != WF_OK) return status;

        size_t size = input.size;
        bool is_in_stream = input.data != transfer->destination;
        status = size > 0 ? wf_h1_parse_body(parser, &input, piece) : wf_h1_parse_end(parser);
        engine->parsed = is_in_stream ? size - input.size : 0;
        if (status != WF_OK && status != WF_WOULD_BLOCK) return explain(parser, status);
    }

    transfer->trailers = parser->trailers;
    return WF_OK;
}

static wf_buffer *take_piece(wf_transfer *transfer, wf_bytes piece) {
    h1_engine *engine = transfer->engine;
    wf_buffer *buffer = wf_stream_take(engine->connection, piece);
    if (buffer) engine->parsed = 0;
    return buffer;
}

static wf_op receivable(wf_transfer *transfer) {
    return wf_readable(((h1_engine *)transfer->engine)->connection);
}

/* ---- The end ---- */

/* The loan's handle goes stale, so the pool will not have the connection back. */
static wf_status give_connection(h1_engine *engine, wf_task receiver, wf_stream *connection) {
    drop_parsed(engine);
    connection->handle = wf_resource_detach(engine->connection.handle);
    return wf_give(receiver, *connection);
}

static wf_status upgrade(wf_transfer *transfer, wf_stream *connection) {
    return give_connection(transfer->engine, wf_self(), connection);
}

static void release(wf_transfer *transfer) {
    h1_engine *engine = transfer->engine;
    bool whole = engine->sent_all && engine->has_final_head && wf_h1_is_complete(&engine->parser);

    if (whole && engine->parser.keep_alive) {
        /* After a long body the socket may have stopped receiving. A look starts it again, so that
         * the pool will know if the server closes the connection while it is idle. */
        wf_bytes unasked;
        (void)next_input(engine, &unasked);
        wf_close(engine->loan);
        return;
    }

    /* A goodbye over TLS takes a round trip, which the caller should not wait for. */
    wf_stream last_use;
    if (whole && give_connection(engine, wf_service(), &last_use) == WF_OK) wf_close(last_use);
    wf_abort(engine->loan);
}

static const wf_transfer_kind h1_kind = {
    .send_head = send_head,
    .send_body = send_body,
    .lend_body = lend_body,
    .sendable = sendable,
    .receive_head = receive_head,
    .receive = receive,
    .take_piece = take_piece,
    .receivable = receivable,
    .upgrade = upgrade,
    .release = release,
};

wf_status wf_h1_transfer_begin(wf_transfer *transfer, wf_loan loan) {
    h1_engine *engine = wf_arena_alloc(transfer->arena, sizeof *engine);
    if (!engine) return wf_fail(WF_NO_MEMORY, "out of memory");

    transfer->kind = &h1_kind;
    transfer->engine = engine;
    transfer->may_be_stale = wf_loan_is_reused(loan);

    memset(engine, 0, offsetof(h1_engine, parser));
    engine->connection.handle = wf_loan_item(loan);
    engine->loan.handle = wf_resource_detach(loan.handle);

    wf_h1_limits limits = {transfer->options->max_head_size, transfer->options->max_fields};
    wf_h1_parser_init(&engine->parser, limits, transfer->arena);
    return WF_OK;
}
