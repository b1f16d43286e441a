/* What the soak's handlers share, and the tables that they make up. */
#ifndef SOAK_SITE_H
#define SOAK_SITE_H

#include <weft/http.h>

/* The ways in which the server is its own client. */
enum {
    SOAK_H1,
    SOAK_H2,
    SOAK_H1_TLS,
    SOAK_H2_TLS,
    SOAK_WAY_COUNT
};

typedef struct soak_way {
    char origin[WF_ADDRESS_TEXT_SIZE + 32];
    const char *upstreams[2];
    wf_proxy_options proxy;
} soak_way;

/* Read-only once the server has started. */
typedef struct soak_site {
    /* Every body is a slice of this, which the request names by its offset and size. */
    wf_bytes corpus;

    wf_site files;
    wf_topic topic;
    wf_broadcast gate_openings;
    soak_way ways[SOAK_WAY_COUNT];

    /* What the server allows a client for a head, for a pause in a body, and for being idle. */
    wf_duration deadline;
} soak_site;

extern soak_site soak;

extern const wf_route soak_downloads[], soak_uploads[], soak_websockets[];

/* The number that `{name}` matched. */
size_t soak_number(const wf_request *request, const char *name);

/* The slice that `{offset}` and `{size}` name; empty if the corpus has none such. */
wf_bytes soak_slice(const wf_request *request);

/* Takes up to `most` bytes off the front of `rest`. */
wf_bytes soak_take(wf_bytes *rest, size_t most);

/* A way that varies with the request's `{offset}`. */
const soak_way *soak_way_for(const wf_request *request, size_t attempt);

#endif
