/* All that one call holds: the request as it will next be sent, the transfer, and the response.
 *
 * Up to two tasks work for it in the background: one sends a long body, and one waits on behalf of
 * the body's stream. The response may be given from task to task, so they are children of the
 * service scope. Leaving the transfer cancels them and does not wait, so after every wait each
 * checks wf_cancelled() before it touches the response. */
#ifndef WF_CLIENT_RESPONSE_H
#define WF_CLIENT_RESPONSE_H

#include <weft/group.h>

#include "client/gunzip.h"
#include "client/pool.h"
#include "message/fields.h"

typedef struct wf_upload {
    /* What there is to send. */
    wf_bytes bytes;
    wf_stream stream;
    int64_t length;
    wf_fields (*trailers)(void *context);
    void *context;

    uint64_t sent;       /* in this transfer */
    wf_time progress_at; /* when the stream last gave a piece */
    bool is_spent;       /* some of the stream is gone, so it cannot be sent again */

    /* Both are empty unless it is under way. The token closes as the task ends. */
    wf_task task;
    wf_token ended;
} wf_upload;

typedef struct wf_download {
    wf_gunzip *gunzip;
    wf_buffer *gathered; /* with a zero after it */
    bool has_ended;      /* the engine has given its last piece */
    bool is_whole;

    wf_stream stream;
    void *transport; /* the stream's, while it is open */
    wf_task watcher;
} wf_download;

struct wf_response {
    wf_resource resource;
    wf_client_branch *branch;
    size_t holders; /* the resource, and each piece of the arena that a connection has borrowed */

    wf_bytes method;
    wf_url url;
    wf_bytes host; /* replaces the URL's authority, unless it is empty */
    wf_field_list headers;
    const char *upgrade;
    wf_duration timeout;
    bool streams, keeps_redirects, asks_for_gzip;
    unsigned redirects;

    wf_origin *origin;
    wf_transfer transfer;
    wf_upload upload;
    wf_download download;

    /* Some of a body is lost, so every later read must fail as the first did. */
    wf_status failure;
    const char *cause;

    wf_arena arena;
    max_align_t storage[3072 / sizeof(max_align_t)];
};

/* Makes an empty response that the running task owns. */
wf_status wf_response_make(wf_client client, wf_response **response);

/* Frees the response's memory, if this was its last holder. */
void wf_response_let_go(void *response);

/* Stops the background tasks and ends the transfer, if there is one. */
void wf_response_leave_transfer(wf_response *response);

/* Does so for a failure, whose message is the current one, and tells the body's reader. */
wf_status wf_response_fail(wf_response *response, wf_status failure);

/* Gives that failure again, with its message; or WF_OK. */
wf_status wf_response_failure(const wf_response *response);

#endif
