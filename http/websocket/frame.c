/* Frame headers and masks. */
#include "websocket/frame.h"

/* Lengths that stand for a longer field. */
enum {
    TWO_BYTE_LENGTH = 126,
    EIGHT_BYTE_LENGTH = 127
};

static size_t length_field_size(const uint8_t *header) {
    int length = header[1] & ~WF_FRAME_MASKED;
    return length == EIGHT_BYTE_LENGTH ? 8 : length == TWO_BYTE_LENGTH ? 2 : 0;
}

size_t wf_frame_header_size(const uint8_t *header) {
    return 2 + length_field_size(header) + (header[1] & WF_FRAME_MASKED ? WF_FRAME_MASK_BYTES : 0);
}

uint64_t wf_frame_payload_size(const uint8_t *header) {
    size_t field = length_field_size(header);
    uint64_t size = field == 0 ? (uint64_t)(header[1] & ~WF_FRAME_MASKED) : 0;

    for (size_t i = 0; i < field; i++)
        size = size << 8 | header[2 + i];
    return size;
}

size_t wf_frame_write_header(char *out, uint8_t first_byte, size_t size, const uint8_t *mask) {
    uint8_t *header = (uint8_t *)out;
    size_t length = size < TWO_BYTE_LENGTH ? size
                    : size <= UINT16_MAX   ? TWO_BYTE_LENGTH
                                           : EIGHT_BYTE_LENGTH;
    header[0] = first_byte;
    header[1] = (uint8_t)(length | (mask ? WF_FRAME_MASKED : 0));

    size_t field = length_field_size(header);
    for (size_t i = field; i > 0; i--, size >>= 8)
        header[1 + i] = (uint8_t)size;

    if (mask) memcpy(header + 2 + field, mask, WF_FRAME_MASK_BYTES);
    return wf_frame_header_size(header);
}

size_t wf_frame_write(char *out, uint8_t first_byte, wf_bytes payload, const uint8_t *mask) {
    size_t header_size = wf_frame_write_header(out, first_byte, payload.size, mask);
    wf_frame_copy_masked(out + header_size, payload, mask, 0);
    return header_size + payload.size;
}

void wf_frame_copy_masked(char *out, wf_bytes piece, const uint8_t *mask, size_t offset) {
    typedef uint32_t block __attribute__((vector_size(16)));
    if (!mask) {
        if (piece.size > 0) memcpy(out, piece.data, piece.size);
        return;
    }

    uint8_t turned[WF_FRAME_MASK_BYTES];
    for (size_t i = 0; i < sizeof turned; i++)
        turned[i] = mask[(offset + i) % WF_FRAME_MASK_BYTES];
    uint32_t word;
    memcpy(&word, turned, sizeof word);

    size_t at = 0;
    for (block bytes; piece.size - at >= sizeof bytes; at += sizeof bytes) {
        memcpy(&bytes, piece.data + at, sizeof bytes);
        bytes ^= word;
        memcpy(out + at, &bytes, sizeof bytes);
    }
    for (; at < piece.size; at++)
        out[at] = (char)(piece.data[at] ^ turned[at % WF_FRAME_MASK_BYTES]);
}

bool wf_frame_is_close_code(int code) {
    return (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) ||
           (code >= 3000 && code <= 4999);
}
