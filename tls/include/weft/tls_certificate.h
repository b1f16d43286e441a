/* Certificates and keys, as a server or a client is given them. */
#ifndef WF_TLS_CERTIFICATE_H
#define WF_TLS_CERTIFICATE_H

#include <weft/status.h>

WF_PUBLIC_BEGIN

/* PEM text, in a file of at most 16 MiB or in memory. Set one of the two. */
typedef struct wf_pem {
    const char *file;
    wf_bytes text;
} wf_pem;

/* What one end proves its identity with. */
typedef struct wf_tls_certificate {
    /* The certificate, and the intermediates that lead from it to a root. All are sent. */
    wf_pem chain;

    /* Its private key. By default that is in `chain` too. */
    wf_pem key;

    /* For an encrypted key. Without it such a key is an error: nothing ever prompts. */
    const char *passphrase;
} wf_tls_certificate;

/* Makes a key and a certificate for development, in memory that lasts until this task ends. `names`
 * lists host names and IP addresses between commas; NULL means "localhost,127.0.0.1,::1". A client
 * trusts it if it has `certificate->chain` as its roots. */
wf_status wf_tls_self_signed(const char *names, wf_tls_certificate *certificate);

WF_PUBLIC_END

#endif
