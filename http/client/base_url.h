/* The URLs that a worker's calls give with a `target`, as a proxy gives those of its upstreams.
 * Such a URL comes again and again, so it is parsed once. */
#ifndef WF_CLIENT_BASE_URL_H
#define WF_CLIENT_BASE_URL_H

#include "client/url.h"

enum {
    WF_BASE_URLS = 16,
    WF_BASE_URL_BYTES = 96
};

typedef struct wf_base_url {
    char given[WF_BASE_URL_BYTES];
    wf_url origin; /* its strings are in `storage` */
    max_align_t storage[2 * WF_BASE_URL_BYTES / sizeof(max_align_t)];
} wf_base_url;

/* The zero value holds none. */
typedef struct wf_base_urls {
    wf_base_url items[WF_BASE_URLS];
    size_t added;
} wf_base_urls;

/* As wf_url_parse() of `base`, and then wf_url_set_target(). */
wf_status wf_url_from_base(wf_base_urls *known, const char *base, const char *target,
                           wf_arena *arena, wf_url *url);

#endif
