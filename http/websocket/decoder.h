/* Turns received bytes, cut anywhere, into whole messages and control frames. It does no IO. */
#ifndef WF_WEBSOCKET_DECODER_H
#define WF_WEBSOCKET_DECODER_H

#include "websocket/deflate.h"
#include "websocket/frame.h"
#include "websocket/utf8.h"

/* Zero it, and set the first three members. */
typedef struct wf_frame_decoder {
    size_t max_message_size;
    bool expects_masks;
    bool allows_compression;

    /* The frame under way. */
    bool in_payload;
    uint8_t header_size;
    uint8_t header[WF_FRAME_MAX_HEADER_BYTES];
    uint64_t payload_size, payload_read;
    wf_buffer *control;

    /* The message under way: the first byte of its first frame, or 0. */
    uint8_t message_type;
    wf_utf8_state utf8;
    wf_buffer *message;
    wf_inflater *inflater;

    /* After a failure: what to tell the peer. */
    int close_code;
    const char *cause;
} wf_frame_decoder;

typedef struct wf_decoded {
    int opcode;
    int close_code;     /* of a close, whose payload is then only its reason */
    wf_buffer *payload; /* the caller's to free; a zero follows its bytes */
} wf_decoded;

/* Takes bytes off `input` until something is complete, or else gives WF_WOULD_BLOCK. After
 * WF_PROTOCOL, WF_TOO_LARGE or WF_NO_MEMORY the decoder can only be released. */
wf_status wf_frame_decode(wf_frame_decoder *decoder, wf_bytes *input, wf_decoded *decoded);

void wf_frame_decoder_release(wf_frame_decoder *decoder);

#endif
