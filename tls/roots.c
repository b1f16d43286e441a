/* Finds the trusted roots. All are read now: OpenSSL's own lookup in a directory would read files
 * in the middle of a handshake, on a worker. */
#include "roots.h"

#include <stdlib.h>

#include <openssl/store.h>

#include <weft/system_roots.h>

#include "cause.h"

typedef struct collection {
    SSL_CTX *ssl;
    bool has_any;
} collection;

wf_status wf_tls_trust(SSL_CTX *ssl, wf_tls_chain *roots) {
    for (int i = 0; i < sk_X509_num(roots); i++) {
        if (!X509_STORE_add_cert(SSL_CTX_get_cert_store(ssl), sk_X509_value(roots, i))) {
            return wf_tls_fail_in_library("add a trusted root");
        }
    }
    return WF_OK;
}

wf_status wf_tls_trust_pem(SSL_CTX *ssl, const wf_pem *pem) {
    wf_tls_chain *roots;
    wf_status status = wf_pem_read_certificates(pem, "trusted roots", &roots);
    if (status == WF_OK) status = wf_tls_trust(ssl, roots);

    wf_tls_chain_free(roots);
    return status;
}

static bool try_bundle(void *context, const char *path) {
    collection *found = context;
    bool is_loaded = wf_tls_trust_pem(found->ssl, &(wf_pem){.file = path}) == WF_OK;

    found->has_any |= is_loaded;
    return is_loaded;
}

static void add_root(void *context, wf_bytes der) {
    collection *found = context;
    const unsigned char *cursor = (const unsigned char *)der.data;

    X509 *root = d2i_X509(NULL, &cursor, (long)der.size);
    found->has_any |= root && X509_STORE_add_cert(SSL_CTX_get_cert_store(found->ssl), root);
    X509_free(root);
}

/* Only the links that `openssl rehash` makes count, such as "5ed36f99.0". */
static bool is_hashed_name(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && dot[1] && strspn(dot + 1, "0123456789") == strlen(dot + 1);
}

static void try_directory(collection *found, const char *path) {
    OSSL_STORE_CTX *directory = OSSL_STORE_open(path, NULL, NULL, NULL, NULL);
    if (!directory) return;

    for (OSSL_STORE_INFO *entry; (entry = OSSL_STORE_load(directory));) {
        const char *name = OSSL_STORE_INFO_get0_NAME(entry);
        if (name && is_hashed_name(name)) try_bundle(found, name);
        OSSL_STORE_INFO_free(entry);
    }
    OSSL_STORE_close(directory);
}

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static wf_status trust_settings(collection *found, const char *file, const char *directory) {
    if (directory) try_directory(found, directory);
    if (file) {
        wf_status status = wf_tls_trust_pem(found->ssl, &(wf_pem){.file = file});
        return status == WF_OK ? WF_OK : wf_fail(status, "SSL_CERT_FILE: %s", wf_message(status));
    }

    if (found->has_any) return WF_OK;
    return wf_fail(WF_NOT_FOUND, "SSL_CERT_DIR: load trusted roots %s: none were found", directory);
}

wf_status wf_tls_trust_system(SSL_CTX *ssl) {
    collection found = {.ssl = ssl};
    const char *file = setting("SSL_CERT_FILE");
    const char *directory = setting("SSL_CERT_DIR");
    if (file || directory) return trust_settings(&found, file, directory);

    wf_system_roots(&(wf_root_collector){try_bundle, add_root, &found});
    if (!found.has_any) try_bundle(&found, X509_get_default_cert_file());
    if (!found.has_any) try_directory(&found, X509_get_default_cert_dir());
    if (found.has_any) return WF_OK;

    return wf_fail(WF_NOT_FOUND, "load trusted roots: none were found on this system; install "
                                 "them (on Debian, ca-certificates) or set SSL_CERT_FILE");
}
