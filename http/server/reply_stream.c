/* A reply's body as a stream, whose queue is relayed to the engine as fast as the client takes it.
 *
 * Mostly the engine has room, and the stream's own `drain` does that. A task does it where there is
 * a wait for room, or a filter: that is a user's code, which runs only in tasks. */
#include <inttypes.h>

#include <weft/transport.h>

#include "message/condition.h"
#include "server/exchange.h"

enum {
    PIECE_BYTES = 64 * 1024
};

typedef struct wf_reply_pipe {
    wf_request *request;
    wf_stream body;
    struct pipe_transport *transport; /* the stream's, while it is open */

    int64_t declared; /* the reply's own length is unknown once it has a filter */
    uint64_t relayed;
    bool has_ended; /* the handler has finished the body, and its queue is empty */
    bool is_done;   /* nothing more is to be relayed */

    wf_task relay;
    wf_link waiters;
} wf_reply_pipe;

typedef struct pipe_transport {
    wf_reply_pipe *pipe; /* NULL once the request is over */
} pipe_transport;

/* ---- Relaying ---- */

/* Counts `size` more bytes against the declared length; 0 is the end. */
static wf_status count(wf_reply_pipe *pipe, size_t size) {
    pipe->relayed += size;

    uint64_t declared = (uint64_t)pipe->declared;
    bool fits = size == 0 ? pipe->relayed == declared : pipe->relayed <= declared;
    if (fits || pipe->declared == WF_UNKNOWN_LENGTH) return WF_OK;

    return wf_fail(size == 0 ? WF_TRUNCATED : WF_TOO_LARGE,
                   "write the reply's body: %" PRIu64 " bytes were declared and %" PRIu64
                   " written",
                   declared, pipe->relayed);
}

/* An empty `piece` is the end. */
static wf_status relay_copy(wf_reply_pipe *pipe, wf_bytes piece) {
    if (!pipe->request->reply.has_body) return WF_OK;

    wf_status status = count(pipe, piece.size);
    return status == WF_OK ? wf_reply_send(pipe->request, piece, piece.size == 0) : status;
}

static wf_status relay_buffer(wf_reply_pipe *pipe, wf_buffer *buffer) {
    wf_status status = count(pipe, buffer->size);
    if (status == WF_OK) return wf_reply_send_buffer(pipe->request, buffer);

    wf_buffer_free(buffer);
    return status;
}

/* Relays the first buffer of the queue: itself if it can go that way, or else a piece of it. */
static wf_status relay_next(wf_reply_pipe *pipe, const wf_buffer *next) {
    const wf_request *request = pipe->request;
    bool may_take = request->kind->send_buffer && request->reply.stage == WF_REPLY_SENDING &&
                    !request->reply.filters;
    wf_buffer *taken = may_take ? wf_transport_take(pipe->transport) : NULL;
    if (taken) return relay_buffer(pipe, taken);

    wf_bytes piece = {next->data, next->size < PIECE_BYTES ? next->size : PIECE_BYTES};
    wf_status status = relay_copy(pipe, piece);
    if (status == WF_OK) wf_transport_sent(pipe->transport, piece.size);
    return status;
}

/* A stream to which the handler gave a stall timeout drops its queue when that passes. */
static wf_status explain_empty_queue(const wf_reply_pipe *pipe) {
    wf_status status = wf_stream_put(pipe->body, (wf_bytes){0});
    return status == WF_TIMED_OUT ? status : WF_WOULD_BLOCK;
}

/* WF_WOULD_BLOCK until the end has been relayed. */
static wf_status relay_queue(wf_reply_pipe *pipe) {
    while (!pipe->has_ended) {
        if (!pipe->transport) return wf_fail(WF_RESET, "write the reply's body: it was aborted");
        if (!pipe->request->kind->has_room(pipe->request)) return WF_WOULD_BLOCK;

        const wf_buffer *next = wf_transport_output(pipe->transport);
        wf_status status = next ? relay_next(pipe, next) : explain_empty_queue(pipe);
        if (status != WF_OK) return status;
    }
    return relay_copy(pipe, (wf_bytes){"", 0});
}

/* A failure belongs to the request, and reaches the handler through its next write. */
static void finish(wf_reply_pipe *pipe, wf_status outcome) {
    pipe->is_done = true;
    if (outcome == WF_OK) return;

    wf_request_fail(pipe->request, outcome);
    if (pipe->transport) wf_transport_fail(pipe->transport, outcome, wf_message(outcome));
}

static void advance(wf_reply_pipe *pipe) {
    if (pipe->is_done) return;

    wf_status status = relay_queue(pipe);
    if (status != WF_WOULD_BLOCK) finish(pipe, status);
}

