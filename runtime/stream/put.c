/* Adding to a stream's output: a copy, borrowed bytes, or bytes that are written in place. */
#include "stream/output.h"

enum {
    /* Most batches write little. One that outgrows its first buffer goes on in large ones. */
    FIRST_BUFFER_BYTES = 4096,
    LATER_BUFFER_BYTES = WF_BUFFER_RECEIVE_CAPACITY
};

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
        wf_output_request_drain(output);
    }
    if (rest) {
        wf_buffer_append(rest, data.data + head, data.size - head);
        wf_output_push(output, rest);
    }
    return WF_OK;
}

static bool may_go_at_once(const wf_stream_state *stream, size_t size) {
    return size >= WF_LEAST_AT_ONCE_BYTES && stream->transport->send_at_once &&
           wf_output_size(stream) == 0;
}

/* Gives the bytes that are left to queue: none, if the stream has failed. */
static wf_bytes send_at_once(wf_stream_state *stream, wf_bytes data) {
    size_t sent = stream->transport->send_at_once(wf_stream_transport_state(stream), data);
    wf_charge_turn(sent);
    return (wf_bytes){data.data + sent, stream->error ? 0 : data.size - sent};
}

static void push_unless_empty(wf_stream_output *output, wf_buffer *buffer) {
    if (buffer->size > 0) {
        wf_output_push(output, buffer);
    } else {
        wf_buffer_free(buffer);
        wf_output_settle(output);
    }
}

wf_status wf_output_write(wf_stream_state *stream, wf_bytes data) {
    if (!may_go_at_once(stream, data.size)) return wf_output_copy(stream, data);

    /* The room for what is left is made first, so that the write is still all or nothing. */
    wf_buffer *copy = wf_output_of(stream) ? wf_buffer_make(data.size) : NULL;
    if (!copy) return fail_for_memory(stream);

    wf_bytes rest = send_at_once(stream, data);
    wf_buffer_append(copy, rest.data, rest.size);
    push_unless_empty(stream->output, copy);
    return wf_output_check(stream);
}

void wf_output_hand_over(wf_stream_state *stream, wf_buffer *buffer) {
    if (may_go_at_once(stream, buffer->size)) {
        wf_bytes rest = send_at_once(stream, (wf_bytes){buffer->data, buffer->size});
        buffer->data = (char *)rest.data;
        buffer->size = rest.size;
    }
    push_unless_empty(stream->output, buffer);
}

static wf_status borrow(wf_stream_state *stream, wf_bytes data, void (*release)(void *),
                        void *context) {
    wf_stream_output *output = wf_output_of(stream);
    bool is_queued = output && wf_output_push_borrowed(output, data, release, context);
    return is_queued ? WF_OK : fail_for_memory(stream);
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

static WF_NOINLINE wf_status reserve_anew(wf_stream_state *stream, size_t size, char **space) {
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

    wf_output_request_drain(output);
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

static WF_NOINLINE void advance_anew(wf_stream_output *output, size_t size) {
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
