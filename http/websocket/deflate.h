/* The payloads of permessage-deflate (RFC 7692 section 7.2). */
#ifndef WF_WEBSOCKET_DEFLATE_H
#define WF_WEBSOCKET_DEFLATE_H

#include <weft/buffer.h>
#include <weft/status.h>

enum {
    WF_DEFLATE_MAX_WINDOW_BITS = 15,

    /* A shorter message would gain next to nothing. */
    WF_DEFLATE_LEAST_BYTES = 128
};

/* Compresses a message by itself, so that one compressor serves all of a worker's connections. NULL
 * if that saves nothing or cannot be done: any message may also go as it is. */
wf_buffer *wf_deflate_message(wf_bytes message, int window_bits);

/* One connection's incoming messages, each of which may refer to those before it. */
typedef struct wf_inflater wf_inflater;

/* NULL if there is no memory. */
wf_inflater *wf_inflater_make(void);
void wf_inflater_free(wf_inflater *inflater);

/* Takes bytes off `input`, and appends at most `room` to `output`. Fails with WF_PROTOCOL or
 * WF_NO_MEMORY. */
wf_status wf_inflater_run(wf_inflater *inflater, wf_bytes *input, wf_buffer *output, size_t room);

/* Whether the input so far ends between two blocks, as a message must. */
bool wf_inflater_is_between_blocks(const wf_inflater *inflater);

#endif
