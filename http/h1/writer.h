/* Writes the parts of an HTTP/1.1 message into memory. Each function writes at `out`, where the
 * caller has made room, and returns the end of what it wrote. None checks its text. */
#ifndef WF_H1_WRITER_H
#define WF_H1_WRITER_H

#include <weft/http_message.h>

#include "message/syntax.h"

enum {
    /* Room for a status line, a Content-Length line, or the start of a chunk. */
    WF_H1_LINE_BYTES = 64
};

#define WF_H1_LINE_END WF_LITERAL("\r\n")
#define WF_H1_CHUNKED WF_LITERAL("Transfer-Encoding: chunked\r\n")

/* Trailers, if any, and a line end follow it. */
#define WF_H1_LAST_CHUNK WF_LITERAL("0\r\n")

static inline char *wf_h1_write(char *out, wf_bytes text) {
    if (text.size > 0) memcpy(out, text.data, text.size);
    return out + text.size;
}

/* Needs room for both strings and WF_H1_LINE_BYTES. */
char *wf_h1_write_request_line(char *out, wf_bytes method, wf_bytes target);

/* `status` has three digits. */
char *wf_h1_write_status_line(char *out, int status);

size_t wf_h1_fields_size(wf_fields fields);
char *wf_h1_write_fields(char *out, wf_fields fields);

char *wf_h1_write_content_length(char *out, uint64_t length);

/* `size` bytes and a line end follow it. A size of 0 would end the body: leave such a chunk out. */
char *wf_h1_write_chunk_start(char *out, uint64_t size);

#endif
