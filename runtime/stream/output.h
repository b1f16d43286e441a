/* A stream's output queue. */
#ifndef WF_STREAM_OUTPUT_H
#define WF_STREAM_OUTPUT_H

#include "stream/state.h"

enum {
    /* Writers wait while this much is queued, unless the transport asks for more. */
    WF_OUTPUT_HIGH_WATER_BYTES = 64 * 1024,

    /* Less than this is cheaper to copy than to send as a buffer of its own. */
    WF_OUTPUT_COPY_BYTES = 1024
};

static inline size_t wf_output_size(const wf_stream_state *stream) {
    return stream->output ? stream->output->size : 0;
}

static inline bool wf_output_has_room(const wf_stream_state *stream) {
    size_t size = wf_output_size(stream);
    return size < WF_OUTPUT_HIGH_WATER_BYTES || size < stream->transport->queue_bytes;
}

static inline void wf_output_request_drain(wf_stream_output *output) {
    if (!wf_link_is_listed(&output->drain.link)) wf_chore_request(&output->drain);
}

/* The stream's output state, made if need be; NULL if there is no memory. */
wf_stream_output *wf_output_of(wf_stream_state *stream);

/* Frees it, unless something is queued or waits. */
void wf_output_settle(wf_stream_output *output);

/* Frees it whatever it holds. */
void wf_output_destroy(wf_stream_output *output);

/* Fails, with a message, unless more may be written. `stream` is NULL if it is closed. */
wf_status wf_output_check(wf_stream_state *stream);

/* Queues a copy of `data`, all or nothing, on a stream that has passed that check. */
wf_status wf_output_copy(wf_stream_state *stream, wf_bytes data);

/* The same for a task's write, of which the transport may send some at once. */
wf_status wf_output_write(wf_stream_state *stream, wf_bytes data);

/* The same for a buffer that is not empty, which it takes over. The output state must exist. The
 * caller must check the stream again afterwards, or a loss could go unreported. */
void wf_output_hand_over(wf_stream_state *stream, wf_buffer *buffer);

/* Queues a buffer that is not empty, and takes it over. */
void wf_output_push(wf_stream_output *output, wf_buffer *buffer);

/* The same for bytes that stay their owner's; false if there is no memory. */
bool wf_output_push_borrowed(wf_stream_output *output, wf_bytes data, void (*release)(void *),
                             void *context);

/* The stream has failed: drops what the transport has not taken, and wakes what waits. */
void wf_output_abandon(wf_stream_output *output);

/* How long the output may stall. */
wf_duration wf_output_stall_timeout(const wf_stream_state *stream);

/* For a transport's `release` while the kernel still reads the chain that it took: makes that
 * chain its own, to be freed later. */
wf_buffer *wf_output_keep_taken(wf_stream_state *stream);
void wf_output_free_chain(wf_buffer *chain);

/* The flush of a graceful close. It fails only for lost output that nobody has heard of. */
WF_MUST_USE wf_op wf_output_final_flush(wf_stream stream);

#endif
