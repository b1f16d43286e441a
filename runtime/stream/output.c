/* The output queue, which the transport drains once per batch of turns. put.c adds to it. */
#include "stream/output.h"

#include <weft/memory.h>

#include "task/worker.h"

#define DEFAULT_STALL_TIMEOUT WF_SECONDS(30)
#define STALL_MILLIS_FOREVER UINT32_MAX

/* Bytes that are sent from where their owner keeps them. */
typedef struct borrowed {
    wf_buffer buffer;
    void (*release)(void *context);
    void *context;
} borrowed;

static void free_buffer(wf_buffer *buffer) {
    if (WF_LIKELY(buffer->end)) {
        wf_buffer_free(buffer);
        return;
    }

    borrowed *loan = WF_CONTAINER_OF(buffer, borrowed, buffer);
    if (loan->release) loan->release(loan->context);
    wf_free(loan, sizeof *loan);
}

void wf_output_free_chain(wf_buffer *chain) {
    while (chain) {
        wf_buffer *next = chain->next;
        free_buffer(chain);
        chain = next;
    }
}

/* ---- Stalls ---- */

wf_duration wf_output_stall_timeout(const wf_stream_state *stream) {
    if (stream->stall_millis == 0) return DEFAULT_STALL_TIMEOUT;
    if (stream->stall_millis == STALL_MILLIS_FOREVER) return WF_FOREVER;
    return WF_MILLIS(stream->stall_millis);
}

static void restart_stall_timer(wf_stream_output *output) {
    wf_duration limit = wf_output_stall_timeout(output->stream);

    if (output->size == 0 || output->stream->error || limit == WF_FOREVER) {
        wf_timer_stop(&output->stall);
    } else {
        wf_timer_start(&output->stall, limit);
    }
}

static void on_stall(wf_timer *timer) {
    wf_stream_output *output = WF_CONTAINER_OF(timer, wf_stream_output, stall);
    wf_transport_fail(wf_stream_transport_state(output->stream), WF_TIMED_OUT,
                      "the peer has stopped reading");
}

wf_status wf_stream_set_stall_timeout(wf_stream handle, wf_duration limit) {
    wf_stream_state *stream = wf_stream_state_of(handle);
    if (!stream) return wf_stream_refuse(NULL, "set the stall timeout of", WF_CLOSED);
    if (limit <= 0) return wf_fail(WF_INVALID, "set a stall timeout: it must be above zero");

    wf_duration millis = (limit - 1) / WF_MILLIS(1) + 1;
    for (; stream; stream = wf_stream_below(stream)) {
        stream->stall_millis =
            millis < STALL_MILLIS_FOREVER ? (uint32_t)millis : STALL_MILLIS_FOREVER;
        if (stream->output) restart_stall_timer(stream->output);
    }
    return WF_OK;
}

/* ---- The output state ---- */

static void run_drain(wf_chore *chore) {
    wf_stream_output *output = WF_CONTAINER_OF(chore, wf_stream_output, drain);
    wf_stream_state *stream = output->stream;

    if (output->size == 0 || stream->error) {
        wf_output_settle(output);
        return;
    }

    if (!wf_link_is_listed(&output->stall.link)) restart_stall_timer(output);
    stream->transport->drain(wf_stream_transport_state(stream));
}

wf_stream_output *wf_output_of(wf_stream_state *stream) {
    if (stream->output) return stream->output;

    wf_stream_output *output = wf_alloc(sizeof *output);
    if (!output) return NULL;

    *output = (wf_stream_output){.stream = stream, .drain.run = run_drain, .stall.fire = on_stall};
    stream->output = output;
    return output;
}

void wf_output_destroy(wf_stream_output *output) {
    output->stream->output = NULL;
    wf_list_remove(&output->drain.link);
    wf_timer_stop(&output->stall);

    wf_output_free_chain(output->taken);
    wf_output_free_chain(output->first);
    if (output->reserved) wf_buffer_free(output->reserved);
    wf_free(output, sizeof *output);
}

void wf_output_settle(wf_stream_output *output) {
    if (output->size == 0 && !output->writer && !output->watcher) wf_output_destroy(output);
}

void wf_output_push(wf_stream_output *output, wf_buffer *buffer) {
    buffer->next = NULL;
    *(output->last ? &output->last->next : &output->first) = buffer;
    output->last = buffer;

    output->size += buffer->size;
    wf_output_request_drain(output);
}

bool wf_output_push_borrowed(wf_stream_output *output, wf_bytes data, void (*release)(void *),
                             void *context) {
    borrowed *loan = wf_alloc(sizeof *loan);
    if (!loan) return false;

    *loan = (borrowed){{.data = (char *)data.data, .size = data.size}, release, context};
    wf_output_push(output, &loan->buffer);
    return true;
}

