/* Middleware: a handler, plain or a task, that stands before others (see WF_USE).
 *
 * It does one of three things. It answers the request itself; or it ends with wf_pass(); or it
 * awaits wf_next(), to stand around the rest. To see or alter the response it adds hooks, which
 * need no task. Hooks run latest first, so the outermost middleware has the last word. */
#ifndef WF_HTTP_MIDDLEWARE_H
#define WF_HTTP_MIDDLEWARE_H

#include <weft/http_request.h>

WF_PUBLIC_BEGIN

/* Has the next handler run once this one has succeeded: `return wf_pass(request);`. */
wf_status wf_pass(wf_request *request);

/* Runs the handlers after this one, and gives their status. If they fail before a reply has begun,
 * the caller can still answer. */
WF_MUST_USE wf_op wf_next(wf_request *request);

/* What wf_on_head() and wf_on_end() call. It cannot wait. */
typedef void wf_request_hook(wf_request *request, void *context);

/* Has `hook` called just before the head is sent, that of a 500 included. It can read the status,
 * change the headers and add a filter. Headers that were set earlier are dropped if a handler
 * fails, so this is the place for those that every response needs. */
wf_status wf_on_head(wf_request *request, wf_request_hook *hook, void *context);

/* Has `hook` called when the request is over, however it ended: the place to log it, and to free
 * what it held. If there is no memory to record that, it is called at once. */
wf_status wf_on_end(wf_request *request, wf_request_hook *hook, void *context);

/* Put one first in a filter's state, and set `write`. */
typedef struct wf_body_filter {
    /* Takes the next piece of the body, and hands what it makes of it to wf_filter_emit(). The
     * client may be waiting for this piece, so hold nothing back. `last` is true once, at the end,
     * and the last emit must say so too. */
    wf_status (*write)(struct wf_body_filter *filter, wf_bytes data, bool last);

    /* The server's own. */
    struct wf_body_filter *next;
    wf_request *request;
} wf_body_filter;

/* In a head hook: has the body pass through `filter`, after any that were added earlier. Its length
 * is then unknown. The filter must last as long as the request. */
void wf_filter_body(wf_request *request, wf_body_filter *filter);

/* Hands a copy of `data` to the next filter, or to the client. */
wf_status wf_filter_emit(wf_body_filter *filter, wf_bytes data, bool last);

WF_PUBLIC_END

#endif
