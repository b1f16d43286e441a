/* Names: those that a certificate is for, and those that a client asks for. */
#ifndef WF_TLS_NAMES_H
#define WF_TLS_NAMES_H

#include <openssl/x509.h>

#include <weft/dns.h>

typedef enum wf_tls_name_kind {
    WF_TLS_NAME_HOST,
    WF_TLS_NAME_IP,
    WF_TLS_NAME_OTHER /* a mail address or a URI */
} wf_tls_name_kind;

typedef void wf_tls_name_visitor(void *context, wf_tls_name_kind kind, wf_bytes name);

/* Visits the alternative names, or if there are none, the common name as a host. Only names in
 * printable ASCII are visited, so none can hide its end behind a zero. */
void wf_tls_each_name(const X509 *certificate, wf_tls_name_visitor *visit, void *context);

/* Writes `host` in lower case and without a final dot. False if it cannot be a host's name. */
bool wf_tls_fold_host(wf_bytes host, char folded[WF_NAME_SIZE]);

/* The next item of a list between commas, without spaces around it. False after the last. */
bool wf_tls_next_item(const char **list, wf_bytes *item);

#endif