void wf_output_abandon(wf_stream_output *output) {
    wf_timer_stop(&output->stall);
    if (output->writer) wf_op_wake(output->writer);
    if (output->watcher) wf_op_wake(output->watcher);

    for (const wf_buffer *buffer = output->first; buffer; buffer = buffer->next)
        output->size -= buffer->size;
    wf_output_free_chain(output->first);
    output->first = output->last = NULL;
}

/* ---- Its end ---- */

static void pass_on_half_close(wf_stream_state *stream) {
    stream->half_close_due = false;
    if (stream->transport->half_close && !stream->error) {
        stream->transport->half_close(wf_stream_transport_state(stream));
    }
}

wf_status wf_half_close(wf_stream handle) {
    wf_stream_state *stream = wf_stream_state_of(handle);
    if (!stream) return wf_stream_refuse(NULL, "half-close", WF_CLOSED);
    if (stream->error) return wf_stream_report(stream, "half-close");
    if (stream->half_closed) return WF_OK;

    stream->half_closed = stream->half_close_due = true;
    if (stream->output && stream->output->writer) wf_op_wake(stream->output->writer);
    if (wf_output_size(stream) == 0) pass_on_half_close(stream);
    return WF_OK;
}

/* ---- The transport's side ---- */

const wf_buffer *wf_transport_output(void *state) {
    wf_stream_state *stream = wf_stream_served_by(state);
    wf_stream_output *output = stream->output;
    if (!output || stream->error) return NULL;

    if (!output->taken) {
        output->taken = output->first;
        output->taken_last = output->last;
        output->first = output->last = NULL;
    }
    return output->taken;
}

wf_buffer *wf_output_keep_taken(wf_stream_state *stream) {
    wf_buffer *chain = stream->output->taken;
    stream->output->taken = NULL;
    return chain;
}

/* Drops `size` of the taken bytes, and puts the rest back at the front of the queue. */
static void drop_taken(wf_stream_output *output, size_t size) {
    wf_buffer *rest = output->taken;
    output->taken = NULL;
    output->size -= size;

    while (rest && size >= rest->size) {
        wf_buffer *next = rest->next;
        size -= rest->size;
        free_buffer(rest);
        rest = next;
    }
    if (!rest) {
        if (WF_UNLIKELY(size > 0)) wf_panic("wf_transport_sent: that is more than was taken");
        return;
    }

    rest->data += size;
    rest->size -= size;
    output->taken_last->next = output->first;
    output->first = rest;
    if (!output->last) output->last = output->taken_last;
}

/* Progress counts for the layers above too: they may have more to drain, or a flush to end. */
static void note_progress(wf_stream_state *stream) {
    for (; stream; stream = wf_stream_above(stream)) {
        wf_stream_output *output = stream->output;
        if (!output) continue;

        if (output->writer && wf_output_has_room(stream)) wf_op_wake(output->writer);
        if (output->size > 0) wf_output_request_drain(output);
        restart_stall_timer(output);
    }
}

static inline void note_sent(wf_stream_state *stream, bool was_full) {
    note_progress(stream);

    /* A layer may have stopped reading because it had no room to answer. */
    wf_stream_state *upper = wf_stream_above(stream);
    if (upper && was_full) wf_transport_wake(wf_stream_transport_state(upper));

    wf_output_settle(stream->output);
    if (stream->half_close_due && wf_output_size(stream) == 0) pass_on_half_close(stream);
}

void wf_transport_sent(void *state, size_t size) {
    wf_stream_state *stream = wf_stream_served_by(state);
    if (WF_UNLIKELY(size == 0)) return;

    bool was_full = !wf_output_has_room(stream);
    drop_taken(stream->output, size);
    note_sent(stream, was_full);
}

wf_buffer *wf_transport_take(void *state) {
    wf_stream_state *stream = wf_stream_served_by(state);
    wf_stream_output *output = stream->output;
    wf_buffer *first = output ? output->taken : NULL;
    if (!first || !first->end || first->size < WF_LEAST_TAKEN_BYTES) return NULL;

    bool was_full = !wf_output_has_room(stream);
    output->taken = first->next;
    output->size -= first->size;
    drop_taken(output, 0);
    note_sent(stream, was_full);

    first->next = NULL;
    return first;
}

void wf_transport_wake(void *state) {
    for (wf_stream_state *at = wf_stream_served_by(state); at; at = wf_stream_above(at)) {
        if (at->reader) wf_op_wake(at->reader);
        if (wf_output_size(at) > 0) wf_output_request_drain(at->output);
    }
}
