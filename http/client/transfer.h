/* One request and its response on one connection: all that the client asks of a version of HTTP.
 *
 * Redirects, retries, deadlines, limits and decoding are written once, above this. An engine only
 * moves one message each way. None of its functions waits: one that has nothing yet gives
 * WF_WOULD_BLOCK, and an operation tells when to ask again. One task may wait to send while another
 * waits to receive. */
#ifndef WF_CLIENT_TRANSFER_H
#define WF_CLIENT_TRANSFER_H

#include <weft/http_client.h>
#include <weft/list.h>

#include "message/arena.h"
#include "message/head.h"

typedef struct wf_transfer wf_transfer;

/* Checked already. Its strings last as long as the transfer. */
typedef struct wf_request_head {
    wf_bytes method, target, authority;
    bool secure;
    wf_fields fields;    /* without Host, or any that describes the framing */
    const char *upgrade; /* NULL on a shared connection */

    /* Of the body, or WF_UNKNOWN_LENGTH. A GET without one, say, declares nothing. */
    int64_t length;
    bool declares_length;
} wf_request_head;

typedef struct wf_transfer_kind {
    /* Both queue a copy, room or not. `last` is true once, with the end of the body; `trailers`
     * then holds what follows it. `data` may be empty. */
    wf_status (*send_head)(wf_transfer *transfer, wf_bytes data, bool last);
    wf_status (*send_body)(wf_transfer *transfer, wf_bytes data, bool last, wf_fields trailers);

    /* send_body() by reference, for a body of known length. release(context) is called once,
     * whatever happens, and that may be after the transfer's own release. */
    wf_status (*lend_body)(wf_transfer *transfer, wf_bytes data, bool last, void (*release)(void *),
                           void *context);

    /* Ready when there is room for more of the body. Fails once the server takes no more. */
    wf_op (*sendable)(wf_transfer *transfer);

    /* Sets `head` to the next head, which may be an interim (1xx) one. */
    wf_status (*receive_head)(wf_transfer *transfer);

    /* Lends the next piece of the body until the next call. It is empty only at the end, and then
     * `trailers` is set. */
    wf_status (*receive)(wf_transfer *transfer, wf_bytes *piece);

    /* Optional. wf_stream_take() for the piece that was lent last. */
    wf_buffer *(*take_piece)(wf_transfer *transfer, wf_bytes piece);

    /* Ready when receive_head() or receive() has news, which may be a failure. */
    wf_op (*receivable)(wf_transfer *transfer);

    /* Optional. After a 101, gives the connection to the running task. */
    wf_status (*upgrade)(wf_transfer *transfer, wf_stream *connection);

    /* Ends the transfer, at whatever stage, and wakes what waits on it. It runs once, in any task
     * of the worker. */
    void (*release)(wf_transfer *transfer);
} wf_transfer_kind;

struct wf_transfer {
    /* The client's, for the engine to read. The arena outlasts the transfer. */
    wf_request_head request;
    const wf_client_options *options; /* with the defaults filled in */
    wf_arena *arena;

    /* Where the client will put all that is left of the body, if it knows. An engine may receive a
     * piece right there. */
    char *destination;
    size_t destination_size;

    /* The engine's. `kind` is NULL before it begins and after its release. */
    const wf_transfer_kind *kind;
    void *engine;
    wf_head head;
    wf_fields trailers;

    /* The connection was open before this request, and nothing of the response has arrived. If it
     * fails now, an idempotent request is tried again on a new connection. */
    bool may_be_stale;

    /* The server has promised that it did nothing, so any request can be tried again. */
    bool was_refused;

    /* The server reads no more of the request once its response has ended. */
    bool ends_with_response;
};

/* A connection that carries many transfers at once. Its engine runs it in a task of its own, and
 * keeps it in its origin's list (client/pool.h) for as long as it takes new ones. */
typedef struct wf_shared_connection {
    wf_link link;
    wf_time opened;

    /* Sets the transfer's `kind` and `engine`. WF_WOULD_BLOCK if it carries all that it may. */
    wf_status (*begin)(struct wf_shared_connection *connection, wf_transfer *transfer);

    /* The pool has unlisted it for good: close once the transfers under way have ended. */
    void (*retire)(struct wf_shared_connection *connection);
} wf_shared_connection;

#endif
