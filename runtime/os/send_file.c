/* Sending a part of a file over a stream.
 *
 * What is cached goes straight from the kernel's cache to a plain socket. Everything else is read
 * in pieces and written like any other bytes: a cold file, another transport, and also the piece
 * that finds the socket full. Flushing that piece is the wait for room, so the stream's own stall
 * timeout and errors apply, and no driver needs to know about files.
 *
 * A piece is read only once the one before it has gone, so a slow peer holds one and no more. */
#include "io/socket.h"
#include "os/open_file.h"

enum {
    /* Below this, a copy that joins the stream's other output costs less than a flush. */
    LEAST_DIRECT_BYTES = 32 * 1024,
    MOST_DIRECT_BYTES = 1024 * 1024,

    PIECE_BYTES = 256 * 1024,
    WAITING_PIECE_BYTES = 4096
};

typedef struct sending {
    wf_stream stream;
    wf_file file;
    uint64_t offset, left;
    bool is_socket_full, has_written;

    wf_buffer *piece; /* until the stream has it */
    size_t piece_size, count;
} sending;

static size_t at_most(const sending *self, size_t size) {
    return self->left < size ? (size_t)self->left : size;
}

static void advance(sending *self, size_t count) {
    self->offset += count;
    self->left -= count;
}

/* Says whether all that it tried went. */
static bool send_directly(sending *self) {
    wf_open_file *file = wf_file_hold(self->file);
    if (!file) return false;

    size_t size = at_most(self, MOST_DIRECT_BYTES);
    size_t count = 0;
    wf_status status =
        wf_socket_send_file(self->stream, file->descriptor, self->offset, size, &count);
    wf_open_file_let_go(file);

    advance(self, count);
    self->is_socket_full = status != WF_WOULD_BLOCK && count < size;
    return count == size;
}

static wf_op read_piece(sending *self) {
    self->piece_size = at_most(self, self->is_socket_full ? WAITING_PIECE_BYTES : PIECE_BYTES);
    self->is_socket_full = false;
    self->piece = wf_buffer_make(self->piece_size);
    if (!self->piece) return wf_always(WF_NO_MEMORY);

    return wf_file_read(self->file, self->offset, self->piece->data, self->piece_size,
                        &self->count);
}

static wf_op write_piece(sending *self) {
    if (self->count < self->piece_size)
        return wf_always(wf_fail(WF_TRUNCATED, "send a file: it ended %llu bytes too early",
                                 (unsigned long long)(self->left - self->count)));

    wf_buffer *piece = self->piece;
    self->piece = NULL;
    self->has_written = true;
    advance(self, self->count);
    return wf_write_borrowed(self->stream, (wf_bytes){piece->data, self->count}, wf_buffer_release,
                             piece);
}

static void free_piece(void *self) {
    wf_buffer_free(((sending *)self)->piece);
}

WF_TASK(send_file, { sending sending; }) {
    WF_TRY(wf_own(&self->sending, free_piece, NULL));

    while (self->sending.left > 0) {
        if (self->sending.left >= LEAST_DIRECT_BYTES &&
            wf_socket_can_send_file(self->sending.stream)) {
            WF_TRY(wf_flush(self->sending.stream));

            if (send_directly(&self->sending)) {
                if (self->sending.left > 0) WF_TRY(wf_pause());
                continue;
            }
        } else if (self->sending.has_written) {
            WF_TRY(wf_flush(self->sending.stream));
        }

        WF_TRY(read_piece(&self->sending));
        WF_TRY(write_piece(&self->sending));
    }
}
WF_END;

wf_op wf_send_file(wf_stream stream, wf_file file, uint64_t offset, uint64_t size) {
    return wf_call(send_file,
                   .sending = {.stream = stream, .file = file, .offset = offset, .left = size});
}
