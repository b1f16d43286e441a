/* An identity: a certificate with its intermediates and its key, loaded and checked. */
#ifndef WF_TLS_IDENTITY_H
#define WF_TLS_IDENTITY_H

#include <openssl/ssl.h>

#include "pem.h"

typedef struct wf_tls_identity {
    X509 *leaf;
    wf_tls_chain *intermediates;
    EVP_PKEY *key;
} wf_tls_identity;

/* Loads a zeroed `identity`, which needs freeing either way, and has `ssl` present it in place of
 * any other with its type of key. It blocks. */
wf_status wf_tls_identity_load(wf_tls_identity *identity, const wf_tls_certificate *certificate,
                               SSL_CTX *ssl);

void wf_tls_identity_free(wf_tls_identity *identity);

bool wf_tls_has_expired(const X509 *certificate);

#endif
