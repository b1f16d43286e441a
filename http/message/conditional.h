/* Conditional and range requests (RFC 9110 sections 13 and 14). */
#ifndef WF_MESSAGE_CONDITIONAL_H
#define WF_MESSAGE_CONDITIONAL_H

#include <weft/http_message.h>

/* What is known of the thing that is asked for. */
typedef struct wf_representation {
    uint64_t size;
    wf_bytes etag;    /* a strong one, with its quotes */
    int64_t modified; /* in seconds since 1970; 0 if that is not known */
} wf_representation;

typedef struct wf_selection {
    int status; /* 200, 206, 304, 412 or 416 */
    uint64_t offset, size;
} wf_selection;

/* What a GET or a HEAD with `headers` is to be given. A malformed date or range is ignored, and so
 * is a request for several ranges, as HTTP allows. */
wf_selection wf_select(wf_fields headers, const wf_representation *subject);

#endif
