/* A response's body: decoded, and then gathered under a limit or read as a stream. */
#include "client/download.h"

#include <weft/transport.h>

#include "client/upload.h"
#include "message/syntax.h"

enum {
    /* A streamed body up to this size is kept whole if it has arrived, which saves a stream. */
    SHORT_BODY_BYTES = WF_BUFFER_RECEIVE_CAPACITY
};

/* ---- Pieces ---- */

void wf_download_stop_watching(wf_response *response) {
    if (response->download.watcher.handle.node) wf_cancel(response->download.watcher);
    response->download.watcher = (wf_task){0};
}

/* A server may accept a request before it has read it all. The end waits for the upload, since the
 * caller would otherwise close the response, and cut it. */
static wf_status receive_coded(wf_response *response, wf_bytes *piece) {
    wf_transfer *transfer = &response->transfer;
    *piece = (wf_bytes){0};

    if (!response->download.has_ended) {
        wf_status status = transfer->kind->receive(transfer, piece);
        if (status != WF_OK || piece->size > 0) return status;

        response->download.has_ended = true;
        wf_download_stop_watching(response);
    }
    if (wf_upload_is_under_way(response) && !transfer->ends_with_response) return WF_WOULD_BLOCK;

    wf_response_leave_transfer(response);
    return WF_OK;
}

static wf_status receive_decoded(wf_response *response, wf_bytes *piece) {
    wf_gunzip *gunzip = response->download.gunzip;

    for (;;) {
        wf_status status = wf_gunzip_next(gunzip, piece);
        if (status != WF_OK || piece->size > 0) return status;

        wf_bytes coded;
        status = receive_coded(response, &coded);
        if (status != WF_OK) return status;
        if (coded.size == 0) return wf_gunzip_end(gunzip);

        wf_gunzip_feed(gunzip, coded);
    }
}

/* Lends the next piece until the next call. It is empty only at the end. */
static wf_status receive(wf_response *response, wf_bytes *piece) {
    *piece = (wf_bytes){0};
    if (response->failure != WF_OK) return wf_response_failure(response);

    wf_status status = response->download.gunzip ? receive_decoded(response, piece)
                                                 : receive_coded(response, piece);
    if (status == WF_OK || status == WF_WOULD_BLOCK) return status;
    return wf_response_fail(response, status);
}

static wf_op news_of(wf_response *response) {
    if (response->download.has_ended) return wf_token_cancelled(response->upload.ended);
    return response->transfer.kind->receivable(&response->transfer);
}

/* Waits until receive() has news, which may be that the wait failed. */
WF_TASK(await_response_body, {
    wf_response *response;
    uint64_t sent;
    wf_status status;
}) {
    /* A server that answers as it reads has not stalled while the upload moves. */
    do {
        if (!self->response->transfer.kind) WF_RETURN(WF_OK);

        self->sent = self->response->upload.sent;
        WF_AWAIT(self->status,
                 wf_within(self->response->branch->options.stall_timeout, news_of(self->response)));
        if (wf_cancelled()) WF_RETURN(WF_CANCELLED);
    } while (self->status == WF_TIMED_OUT && self->response->upload.sent != self->sent);

    wf_response *response = self->response;
    response->download.watcher = (wf_task){0};

    if (self->status == WF_TIMED_OUT && response->download.has_ended) {
        wf_upload_stop(response);
    } else if (self->status == WF_TIMED_OUT) {
        wf_response_fail(response, wf_fail(WF_TIMED_OUT, "the body stalled"));
    } else if (self->status != WF_OK) {
        wf_response_fail(response, self->status);
    }
    if (response->download.transport) wf_transport_wake(response->download.transport);
}
WF_END;

void wf_download_skip(wf_response *response) {
    wf_transfer *transfer = &response->transfer;
    wf_bytes piece;
    while (transfer->kind->receive(transfer, &piece) == WF_OK && piece.size > 0)
        continue;

    wf_response_leave_transfer(response);
}

wf_fields wf_response_trailers(const wf_response *response) {
    return response->download.has_ended ? response->transfer.trailers : (wf_fields){0};
}

