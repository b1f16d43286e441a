/* Server-sent events: a reply that stays open, and that a browser's EventSource reads. */
#ifndef WF_HTTP_EVENTS_H
#define WF_HTTP_EVENTS_H

#include <weft/http_request.h>

WF_PUBLIC_BEGIN

/* Replies with an event stream. Once the handler has returned this, the task `name` runs, with a
 * frame set as by wf_call(), and the stream ends when it does. It is cancelled when the client
 * leaves or a shutdown begins. A comment every 15 seconds keeps proxies from closing the stream. */
#define wf_reply_events(request, name, ...) \
    wf_reply_events_type(request, &name##_task, WF_FRAME(name, __VA_ARGS__))

/* Each member is optional. */
typedef struct wf_event {
    /* Any text. It may have line endings, each of which arrives as LF. */
    const char *data;

    /* The event's type, and what a client that reconnects sends as Last-Event-ID. CR or LF in
     * either is WF_INVALID. */
    const char *name, *id;

    /* How long the client waits before it reconnects. */
    wf_duration retry;
} wf_event;

/* Waits while the client is behind, then sends all of `event`, which is copied. */
WF_MUST_USE wf_op wf_send_event(wf_request *request, wf_event event);

/* ---- What the macros expand to ---- */

wf_status wf_reply_events_type(wf_request *request, const wf_task_type *type, const void *frame);

WF_PUBLIC_END

#endif
