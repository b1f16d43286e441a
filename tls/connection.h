/* A connection: the transport that puts OpenSSL between a stream and the one below it. */
#ifndef WF_TLS_CONNECTION_H
#define WF_TLS_CONNECTION_H

#include <weft/transport.h>

#include "cause.h"
#include "context.h"

typedef struct wf_tls_connection {
    SSL *ssl;
    wf_tls_context *context;
    wf_stream lower;
    struct wf_tls_handshake *handshake; /* while it lasts */
    char *server;                       /* a client's name for its sessions */
    wf_time last_write;

    /* What OpenSSL has written while `lower` had no room. */
    uint32_t excess_bytes;

    /* OpenSSL may hold input that it has not given out. */
    bool may_hold_input;

    /* A record could not be queued, so nothing may follow it. */
    bool lacks_memory;
} wf_tls_connection;

extern const wf_transport wf_tls_transport;

/* Makes a stream over `lower`, as wf_stream_make_layer() does, and takes over a reference to
 * `context`. After a failure the running task must fail, which aborts what was made. */
wf_status wf_tls_connection_make(wf_tls_context *context, wf_stream lower, wf_stream *stream,
                                 wf_tls_connection **connection);

/* Straight after a call that gave `result` and did not succeed: WF_WOULD_BLOCK if it needs more
 * input, WF_CLOSED after the peer's close_notify, or else a failure that `cause` explains. */
wf_status wf_tls_connection_diagnose(wf_tls_connection *connection, int result,
                                     wf_tls_cause *cause);

/* Reads and drops what arrives, until the stream ends, `limit` passes, or it is a lot. */
WF_MUST_USE wf_op wf_tls_linger(wf_stream stream, wf_duration limit);

static inline wf_tls_connection *wf_tls_connection_of(const SSL *ssl) {
    return BIO_get_data(SSL_get_rbio(ssl));
}

#endif
