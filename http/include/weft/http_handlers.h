/* Ready-made middleware. Each macro is an entry for a table of routes, as WF_USE is. What one
 * points to must last as long as the server. */
#ifndef WF_HTTP_HANDLERS_H
#define WF_HTTP_HANDLERS_H

#include <weft/channel.h>
#include <weft/http_route.h>

WF_PUBLIC_BEGIN

/* Gives middleware to some routes only: WF_GROUP(WF_DEADLINE(...), WF_ROUTE(...)). */
#define WF_GROUP(...) WF_MOUNT("", WF_ROUTES(__VA_ARGS__))

/* ---- Compression ---- */

/* Compresses text for clients that accept gzip. It leaves alone a body under 256 bytes, a range, an
 * event stream, and a reply with a Content-Encoding or "Cache-Control: no-transform". */
#define WF_GZIP WF_USE(wf_gzip)

/* ---- Requests from other sites' pages ---- */

/* Each string is a list between commas. */
typedef struct wf_cors_options {
    /* Such as "https://app.example, http://localhost:3000"; or "*" for all. By default none. */
    const char *origins;

    /* What those may send. By default whichever methods and headers they ask for. */
    const char *methods, *headers;

    /* Headers of the reply that their scripts may read, beyond the usual few. */
    const char *exposed_headers;

    /* Lets them send cookies. Together with "*" it fails every request, since any site could then
     * act as the user. */
    bool credentials;

    /* How long a browser may remember the answer to a preflight: 10 minutes. */
    wf_duration max_age;
} wf_cors_options;

/* Answers preflights, and marks every reply to an allowed origin, errors included. Put it before
 * authentication: a preflight has no credentials. */
#define WF_CORS(options) WF_USE(wf_cors, WF_CONTEXT(wf_cors_options, options))

/* ---- Limits ---- */

/* Cancels the handlers that follow after `duration`, in whole milliseconds. The client gets 503, or
 * an aborted response if one had begun. */
#define WF_DEADLINE(duration) \
    WF_USE(wf_deadline, .context = (const void *)(uintptr_t)(((duration)-1) / WF_MILLIS(1) + 1))

/* Set `most`, and leave the rest zero. */
typedef struct wf_concurrency {
    size_t most;
    _Atomic size_t running;
} wf_concurrency;

/* Lets at most that many requests pass at a time, on all workers together. Others get 503 at once,
 * with a Retry-After. Several tables may share one limit. */
#define WF_CONCURRENCY_LIMIT(limit) \
    WF_USE(wf_limit_concurrency, .context = 1 ? (limit) : (wf_concurrency *)0)

/* ---- Request IDs ---- */

/* Gives each request an ID, and its reply an X-Request-ID. That of the request is kept if it is a
 * token of at most 128 bytes. An ID is not a secret. */
#define WF_REQUEST_ID WF_USE(wf_identify_request)

/* NULL unless WF_REQUEST_ID has run. */
const char *wf_request_id(const wf_request *request);

/* ---- The access log ---- */

/* How each line is written. */
typedef enum wf_access_format {
    WF_ACCESS_COMBINED, /* as Apache and nginx write it */
    WF_ACCESS_JSON      /* an object a line, with the duration and the request's ID too */
} wf_access_format;

/* What wf_access_log_open() fills in. */
typedef struct wf_access_log {
    wf_channel lines;
    wf_access_format format;
} wf_access_log;

/* Starts a log that lasts until the run ends, and then has 2 seconds to write what it holds. It
 * takes over `output`, even if it fails. No worker waits for the output: once 16,384 lines are
 * queued, further ones are dropped, and a line in the log says how many. */
wf_status wf_access_log_open(wf_stream output, wf_access_format format, wf_access_log *log);

/* Logs each request as it ends. The log must be open before the server starts. */
#define WF_ACCESS_LOG(log) WF_USE(wf_log_access, WF_CONTEXT(wf_access_log, log))

/* ---- What the macros expand to ---- */

wf_status wf_gzip(wf_request *request);
wf_status wf_cors(wf_request *request);
wf_status wf_deadline(wf_request *request);
wf_status wf_limit_concurrency(wf_request *request);
wf_status wf_identify_request(wf_request *request);
wf_status wf_log_access(wf_request *request);

WF_PUBLIC_END

#endif
