/* Routes: which handler answers which request.
 *
 *     WF_ROUTES(WF_USE(check_session),
 *               WF_ROUTE("GET /users/{name}", show_user),
 *               WF_ROUTE("PUT /users/{name}", save_user, .reads_body = true),
 *               WF_ROUTE("GET /quote", WF_TASK_HANDLER(quote)),
 *               WF_MOUNT("/admin", admin_routes))
 *
 * A pattern is a method, a space and a path; without the method it takes every one. In the path,
 * `{name}` matches one segment that is not empty, and a last `{name...}` matches all the rest. At
 * each segment a literal comes before `{name}`, and that before `{name...}`, whatever their order
 * in the table. Two routes with the same method and shape are an error when the server starts.
 *
 * A GET route also answers HEAD. The server answers OPTIONS, 404, and 405 with Allow. */
#ifndef WF_HTTP_ROUTE_H
#define WF_HTTP_ROUTE_H

#include <weft/http_request.h>

WF_PUBLIC_BEGIN

/* A handler that never waits. It runs in its connection's task, so it takes memory from the
 * request, not from the task. */
typedef wf_status wf_handler(wf_request *request);

/* One entry of a table. The macros below fill in the first group of members; the rest may follow
 * the handler as designated initialisers. */
typedef struct wf_route {
    enum {
        WF_ENTRY_END,
        WF_ENTRY_ROUTE,
        WF_ENTRY_MIDDLEWARE,
        WF_ENTRY_MOUNT
    } entry;
    const char *pattern;
    wf_handler *handler;
    const wf_task_type *task;
    size_t request_offset;
    const struct wf_route *group;

    /* What wf_route_context() gives. It must last as long as the server. */
    const void *context;

    /* Has the whole body read before the route's handler runs: see wf_body(). */
    bool reads_body;

    /* Replaces the server's limit on a body that is read whole. */
    size_t max_body_size;

    /* Lets the handlers run to their end when the client resets, instead of cancelling them. */
    bool survives_reset;
} wf_route;

/* A table; so is an array that ends with {0}. The server copies it, so it may be a local. */
#define WF_ROUTES(...) ((const wf_route[]){__VA_ARGS__, {.entry = WF_ENTRY_END}})

/* Has a handler answer the requests that match the pattern. Members of wf_route may follow it. */
#define WF_ROUTE(route_pattern, ...) \
    { .entry = WF_ENTRY_ROUTE, .pattern = (route_pattern), .handler = __VA_ARGS__ }

/* Middleware (http_middleware.h) for every route of its table and of the groups in it. It runs in
 * the order listed, an outer table's first. The outermost table's also sees 404s. */
#define WF_USE(...) \
    { .entry = WF_ENTRY_MIDDLEWARE, .handler = __VA_ARGS__ }

/* Puts the table `routes` under `prefix`, which may have parameters. With "" it only groups them,
 * to give them middleware of their own. In the group, the path "" is the prefix itself. */
#define WF_MOUNT(prefix, routes) \
    { .entry = WF_ENTRY_MOUNT, .pattern = (prefix), .group = (routes) }

/* Sets an entry's `context`, and has the compiler check that it points to a `type`. */
#define WF_CONTEXT(type, pointer) .context = (1 ? (pointer) : (const type *)0)

/* Stands for a handler that waits: a task with `wf_request *request` in its frame. */
#define WF_TASK_HANDLER(name) \
    NULL, .task = &name##_task, .request_offset = offsetof(name##_frame, request)

/* For a plain handler that finds that it has to wait. Once it has returned this, the task `name`
 * takes its place, with a frame set as by wf_call(). */
#define wf_continue(request, name, ...) \
    wf_continue_type(request, &name##_task, WF_FRAME(name, __VA_ARGS__))

/* ---- What the macros expand to ---- */

wf_status wf_continue_type(wf_request *request, const wf_task_type *type, const void *frame);

WF_PUBLIC_END

#endif
