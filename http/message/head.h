/* The head of a message that has arrived, in a form that no version of HTTP shows through. */
#ifndef WF_MESSAGE_HEAD_H
#define WF_MESSAGE_HEAD_H

#include <weft/http_message.h>

typedef enum wf_version {
    WF_HTTP_1_0,
    WF_HTTP_1_1,
    WF_HTTP_2
} wf_version;

static inline const char *wf_version_name(wf_version version) {
    static const char *const names[] = {
        [WF_HTTP_1_0] = "HTTP/1.0", [WF_HTTP_1_1] = "HTTP/1.1", [WF_HTTP_2] = "HTTP/2"};
    return names[version];
}

/* A zero follows each string. */
typedef struct wf_head {
    wf_version version;
    wf_fields fields;

    /* What Content-Length says; else 0 for a request without a body; else WF_UNKNOWN_LENGTH. */
    int64_t length;

    /* Of a request. The target is a path with its query, "*", or the authority of a CONNECT. */
    wf_bytes method, target, host;
    bool expects_continue;

    /* Of a response. */
    int status;
} wf_head;

/* Whether a response with `status` can have a body. */
static inline bool wf_status_allows_body(int status) {
    return status >= 200 && status != 204 && status != 304;
}

#endif
