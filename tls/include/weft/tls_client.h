/* The client's side of TLS. Arguments are copied, with all that they point to. */
#ifndef WF_TLS_CLIENT_H
#define WF_TLS_CLIENT_H

#include <weft/tls_certificate.h>
#include <weft/tls_stream.h>

WF_PUBLIC_BEGIN

/* Trusted roots, and sessions to resume: a resource that every worker may use. Loading the system's
 * roots is slow, so open one and keep it. Closing it leaves its connections open. */
typedef struct wf_tls_client {
    wf_handle handle;
} wf_tls_client;

/* The zero value, or NULL, is the default. */
typedef struct wf_tls_client_options {
    /* The certificates to trust. By default those that SSL_CERT_FILE and SSL_CERT_DIR name, or else
     * the system's; if there are none, that is WF_NOT_FOUND. */
    wf_pem roots;

    /* For servers that ask for one. */
    wf_tls_certificate certificate;

    /* Refuses TLS 1.2. */
    bool require_tls13;

    /* Appends every connection's secrets to the file that SSLKEYLOGFILE names, if it is set. */
    bool log_keys;

    /* Accepts any certificate, so whoever is on the path can read and change everything. */
    bool unsafe_skip_verification;
} wf_tls_client_options;

/* Loads the roots on the blocking pool, and gives the client to the waiting task. */
WF_MUST_USE wf_op wf_tls_client_open(const wf_tls_client_options *options, wf_tls_client *client);

/* Shakes hands as the client over `lower`, with a server whose certificate must be for `host`: a
 * name or an IP address. Otherwise as wf_tls_accept(). In TLS 1.3 a server judges the client's
 * certificate afterwards, so its refusal is the failure of the first read, or of the close. */
WF_MUST_USE wf_op wf_tls_connect(wf_tls_client client, wf_stream lower, const char *host,
                                 const wf_tls_options *options, wf_stream *stream);

/* Connects to "HOST:PORT" and shakes hands with HOST. */
WF_MUST_USE wf_op wf_tls_dial(wf_tls_client client, const char *address,
                              const wf_tls_options *options, wf_stream *stream);

WF_PUBLIC_END

#endif
