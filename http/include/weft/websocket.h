/* WebSocket, for servers and clients.
 *
 *     WF_TRY(wf_websocket_accept(self->request, NULL, &self->socket));
 *     for (;;) {
 *         WF_TRY(wf_websocket_receive(self->socket, &self->message));
 *         if (self->message.kind == WF_WEBSOCKET_CLOSE) break;
 *         WF_TRY(wf_websocket_send(self->socket, self->message.kind, self->message.data));
 *     }
 *
 * Fragments, pings, the close handshake and telling the peer of a shutdown happen by themselves. */
#ifndef WF_WEBSOCKET_H
#define WF_WEBSOCKET_H

#include <weft/http_client.h>
#include <weft/http_request.h>

WF_PUBLIC_BEGIN

/* A resource of the task that opened it. wf_close(), or that task's success, sends what is queued
 * and a close with code 1000, and the task ends once the peer has answered. After its failure or
 * cancellation, or wf_abort(), a server closes with 1011 and a client resets the connection. */
typedef struct wf_websocket {
    wf_handle handle;
} wf_websocket;

/* The zero value, or NULL, is the default. It is copied. A duration may be WF_FOREVER. */
typedef struct wf_websocket_options {
    /* The subprotocols of this end, best first, between commas: "chat.v2,chat.v1". */
    const char *protocols;

    /* A received message, with its fragments joined and inflated: 16 MiB. */
    size_t max_message_size;

    /* Offers or accepts permessage-deflate. */
    bool compression;

    /* A peer that has been silent for `ping_interval` is pinged, and dropped if it then shows no
     * sign of life for `pong_timeout`: 30 s each. */
    wf_duration ping_interval;
    wf_duration pong_timeout;

    /* How long a close handshake may make no progress: 5 s. */
    wf_duration close_timeout;

    /* By default a shutdown (run.h) begins a close with code 1001. This leaves it to the owner. */
    bool outlasts_shutdown;

    /* Servers: whose pages may connect besides this server's own, between commas, as in
     * "https://example.com,http://localhost:3000"; or "*". A client without an Origin always may.
     */
    const char *origins;

    /* Clients: further headers, such as Authorization or Origin. */
    const wf_client_header *headers;
} wf_websocket_options;

/* Replies 101, in a handler that is a task. The socket ends with the calling task at the latest. A
 * request that is no handshake, or comes from a foreign origin, is refused as by wf_refuse(). */
wf_status wf_websocket_accept(wf_request *request, const wf_websocket_options *options,
                              wf_websocket *socket);

/* Connects to a ws or wss URL, with the client's deadlines and trust. Any answer but 101, a
 * redirect too, is WF_REFUSED; a 101 that breaks the rules is WF_PROTOCOL. */
WF_MUST_USE wf_op wf_websocket_connect(wf_client client, const char *url,
                                       const wf_websocket_options *options, wf_websocket *socket);

/* The subprotocol that was agreed, or "". Valid until the socket is closed. */
const char *wf_websocket_protocol(wf_websocket socket);

/* The kind of a message. */
typedef enum wf_websocket_kind {
    WF_WEBSOCKET_TEXT = 1, /* always valid UTF-8 */
    WF_WEBSOCKET_BINARY = 2,
    WF_WEBSOCKET_CLOSE = 8 /* the end: `data` is the peer's reason */
} wf_websocket_kind;

/* Codes from 3000 to 4999 are for applications. */
enum {
    WF_WEBSOCKET_NORMAL = 1000,
    WF_WEBSOCKET_GOING_AWAY = 1001,
    WF_WEBSOCKET_PROTOCOL_ERROR = 1002,
    WF_WEBSOCKET_UNACCEPTABLE = 1003,
    WF_WEBSOCKET_NO_CODE = 1005, /* what is reported for a close that has none */
    WF_WEBSOCKET_INVALID_DATA = 1007,
    WF_WEBSOCKET_AGAINST_POLICY = 1008,
    WF_WEBSOCKET_TOO_LARGE = 1009,
    WF_WEBSOCKET_INTERNAL_ERROR = 1011,
    WF_WEBSOCKET_TRY_LATER = 1013
};

/* What a receive gives. `close_code` is set only for WF_WEBSOCKET_CLOSE. */
typedef struct wf_websocket_message {
    wf_websocket_kind kind;
    int close_code;
    wf_bytes data;
} wf_websocket_message;

/* Waits for a whole message, and lends it, followed by a zero, until the next receive starts or the
 * socket is closed. One that loses a race or meets a deadline takes nothing. After the last message
 * it gives WF_WEBSOCKET_CLOSE, or fails: with WF_PROTOCOL, WF_TOO_LARGE, WF_TIMED_OUT, WF_TRUNCATED
 * if the peer left without a close, or the connection's error. While one task waits, another gets
 * WF_BUSY. */
WF_MUST_USE wf_op wf_websocket_receive(wf_websocket socket, wf_websocket_message *message);

/* Waits for room, then queues a copy of the whole message; or, if it is cancelled, none of it. Any
 * number of tasks on this worker may wait, and they take turns. `data` must last until the wait
 * ends, unless it is a local. Text that is not UTF-8 is WF_INVALID; once a close has been sent, the
 * result is WF_CLOSED. */
WF_MUST_USE wf_op wf_websocket_send(wf_websocket socket, wf_websocket_kind kind, wf_bytes data);

/* Begins the close handshake, after the messages that are queued, unless it has begun. Receiving
 * goes on until the peer answers. `reason` is NULL, or at most 123 bytes of UTF-8. */
wf_status wf_websocket_close(wf_websocket socket, int code, const char *reason);

WF_PUBLIC_END

#endif
