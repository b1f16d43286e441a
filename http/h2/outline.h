/* The outline of what a client sends: where its frames begin, and on which streams.
 *
 * nghttp2 reports neither that a head has begun to arrive, which a deadline needs, nor a frame on a
 * stream that it has forgotten. Both can be told from the frames' headers alone. */
#ifndef WF_H2_OUTLINE_H
#define WF_H2_OUTLINE_H

#include <weft/clock.h>

enum {
    WF_H2_FRAME_HEADER_BYTES = 9
};

typedef struct wf_h2_outline {
    /* When the preface, or the head that is arriving, began; WF_FOREVER between heads. */
    wf_time head_began;

    /* A connection error, once wf_h2_outline_follow() has stopped short. */
    uint32_t error;
    const char *reason;

    /* One bit for each of the latest 64 streams, from `last_id` down. */
    uint32_t last_id;
    uint64_t opened, unfinished;

    size_t payload_left;
    bool ends_head, has_settings;
    uint8_t header_size, header[WF_H2_FRAME_HEADER_BYTES];
} wf_h2_outline;

void wf_h2_outline_init(wf_h2_outline *outline, wf_time now);

/* Gives how much of `input` is sound, which is all of it unless `error` is set. */
size_t wf_h2_outline_follow(wf_h2_outline *outline, wf_bytes input, wf_time now);

#endif
