/* A file as a reply's body: handed to an engine that can take it, or else read piece by piece. */
#include <weft/http_files.h>

#include "server/exchange.h"

enum {
    /* Up to this size a file is read first, and leaves in one send with its head. */
    SMALL_FILE_BYTES = 16 * 1024,
    PIECE_BYTES = 64 * 1024,

    /* How often the count of bytes sent is brought up to date. */
    HANDED_BYTES = 4 * 1024 * 1024
};

typedef struct file_reply {
    wf_request *request;
    int status;
    wf_file file;
    uint64_t offset, left;
    char *piece;
    size_t size, count; /* of the piece: wanted, and read */
} file_reply;

static size_t at_most(const file_reply *reply, size_t size) {
    return reply->left < size ? (size_t)reply->left : size;
}

static void advance(file_reply *reply) {
    reply->offset += reply->size;
    reply->left -= reply->size;
}

static wf_op read_piece(file_reply *reply) {
    reply->size = at_most(reply, PIECE_BYTES);
    if (!reply->piece) reply->piece = wf_arena_alloc(&reply->request->arena, reply->size);
    if (!reply->piece) return wf_always(wf_request_out_of_memory(reply->request));

    return wf_file_read(reply->file, reply->offset, reply->piece, reply->size, &reply->count);
}

static wf_status check_piece(const file_reply *reply) {
    if (reply->count == reply->size) return WF_OK;

    return wf_fail(WF_TRUNCATED, "reply with a file: it ended %llu bytes too early",
                   (unsigned long long)(reply->left - reply->count));
}

/* A client that leaves, or stops reading, is not the server's fault, and so is not logged. */
static wf_status note_outcome(wf_request *request, wf_status outcome) {
    request->reply.peer_is_gone =
        outcome == WF_RESET || outcome == WF_CLOSED || outcome == WF_TIMED_OUT;
    return outcome;
}

WF_TASK(reply_with_small_file, { file_reply reply; }) {
    WF_TRY(read_piece(&self->reply));
    WF_TRY(check_piece(&self->reply));
    WF_RETURN(wf_reply(self->reply.request, self->reply.status,
                       (wf_bytes){self->reply.piece, self->reply.size}));
}
WF_END;

WF_TASK(hand_over, {
    wf_request *request;
    file_reply *reply;
    wf_status outcome;
}) {
    for (; self->reply->left > 0; advance(self->reply)) {
        self->reply->size = at_most(self->reply, HANDED_BYTES);
        WF_AWAIT(self->outcome,
                 self->request->kind->send_file(self->request, self->reply->file,
                                                self->reply->offset, self->reply->size));
        WF_TRY(note_outcome(self->request, self->outcome));
        self->request->reply.bytes_sent += self->reply->size;
    }
}
WF_END;

WF_TASK(send_pieces, {
    wf_request *request;
    file_reply *reply;
    wf_status outcome;
}) {
    for (; self->reply->left > 0; advance(self->reply)) {
        WF_AWAIT(self->outcome, self->request->kind->sendable(self->request));
        WF_TRY(wf_reply_note_room(self->request, self->outcome));

        WF_TRY(read_piece(self->reply));
        WF_TRY(check_piece(self->reply));
        WF_TRY(
            wf_reply_send(self->request, (wf_bytes){self->reply->piece, self->reply->size}, false));
    }
}
WF_END;

WF_TASK(reply_with_large_file, {
    wf_request *request;
    file_reply reply;
}) {
    WF_TRY(wf_reply_begin(self->request, self->reply.status, (int64_t)self->reply.left));
    WF_TRY(wf_reply_send_head(self->request));
    if (!wf_reply_has_body(self->request)) WF_RETURN(WF_OK);

    if (self->request->kind->send_file && !self->request->reply.filters) {
        WF_TRY(wf_call(hand_over, .request = self->request, .reply = &self->reply));
    } else {
        WF_TRY(wf_call(send_pieces, .request = self->request, .reply = &self->reply));
    }
    WF_RETURN(wf_reply_send(self->request, WF_LITERAL(""), true));
}
WF_END;

wf_op wf_reply_file(wf_request *request, int status, wf_file file, uint64_t offset, uint64_t size) {
    if (size > INT64_MAX) {
        return wf_always(wf_fail(WF_INVALID, "reply with a file: none can be that large"));
    }

    file_reply reply = {request, status, file, offset, .left = size};
    if (size <= SMALL_FILE_BYTES) return wf_call(reply_with_small_file, .reply = reply);

    return wf_call(reply_with_large_file, .request = request, .reply = reply);
}
