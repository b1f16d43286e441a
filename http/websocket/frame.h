/* The layout of a frame (RFC 6455 section 5.2). */
#ifndef WF_WEBSOCKET_FRAME_H
#define WF_WEBSOCKET_FRAME_H

#include <weft/base.h>

enum {
    /* The first byte. */
    WF_FRAME_FINAL = 0x80,
    WF_FRAME_COMPRESSED = 0x40,
    WF_FRAME_RESERVED = 0x30,
    WF_FRAME_OPCODE = 0x0f,

    /* The second. */
    WF_FRAME_MASKED = 0x80,

    WF_FRAME_MASK_BYTES = 4,
    WF_FRAME_MAX_HEADER_BYTES = 14,
    WF_FRAME_MAX_CONTROL_BYTES = 125
};

/* Those from WF_OPCODE_CLOSE on are for control frames. */
enum {
    WF_OPCODE_CONTINUATION = 0,
    WF_OPCODE_TEXT = 1,
    WF_OPCODE_BINARY = 2,
    WF_OPCODE_CLOSE = 8,
    WF_OPCODE_PING = 9,
    WF_OPCODE_PONG = 10
};

/* The size of a whole header, from its first two bytes; and then that of its payload. */
size_t wf_frame_header_size(const uint8_t *header);
uint64_t wf_frame_payload_size(const uint8_t *header);

/* Write a header, or a whole frame, and give its size. `mask` is NULL for a server's. */
size_t wf_frame_write_header(char *out, uint8_t first_byte, size_t size, const uint8_t *mask);
size_t wf_frame_write(char *out, uint8_t first_byte, wf_bytes payload, const uint8_t *mask);

/* Masks or unmasks a piece that stands `offset` bytes into its payload. NULL only copies. */
void wf_frame_copy_masked(char *out, wf_bytes piece, const uint8_t *mask, size_t offset);

/* Whether a close frame may carry `code`. */
bool wf_frame_is_close_code(int code);

#endif
