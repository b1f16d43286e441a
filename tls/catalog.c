/* Indexes a server's certificates by name, and picks those for a handshake. */
#include "catalog.h"

#include <stdlib.h>

#include "cause.h"
#include "names.h"

typedef struct wf_tls_listing {
    const wf_tls_identity *identity;
    char name[WF_NAME_SIZE];
} wf_tls_listing;

/* ---- Choosing ---- */

/* How many listings come before `name` or have it. */
static size_t count_through(const wf_tls_catalog *catalog, const char *name) {
    size_t low = 0;

    for (size_t high = catalog->listing_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(catalog->listings[middle].name, name) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool present(SSL *ssl, const wf_tls_identity *identity) {
    return SSL_use_cert_and_key(ssl, identity->leaf, identity->key, identity->intermediates, 1);
}

/* OpenSSL keeps one identity for each type of key, and takes the best that the client supports.
 * Going backwards leaves the earliest of each type. */
static wf_status present_all(SSL *ssl, const wf_tls_catalog *catalog, const char *name) {
    wf_status status = WF_NOT_FOUND;

    for (size_t end = count_through(catalog, name); end > 0; end--) {
        const wf_tls_listing *listing = &catalog->listings[end - 1];
        if (strcmp(listing->name, name) != 0) break;
        if (!present(ssl, listing->identity)) return WF_FAILED;
        status = WF_OK;
    }
    return status;
}

/* A wildcard stands for exactly one label. */
static wf_status present_for_host(SSL *ssl, const wf_tls_catalog *catalog, const char *host) {
    char name[WF_NAME_SIZE];
    if (!host || !wf_tls_fold_host(wf_string(host), name)) return WF_NOT_FOUND;

    wf_status status = present_all(ssl, catalog, name);
    char *dot = strchr(name, '.');
    if (status != WF_NOT_FOUND || !dot) return status;

    dot[-1] = '*';
    return present_all(ssl, catalog, dot - 1);
}

static int choose_identities(SSL *ssl, void *context) {
    const wf_tls_catalog *catalog = context;
    SSL_certs_clear(ssl);

    const char *host = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
    wf_status status = present_for_host(ssl, catalog, host);
    return status == WF_NOT_FOUND ? present(ssl, &catalog->identities[0]) : status == WF_OK;
}

/* ---- Indexing ---- */

typedef struct indexing {
    wf_tls_catalog *catalog;
    const wf_tls_identity *identity;
    size_t capacity;
    bool lacks_memory;
} indexing;

static void list_name(void *context, wf_tls_name_kind kind, wf_bytes name) {
    indexing *index = context;
    wf_tls_catalog *catalog = index->catalog;
    wf_tls_listing listing = {.identity = index->identity};
    if (kind != WF_TLS_NAME_HOST || !wf_tls_fold_host(name, listing.name)) return;

    if (catalog->listing_count == index->capacity) {
        size_t capacity = 2 * index->capacity + 1;
        wf_tls_listing *grown = realloc(catalog->listings, capacity * sizeof *grown);
        index->lacks_memory |= !grown;
        if (!grown) return;

        catalog->listings = grown;
        index->capacity = capacity;
    }
    catalog->listings[catalog->listing_count++] = listing;
}

static int compare_listings(const void *left, const void *right) {
    const wf_tls_listing *one = left;
    const wf_tls_listing *other = right;

    int order = strcmp(one->name, other->name);
    return order ? order : (one->identity > other->identity) - (one->identity < other->identity);
}

static wf_status index_names(wf_tls_catalog *catalog) {
    indexing index = {.catalog = catalog};
    for (size_t i = 0; i < catalog->identity_count; i++) {
        index.identity = &catalog->identities[i];
        wf_tls_each_name(index.identity->leaf, list_name, &index);
    }
    if (index.lacks_memory) return wf_tls_fail_for_memory();

    if (catalog->listings) {
        qsort(catalog->listings, catalog->listing_count, sizeof(wf_tls_listing), compare_listings);
    }
    return WF_OK;
}

wf_status wf_tls_catalog_load(wf_tls_catalog *catalog, const wf_tls_server_options *options,
                              SSL_CTX *ssl) {
    catalog->identities = calloc(1 + options->other_count, sizeof(wf_tls_identity));
    if (!catalog->identities) return wf_tls_fail_for_memory();
    catalog->identity_count = 1 + options->other_count;

    for (size_t i = 0; i < catalog->identity_count; i++) {
        const wf_tls_certificate *source = i == 0 ? &options->certificate : &options->others[i - 1];
        wf_status status = wf_tls_identity_load(&catalog->identities[i], source, ssl);
        if (status != WF_OK) return status;
    }

    /* A single identity is in place already. */
    if (options->other_count == 0) return WF_OK;

    SSL_CTX_set_cert_cb(ssl, choose_identities, catalog);
    return index_names(catalog);
}

void wf_tls_catalog_free(wf_tls_catalog *catalog) {
    for (size_t i = 0; i < catalog->identity_count; i++)
        wf_tls_identity_free(&catalog->identities[i]);
    free(catalog->identities);
    free(catalog->listings);
}
