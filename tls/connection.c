/* An established connection: decrypting for a reader, encrypting the queue, and saying goodbye.
 *
 * It needs no task. Plaintext waits in the upper stream's queues and ciphertext in the lower's, so
 * a cancelled read or write never concerns OpenSSL, and an idle connection holds no buffer. */
#include "connection.h"

#include <weft/clock.h>

#include "bio.h"

#define CLOSE_LINGER WF_SECONDS(2)

enum {
    RECORD_BYTES = SSL3_RT_MAX_PLAIN_LENGTH,

    /* How much is encrypted once the lower stream has room. The kernel takes a tenth less time over
     * sends of this size than over those of a quarter of it. */
    BURST_BYTES = 256 * 1024,

    MOST_EXCESS_BYTES = 64 * 1024,
    MOST_LINGER_BYTES = 256 * 1024
};

/* ---- Failures ---- */

static bool is_flooded(const wf_tls_connection *connection) {
    return connection->excess_bytes > MOST_EXCESS_BYTES;
}

static wf_status diagnose_lower(const wf_tls_connection *connection, wf_tls_cause *cause) {
    wf_bytes data;
    wf_status status = wf_stream_peek(connection->lower, &data);
    if (status == WF_WOULD_BLOCK || data.size > 0) return WF_WOULD_BLOCK;

    if (status != WF_OK) {
        wf_tls_cause_set(cause, status, "%s", wf_message(status));
    } else if (connection->handshake) {
        wf_tls_cause_set(cause, WF_TRUNCATED, "the peer closed the connection");
    } else {
        wf_tls_cause_set(cause, WF_TRUNCATED, "it ended without close_notify, so it may be cut");
    }

    cause->from_peer = true;
    return cause->status;
}

wf_status wf_tls_connection_diagnose(wf_tls_connection *connection, int result,
                                     wf_tls_cause *cause) {
    int error = SSL_get_error(connection->ssl, result);

    if (connection->lacks_memory) {
        wf_tls_cause_set(cause, WF_NO_MEMORY, "out of memory");
    } else if (is_flooded(connection)) {
        wf_tls_cause_set(cause, WF_PROTOCOL, "the peer keeps asking for answers, and reads none");
    } else if (error == SSL_ERROR_WANT_READ) {
        return diagnose_lower(connection, cause);
    } else if (error == SSL_ERROR_ZERO_RETURN) {
        return WF_CLOSED;
    }

    wf_tls_cause_from_queue(cause);
    return cause->status;
}

/* Tells the stream why a call did not succeed, unless it only has to wait. */
static wf_status report(wf_tls_connection *connection, int result) {
    wf_tls_cause cause;
    cause.status = WF_OK;

    wf_status status = wf_tls_connection_diagnose(connection, result, &cause);
    if (cause.status != WF_OK) {
        wf_transport_fail(connection, status, cause.text);
    } else if (status == WF_CLOSED) {
        wf_transport_end(connection);
    }
    return status;
}

/* ---- Reading ---- */

static bool has_input(const wf_tls_connection *connection) {
    wf_bytes data;
    return connection->may_hold_input || wf_stream_peek(connection->lower, &data) != WF_WOULD_BLOCK;
}

/* Decrypts records straight into one buffer, while those that OpenSSL has read fit in it. The end
 * or a failure that lies behind them is reported after they are delivered. */
static void fill(void *state) {
    wf_tls_connection *connection = state;
    if (!has_input(connection)) return;

    wf_buffer *buffer = wf_buffer_make(RECORD_BYTES);
    if (!buffer) {
        wf_transport_fail(connection, WF_NO_MEMORY, NULL);
        return;
    }

    int result;
    wf_tls_clear_errors();
    do {
        result = SSL_read(connection->ssl, buffer->data + buffer->size,
                          (int)(RECORD_BYTES - buffer->size));
        if (result > 0) buffer->size += (size_t)result;
        connection->may_hold_input = result > 0 && SSL_has_pending(connection->ssl);
    } while (connection->may_hold_input && buffer->size < RECORD_BYTES);

    wf_transport_deliver(connection, buffer);
    if (result <= 0 || connection->lacks_memory || is_flooded(connection))
        report(connection, result);
}

