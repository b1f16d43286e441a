/* The output queue: writers append to it, and the transport drains it once per batch of turns. */
#include "stream/output.h"

#include <weft/memory.h>

#include "task/worker.h"

enum {
    /* Most batches write little. One that outgrows its first buffer goes on in large ones. */
    FIRST_BUFFER_BYTES = 4096,
    LATER_BUFFER_BYTES = WF_BUFFER_RECEIVE_CAPACITY,

    /* From this size on, a copy costs more than a system call of its own. */
    LEAST_AT_ONCE_BYTES = 32 * 1024
};

#define DEFAULT_STALL_LIMIT WF_SECONDS(30)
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

wf_duration wf_output_stall_limit(const wf_stream_state *stream) {
    if (stream->stall_millis == 0) return DEFAULT_STALL_LIMIT;
    if (stream->stall_millis == STALL_MILLIS_FOREVER) return WF_FOREVER;
    return WF_MILLIS(stream->stall_millis);
}

static void restart_stall_timer(wf_stream_output *output) {
    wf_duration limit = wf_output_stall_limit(output->stream);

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
    if (!stream) return wf_stream_refuse(NULL, "set the stall limit of", WF_CLOSED);
    if (limit <= 0) return wf_fail(WF_INVALID, "set a stall limit: it must be above zero");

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

static void request_drain(wf_stream_output *output) {
    if (!wf_link_is_listed(&output->drain.link)) wf_chore_request(&output->drain);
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

void wf_output_abandon(wf_stream_output *output) {
    wf_timer_stop(&output->stall);
    if (output->writer) wf_op_wake(output->writer);
    if (output->watcher) wf_op_wake(output->watcher);

    for (const wf_buffer *buffer = output->first; buffer; buffer = buffer->next)
        output->size -= buffer->size;
    wf_output_free_chain(output->first);
    output->first = output->last = NULL;
}

/* ---- The writer's side ---- */

wf_status wf_output_check(wf_stream_state *stream) {
    if (WF_UNLIKELY(!stream)) return wf_stream_refuse(NULL, WF_STREAM_WRITE, WF_CLOSED);
    if (WF_UNLIKELY(stream->error)) return wf_stream_report(stream, WF_STREAM_WRITE);
    if (WF_LIKELY(!stream->half_closed)) return WF_OK;

    return wf_fail(WF_CLOSED, WF_STREAM_WRITE " %s: it is closed for writing",
                   stream->transport->name);
}

static wf_status fail_for_memory(const wf_stream_state *stream) {
    if (stream->output) wf_output_settle(stream->output);
    return wf_stream_refuse(stream, WF_STREAM_WRITE, WF_NO_MEMORY);
}

static wf_buffer *make_buffer(const wf_stream_output *output, size_t size) {
    size_t usual = output->last ? LATER_BUFFER_BYTES : FIRST_BUFFER_BYTES;
    return wf_buffer_make(size > usual ? size : usual);
}

void wf_output_push(wf_stream_output *output, wf_buffer *buffer) {
    buffer->next = NULL;
    *(output->last ? &output->last->next : &output->first) = buffer;
    output->last = buffer;

    output->size += buffer->size;
    request_drain(output);
}

wf_status wf_output_copy(wf_stream_state *stream, wf_bytes data) {
    if (data.size == 0) return WF_OK;

    wf_stream_output *output = wf_output_of(stream);
    if (WF_UNLIKELY(!output)) return fail_for_memory(stream);

    size_t room = wf_buffer_room(output->last);
    size_t head = data.size < room ? data.size : room;
    wf_buffer *rest = NULL;
    if (head < data.size) {
        rest = make_buffer(output, data.size - head);
        if (WF_UNLIKELY(!rest)) return fail_for_memory(stream);
    }

    if (head > 0) {
        wf_buffer_append(output->last, data.data, head);
        output->size += head;
        request_drain(output);
    }
    if (rest) {
        wf_buffer_append(rest, data.data + head, data.size - head);
        wf_output_push(output, rest);
    }
    return WF_OK;
}

/* The room for what is left is made first, so that the write is still all or nothing. */
static wf_status send_then_copy(wf_stream_state *stream, wf_bytes data) {
    wf_buffer *rest = wf_output_of(stream) ? wf_buffer_make(data.size) : NULL;
    if (!rest) return fail_for_memory(stream);

    size_t sent = stream->transport->send_at_once(wf_stream_transport_state(stream), data);
    wf_charge_turn(sent);

    if (sent < data.size && !stream->error) {
        wf_buffer_append(rest, data.data + sent, data.size - sent);
        wf_output_push(stream->output, rest);
        return WF_OK;
    }

    wf_buffer_free(rest);
    wf_output_settle(stream->output);
    return wf_output_check(stream);
}

wf_status wf_output_write(wf_stream_state *stream, wf_bytes data) {
    bool may_go_at_once = data.size >= LEAST_AT_ONCE_BYTES && stream->transport->send_at_once &&
                          wf_output_size(stream) == 0;
    return may_go_at_once ? send_then_copy(stream, data) : wf_output_copy(stream, data);
}

static wf_status borrow(wf_stream_state *stream, wf_bytes data, void (*release)(void *),
                        void *context) {
    wf_stream_output *output = wf_output_of(stream);
    borrowed *loan = output ? wf_alloc(sizeof *loan) : NULL;
    if (!loan) return fail_for_memory(stream);

    *loan = (borrowed){{.data = (char *)data.data, .size = data.size}, release, context};
    wf_output_push(output, &loan->buffer);
    return WF_OK;
}

wf_status wf_stream_put(wf_stream handle, wf_bytes data) {
    wf_stream_state *stream = wf_stream_state_of(handle);
    wf_status status = wf_output_check(stream);
    return status == WF_OK ? wf_output_copy(stream, data) : status;
}

wf_status wf_stream_put_borrowed(wf_stream handle, wf_bytes data, void (*release)(void *),
                                 void *context) {
    wf_stream_state *stream = wf_stream_state_of(handle);
    bool copies = data.size < WF_OUTPUT_COPY_BYTES || wf_is_local(data.data);

    wf_status status = wf_output_check(stream);
    if (status == WF_OK) {
        status = copies ? wf_output_copy(stream, data) : borrow(stream, data, release, context);
    }

    if (release && (copies || status != WF_OK)) release(context);
    return status;
}

static __attribute__((noinline)) wf_status reserve_anew(wf_stream_state *stream, size_t size,
                                                        char **space) {
    wf_status status = wf_output_check(stream);
    if (WF_UNLIKELY(status != WF_OK)) return status;

    wf_stream_output *output = wf_output_of(stream);
    if (WF_UNLIKELY(!output)) return fail_for_memory(stream);
    if (WF_UNLIKELY(output->reserved)) wf_buffer_free(output->reserved);
    output->reserved = NULL;

    wf_buffer *buffer = output->last;
    if (!buffer || !buffer->end || wf_buffer_room(buffer) < size) {
        buffer = output->reserved = make_buffer(output, size);
        if (WF_UNLIKELY(!buffer)) return fail_for_memory(stream);
    }

    request_drain(output);
    *space = buffer->data + buffer->size;
    return WF_OK;
}

wf_status wf_stream_reserve(wf_stream handle, size_t size, char **space) {
    wf_stream_state *stream = wf_stream_state_of(handle);
    const wf_stream_output *output = stream ? stream->output : NULL;

    /* Writes after the first of a batch find a buffer, and a drain that is already asked for. */
    if (output && !stream->error && !stream->half_closed && !output->reserved &&
        wf_link_is_listed(&output->drain.link) && size < wf_buffer_room(output->last)) {
        *space = output->last->data + output->last->size;
        return WF_OK;
    }
    return reserve_anew(stream, size, space);
}

static __attribute__((noinline)) void advance_anew(wf_stream_output *output, size_t size) {
    wf_buffer *buffer = output ? output->reserved : NULL;
    if (WF_UNLIKELY(size > wf_buffer_room(buffer) || !buffer)) {
        wf_panic("wf_stream_advance: %zu bytes are more than were reserved", size);
    }

    buffer->size += size;
    output->reserved = NULL;
    wf_output_push(output, buffer);
}

void wf_stream_advance(wf_stream handle, size_t size) {
    wf_stream_state *stream = wf_stream_state_of(handle);
    if (WF_UNLIKELY(!stream || size == 0)) return;

    wf_stream_output *output = stream->output;
    if (output && !output->reserved && output->last && size <= wf_buffer_room(output->last)) {
        output->last->size += size;
        output->size += size;
    } else {
        advance_anew(output, size);
    }
}

/* A stream that cannot be written has room, so that its writer goes on to learn why. */
bool wf_stream_has_room(wf_stream handle) {
    const wf_stream_state *stream = wf_stream_state_of(handle);
    return !stream || stream->error || wf_output_has_room(stream);
}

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
        if (output->size > 0) request_drain(output);
        restart_stall_timer(output);
    }
}

void wf_transport_sent(void *state, size_t size) {
    wf_stream_state *stream = wf_stream_served_by(state);
    if (WF_UNLIKELY(size == 0)) return;

    bool was_full = !wf_output_has_room(stream);
    drop_taken(stream->output, size);
    note_progress(stream);

    /* A layer may have stopped reading because it had no room to answer. */
    wf_stream_state *upper = wf_stream_above(stream);
    if (upper && was_full) wf_transport_wake(wf_stream_transport_state(upper));

    wf_output_settle(stream->output);
    if (stream->half_close_due && wf_output_size(stream) == 0) pass_on_half_close(stream);
}

void wf_transport_wake(void *state) {
    for (wf_stream_state *at = wf_stream_served_by(state); at; at = wf_stream_above(at)) {
        if (at->reader) wf_op_wake(at->reader);
        if (wf_output_size(at) > 0) request_drain(at->output);
    }
}
