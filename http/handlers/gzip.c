/* Compresses replies with zlib, as a filter of their bodies. */
#define ZLIB_CONST
#include <zlib.h>

#include <weft/http.h>

#include "handlers/negotiation.h"
#include "message/media_type.h"
#include "message/syntax.h"

enum {
    /* Below this, gzip's own framing takes most of what it saves. */
    LEAST_BODY_BYTES = 256,

    /* The higher levels take twice the time to save a few percent. */
    LEVEL = 4,
    MEMORY_LEVEL = 8,
    GZIP_WINDOW_BITS = 15 + 16,

    /* zlib counts its input in an `unsigned`. */
    MOST_INPUT_BYTES = 1 << 30,
    OUTPUT_BYTES = 16 * 1024
};

typedef struct gzip_filter {
    wf_body_filter filter;
    z_stream *zlib; /* from the first piece until the last */
} gzip_filter;

/* ---- Compressors. To make one costs as much as to compress 8 KiB, so a worker keeps one ---- */

static void free_compressor(z_stream *zlib) {
    if (zlib) deflateEnd(zlib);
    wf_free(zlib, sizeof *zlib);
}

static void free_spare(void *spare) {
    free_compressor(*(z_stream **)spare);
}

static wf_worker_slot spare_slot = {.size = sizeof(z_stream *), .destroy = free_spare};

/* NULL if there is no memory. */
static z_stream *take_compressor(void) {
    z_stream **spare = wf_worker_local(&spare_slot);
    if (spare && *spare) {
        z_stream *zlib = *spare;
        *spare = NULL;
        deflateReset(zlib);
        return zlib;
    }

    z_stream *zlib = wf_alloc(sizeof *zlib);
    if (!zlib) return NULL;

    *zlib = (z_stream){0};
    if (deflateInit2(zlib, LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) ==
        Z_OK) {
        return zlib;
    }

    wf_free(zlib, sizeof *zlib);
    return NULL;
}

static void put_back(z_stream *zlib) {
    z_stream **spare = wf_worker_local(&spare_slot);
    if (spare && !*spare) {
        *spare = zlib;
    } else {
        free_compressor(zlib);
    }
}

/* ---- The body ---- */

static void end_compression(wf_request *request, void *context) {
    (void)request;
    gzip_filter *gzip = context;
    if (gzip->zlib) put_back(gzip->zlib);
    gzip->zlib = NULL;
}

static wf_status begin_compression(gzip_filter *gzip) {
    gzip->zlib = take_compressor();
    if (!gzip->zlib) return wf_fail(WF_NO_MEMORY, "compress the reply: out of memory");

    return wf_on_end(gzip->filter.request, end_compression, gzip);
}

static wf_status compress_piece(gzip_filter *gzip, wf_bytes data, int flush) {
    z_stream *zlib = gzip->zlib;
    zlib->next_in = (const Bytef *)data.data;
    zlib->avail_in = (uInt)data.size;

    for (;;) {
        Bytef output[OUTPUT_BYTES];
        zlib->next_out = output;
        zlib->avail_out = sizeof output;
        int outcome = deflate(zlib, flush);
        if (outcome == Z_STREAM_ERROR) return wf_fail(WF_FAILED, "compress the reply: zlib failed");

        wf_bytes made = {(const char *)output, sizeof output - zlib->avail_out};
        wf_status status = wf_filter_emit(&gzip->filter, made, outcome == Z_STREAM_END);
        if (status != WF_OK || outcome == Z_STREAM_END || zlib->avail_out > 0) return status;
    }
}

static wf_status write_compressed(wf_body_filter *filter, wf_bytes data, bool last) {
    gzip_filter *gzip = WF_CONTAINER_OF(filter, gzip_filter, filter);
    wf_status status = gzip->zlib ? WF_OK : begin_compression(gzip);

    for (; status == WF_OK && data.size > MOST_INPUT_BYTES; data = wf_skip(data, MOST_INPUT_BYTES))
        status = compress_piece(gzip, (wf_bytes){data.data, MOST_INPUT_BYTES}, Z_NO_FLUSH);
    if (status == WF_OK) status = compress_piece(gzip, data, last ? Z_FINISH : Z_SYNC_FLUSH);

    if (last) end_compression(filter->request, gzip);
    return status;
}

/* ---- The head ---- */

static bool could_compress(const wf_request *request) {
    wf_fields headers = wf_reply_headers(request);
    int64_t length = wf_reply_length(request);
    int status = wf_reply_status(request);
    if (status < 200 || status == 204 || status == 206 || status == 304) return false;
    if (length != WF_UNKNOWN_LENGTH && length < LEAST_BODY_BYTES) return false;
    if (wf_fields_get(headers, "Content-Encoding")) return false;
    if (wf_fields_have_token(headers, "Cache-Control", "no-transform")) return false;

    /* An event stream would hold zlib's 256 KiB for hours. A reply with no type is plain text. */
    const char *type = wf_fields_get(headers, "Content-Type");
    return !type ||
           (wf_type_compresses(type) && !wf_media_type_is(wf_string(type), "text/event-stream"));
}

static void consider_reply(wf_request *request, void *context) {
    (void)context;
    if (!could_compress(request)) return;

    wf_vary_by(request, "Accept-Encoding");
    if (!wf_accepts_coding(request, "gzip")) return;

    gzip_filter *gzip = wf_request_alloc(request, sizeof *gzip);
    if (!gzip) return;

    /* These are no longer the bytes that a strong ETag or a range would speak of. */
    const char *etag = wf_fields_get(wf_reply_headers(request), "ETag");
    if (etag && *etag == '"') {
        wf_set_header(request, "ETag", wf_request_format(request, "W/%s", etag));
    }
    wf_remove_header(request, "Accept-Ranges");

    wf_set_header(request, "Content-Encoding", "gzip");
    gzip->filter.write = write_compressed;
    wf_filter_body(request, &gzip->filter);
}

wf_status wf_gzip(wf_request *request) {
    wf_status status = wf_on_head(request, consider_reply, NULL);
    return status == WF_OK ? wf_pass(request) : status;
}
