/* Reading certificates and keys. All of it blocks. Failures read "load WHAT FILE: cause". */
#ifndef WF_TLS_PEM_H
#define WF_TLS_PEM_H

#include <openssl/x509.h>

#include <weft/tls_certificate.h>

typedef STACK_OF(X509) wf_tls_chain;

static inline bool wf_pem_is_set(const wf_pem *pem) {
    return pem->file || pem->text.data;
}

/* Fails with a message about `pem`, which is the `what`, such as "key". */
wf_status wf_pem_fail(wf_status status, const char *what, const wf_pem *pem, const char *format,
                      ...) WF_PRINTF(4);

/* Gives all the certificates, at least one. A damaged one is an error, never passed over. */
wf_status wf_pem_read_certificates(const wf_pem *pem, const char *what, wf_tls_chain **chain);

/* Gives the first private key. `passphrase` may be NULL. */
wf_status wf_pem_read_key(const wf_pem *pem, const char *passphrase, EVP_PKEY **key);

static inline void wf_tls_chain_free(wf_tls_chain *chain) {
    sk_X509_pop_free(chain, X509_free);
}

#endif
