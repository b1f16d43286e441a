/* Runs a handshake under its deadline, and ends a failed one so that the peer learns why. */
#include "handshake.h"

#include <weft/metrics.h>
#include <weft/primitive.h>

#include "pacing.h"

#define DEFAULT_TIMEOUT WF_SECONDS(10)
#define REFUSAL_LINGER WF_SECONDS(1)

/* ---- Callbacks ---- */

int wf_tls_note_verdict(int is_good, X509_STORE_CTX *verifier) {
    if (is_good) return is_good;

    const SSL *ssl = X509_STORE_CTX_get_ex_data(verifier, SSL_get_ex_data_X509_STORE_CTX_idx());
    wf_tls_handshake *handshake = wf_tls_connection_of(ssl)->handshake;
    if (handshake) wf_tls_cause_from_verifier(&handshake->cause, verifier);
    return is_good;
}

int wf_tls_select_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_size,
                           const unsigned char *offered, unsigned offered_size, void *unused) {
    const wf_tls_handshake *handshake = wf_tls_connection_of(ssl)->handshake;
    (void)unused;
    if (!handshake || handshake->protocols.size == 0) return SSL_TLSEXT_ERR_NOACK;

    unsigned char *choice;
    int outcome = SSL_select_next_proto(&choice, chosen_size, handshake->protocols.list,
                                        handshake->protocols.size, offered, offered_size);
    if (outcome != OPENSSL_NPN_NEGOTIATED) return SSL_TLSEXT_ERR_ALERT_FATAL;

    *chosen = choice;
    return SSL_TLSEXT_ERR_OK;
}

/* ---- The exchange ---- */

static wf_status take_step(void *context) {
    wf_tls_connection *connection = context;
    wf_tls_cause *cause = &connection->handshake->cause;

    wf_tls_clear_errors();
    int result = SSL_do_handshake(connection->ssl);
    if (result == 1 && !connection->lacks_memory) return WF_OK;

    wf_status status = wf_tls_connection_diagnose(connection, result, cause);
    if (status == WF_WOULD_BLOCK) return status;

    wf_tls_cause_set(cause, WF_TRUNCATED, "the peer closed the connection");
    return cause->status;
}

WF_TASK(exchange_flights, {
    wf_tls_connection *connection;
    wf_status status;
}) {
    /* Until the client speaks, OpenSSL need not allocate its buffers. */
    self->status = SSL_is_server(self->connection->ssl) ? WF_WOULD_BLOCK : WF_OK;
    do {
        if (self->status == WF_WOULD_BLOCK) WF_TRY(wf_readable(self->connection->lower));
        WF_AWAIT(self->status, wf_tls_paced(take_step, self->connection));
    } while (self->status == WF_WOULD_BLOCK);

    WF_RETURN(self->status);
}
WF_END;

/* Aborting at once could destroy the alert before the peer has read it. */
WF_TASK(deliver_alert, { wf_stream lower; }) {
    WF_TRY(wf_half_close(self->lower));
    WF_TRY(wf_all(wf_within(REFUSAL_LINGER, wf_flush(self->lower)),
                  wf_tls_linger(self->lower, REFUSAL_LINGER)));
}
WF_END;

/* ---- The whole of it ---- */

static wf_status begin(wf_tls_handshake *handshake, wf_stream lower, wf_stream *stream,
                       wf_tls_connection **connection) {
    const wf_tls_side *side = &handshake->side;
    if (wf_give(wf_self(), lower) != WF_OK) return wf_fail(WF_CLOSED, "the stream is closed");

    wf_tls_context *context = wf_tls_context_hold(side->context, side->role);
    if (!context) return wf_fail(WF_CLOSED, "the %s is closed", side->role->kind.name);

    wf_tls_clear_errors();
    wf_status status = wf_tls_connection_make(context, lower, stream, connection);
    if (status != WF_OK) return status;

    (*connection)->handshake = handshake;
    return side->prepare(*connection) ? WF_OK : wf_fail(WF_NO_MEMORY, "out of memory");
}

