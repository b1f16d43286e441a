/* Answering a request: set its headers, then reply once.
 *
 * A handler that fails or ends without a reply gives a 500 and a log line. One that fails in the
 * middle of a streamed body aborts the response, so the client never takes it for a whole one. The
 * body is left out where HTTP has none: for HEAD, 204, 205 and 304. */
#ifndef WF_HTTP_REPLY_H
#define WF_HTTP_REPLY_H

#include <weft/http_request.h>

WF_PUBLIC_BEGIN

/* ---- Headers ----
 *
 * Both strings are copied. A name that is not a token, or a value with CR, LF or another control
 * character, is WF_INVALID and fails the request, so the status needs no check.
 *
 * Unless they are set or removed, the reply has Date, Server and, with a body, a Content-Type of
 * plain UTF-8 text. The framing is the server's: it ignores Content-Length, Transfer-Encoding,
 * Keep-Alive and Connection, though it obeys "Connection: close". */

/* Replaces every header called `name`. */
wf_status wf_set_header(wf_request *request, const char *name, const char *value);

/* Adds one more, as Set-Cookie needs. */
wf_status wf_add_header(wf_request *request, const char *name, const char *value);

/* Removes every header called `name`, even one that the server would add. */
void wf_remove_header(wf_request *request, const char *name);

/* Adds a field to follow a streamed body of unknown length, until that ends. An HTTP/1.0 client
 * gets none. */
wf_status wf_add_trailer(wf_request *request, const char *name, const char *value);

/* ---- Replies ----
 *
 * None of these waits. `status` is from 200 to 599. A second reply is WF_INVALID. */

/* Replies with a copy of `body`. */
wf_status wf_reply(wf_request *request, int status, wf_bytes body);
wf_status wf_replyf(wf_request *request, int status, const char *format, ...) WF_PRINTF(3);

/* The same without the copy, for a large body. release(context), unless it is NULL, is called
 * exactly once, on this worker, when `body` is no longer needed, whether or not it was sent. */
wf_status wf_reply_borrowed(wf_request *request, int status, wf_bytes body, void (*release)(void *),
                            void *context);

/* Replies with a 3xx `status` and a Location. */
wf_status wf_redirect(wf_request *request, int status, const char *location);

/* Sends the head, and gives a stream to write the body to; writes wait while the client is behind.
 * `length` may be WF_UNKNOWN_LENGTH; otherwise writing more, or ending with less, is a failure. The
 * request owns the stream. The body ends when the handler succeeds, or at wf_half_close(). */
wf_status wf_reply_stream(wf_request *request, int status, int64_t length, wf_stream *body);

/* Returns a failure. If it ends the handler, the client gets `status` with this message as plain
 * text, rather than a 500, and nothing is logged. */
wf_status wf_refuse(wf_request *request, int status, const char *format, ...) WF_PRINTF(3);

/* Whether the client offered to switch this connection to `protocol`, such as "websocket". */
bool wf_wants_upgrade(const wf_request *request, const char *protocol);

/* Replies 101, and lends the connection to the handler, with any bytes that followed the request
 * still in it. It closes when the handler ends. WF_UNSUPPORTED unless wf_wants_upgrade(). */
wf_status wf_upgrade(wf_request *request, const char *protocol, wf_stream *connection);

/* ---- The reply so far ---- */

/* 0 until a reply has begun. */
int wf_reply_status(const wf_request *request);

/* Those that were set, without the server's own. */
wf_fields wf_reply_headers(const wf_request *request);

/* Of a reply that has begun: the length of its body, or WF_UNKNOWN_LENGTH; and whether the body is
 * sent at all. An endless stream should end at once if it is not. */
int64_t wf_reply_length(const wf_request *request);
bool wf_reply_has_body(const wf_request *request);

/* How many bytes of the body have gone to the connection, after any filters; and whether that is
 * all of it. */
uint64_t wf_reply_bytes_sent(const wf_request *request);
bool wf_reply_is_complete(const wf_request *request);

WF_PUBLIC_END

#endif
