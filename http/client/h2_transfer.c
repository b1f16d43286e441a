/* What the client asks of HTTP/2: a request onto a stream, and the response off it. */
#include "client/h2_transfer.h"

/* In the transfer's arena, so that a wait can outlast the release. */
typedef struct h2_transfer {
    wf_h2_connection *connection;
    wf_h2_stream *stream; /* NULL before the head is sent, and after the release */
    uint64_t received_before;
    bool connection_was_used, gave_head;
} h2_transfer;

/* ---- The request ---- */

static wf_status send_head(wf_transfer *transfer, wf_bytes data, bool last) {
    h2_transfer *own = transfer->engine;
    const wf_request_head *request = &transfer->request;
    wf_h2_session *session = &own->connection->pump.session;

    transfer->was_refused = !wf_h2_takes_requests(session);
    if (transfer->was_refused) return wf_fail(WF_REFUSED, "the connection was closing");

    wf_head head = {
        .method = request->method, .target = request->target, .host = request->authority};
    wf_h2_message message = {
        .fields = request->fields,
        .length = request->declares_length ? request->length : WF_UNKNOWN_LENGTH,
        .has_body = !last || data.size > 0,
    };
    wf_status status = wf_h2_request(session, request->secure, &head, &message, &own->stream);
    if (status != WF_OK) return status;

    own->connection->reserved--;
    if (!message.has_body) return WF_OK;
    return last ? wf_h2_finish(own->stream, data, (wf_fields){0}) : wf_h2_write(own->stream, data);
}

static wf_status send_body(wf_transfer *transfer, wf_bytes data, bool last, wf_fields trailers) {
    wf_h2_stream *stream = ((h2_transfer *)transfer->engine)->stream;
    return last ? wf_h2_finish(stream, data, trailers) : wf_h2_write(stream, data);
}

static wf_status lend_body(wf_transfer *transfer, wf_bytes data, bool last, void (*release)(void *),
                           void *context) {
    wf_h2_stream *stream = ((h2_transfer *)transfer->engine)->stream;
    wf_status status = wf_h2_write_borrowed(stream, data, release, context);
    return status == WF_OK && last ? wf_h2_finish(stream, (wf_bytes){0}, (wf_fields){0}) : status;
}

static wf_op sendable(wf_transfer *transfer) {
    return wf_h2_await_room(&((h2_transfer *)transfer->engine)->stream);
}

/* ---- The response ---- */

/* The response keeps them after the stream has gone. */
static wf_status copy_fields(wf_transfer *transfer, wf_fields fields, wf_fields *copy) {
    wf_field_list list = {0};
    wf_status status = wf_field_list_add_all(&list, transfer->arena, fields);
    *copy = wf_field_list_view(&list);
    return status;
}

static wf_status receive_head(wf_transfer *transfer) {
    h2_transfer *own = transfer->engine;
    const wf_h2_stream *stream = own->stream;
    if (!stream->has_head && stream->failure == WF_OK) return WF_WOULD_BLOCK;

    if (!stream->has_head) {
        transfer->was_refused = stream->failure == WF_REFUSED;
        transfer->may_be_stale =
            own->connection_was_used && own->connection->pump.session.failure != WF_OK;
        return wf_h2_report(stream);
    }

    own->connection->has_answered = own->gave_head = true;
    transfer->head = stream->head;
    return copy_fields(transfer, stream->head.fields, &transfer->head.fields);
}

static wf_status receive(wf_transfer *transfer, wf_bytes *piece) {
    wf_h2_stream *stream = ((h2_transfer *)transfer->engine)->stream;
    wf_status status = wf_h2_read(stream, piece);
    if (status != WF_OK || piece->size > 0) return status;

    return copy_fields(transfer, stream->trailers, &transfer->trailers);
}

static wf_op receivable(wf_transfer *transfer) {
    h2_transfer *own = transfer->engine;
    return own->gave_head ? wf_h2_await_input(&own->stream) : wf_h2_await_head(&own->stream);
}

/* ---- Life ---- */

static void release(wf_transfer *transfer) {
    h2_transfer *own = transfer->engine;
    wf_h2_connection *connection = own->connection;

    if (own->stream) {
        if (connection->pump.bytes_received == own->received_before) {
            wf_h2_connection_doubt(connection);
        }
        wf_h2_release(own->stream);
        own->stream = NULL;
    } else {
        connection->reserved--;
        wf_h2_stir(&connection->pump.session);
    }
    wf_h2_connection_release(connection);
}

static const wf_transfer_kind h2_transfer_kind = {
    .send_head = send_head,
    .send_body = send_body,
    .lend_body = lend_body,
    .sendable = sendable,
    .receive_head = receive_head,
    .receive = receive,
    .receivable = receivable,
    .release = release,
};

wf_status wf_h2_transfer_begin(wf_transfer *transfer, wf_h2_connection *connection) {
    h2_transfer *own = wf_arena_alloc(transfer->arena, sizeof *own);
    if (!own) return wf_fail(WF_NO_MEMORY, "out of memory");

    *own = (h2_transfer){.connection = connection,
                         .received_before = connection->pump.bytes_received,
                         .connection_was_used = connection->has_answered};
    connection->references++;
    connection->reserved++;
    transfer->kind = &h2_transfer_kind;
    transfer->engine = own;
    return WF_OK;
}
