/* The router: a table of routes compiled into a tree with one level for each segment of a path.
 *
 * All literal edges are in one hash table, so a lookup costs the same however many routes there
 * are. A pattern without parameters also has an edge for its whole path, which skips the tree. A
 * built router is read-only, and the workers share it.
 *
 * The table is not a wf_table. That one must withstand keys that a peer chooses, and its hash would
 * add a twentieth to a short request's user time. Here only the program adds keys. */
#ifndef WF_SERVER_ROUTER_H
#define WF_SERVER_ROUTER_H

#include <weft/http_route.h>

#include "message/arena.h"
#include "server/route_key.h"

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
    wf_route_key method; /* empty for every method */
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
    wf_route_key literal;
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

static inline wf_route_edge **wf_route_bucket(const wf_router *router, const wf_route_node *from,
                                              const wf_route_key *literal) {
    return &router->buckets[wf_route_key_hash(literal, from->number) >> router->bucket_shift];
}

/* Where `literal` leads: from a node as a segment, or from `whole_paths` as a path. */
static inline __attribute__((always_inline)) wf_route_node *
wf_route_follow(const wf_router *router, const wf_route_node *from, wf_bytes literal) {
    wf_route_key key = wf_route_key_of(literal);
    const wf_route_edge *edge = *wf_route_bucket(router, from, &key);
    while (edge && !(edge->from == from && wf_same_key(&edge->literal, &key)))
        edge = edge->next;
    return edge ? edge->to : NULL;
}

#endif
