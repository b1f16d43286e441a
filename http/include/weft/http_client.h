/* The HTTP client.
 *
 *     WF_TRY(wf_http_get(client, "https://example.com/", &self->response));
 *     puts(wf_text(self->response));
 *
 * A call succeeds on any response, whatever its status. It copies its arguments, with all that they
 * point to, and may be cancelled at any moment: a connection that is left in the middle of a
 * message is never used again. */
#ifndef WF_HTTP_CLIENT_H
#define WF_HTTP_CLIENT_H

#include <weft/http_message.h>
#include <weft/tls_client.h>

WF_PUBLIC_BEGIN

/* ---- Clients ---- */

/* Settings, and a pool of connections on each worker that uses it. It is a resource that every
 * worker may use. Closing it closes the idle connections, and lets responses under way finish. */
typedef struct wf_client {
    wf_handle handle;
} wf_client;

/* Has the default options, and needs neither opening nor closing. It is the zero value. */
#define WF_DEFAULT_CLIENT ((wf_client){{NULL, 0, 0}})

/* Which versions of HTTP a client speaks. */
typedef enum wf_client_versions {
    WF_CLIENT_NEGOTIATES, /* HTTP/2 where TLS agrees on it, and otherwise HTTP/1.1 */
    WF_CLIENT_HTTP1_ONLY,
    WF_CLIENT_HTTP2_ONLY /* without TLS, by prior knowledge */
} wf_client_versions;

/* The zero value, or NULL, is the default. A duration may be WF_FOREVER. */
typedef struct wf_client_options {
    /* For a whole call, with its redirects and any wait for a connection: 60 s. A streamed call
     * ends at the head. While a `body_stream` is being sent, each piece starts the time again. */
    wf_duration timeout;

    /* For looking up, connecting and shaking hands: 10 s. */
    wf_duration connect_timeout;

    /* For a body, in either direction, that makes no progress: 30 s. */
    wf_duration stall_timeout;

    /* How long an unused connection is kept: 30 s. */
    wf_duration idle_timeout;

    /* Connections from one worker to one origin: 256. Further calls wait, in order of arrival. */
    size_t max_connections;

    /* The origins to which one worker keeps idle connections: the 100 that it used last. */
    size_t max_origins;

    /* A body that is read whole, after decoding: 16 MiB. A streamed one has no limit. */
    size_t max_body_size;

    /* A response's head, and again its trailers: 64 KiB, in 256 fields. */
    size_t max_head_size;
    size_t max_fields;

    /* In one call: 10. */
    unsigned max_redirects;

    /* The roots to trust, and a certificate to present. It must stay open as long as this client.
     * By default each worker loads the system's roots when it first needs them. */
    wf_tls_client tls;

    wf_client_versions versions;
} wf_client_options;

/* Opens a client, which this task owns. WF_INVALID if an option is out of range. */
wf_status wf_client_open(const wf_client_options *options, wf_client *client);

/* ---- Requests ---- */

/* One header of a request. */
typedef struct wf_client_header {
    const char *name, *value;
} wf_client_header;

/* A list of headers; so is an array that ends with {0}: WF_HEADERS({"Accept", "text/plain"}). */
#define WF_HEADERS(...) ((const wf_client_header[]){__VA_ARGS__, {NULL, NULL}})

/* Only `url` is required. */
typedef struct wf_client_request {
    /* By default GET, or POST if there is a body. */
    const char *method;

    /* An http or https URL. Spaces and bytes outside ASCII in its path and query are escaped, and a
     * user and password become Basic authorization. */
    const char *url;

    /* Replaces the URL's path and query, and is sent exactly as it is. */
    const char *target;

    /* A name that is not a token, or a value with CR or LF, is WF_INVALID. Host, User-Agent and
     * Accept-Encoding are added unless they are here. The framing is the client's: it ignores
     * Content-Length, Transfer-Encoding, Connection and Keep-Alive. */
    const wf_client_header *headers;

    /* The body: either bytes, or a stream that stays the caller's. If `body_length` is above 0,
     * exactly that much is read from the stream; otherwise all of it, and it is sent chunked. */
    wf_bytes body;
    wf_stream body_stream;
    int64_t body_length;

    /* Optional. Gives the fields to send after a `body_stream` of unknown length, once that has
     * ended. It is not called after the response has been closed. */
    wf_fields (*trailers)(void *context);
    void *context;

    /* Ends the call at the head, and leaves the body to wf_response_stream(). */
    bool streams_response;

    /* Gives a redirect as the response, rather than following it. */
    bool keeps_redirects;

    /* Adds neither User-Agent nor Accept-Encoding, and so decodes nothing. */
    bool verbatim;

    /* Offers to switch to a protocol, such as "websocket", over HTTP/1.1: see
     * wf_response_upgrade(). The URL's scheme may then also be ws or wss. */
    const char *upgrade;

    /* Replaces the client's `timeout`. */
    wf_duration timeout;
} wf_client_request;

/* A response belongs to the task that awaited it. It, and every string that comes from it, lasts
 * until that task ends or wf_response_close(), which a loop needs. */
typedef struct wf_response wf_response;

/* Sends a request and waits for its response. A failure's message begins with the method and the
 * URL, without its password or query. */
WF_MUST_USE wf_op wf_http_send(wf_client client, const wf_client_request *request,
                               wf_response **response);

/* The two most common requests. `content_type` may be NULL. */
WF_MUST_USE wf_op wf_http_get(wf_client client, const char *url, wf_response **response);
WF_MUST_USE wf_op wf_http_post(wf_client client, const char *url, const char *content_type,
                               wf_bytes body, wf_response **response);

/* ---- Responses ---- */

/* The status code, such as 200. */
int wf_response_status(const wf_response *response);

/* Such as "HTTP/1.1". */
const char *wf_response_version(const wf_response *response);

/* The URL that answered, after any redirects, without a user or password. */
const char *wf_response_url(const wf_response *response);

/* The value of the first header called `name`, in any letter case, or NULL. A body that the client
 * decodes has neither Content-Encoding nor Content-Length. */
const char *wf_response_header(const wf_response *response, const char *name);
wf_fields wf_response_headers(const wf_response *response);

/* What Content-Length says, in an answer to HEAD too; or WF_UNKNOWN_LENGTH. */
int64_t wf_response_length(const wf_response *response);

/* The whole body, with a zero after it; and the same as a C string. Both are empty unless
 * wf_response_is_whole(). */
wf_bytes wf_response_body(const wf_response *response);
const char *wf_text(const wf_response *response);

/* Whether the body is all in memory. After a streamed call that is so only if it is short, and
 * arrived with the head. */
bool wf_response_is_whole(const wf_response *response);

/* The body as a stream to read, of any size. The server is held back while it is not read. A body
 * that is cut or stalls is a failure, never an end. The response owns the stream; asking again
 * gives the same one. */
wf_status wf_response_stream(wf_response *response, wf_stream *body);

/* The fields that followed the body; none until it has been read to its end. */
wf_fields wf_response_trailers(const wf_response *response);

/* Gives this task the connection of a 101 response, with any bytes that followed the head still in
 * it. It no longer counts against the pool. WF_UNSUPPORTED after any other status. */
wf_status wf_response_upgrade(wf_response *response, wf_stream *connection);

/* Frees the response, and gives up what is still to be sent or received. Takes NULL. */
void wf_response_close(wf_response *response);

/* For wf_give() and wf_give_back(). */
wf_resource wf_response_resource(const wf_response *response);

WF_PUBLIC_END

#endif
