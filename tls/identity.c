/* Loads an identity, and refuses now what every peer would refuse later. */
#include "identity.h"

#include <time.h>

#include "cause.h"

bool wf_tls_has_expired(const X509 *certificate) {
    return ASN1_TIME_cmp_time_t(X509_get0_notAfter(certificate), time(NULL)) < 0;
}

/* The leaf is the one that the key belongs to, wherever in the file it stands. */
static X509 *take_leaf(wf_tls_chain *chain, const EVP_PKEY *key) {
    for (int i = 0; i < sk_X509_num(chain); i++) {
        if (X509_check_private_key(sk_X509_value(chain, i), key)) return sk_X509_delete(chain, i);
    }
    return NULL;
}

wf_status wf_tls_identity_load(wf_tls_identity *identity, const wf_tls_certificate *certificate,
                               SSL_CTX *ssl) {
    const wf_pem *chain = &certificate->chain;
    const wf_pem *key = wf_pem_is_set(&certificate->key) ? &certificate->key : chain;
    if (!wf_pem_is_set(chain)) return wf_fail(WF_INVALID, "load certificate: no chain is given");

    wf_status status = wf_pem_read_certificates(chain, "certificate", &identity->intermediates);
    if (status == WF_OK) status = wf_pem_read_key(key, certificate->passphrase, &identity->key);
    if (status != WF_OK) return status;

    identity->leaf = take_leaf(identity->intermediates, identity->key);
    if (!identity->leaf) {
        return wf_pem_fail(WF_INVALID, "key", key, "it does not match the certificate %s",
                           chain->file ? chain->file : "in memory");
    }

    if (wf_tls_has_expired(identity->leaf)) {
        char date[WF_TLS_DATE_SIZE];
        return wf_pem_fail(WF_INVALID, "certificate", chain, "it expired on %s",
                           wf_tls_format_date(X509_get0_notAfter(identity->leaf), date));
    }

    ERR_clear_error();
    if (!SSL_CTX_use_cert_and_key(ssl, identity->leaf, identity->key, identity->intermediates, 1)) {
        return wf_pem_fail(WF_INVALID, "certificate", chain, "it is too weak, or unfit for TLS: %s",
                           wf_tls_take_reason());
    }
    return WF_OK;
}

void wf_tls_identity_free(wf_tls_identity *identity) {
    X509_free(identity->leaf);
    wf_tls_chain_free(identity->intermediates);
    EVP_PKEY_free(identity->key);
}
