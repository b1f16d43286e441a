/* URLs (RFC 3986), as people type them and as servers put them in Location. */
#ifndef WF_CLIENT_URL_H
#define WF_CLIENT_URL_H

#include <weft/status.h>

#include "message/arena.h"

/* In its normal form: small letters in the scheme and the host, no default port, no dot segments,
 * no fragment, and nothing in the target that a request line could not hold. */
typedef struct wf_url {
    const char *text; /* all of it, but for the credentials */

    /* Parts of `text`. */
    wf_bytes authority;
    wf_bytes host;   /* without brackets */
    wf_bytes target; /* the path, which is never empty, and the query */

    wf_bytes credentials; /* "user:password", decoded; empty if there are none */
    uint16_t port;
    bool secure;    /* https or wss */
    bool websocket; /* ws or wss */
} wf_url;

/* These put their strings in `arena`. A failure has the bare cause as its message. */
wf_status wf_url_parse(wf_bytes text, wf_arena *arena, wf_url *url);

/* Reads `reference`, which may be relative to `base`. */
wf_status wf_url_resolve(const wf_url *base, wf_bytes reference, wf_arena *arena, wf_url *url);

/* Replaces the target with one that is checked, but not made normal. */
wf_status wf_url_set_target(wf_url *url, wf_bytes target, wf_arena *arena);

/* The URL up to its query. */
wf_bytes wf_url_without_query(const wf_url *url);

bool wf_url_same_origin(const wf_url *one, const wf_url *other);

/* The scheme and the authority, as in "https://example.com:8443". */
static inline wf_bytes wf_url_origin(const wf_url *url) {
    return (wf_bytes){url->text, (size_t)(url->target.data - url->text)};
}

#endif