/* ---- Whole ---- */

static wf_status refuse_too_large(const wf_response *response) {
    return wf_fail(WF_TOO_LARGE, "the body is over the limit of %zu bytes",
                   response->branch->options.max_body_size);
}

static wf_bytes gathered_bytes(const wf_response *response) {
    const wf_buffer *gathered = response->download.gathered;
    return gathered ? (wf_bytes){gathered->data, gathered->size} : WF_LITERAL("");
}

static wf_status make_room(wf_response *response, size_t size) {
    wf_buffer *old = response->download.gathered;
    if (old && size < (size_t)(old->end - old->data)) return WF_OK;

    int64_t declared = response->transfer.head.length;
    wf_buffer *larger =
        wf_buffer_make((declared >= (int64_t)size ? (size_t)declared : 2 * size) + 1);
    if (!larger) return wf_fail(WF_NO_MEMORY, "out of memory");

    if (old) {
        larger->size = old->size;
        memcpy(larger->data, old->data, old->size);
        wf_buffer_free(old);
    }
    response->download.gathered = larger;
    return WF_OK;
}

static wf_status append(wf_response *response, wf_bytes piece) {
    size_t size = gathered_bytes(response).size + piece.size;
    if (!response->streams && size > response->branch->options.max_body_size) {
        return refuse_too_large(response);
    }

    wf_status status = make_room(response, size);
    if (status != WF_OK) return status;

    wf_buffer *gathered = response->download.gathered;
    char *place = gathered->data + gathered->size;
    if (piece.data != place) memcpy(place, piece.data, piece.size);
    gathered->data[size] = '\0';
    gathered->size = size;

    /* A body of known length has all its room from the start. */
    wf_transfer *transfer = &response->transfer;
    if (!response->streams && transfer->head.length >= (int64_t)size) {
        transfer->destination = gathered->data + size;
        transfer->destination_size = (size_t)transfer->head.length - size;
    }
    return WF_OK;
}

static wf_status gather(wf_response *response) {
    for (;;) {
        wf_bytes piece;
        wf_status status = receive(response, &piece);
        if (status != WF_OK) return status;

        response->download.is_whole = piece.size == 0;
        if (response->download.is_whole) return WF_OK;

        status = append(response, piece);
        if (status != WF_OK) return wf_response_fail(response, status);
    }
}

WF_TASK(gather_response_body, {
    wf_response *response;
    wf_status status;
}) {
    do {
        WF_TRY(wf_call(await_response_body, .response = self->response));
        self->status = gather(self->response);
    } while (self->status == WF_WOULD_BLOCK);
    WF_RETURN(self->status);
}
WF_END;

wf_op wf_download_rest(wf_response *response) {
    return wf_call(gather_response_body, .response = response);
}

bool wf_response_is_whole(const wf_response *response) {
    return response->download.is_whole;
}

wf_bytes wf_response_body(const wf_response *response) {
    return response->download.is_whole ? gathered_bytes(response) : WF_LITERAL("");
}

const char *wf_text(const wf_response *response) {
    return wf_response_body(response).data;
}

/* ---- The start ---- */

/* The caller did not ask for gzip, so the head is made to describe the body that it gets. */
static wf_status start_decoding(wf_response *response) {
    wf_head *head = &response->transfer.head;
    const char *coding = wf_fields_get(head->fields, "Content-Encoding");
    if (!coding || !(wf_http_same_word(wf_string(coding), WF_LITERAL("gzip")) ||
                     wf_http_same_word(wf_string(coding), WF_LITERAL("x-gzip")))) {
        return WF_OK;
    }

    size_t size = head->fields.count * sizeof(wf_field);
    wf_field_list kept = {.items = wf_arena_grow(&response->arena, head->fields.items, size, size),
                          .count = (uint32_t)head->fields.count};
    response->download.gunzip = wf_gunzip_make(&response->arena);
    if (!kept.items || !response->download.gunzip) return wf_fail(WF_NO_MEMORY, "out of memory");

    wf_field_list_remove(&kept, WF_LITERAL("Content-Encoding"));
    wf_field_list_remove(&kept, WF_LITERAL("Content-Length"));
    head->fields = wf_field_list_view(&kept);
    head->length = WF_UNKNOWN_LENGTH;
    return WF_OK;
}

