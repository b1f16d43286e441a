/* The server's side of TLS. Arguments are copied, with all that they point to. */
#ifndef WF_TLS_SERVER_H
#define WF_TLS_SERVER_H

#include <weft/tls_certificate.h>
#include <weft/tls_stream.h>

WF_PUBLIC_BEGIN

/* Certificates and session keys: a resource that every worker may use. Closing it leaves its
 * connections open. */
typedef struct wf_tls_server {
    wf_handle handle;
} wf_tls_server;

/* Only `certificate` is required. */
typedef struct wf_tls_server_options {
    /* Also serves the clients that ask for no name, or for one that no certificate has. */
    wf_tls_certificate certificate;

    /* Further ones. A client gets one that has the name it asks for, or else a wildcard that covers
     * it. One name may have a certificate for each type of key. */
    const wf_tls_certificate *others;
    size_t other_count;

    /* If set, a client must present a certificate that leads to one of these. */
    wf_pem client_roots;

    /* Lets a client present none. One that it does present must still be good. */
    bool client_certificate_optional;

    /* How long a session can be resumed, and how often the key of its ticket changes: 2 hours. From
     * a second to 7 days. */
    wf_duration session_lifetime;

    /* Refuses TLS 1.2. */
    bool require_tls13;

    /* Appends every connection's secrets to the file that SSLKEYLOGFILE names, if it is set. */
    bool log_keys;
} wf_tls_server_options;

/* Loads and checks the certificates on the blocking pool, and gives the server to the waiting task.
 * A certificate that has expired, or whose key does not match, is WF_INVALID. */
WF_MUST_USE wf_op wf_tls_server_open(const wf_tls_server_options *options, wf_tls_server *server);

/* Loads `options`, or if that is NULL the same files again, for the handshakes to come. On failure
 * nothing changes. Connections stay open, and sessions resume unless `client_roots` changed. */
WF_MUST_USE wf_op wf_tls_server_reload(wf_tls_server server, const wf_tls_server_options *options);

/* From now until the run ends, WF_SIGNAL_RELOAD (SIGHUP) loads the same files again, and logs how
 * that went. Fails as wf_signal_watch() does. */
wf_status wf_tls_server_reload_on_signal(wf_tls_server server);

/* Shakes hands as the server over `lower`, beginning with its unread input, and gives the secure
 * stream to the waiting task. `stream` may point at the variable that held `lower`.
 *
 * As it starts it takes `lower`, whose handle goes stale, and aborts it if the handshake fails:
 * with WF_UNTRUSTED over either end's certificate, WF_PROTOCOL, WF_TRUNCATED or WF_TIMED_OUT. */
WF_MUST_USE wf_op wf_tls_accept(wf_tls_server server, wf_stream lower,
                                const wf_tls_options *options, wf_stream *stream);

WF_PUBLIC_END

#endif
