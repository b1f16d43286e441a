/* A server's identities, and the choice among them by the name that a client asks for.
 *
 * All share one SSL_CTX, so no name can differ from another in anything but its certificate. */
#ifndef WF_TLS_CATALOG_H
#define WF_TLS_CATALOG_H

#include <weft/tls_server.h>

#include "identity.h"

typedef struct wf_tls_catalog {
    wf_tls_identity *identities; /* the first is the default */
    size_t identity_count;

    struct wf_tls_listing *listings; /* by name, and then in the order of `identities` */
    size_t listing_count;
} wf_tls_catalog;

/* Loads a zeroed `catalog`, which needs freeing either way, and has `ssl` use it. It blocks. */
wf_status wf_tls_catalog_load(wf_tls_catalog *catalog, const wf_tls_server_options *options,
                              SSL_CTX *ssl);

void wf_tls_catalog_free(wf_tls_catalog *catalog);

#endif