wf_status wf_download_start(wf_response *response) {
    const wf_head *head = &response->transfer.head;
    if (head->status == 101) {
        response->download.has_ended = response->download.is_whole = true;
        return WF_OK;
    }

    bool has_body =
        wf_status_allows_body(head->status) && !wf_same_bytes(response->method, WF_LITERAL("HEAD"));
    wf_status status = has_body && response->asks_for_gzip ? start_decoding(response) : WF_OK;
    if (status != WF_OK) return status;

    int64_t length = has_body ? head->length : 0;
    if (response->streams) {
        /* A failure is kept for the stream's reader. */
        if (length >= 0 && length <= SHORT_BODY_BYTES) gather(response);
        return WF_OK;
    }

    bool too_large = length > 0 && (uint64_t)length > response->branch->options.max_body_size;
    return too_large ? refuse_too_large(response) : gather(response);
}

/* ---- As a stream ---- */

typedef struct body_transport {
    wf_response *response;
} body_transport;

static wf_status watch(wf_response *response) {
    wf_task *watcher = &response->download.watcher;
    if (watcher->handle.node) return WF_OK;

    *watcher = wf_spawn_in(wf_service(), wf_call(await_response_body, .response = response));
    if (watcher->handle.node) return WF_OK;

    return wf_response_fail(response, wf_fail(WF_NO_MEMORY, "out of memory"));
}

static wf_status deliver(wf_response *response, wf_bytes piece) {
    wf_transfer *transfer = &response->transfer;
    bool may_take = !response->download.gunzip && transfer->kind->take_piece;
    wf_buffer *buffer = may_take ? transfer->kind->take_piece(transfer, piece) : NULL;
    if (!buffer) return wf_transport_deliver_copy(response->download.transport, piece);

    wf_transport_deliver(response->download.transport, buffer);
    return WF_OK;
}

/* The stall deadline runs only while a reader has nothing, so a slow reader never trips it. */
static void fill_body_stream(void *state) {
    wf_response *response = ((body_transport *)state)->response;
    bool delivered = false;
    wf_status status;

    do {
        wf_bytes piece;
        status = receive(response, &piece);
        if (status != WF_OK) break;
        if (piece.size == 0) {
            wf_transport_end(state);
            return;
        }

        status = deliver(response, piece);
        delivered = true;
    } while (status == WF_OK && wf_transport_wants_input(state));

    if (status == WF_WOULD_BLOCK) status = delivered ? WF_OK : watch(response);
    if (status != WF_OK) wf_transport_fail(state, status, wf_message(status));
}

static void release_body_stream(void *state, bool clean) {
    (void)clean;
    wf_response *response = ((body_transport *)state)->response;
    response->download.transport = NULL;
    wf_response_leave_transfer(response);
}

static const wf_transport response_body = {
    .name = "the response's body",
    .fill = fill_body_stream,
    .release = release_body_stream,
};

static wf_status make_body_stream(wf_response *response) {
    wf_download *download = &response->download;
    wf_stream made;
    body_transport *transport = wf_stream_make(&response_body, sizeof *transport, &made);
    if (!transport) return wf_fail(WF_NO_MEMORY, "read the response's body: out of memory");

    transport->response = response;
    download->transport = transport;
    download->stream.handle = wf_resource_detach(made.handle);

    wf_status status = wf_transport_deliver_copy(transport, gathered_bytes(response));
    if (status != WF_OK) return wf_response_fail(response, status);

    if (download->is_whole) wf_transport_end(transport);
    return WF_OK;
}

wf_status wf_response_stream(wf_response *response, wf_stream *body) {
    wf_status status = response->download.stream.handle.node ? WF_OK : make_body_stream(response);
    if (status == WF_OK) *body = response->download.stream;
    return status;
}