static wf_status has_work(const void *subject) {
    const wf_reply_pipe *pipe = subject;
    bool is_over = pipe->is_done || pipe->has_ended || !pipe->transport;
    return is_over || wf_transport_output(pipe->transport) ? WF_OK : WF_PENDING;
}

WF_TASK(relay, {
    wf_reply_pipe *pipe;
    wf_request *request;
    wf_status status;
}) {
    for (; !self->pipe->is_done; advance(self->pipe)) {
        WF_AWAIT(self->status, wf_await_condition(&self->pipe->waiters, has_work, self->pipe));
        if (self->status == WF_OK) {
            WF_AWAIT(self->status, self->request->kind->sendable(self->request));
        }
        if (self->status == WF_OK || self->pipe->is_done) continue;

        finish(self->pipe, wf_reply_note_room(self->request, self->status));
    }
}
WF_END;

/* ---- The stream ---- */

static void drain_body(void *state) {
    wf_reply_pipe *pipe = ((pipe_transport *)state)->pipe;
    if (!pipe->request->reply.filters) advance(pipe);
    if (has_work(pipe) == WF_OK) wf_waiters_wake(&pipe->waiters);
}

static void end_body(void *state) {
    wf_reply_pipe *pipe = ((pipe_transport *)state)->pipe;
    pipe->has_ended = true;
    wf_waiters_wake(&pipe->waiters);
}

static void release_body(void *state, bool clean) {
    wf_reply_pipe *pipe = ((pipe_transport *)state)->pipe;
    if (!pipe) return;

    pipe->transport = NULL;
    pipe->has_ended |= clean;
    wf_waiters_wake(&pipe->waiters);
}

static const wf_transport reply_body = {
    .name = "the reply's body",
    .drain = drain_body,
    .half_close = end_body,
    .release = release_body,
};

static wf_status open_pipe(wf_request *request, int64_t length) {
    wf_reply_pipe *pipe = wf_request_alloc(request, sizeof *pipe);
    if (!pipe) return WF_NO_MEMORY;

    wf_stream made;
    pipe->transport = wf_stream_make(&reply_body, sizeof *pipe->transport, &made);
    if (!pipe->transport) return wf_request_out_of_memory(request);

    pipe->transport->pipe = pipe;
    pipe->request = request;
    pipe->declared = length;
    wf_list_init(&pipe->waiters);

    /* Whether the client has stalled is for the engine to say. */
    wf_stream_set_stall_timeout(made, WF_FOREVER);
    wf_transport_end(pipe->transport);
    pipe->body.handle = wf_resource_detach(made.handle);
    request->reply.pipe = pipe;
    return WF_OK;
}

wf_status wf_reply_stream(wf_request *request, int status, int64_t length, wf_stream *body) {
    if (length < 0) length = WF_UNKNOWN_LENGTH;

    wf_status outcome = wf_reply_begin(request, status, length);
    if (outcome == WF_OK) outcome = wf_reply_send_head(request);
    if (outcome == WF_OK) outcome = open_pipe(request, length);
    if (outcome != WF_OK) return outcome;

    /* A plain handler has no task yet; the relay starts when the request gets one. */
    if (wf_task_is_alive(request->task)) wf_reply_pipe_start(request);
    *body = request->reply.pipe->body;
    return WF_OK;
}

/* ---- For the exchange ---- */

void wf_reply_pipe_start(wf_request *request) {
    wf_reply_pipe *pipe = request->reply.pipe;
    pipe->relay = wf_spawn_in(request->task, wf_call(relay, .pipe = pipe, .request = request));
    if (!wf_task_is_alive(pipe->relay)) finish(pipe, wf_request_out_of_memory(request));
}

/* What fits is relayed at once, so that a short body leaves in one send with its head. */
void wf_reply_pipe_end(wf_request *request, bool succeeded) {
    wf_reply_pipe *pipe = request->reply.pipe;
    if (succeeded) {
        wf_half_close(pipe->body);
        advance(pipe);
    } else {
        pipe->is_done = true;
    }
    if (pipe->is_done) wf_cancel(pipe->relay);
}

/* A stream that the handler has closed is beyond its handle, and may still be flushing. */
void wf_reply_pipe_release(wf_request *request) {
    wf_reply_pipe *pipe = request->reply.pipe;
    wf_abort(pipe->body);
    if (!pipe->transport) return;

    pipe->transport->pipe = NULL;
    wf_transport_fail(pipe->transport, WF_CLOSED, "the request is over");
}
