/* Compressing and inflating messages with zlib. */
#include "websocket/deflate.h"

#include <limits.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#include <weft/memory.h>
#include <weft/worker.h>

#include "message/syntax.h"

enum {
    LEAST_WINDOW_BITS = 9, /* the protocol allows 8, which zlib cannot write */
    MEMORY_LEVEL = 8,
    FLUSH_MARK_BYTES = 4,
    BETWEEN_BLOCKS = 128 /* a bit of z_stream's data_type */
};

/* ---- Compressing ---- */

/* One for each size of window, set up when it is first needed. */
typedef struct compressors {
    z_stream streams[WF_DEFLATE_MAX_WINDOW_BITS - LEAST_WINDOW_BITS + 1];
} compressors;

static void end_compressors(void *value) {
    compressors *all = value;
    for (size_t i = 0; i < WF_COUNT_OF(all->streams); i++) {
        if (all->streams[i].state) deflateEnd(&all->streams[i]);
    }
}

static z_stream *fresh_compressor(int window_bits) {
    static wf_worker_slot slot = {.size = sizeof(compressors), .destroy = end_compressors};
    compressors *all = wf_worker_local(&slot);
    if (!all) return NULL;

    z_stream *stream = &all->streams[window_bits - LEAST_WINDOW_BITS];
    int result = stream->state ? deflateReset(stream)
                               : deflateInit2(stream, Z_BEST_SPEED, Z_DEFLATED, -window_bits,
                                              MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    return result == Z_OK ? stream : NULL;
}

wf_buffer *wf_deflate_message(wf_bytes message, int window_bits) {
    if (window_bits < LEAST_WINDOW_BITS) return NULL;
    if (message.size < WF_DEFLATE_LEAST_BYTES || message.size > UINT_MAX) return NULL;

    z_stream *stream = fresh_compressor(window_bits);
    wf_buffer *output = stream ? wf_buffer_make(message.size) : NULL;
    if (!output) return NULL;

    stream->next_in = (const Bytef *)message.data;
    stream->next_out = (Bytef *)output->data;
    stream->avail_in = stream->avail_out = (uInt)message.size;
    if (deflate(stream, Z_SYNC_FLUSH) != Z_OK || stream->avail_out == 0) {
        wf_buffer_free(output);
        return NULL;
    }

    output->size = message.size - stream->avail_out - FLUSH_MARK_BYTES;
    return output;
}

/* ---- Inflating ---- */

struct wf_inflater {
    z_stream stream;
    bool is_between_blocks;
};

wf_inflater *wf_inflater_make(void) {
    wf_inflater *inflater = wf_alloc_shared(sizeof *inflater);
    if (!inflater) return NULL;

    *inflater = (wf_inflater){.is_between_blocks = true};
    if (inflateInit2(&inflater->stream, -WF_DEFLATE_MAX_WINDOW_BITS) == Z_OK) return inflater;

    free(inflater);
    return NULL;
}

void wf_inflater_free(wf_inflater *inflater) {
    if (inflater) inflateEnd(&inflater->stream);
    free(inflater);
}

static uInt at_most_uint(size_t size) {
    return size < UINT_MAX ? (uInt)size : UINT_MAX;
}

wf_status wf_inflater_run(wf_inflater *inflater, wf_bytes *input, wf_buffer *output, size_t room) {
    z_stream *stream = &inflater->stream;
    stream->next_in = (const Bytef *)input->data;
    stream->avail_in = at_most_uint(input->size);
    stream->next_out = (Bytef *)output->data + output->size;
    stream->avail_out = at_most_uint(room);

    int result = inflate(stream, Z_SYNC_FLUSH);
    *input = wf_skip(*input, (size_t)((const char *)stream->next_in - input->data));
    output->size = (size_t)((char *)stream->next_out - output->data);

    if (result == Z_BUF_ERROR) return WF_OK; /* it had nothing left to do */
    inflater->is_between_blocks = result == Z_STREAM_END || (stream->data_type & BETWEEN_BLOCKS);

    /* Here more blocks may follow a final one, and still refer to its window. */
    if (result == Z_STREAM_END) result = inflateResetKeep(stream);
    return result == Z_OK ? WF_OK : result == Z_MEM_ERROR ? WF_NO_MEMORY : WF_PROTOCOL;
}

bool wf_inflater_is_between_blocks(const wf_inflater *inflater) {
    return inflater->is_between_blocks;
}
