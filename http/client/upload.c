/* Sends a request's body as fast as the server takes it. */
#include "client/upload.h"

#include <inttypes.h>

enum {
    /* A body up to this size is copied behind its head. A longer one is lent, piece by piece. */
    SHORT_BODY_BYTES = 64 * 1024,
    PIECE_BYTES = 256 * 1024
};

static wf_status check_trailers(wf_fields trailers) {
    for (size_t i = 0; i < trailers.count; i++) {
        wf_field field = trailers.items[i];
        wf_status status = wf_field_check(field.name.data, field.value.data, &field);
        if (status != WF_OK) return status;

        if (wf_field_is_framing(field.name)) {
            return wf_fail(WF_INVALID, "set the field %s: it cannot be a trailer", field.name.data);
        }
    }
    return WF_OK;
}

/* Shows the next piece of the body. It is empty only at the end of one of unknown length. */
static wf_status peek_piece(const wf_upload *upload, wf_bytes *piece) {
    uint64_t left = upload->length < 0 ? UINT64_MAX : (uint64_t)upload->length - upload->sent;

    if (upload->bytes.size > 0) {
        *piece = (wf_bytes){upload->bytes.data + upload->sent, PIECE_BYTES};
    } else {
        wf_status status = wf_stream_peek(upload->stream, piece);
        if (status != WF_OK) return status;
    }

    if (piece->size > left) piece->size = (size_t)left;
    if (piece->size > 0 || upload->length < 0) return WF_OK;

    return wf_fail(WF_TRUNCATED, "the request's body ended after %" PRIu64 " of %" PRId64 " bytes",
                   upload->sent, upload->length);
}

/* A server that takes no more has often said why, so the failure is left for the reader to meet. */
static wf_status note_refusal(wf_status status) {
    return status == WF_NO_MEMORY ? status : WF_OK;
}

/* From the body's stream to the engine, in its own buffer if it can go that way. */
static wf_status move_piece(wf_response *response, wf_bytes piece, bool last, wf_fields trailers) {
    const wf_upload *upload = &response->upload;
    wf_transfer *transfer = &response->transfer;

    wf_buffer *buffer = upload->length >= 0 ? wf_stream_take(upload->stream, piece) : NULL;
    if (buffer) return transfer->kind->lend_body(transfer, piece, last, wf_buffer_release, buffer);

    wf_status status = transfer->kind->send_body(transfer, piece, last, trailers);
    wf_stream_consume(upload->stream, piece.size);
    return status;
}

/* WF_PENDING while there is more to send. */
static wf_status send_piece(wf_response *response) {
    wf_upload *upload = &response->upload;

    wf_bytes piece;
    wf_status status = peek_piece(upload, &piece);
    if (status != WF_OK) return status == WF_WOULD_BLOCK ? WF_PENDING : status;

    upload->sent += piece.size;
    bool last = piece.size == 0 || upload->sent == (uint64_t)upload->length;

    wf_fields trailers = {0};
    if (piece.size == 0 && upload->trailers) trailers = upload->trailers(upload->context);
    status = check_trailers(trailers);
    if (status != WF_OK) return status;

    wf_transfer *transfer = &response->transfer;
    if (upload->stream.handle.node) {
        status = move_piece(response, piece, last, trailers);
        upload->is_spent = true;
        upload->progress_at = wf_recent();
    } else {
        response->holders++;
        status = transfer->kind->lend_body(transfer, piece, last, wf_response_let_go, response);
    }

    if (status != WF_OK) return note_refusal(status);
    return last ? WF_OK : WF_PENDING;
}

WF_TASK(send_request_body, {
    wf_response *response;
    wf_transfer *transfer;
    wf_status status;
}) {
    do {
        WF_AWAIT(self->status, self->transfer->kind->sendable(self->transfer));
        if (wf_cancelled()) WF_RETURN(WF_CANCELLED);
        if (self->status != WF_OK) {
            self->status = note_refusal(self->status);
            break;
        }

        if (self->response->upload.stream.handle.node) {
            WF_AWAIT(self->status, wf_readable(self->response->upload.stream));
            if (wf_cancelled()) WF_RETURN(WF_CANCELLED);
        }
        if (self->status == WF_OK) self->status = send_piece(self->response);
    } while (self->status == WF_PENDING);

    self->response->upload.task = (wf_task){0};
    if (self->status != WF_OK) wf_response_fail(self->response, self->status);
}
WF_END;

wf_status wf_upload_start(wf_response *response) {
    wf_upload *upload = &response->upload;
    wf_transfer *transfer = &response->transfer;
    upload->sent = 0;

    if (!upload->stream.handle.node && upload->bytes.size <= SHORT_BODY_BYTES) {
        return transfer->kind->send_head(transfer, upload->bytes, true);
    }

    wf_status status = transfer->kind->send_head(transfer, (wf_bytes){0}, false);
    if (status == WF_OK) status = wf_token_open(&upload->ended);
    if (status != WF_OK) return status;

    upload->task = wf_spawn_in(
        wf_service(), wf_call(send_request_body, .response = response, .transfer = transfer));
    if (wf_give(upload->task, upload->ended) == WF_OK) return WF_OK;

    return wf_fail(WF_NO_MEMORY, "out of memory");
}

void wf_upload_stop(wf_response *response) {
    if (wf_upload_is_under_way(response)) wf_cancel(response->upload.task);
    response->upload.task = (wf_task){0};
}