/* Setting a key's type frees what it held. Takes over a reference. */
static void empty_key(EVP_PKEY *key) {
    EVP_PKEY_set_type(key, EVP_PKEY_EC);
    EVP_PKEY_free(key);
}

/* OpenSSL would keep both halves of the key exchange for as long as the connection. Without
 * renegotiation nothing needs them, and they can be a quarter of its memory. */
static void forget_key_exchange(SSL *ssl) {
    EVP_PKEY *key;
    if (SSL_get_tmp_key(ssl, &key)) empty_key(key);
    if (SSL_get_peer_tmp_key(ssl, &key)) empty_key(key);
}

static void count_handshake(const wf_tls_connection *connection, const char *outcome) {
    static const wf_metric handshakes = {"weft_tls_handshakes_total", "TLS handshakes that ended.",
                                         .labels = {"side", "outcome"}};

    const char *side = SSL_is_server(connection->ssl) ? "server" : "client";
    wf_series_add(wf_series_of(&handshakes, side, outcome), 1);
}

static void establish(wf_tls_connection *connection) {
    count_handshake(connection, SSL_session_reused(connection->ssl) ? "resumed" : "full");
    forget_key_exchange(connection->ssl);
    connection->handshake = NULL;
    connection->may_hold_input = SSL_has_pending(connection->ssl);
    connection->last_write = wf_recent();
}

static wf_status fail(wf_tls_handshake *handshake, wf_status status) {
    const char *host = handshake->side.host;

    wf_tls_cause_set(&handshake->cause, status, "%s", wf_message(status));
    return wf_fail(handshake->cause.status, "TLS handshake with %s: %s", *host ? host : "a client",
                   handshake->cause.text);
}

WF_TASK(tls_handshake, {
    wf_tls_handshake handshake;
    wf_duration timeout;
    wf_stream lower;
    wf_stream *result;
    wf_stream stream;
    wf_tls_connection *connection;
    wf_status status;
}) {
    self->status = begin(&self->handshake, self->lower, &self->stream, &self->connection);
    if (self->status != WF_OK) WF_RETURN(fail(&self->handshake, self->status));

    WF_AWAIT(self->status,
             wf_within(self->timeout, wf_call(exchange_flights, .connection = self->connection)));
    if (self->status != WF_OK) {
        count_handshake(self->connection, "failed");
        if (self->handshake.cause.status != WF_OK && !self->handshake.cause.from_peer) {
            WF_AWAIT(self->status, wf_call(deliver_alert, .lower = self->connection->lower));
        }
        WF_RETURN(fail(&self->handshake, self->status));
    }

    establish(self->connection);
    *self->result = self->stream;
    wf_give_back(self->stream);
}
WF_END;

static bool encode_protocols(const char *text, wf_tls_protocols *protocols) {
    for (wf_bytes name; text && wf_tls_next_item(&text, &name);) {
        if (name.size >= sizeof protocols->list - protocols->size) return false;

        protocols->list[protocols->size++] = (unsigned char)name.size;
        memcpy(protocols->list + protocols->size, name.data, name.size);
        protocols->size += (unsigned)name.size;
    }
    return true;
}

wf_op wf_tls_shake_hands(const wf_tls_side *side, wf_stream lower, const wf_tls_options *options,
                         wf_stream *stream) {
    wf_check_output(stream);
    wf_tls_options chosen = options ? *options : (wf_tls_options){0};
    wf_tls_handshake handshake = {.side = *side};

    if (chosen.timeout < 0) {
        return wf_always(wf_fail(WF_INVALID, "TLS handshake: the timeout is negative"));
    }
    if (!encode_protocols(chosen.alpn, &handshake.protocols)) {
        return wf_always(wf_fail(WF_INVALID, "TLS handshake: `alpn` is longer than 127 bytes"));
    }

    return wf_call(tls_handshake, .handshake = handshake, .lower = lower, .result = stream,
                   .timeout = chosen.timeout ? chosen.timeout : DEFAULT_TIMEOUT);
}
