/* Steps from one frame's header to the next (RFC 9113 sections 4.1 and 5.1). */
#include "h2/outline.h"

#include <nghttp2/nghttp2.h>

enum {
    REMEMBERED_STREAMS = 64
};

void wf_h2_outline_init(wf_h2_outline *outline, wf_time now) {
    *outline = (wf_h2_outline){.head_began = now, .payload_left = NGHTTP2_CLIENT_MAGIC_LEN};
}

static bool reject(wf_h2_outline *outline, uint32_t error, const char *reason) {
    outline->error = error;
    outline->reason = reason;
    return false;
}

static void open_stream(wf_h2_outline *outline, uint32_t id) {
    uint32_t steps = (id - outline->last_id + 1) / 2;
    outline->opened = (steps < REMEMBERED_STREAMS ? outline->opened << steps : 0) | 1;
    outline->unfinished = (steps < REMEMBERED_STREAMS ? outline->unfinished << steps : 0) | 1;
    outline->last_id = id;
}

/* Only what the client itself did counts here. A stream that the server reset may well have frames
 * on their way. */
static bool follow_stream(wf_h2_outline *outline, uint8_t type, uint8_t flags, uint32_t id) {
    if (id % 2 == 0) return true;
    if (type == NGHTTP2_HEADERS && id > outline->last_id) open_stream(outline, id);
    if (id > outline->last_id || (outline->last_id - id) / 2 >= REMEMBERED_STREAMS) return true;

    uint64_t bit = UINT64_C(1) << (outline->last_id - id) / 2;
    if (type == NGHTTP2_RST_STREAM) outline->unfinished &= ~bit;
    if (type != NGHTTP2_HEADERS && type != NGHTTP2_DATA) return true;

    if (!(outline->opened & bit)) {
        return reject(outline, NGHTTP2_PROTOCOL_ERROR, "a frame is on a stream that was skipped");
    }
    if (!(outline->unfinished & bit)) {
        return reject(outline, NGHTTP2_STREAM_CLOSED, "a frame follows the end of its stream");
    }
    if (flags & NGHTTP2_FLAG_END_STREAM) outline->unfinished &= ~bit;
    return true;
}

static bool follow_frame(wf_h2_outline *outline, const uint8_t *header, wf_time now) {
    uint8_t type = header[3], flags = header[4];
    uint32_t id =
        (uint32_t)((header[5] & 0x7f) << 24 | header[6] << 16 | header[7] << 8 | header[8]);
    outline->payload_left = (size_t)(header[0] << 16 | header[1] << 8 | header[2]);

    bool has_fields = type == NGHTTP2_HEADERS || type == NGHTTP2_CONTINUATION;
    outline->ends_head = has_fields ? flags & NGHTTP2_FLAG_END_HEADERS : !outline->has_settings;
    outline->has_settings = true;
    if (type == NGHTTP2_HEADERS) outline->head_began = now;

    if (type == NGHTTP2_PRIORITY && id == 0) {
        return reject(outline, NGHTTP2_PROTOCOL_ERROR, "a PRIORITY frame names no stream");
    }
    return follow_stream(outline, type, flags, id);
}

size_t wf_h2_outline_follow(wf_h2_outline *outline, wf_bytes input, wf_time now) {
    size_t at = 0;

    while (outline->payload_left <= input.size - at) {
        at += outline->payload_left;
        outline->payload_left = 0;
        if (outline->ends_head) outline->head_began = WF_FOREVER;

        const uint8_t *header = (const uint8_t *)input.data + at;
        size_t missing = (size_t)WF_H2_FRAME_HEADER_BYTES - outline->header_size;
        size_t present = missing < input.size - at ? missing : input.size - at;
        if (present < WF_H2_FRAME_HEADER_BYTES) {
            memcpy(outline->header + outline->header_size, header, present);
            outline->header_size += (uint8_t)present;
            if (present < missing) return input.size;

            header = outline->header;
            outline->header_size = 0;
        }

        if (!follow_frame(outline, header, now)) return at;
        at += present;
    }

    outline->payload_left -= input.size - at;
    return input.size;
}
