/* A stream's input queue. */
#ifndef WF_STREAM_INPUT_H
#define WF_STREAM_INPUT_H

#include "stream/state.h"

/* The oldest buffer, and the one after `buffer`; NULL if there is none. */
static inline wf_buffer *wf_input_first(const wf_stream_state *stream) {
    return stream->input ? stream->input->next : NULL;
}

/* Whether the queue is all that will ever come. */
static inline bool wf_input_is_over(const wf_stream_state *stream) {
    return stream->input_ended || stream->input_failed;
}

/* Asks the transport for more, and says whether any came at once. */
static inline bool wf_input_fill(wf_stream_state *stream) {
    if (wf_input_is_over(stream) || !stream->transport->fill) return false;

    uint32_t before = stream->input_size;
    stream->transport->fill(wf_stream_transport_state(stream));
    return stream->input_size != before;
}

/* Whether there is input, the end or a failure to show, if need be after a fill. */
static inline bool wf_input_is_ready(wf_stream_state *stream) {
    return stream->input || wf_input_fill(stream) || wf_input_is_over(stream);
}

/* Takes out the oldest buffer, which must exist. It is not the caller's if it has a tenant. */
wf_buffer *wf_input_pop(wf_stream_state *stream);

/* Takes out `size` bytes, which must be there, and appends them to `copy` unless that is NULL. The
 * first function is for fewer than the oldest buffer has. */
static inline void wf_input_take_few(wf_stream_state *stream, size_t size, wf_buffer *copy) {
    wf_buffer *first = stream->input->next;
    const char *data = first->data;

    first->data += size;
    first->size -= size;
    stream->input_size -= (uint32_t)size;
    stream->input_version++;
    if (copy) wf_buffer_append(copy, data, size);
}

void wf_input_take_many(wf_stream_state *stream, size_t size, wf_buffer *copy);

static inline void wf_input_take(wf_stream_state *stream, size_t size, wf_buffer *copy) {
    if (stream->input && size < stream->input->next->size)
        wf_input_take_few(stream, size, copy);
    else
        wf_input_take_many(stream, size, copy);
}

/* Drops what is queued, and whatever comes later. */
void wf_input_discard(wf_stream_state *stream);

/* The same under a layer that is closing, but only once the lowest stream has no room for more.
 * Until then the layer's goodbye can still read; from then on its input has ended. */
void wf_input_shed(wf_stream_state *layer);

#endif
