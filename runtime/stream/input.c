/* The input queue: transports deliver to it, and protocol engines look at it in place. */
#include "stream/input.h"

#include "stream/lease.h"
#include "stream/loan.h"
#include "task/worker.h"

enum {
    /* Read-ahead stops here, unless a reader is waiting. */
    HIGH_WATER_BYTES = 64 * 1024,

    /* More would take too long for one turn. */
    MOST_AT_ONCE_BYTES = 1024 * 1024
};

static void push(wf_stream_state *stream, wf_buffer *buffer) {
    wf_buffer *last = stream->input;

    buffer->next = last ? last->next : buffer;
    if (last) last->next = buffer;
    stream->input = buffer;
}

wf_buffer *wf_input_pop(wf_stream_state *stream) {
    wf_buffer *first = stream->input->next;

    stream->input->next = first->next;
    if (first == stream->input) stream->input = NULL;
    stream->input_size -= (uint32_t)first->size;
    stream->input_version++;

    first->next = NULL;
    return first;
}

static void retire(wf_stream_state *stream, wf_buffer *oldest) {
    wf_read_loan *tenant = wf_read_loan_tenant(stream);
    if (tenant) {
        wf_read_loan_vacate(tenant);
        tenant->buffer = oldest;
    } else {
        wf_buffer_free(oldest);
    }
}

void wf_input_take_many(wf_stream_state *stream, size_t size, wf_buffer *copy) {
    while (stream->input && size >= stream->input->next->size) {
        wf_buffer *first = wf_input_pop(stream);
        if (copy) wf_buffer_append(copy, first->data, first->size);
        size -= first->size;
        retire(stream, first);
    }
    if (stream->input && size > 0) wf_input_take_few(stream, size, copy);
}

void wf_input_discard(wf_stream_state *stream) {
    stream->discarding = true;
    if (!stream->input) return;

    stream->discarded = true;
    wf_input_take(stream, stream->input_size, NULL);
}

static void discard_if_full(wf_stream_state *lowest) {
    if (lowest->input_size < HIGH_WATER_BYTES) return;

    wf_input_discard(lowest);
    for (wf_stream_state *layer = wf_stream_above(lowest); layer; layer = wf_stream_above(layer))
        layer->input_ended = !layer->input_failed;
}

void wf_input_shed(wf_stream_state *layer) {
    wf_stream_state *lowest = layer;
    while (wf_stream_below(lowest))
        lowest = wf_stream_below(lowest);

    lowest->sheds_input = true;
    discard_if_full(lowest);
    wf_input_fill(lowest);
}

/* ---- The transport's side ---- */

/* Such an arrival joins the buffer before it, so that a trickle cannot pin a buffer per byte. */
static bool is_sparse(const wf_buffer *buffer) {
    return buffer->size < WF_BUFFER_RECEIVE_CAPACITY / 4 ||
           wf_buffer_room(buffer) / 3 > buffer->size;
}

static void announce(wf_stream_state *stream) {
    if (stream->reader) wf_op_wake(stream->reader);

    wf_stream_state *upper = wf_stream_above(stream);
    if (!upper) return;

    if (WF_UNLIKELY(stream->sheds_input)) discard_if_full(stream);
    wf_transport_wake(wf_stream_transport_state(upper));
}

void wf_transport_deliver(void *state, wf_buffer *buffer) {
    wf_stream_state *stream = wf_stream_served_by(state);
    size_t size = buffer->size;

    if (WF_UNLIKELY(size == 0 || stream->discarding || wf_input_is_over(stream))) {
        if (size > 0) stream->discarded = true;
        wf_buffer_free(buffer);
        return;
    }

    if (size <= wf_buffer_room(stream->input) && is_sparse(buffer)) {
        wf_buffer_append(stream->input, buffer->data, size);
        wf_buffer_free(buffer);
    } else {
        push(stream, buffer);
    }

    stream->input_size += (uint32_t)size;
    announce(stream);
}