/* ---- Writing ---- */

static void drain(void *state) {
    wf_tls_connection *connection = state;
    connection->last_write = wf_recent();
    if (!wf_stream_has_room(connection->lower)) return;

    wf_tls_clear_errors();
    const wf_buffer *output;
    for (size_t total = 0; total < BURST_BYTES && (output = wf_transport_output(connection));) {
        int size = output->size < RECORD_BYTES ? (int)output->size : RECORD_BYTES;
        int result = SSL_write(connection->ssl, output->data, size);
        connection->excess_bytes = 0; /* none of this is the peer's doing */

        if (result <= 0 || connection->lacks_memory) {
            /* A write waits only for the rest of a handshake message that a read came upon. */
            if (report(connection, result) == WF_CLOSED) {
                wf_transport_fail_output(connection, WF_RESET, "the peer has closed it");
            }
            return;
        }
        wf_transport_sent(connection, (size_t)result);
        total += (size_t)result;
    }
}

/* ---- Closing ---- */

static void half_close(void *state) {
    wf_tls_connection *connection = state;
    if (SSL_get_shutdown(connection->ssl) & SSL_SENT_SHUTDOWN) return;

    SSL_shutdown(connection->ssl);
    wf_tls_clear_errors();
    if (connection->lacks_memory) wf_transport_fail(connection, WF_NO_MEMORY, NULL);
    wf_half_close(connection->lower);
}

wf_op wf_tls_linger(wf_stream stream, wf_duration limit) {
    return wf_within(limit > 0 ? limit : 0, wf_drop_input(stream, MOST_LINGER_BYTES));
}

/* All data has gone already, so a peer that leaves first is no failure. But a client reads on: a
 * ticket that met its closed socket would reset the connection, and the server would lose what it
 * had yet to read. That is also when a client that only writes learns that it was refused. */
WF_TASK(tls_close, {
    wf_tls_connection *connection;
    wf_stream stream;
    wf_status status;
}) {
    half_close(self->connection);
    WF_AWAIT(self->status, wf_flush(self->stream));
    if (SSL_is_server(self->connection->ssl)) WF_RETURN(WF_OK);

    WF_AWAIT(self->status, wf_tls_linger(self->stream, self->connection->last_write + CLOSE_LINGER -
                                                           wf_recent()));
    if (self->status == WF_UNTRUSTED) WF_RETURN(self->status);
}
WF_END;

static wf_op finish(void *state, wf_stream stream) {
    return wf_call(tls_close, .connection = state, .stream = stream);
}

static void release(void *state, bool clean) {
    wf_tls_connection *connection = state;
    (void)clean;

    SSL_free(connection->ssl);
    OPENSSL_free(connection->server);
    wf_tls_context_drop(connection->context);
}

/* ---- Making ---- */

const wf_transport wf_tls_transport = {
    .name = "TLS stream",
    .fill = fill,
    .drain = drain,
    .half_close = half_close,
    .finish = finish,
    .release = release,
};

wf_status wf_tls_connection_make(wf_tls_context *context, wf_stream lower, wf_stream *stream,
                                 wf_tls_connection **made) {
    void *state;
    wf_status status =
        wf_stream_make_layer(&wf_tls_transport, sizeof(wf_tls_connection), lower, stream, &state);
    if (status != WF_OK) {
        wf_tls_context_drop(context);
        return status;
    }

    wf_tls_connection *connection = *made = state;
    *connection = (wf_tls_connection){
        .ssl = SSL_new(context->ssl),
        .context = context,
        .lower = wf_transport_lower(state),
    };

    BIO *bio = connection->ssl ? wf_tls_bio_make(connection) : NULL;
    if (!bio) return wf_tls_fail_for_memory();

    SSL_set_bio(connection->ssl, bio, bio);
    return WF_OK;
}
