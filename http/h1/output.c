/* Frames the pieces of a body as chunks. */
#include "h1/output.h"

#include "h1/writer.h"

static wf_status put_chunk_start(wf_stream connection, size_t size) {
    char line[WF_H1_LINE_BYTES];
    char *end = wf_h1_write_chunk_start(line, size);
    return wf_stream_put(connection, (wf_bytes){line, (size_t)(end - line)});
}

static wf_status put_chunk(wf_stream connection, wf_bytes data) {
    wf_status status = put_chunk_start(connection, data.size);
    if (status == WF_OK) status = wf_stream_put(connection, data);
    return status == WF_OK ? wf_stream_put(connection, WF_H1_LINE_END) : status;
}

wf_status wf_h1_put_chunk_in(wf_stream connection, wf_buffer *buffer) {
    wf_bytes data = {buffer->data, buffer->size};
    wf_status status = put_chunk_start(connection, data.size);
    if (status != WF_OK) {
        wf_buffer_free(buffer);
        return status;
    }

    status = wf_stream_put_borrowed(connection, data, wf_buffer_release, buffer);
    return status == WF_OK ? wf_stream_put(connection, WF_H1_LINE_END) : status;
}

static wf_status put_last_chunk(wf_stream connection, wf_fields trailers) {
    char *start;
    wf_status status =
        wf_stream_reserve(connection, WF_H1_LINE_BYTES + wf_h1_fields_size(trailers), &start);
    if (status != WF_OK) return status;

    char *out = wf_h1_write(start, WF_H1_LAST_CHUNK);
    out = wf_h1_write_fields(out, trailers);
    out = wf_h1_write(out, WF_H1_LINE_END);
    wf_stream_advance(connection, (size_t)(out - start));
    return WF_OK;
}

wf_status wf_h1_put_chunked(wf_stream connection, wf_bytes data, bool last, wf_fields trailers) {
    wf_status status = data.size > 0 ? put_chunk(connection, data) : WF_OK;
    return status == WF_OK && last ? put_last_chunk(connection, trailers) : status;
}