wf_status wf_transport_deliver_copy(void *state, wf_bytes data) {
    if (data.size == 0) return WF_OK;

    wf_buffer *buffer = wf_buffer_make(data.size);
    if (!buffer) return wf_stream_refuse(wf_stream_served_by(state), WF_STREAM_READ, WF_NO_MEMORY);

    wf_buffer_append(buffer, data.data, data.size);
    wf_transport_deliver(state, buffer);
    return WF_OK;
}

/* A waiting reader either takes the input in its next turn, or has a limit of its own. */
bool wf_transport_wants_input(const void *state) {
    const wf_stream_state *stream = wf_stream_served_by(state);
    if (stream->input_size < HIGH_WATER_BYTES) return true;

    while (wf_stream_above(stream))
        stream = wf_stream_above(stream);
    return stream->reader != NULL;
}

void wf_transport_end(void *state) {
    wf_stream_state *stream = wf_stream_served_by(state);
    if (wf_input_is_over(stream)) return;

    stream->input_ended = true;
    announce(stream);
}

/* ---- The engine's side ---- */

wf_status wf_stream_peek(wf_stream handle, wf_bytes *data) {
    *data = (wf_bytes){"", 0};

    wf_stream_state *stream = wf_stream_state_of(handle);
    if (WF_UNLIKELY(!stream)) return wf_stream_refuse(NULL, WF_STREAM_READ, WF_CLOSED);
    if (!wf_input_is_ready(stream)) return WF_WOULD_BLOCK;

    const wf_buffer *first = wf_input_first(stream);
    if (!first) return stream->input_failed ? wf_stream_report(stream, WF_STREAM_READ) : WF_OK;

    *data = (wf_bytes){first->data, first->size};
    return WF_OK;
}

void wf_stream_consume(wf_stream handle, size_t size) {
    wf_stream_state *stream = wf_stream_state_of(handle);
    if (WF_UNLIKELY(!stream)) return;

    if (WF_UNLIKELY(size > stream->input_size)) {
        wf_panic("wf_stream_consume: %zu bytes are more than the stream has", size);
    }
    wf_input_take(stream, size, NULL);
}

wf_buffer *wf_stream_take(wf_stream handle, wf_bytes tail) {
    wf_stream_state *stream = tail.size >= WF_LEAST_TAKEN_BYTES ? wf_stream_state_of(handle) : NULL;
    const wf_buffer *first = stream && !wf_read_loan_tenant(stream) ? wf_input_first(stream) : NULL;
    if (!first || tail.size > first->size || tail.data != first->data + first->size - tail.size) {
        return NULL;
    }

    wf_input_take_few(stream, first->size - tail.size, NULL);
    return wf_input_pop(stream);
}

size_t wf_stream_receive(wf_stream handle, char *space, size_t size) {
    wf_stream_state *stream = size >= WF_LEAST_AT_ONCE_BYTES ? wf_stream_state_of(handle) : NULL;
    if (!stream || !stream->transport->receive_at_once || wf_this_worker->budget <= 0) return 0;
    if (stream->input || stream->reader || wf_input_is_over(stream)) return 0;

    size_t count =
        stream->transport->receive_at_once(wf_stream_transport_state(stream), space,
                                           size < MOST_AT_ONCE_BYTES ? size : MOST_AT_ONCE_BYTES);
    wf_charge_turn(count);
    return count;
}

static wf_status commit_readable(void *state) {
    wf_stream_wait *wait = state;

    wf_stream_state *stream = wf_stream_state_of(wait->stream);
    if (WF_UNLIKELY(!stream)) return wf_stream_wait_fail(wait, WF_STREAM_READ);
    if (WF_UNLIKELY(stream->reader)) return wf_stream_refuse(stream, WF_STREAM_READ, WF_BUSY);

    return wf_input_is_ready(stream) ? WF_OK : WF_PENDING;
}

wf_op wf_readable(wf_stream stream) {
    static const wf_op_kind kind = {
        .name = "readable",
        .external = true,
        .commit = commit_readable,
        .arm = wf_read_lease_take,
        .withdraw = wf_read_lease_return,
    };

    wf_op op;
    wf_stream_wait_make(&kind, sizeof(wf_stream_wait), stream, &op);
    return op;
}
