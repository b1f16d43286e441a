/* The handshake, for either side. */
#ifndef WF_TLS_HANDSHAKE_H
#define WF_TLS_HANDSHAKE_H

#include <weft/tls_stream.h>

#include "connection.h"
#include "names.h"

/* What a server or a client brings to a handshake. */
typedef struct wf_tls_side {
    const wf_tls_role *role;
    wf_handle context;

    /* Sets up a new connection. If it fails, OpenSSL's error queue says why. */
    bool (*prepare)(wf_tls_connection *connection);

    char host[WF_NAME_SIZE]; /* that a client expects; empty for a server */
} wf_tls_side;

/* As ALPN sends them: each after a byte with its length. */
typedef struct wf_tls_protocols {
    unsigned size;
    unsigned char list[128];
} wf_tls_protocols;

typedef struct wf_tls_handshake {
    wf_tls_side side;
    wf_tls_protocols protocols;
    wf_tls_cause cause;
} wf_tls_handshake;

/* The operation behind wf_tls_accept() and wf_tls_connect(). */
WF_MUST_USE wf_op wf_tls_shake_hands(const wf_tls_side *side, wf_stream lower,
                                     const wf_tls_options *options, wf_stream *stream);

/* OpenSSL's verify callback. It changes no verdict, but notes the cause of a bad one. */
int wf_tls_note_verdict(int is_good, X509_STORE_CTX *verifier);

/* OpenSSL's ALPN callback. */
int wf_tls_select_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_size,
                           const unsigned char *offered, unsigned offered_size, void *unused);

#endif
