/* What is particular to a stream that carries TLS. All of <weft/stream.h> works on one.
 *
 * A read gives no bytes only after the peer's close_notify. A connection that ends without one may
 * have been cut, so the stream fails with WF_TRUNCATED once all that did arrive has been read.
 * wf_half_close() sends close_notify. So does a graceful close; a client's then waits for the
 * server's, until at most 2 seconds after its last write. wf_abort() sends none. */
#ifndef WF_TLS_STREAM_H
#define WF_TLS_STREAM_H

#include <weft/stream.h>

WF_PUBLIC_BEGIN

/* For one handshake, on either side. The zero value, or NULL, is the default. */
typedef struct wf_tls_options {
    /* The application protocols of this end, best first, between commas: "h2,http/1.1". The
     * server's order decides. If both ends name some and share none, the handshake fails. */
    const char *alpn;

    /* How long the handshake may take: 10 seconds. It may be WF_FOREVER. */
    wf_duration timeout;
} wf_tls_options;

/* What a handshake agreed. It is valid until the stream is closed. */
typedef struct wf_tls_info {
    const char *version;     /* "TLSv1.3" or "TLSv1.2" */
    const char *cipher;      /* its standard name, such as "TLS_AES_128_GCM_SHA256" */
    const char *server_name; /* what the client asked for (SNI), unchecked; NULL if nothing */
    wf_bytes alpn;           /* empty if none was agreed */
    bool resumed;
} wf_tls_info;

/* Describes the TLS in `stream` or below it. False if there is none, or the stream is closed. */
bool wf_tls_describe(wf_stream stream, wf_tls_info *info);

/* The certificate that a peer presented: a resource of the task that asked for it. */
typedef struct wf_tls_peer {
    wf_handle handle;
    const char *subject; /* as RFC 4514 writes it: "CN=alice,O=Example" */
    const char *issuer;
    const char *const *names; /* its host names, IP addresses, mail addresses and URIs */
    size_t name_count;
    wf_bytes der;       /* the whole of it */
    uint8_t sha256[32]; /* of `der` */
} wf_tls_peer;

/* WF_NOT_FOUND if the peer presented none, or `stream` has no TLS. The certificate has been
 * verified, unless this is a client with `unsafe_skip_verification`. */
wf_status wf_tls_peer_certificate(wf_stream stream, wf_tls_peer *peer);

WF_PUBLIC_END

#endif
