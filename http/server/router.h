/* The router: a table of routes compiled into a tree with one level for each segment of a path.
 *
 * All literal edges are in one hash table, so a lookup costs the same however many routes there
 * are. A pattern without parameters also has an edge for its whole path, which skips the tree. A
 * built router is read-only, and the workers share it. */
#ifndef WF_SERVER_ROUTER_H
#define WF_SERVER_ROUTER_H

#include <weft/http_route.h>

#include "message/arena.h"
#include "message/syntax.h"

/* One handler of a chain. */
typedef struct wf_chain_step {
    wf_handler *handler;
    const wf_task_type *task;
    size_t request_offset;
    const void *context;
} wf_chain_step;

typedef struct wf_parameter {
    const char *name;
    size_t segment; /* counted from 0 */
    bool takes_rest;
} wf_parameter;

/* A route, with all that its groups add to it. */
typedef struct wf_endpoint {
    wf_bytes method; /* empty for every method */
    const char *pattern;
    const wf_chain_step *steps; /* the middleware, the handler, and one that never passes */
    const wf_parameter *parameters;
    size_t parameter_count;
    size_t max_body_size;
    bool survives_reset;
    struct wf_endpoint *next; /* at the same node */
} wf_endpoint;

typedef struct wf_route_node {
    struct wf_route_node *parameter, *rest;
    wf_endpoint *endpoints;
    wf_endpoint *other_methods; /* answers OPTIONS and 405, behind the first route's middleware */
    uint64_t number;
} wf_route_node;

typedef struct wf_route_edge {
    const wf_route_node *from;
    wf_bytes literal;
    wf_route_node *to;
    struct wf_route_edge *next; /* in the same bucket */
} wf_route_edge;

typedef struct wf_router {
    wf_route_node root, whole_paths;
    wf_route_edge **buckets;
    size_t bucket_count, edge_count, node_count;
    unsigned bucket_shift; /* leaves of a 64-bit hash the index of a bucket */
    wf_endpoint not_found, malformed;
    wf_arena memory;
} wf_router;

/* WF_INVALID names the route that is malformed, or the two that conflict. The router must not
 * move, and needs wf_router_free() even after a failure. */
wf_status wf_router_build(wf_router *router, const wf_route *routes);
void wf_router_free(wf_router *router);

typedef struct wf_match {
    const wf_endpoint *endpoint;
    const char **values; /* one for each of the endpoint's parameters */
} wf_match;

/* Finds who answers, which may be one of the automatic endpoints. Both strings end in a zero. Fails
 * only for want of memory, and `match` is then `not_found`. */
wf_status wf_router_match(const wf_router *router, wf_bytes method, wf_bytes target,
                          wf_arena *arena, wf_match *match);

/* The methods that `target` has routes for, as an Allow header lists them; NULL without memory. */
const char *wf_router_allowed(const wf_router *router, wf_bytes target, wf_arena *arena);

/* ---- For building and for lookup ---- */

/* The last four bytes, or all of them. Hashing and comparing go by such words and never read beyond
 * the text: memcmp() does, and then stalls on the zero that the parser has just stored there. */
static inline uint32_t wf_last_word(wf_bytes text) {
    if (text.size >= 4) return wf_four_bytes(text.data + text.size - 4);
    if (text.size == 0) return 0;

    const uint8_t *bytes = (const uint8_t *)text.data;
    return (uint32_t)(bytes[0] | bytes[text.size / 2] << 8 | bytes[text.size - 1] << 16);
}

static inline bool wf_same_words(wf_bytes left, wf_bytes right) {
    if (left.size != right.size) return false;

    for (size_t at = 0; at + 4 < left.size; at += 4) {
        if (wf_four_bytes(left.data + at) != wf_four_bytes(right.data + at)) return false;
    }
    return wf_last_word(left) == wf_last_word(right);
}

static inline wf_route_edge **wf_route_bucket(const wf_router *router, const wf_route_node *from,
                                              wf_bytes literal) {
    const uint64_t mixer = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = from->number * mixer + literal.size;

    for (size_t at = 0; at + 4 < literal.size; at += 4)
        hash = (hash + wf_four_bytes(literal.data + at)) * mixer;
    hash += wf_last_word(literal);

    return &router->buckets[(hash ^ hash >> 32) * mixer >> router->bucket_shift];
}

/* Where `literal` leads: from a node as a segment, or from `whole_paths` as a path. */
static inline __attribute__((always_inline)) wf_route_node *
wf_route_follow(const wf_router *router, const wf_route_node *from, wf_bytes literal) {
    const wf_route_edge *edge = *wf_route_bucket(router, from, literal);
    while (edge && !(edge->from == from && wf_same_words(edge->literal, literal)))
        edge = edge->next;
    return edge ? edge->to : NULL;
}

#endif
