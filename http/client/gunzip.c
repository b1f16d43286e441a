/* Drives zlib over a body of one or more gzip members. */
#include "client/gunzip.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = 16 + MAX_WBITS
};

struct wf_gunzip {
    z_stream zlib;
    bool in_member;
    unsigned char output[WF_BUFFER_RECEIVE_CAPACITY];
};

static void *allocate(void *arena, unsigned count, unsigned size) {
    return wf_arena_alloc(arena, (size_t)count * size);
}

static void leave_to_arena(void *arena, void *block) {
    (void)arena;
    (void)block;
}

wf_gunzip *wf_gunzip_make(wf_arena *arena) {
    wf_gunzip *gunzip = wf_arena_alloc(arena, sizeof *gunzip);
    if (!gunzip) return NULL;

    gunzip->zlib = (z_stream){.zalloc = allocate, .zfree = leave_to_arena, .opaque = arena};
    gunzip->in_member = false;
    return inflateInit2(&gunzip->zlib, GZIP_WINDOW_BITS) == Z_OK ? gunzip : NULL;
}

void wf_gunzip_feed(wf_gunzip *gunzip, wf_bytes input) {
    gunzip->zlib.next_in = (const unsigned char *)input.data;
    gunzip->zlib.avail_in = (unsigned)input.size;
}

wf_status wf_gunzip_next(wf_gunzip *gunzip, wf_bytes *piece) {
    z_stream *zlib = &gunzip->zlib;
    zlib->next_out = gunzip->output;
    zlib->avail_out = sizeof gunzip->output;

    int outcome = Z_STREAM_END;
    while (outcome == Z_STREAM_END && (gunzip->in_member || zlib->avail_in > 0)) {
        outcome = inflate(zlib, Z_NO_FLUSH);
        gunzip->in_member = outcome != Z_STREAM_END;
        if (!gunzip->in_member) inflateReset(zlib);
    }

    *piece = (wf_bytes){(const char *)gunzip->output, sizeof gunzip->output - zlib->avail_out};
    if (outcome == Z_OK || outcome == Z_STREAM_END || outcome == Z_BUF_ERROR) return WF_OK;
    if (outcome == Z_MEM_ERROR) return wf_fail(WF_NO_MEMORY, "out of memory");

    return wf_fail(WF_PROTOCOL, "the body is not valid gzip: %s",
                   zlib->msg ? zlib->msg : "corrupt");
}

wf_status wf_gunzip_end(const wf_gunzip *gunzip) {
    return gunzip->in_member ? wf_fail(WF_TRUNCATED, "the body's gzip data ends too early") : WF_OK;
}
