/* The request that a handler is given, whichever version of HTTP carried it.
 *
 * A request belongs to its worker. It, and every string and block that comes from it, lasts until
 * its handlers have ended. */
#ifndef WF_HTTP_REQUEST_H
#define WF_HTTP_REQUEST_H

#include <weft/address.h>
#include <weft/http_message.h>
#include <weft/stream.h>

WF_PUBLIC_BEGIN

/* One request, and the reply to it. */
typedef struct wf_request wf_request;

/* ---- The head ---- */

/* Such as "GET". A HEAD request that a GET route answers still says "HEAD". */
const char *wf_method(const wf_request *request);

/* The path and the query as they were sent, such as "/a%20b?c=d"; then each of the two alone. The
 * query has no question mark, and is empty if there is none. */
const char *wf_target(const wf_request *request);
wf_bytes wf_raw_path(const wf_request *request);
const char *wf_raw_query(const wf_request *request);

/* What `{name}` or `{name...}` matched in the route's pattern, percent-decoded; NULL if the pattern
 * has no such name. It holds no zero byte and no ".." segment: such a request is refused. */
const char *wf_param(const wf_request *request, const char *name);

/* The path pattern that matched, with the prefixes of its groups; NULL if none did. */
const char *wf_route_pattern(const wf_request *request);

/* The value of the first header called `name`, in any letter case, or NULL. */
const char *wf_header(const wf_request *request, const char *name);
wf_fields wf_headers(const wf_request *request);

/* The host, and perhaps the port, that the client asked for. Empty if HTTP/1.0 named none. */
const char *wf_host(const wf_request *request);

/* Such as "HTTP/1.1". */
const char *wf_http_version(const wf_request *request);

/* The connection that carries the request, to ask it for its peer's address or certificate. Never
 * read, write or close it. */
wf_stream wf_request_connection(const wf_request *request);

/* Who the client is, and whether it used TLS: the peer, or what the server's `trusted_proxies` say.
 * An address from a header has port 0. WF_NOT_FOUND if a proxy named no address. */
wf_status wf_client_address(const wf_request *request, wf_address *address);
bool wf_client_is_secure(const wf_request *request);

/* Ready once an HTTP/1.1 client has closed its connection, which unlike a reset does not cancel the
 * handler: for a long poll to wf_race() against. A client that has only half-closed looks the same.
 * It first reads the body, as wf_read_body() does. Over HTTP/2, where leaving always cancels, it is
 * never ready. */
WF_MUST_USE wf_op wf_client_left(wf_request *request);

/* ---- The body ----
 *
 * A client that asked for "100 Continue" gets it when a handler first asks for the body. If the
 * body is malformed, too large or stalls, and that failure ends the handler, the client gets 400,
 * 413 or 408. */

/* What the client declared: 0 without a body, or WF_UNKNOWN_LENGTH. */
int64_t wf_body_length(const wf_request *request);

/* Reads the whole body, and gives what wf_body() does; `body` may be NULL. WF_TOO_LARGE past the
 * route's or the server's `max_body_size`. Once it has succeeded it can be repeated. */
WF_MUST_USE wf_op wf_read_body(wf_request *request, wf_bytes *body);

/* The body that wf_read_body(), or a route's `reads_body`, has read. A zero follows it. If neither
 * has, it is empty, and the request fails with a message that says so. */
wf_bytes wf_body(wf_request *request);

/* The body as a stream to read, of any size. The client is held back while the handler does not
 * read. The request owns the stream; asking again gives the same one. */
wf_status wf_body_stream(wf_request *request, wf_stream *body);

/* The fields that followed the body; none until it has been read to its end. */
wf_fields wf_trailers(const wf_request *request);

/* ---- Memory and state ----
 *
 * If one of these finds no memory, the request fails: whatever its handler does next, the client
 * gets 503, or an aborted response. So the strings need no check. */

/* Zeroed memory, aligned as malloc's is, or NULL. */
void *wf_request_alloc(wf_request *request, size_t size);

/* A formatted string; empty if there is no memory. */
const char *wf_request_format(wf_request *request, const char *format, ...) WF_PRINTF(2);

/* `text` as wf_html_escape() gives it; empty if there is no memory. */
const char *wf_html(wf_request *request, const char *text);

/* Keeps a value for the handlers that follow. `key` is any address that is unique to the purpose.
 * An unset key gives NULL. */
wf_status wf_request_set(wf_request *request, const void *key, void *value);
void *wf_request_get(const wf_request *request, const void *key);

/* The server's `state`, which all workers share; what its `start_worker` made for this worker; and
 * the `context` of the route or middleware that is running. */
void *wf_app_state(const wf_request *request);
void *wf_worker_state(const wf_request *request);
const void *wf_route_context(const wf_request *request);

WF_PUBLIC_END

#endif
