/* A reply's body as a stream. The handler writes into one end of a pair, and a task relays from the
 * other to the engine, as fast as the client takes it. */
#include <inttypes.h>

#include "server/exchange.h"

typedef struct wf_reply_pipe {
    wf_stream inlet, outlet;
    int64_t declared; /* the reply's own length is unknown once it has a filter */
    uint64_t relayed;
    wf_task relay;
} wf_reply_pipe;

/* An empty `piece` is the end. */
static wf_status relay_piece(wf_request *request, wf_bytes piece) {
    wf_reply_pipe *pipe = request->reply.pipe;
    bool last = piece.size == 0;
    if (!request->reply.has_body) return WF_OK;

    pipe->relayed += piece.size;
    uint64_t declared = (uint64_t)pipe->declared;
    if (pipe->declared >= 0 && (last ? pipe->relayed != declared : pipe->relayed > declared)) {
        return wf_fail(last ? WF_TRUNCATED : WF_TOO_LARGE,
                       "write the reply's body: %" PRIu64 " bytes were declared and %" PRIu64
                       " written",
                       declared, pipe->relayed);
    }
    return wf_reply_send(request, piece, last);
}

WF_TASK(relay_pieces, {
    wf_request *request;
    wf_bytes piece;
    wf_status room;
}) {
    do {
        WF_AWAIT(self->room, self->request->kind->sendable(self->request));
        self->request->reply.peer_is_gone = self->room != WF_OK && self->room != WF_NO_MEMORY;
        WF_TRY(self->room);

        WF_TRY(wf_read(self->request->reply.pipe->outlet, &self->piece));
        WF_TRY(relay_piece(self->request, self->piece));
    } while (self->piece.size > 0);
}
WF_END;

/* A failure belongs to the request, and reaches the handler through its next write. */
WF_TASK(relay, {
    wf_request *request;
    wf_status status;
}) {
    WF_AWAIT(self->status, wf_call(relay_pieces, .request = self->request));
    if (self->status == WF_OK) WF_RETURN(WF_OK);

    wf_request_fail(self->request, self->status);
    wf_abort(self->request->reply.pipe->outlet);
}
WF_END;

void wf_reply_pipe_start(wf_request *request) {
    wf_reply_pipe *pipe = request->reply.pipe;
    pipe->relay = wf_spawn_in(request->task, wf_call(relay, .request = request));
    if (wf_task_is_alive(pipe->relay)) return;

    wf_request_out_of_memory(request);
    wf_abort(pipe->outlet);
}

void wf_reply_pipe_end(wf_request *request, bool succeeded) {
    if (succeeded) {
        wf_half_close(request->reply.pipe->inlet);
    } else {
        wf_cancel(request->reply.pipe->relay);
    }
}

void wf_reply_pipe_release(wf_request *request) {
    wf_abort(request->reply.pipe->inlet);
    wf_abort(request->reply.pipe->outlet);
}

static wf_status open_pipe(wf_request *request, int64_t length) {
    wf_reply_pipe *pipe = wf_request_alloc(request, sizeof *pipe);
    if (!pipe) return WF_NO_MEMORY;

    wf_status status = wf_stream_pair(&pipe->inlet, &pipe->outlet);
    if (status != WF_OK) return status;

    /* Whether the client has stalled is for the engine to say. */
    wf_stream_set_stall_timeout(pipe->inlet, WF_FOREVER);
    pipe->inlet.handle = wf_resource_detach(pipe->inlet.handle);
    pipe->outlet.handle = wf_resource_detach(pipe->outlet.handle);
    pipe->declared = length;
    request->reply.pipe = pipe;
    return WF_OK;
}

wf_status wf_reply_stream(wf_request *request, int status, int64_t length, wf_stream *body) {
    if (length < 0) length = WF_UNKNOWN_LENGTH;

    wf_status outcome = wf_reply_begin(request, status, length);
    if (outcome == WF_OK) outcome = wf_reply_send_head(request);
    if (outcome != WF_OK) return outcome;

    outcome = open_pipe(request, length);
    if (outcome != WF_OK) return wf_request_fail(request, outcome);

    /* A plain handler has no task yet; the relay starts when the request gets one. */
    if (wf_task_is_alive(request->task)) wf_reply_pipe_start(request);
    *body = request->reply.pipe->inlet;
    return WF_OK;
}
