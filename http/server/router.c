/* Builds a router from tables of routes. */
#include "server/router.h"

#include "server/builtin_handlers.h"

/* Deeper than any program nests its groups, so it catches a table that mounts itself. */
enum {
    MAX_GROUP_DEPTH = 32
};

/* A table, with what the tables around it add. */
typedef struct group {
    const char *prefix;
    const wf_chain_step *middleware;
    size_t middleware_count;
    int depth;
} group;

static wf_status out_of_memory(void) {
    return wf_fail(WF_NO_MEMORY, "build the routes: out of memory");
}

static wf_status bad_route(const char *pattern, const char *problem) {
    return wf_fail(WF_INVALID, "route \"%s\": %s", pattern, problem);
}

static void *allocate(wf_router *router, size_t size) {
    void *piece = wf_arena_alloc(&router->memory, size);
    return piece ? memset(piece, 0, size) : NULL;
}

/* ---- The tree ---- */

static void put_in_bucket(wf_router *router, wf_route_edge *edge) {
    wf_route_edge **bucket = wf_route_bucket(router, edge->from, &edge->literal);
    edge->next = *bucket;
    *bucket = edge;
}

static bool resize_table(wf_router *router, unsigned bucket_shift) {
    wf_route_edge **old = router->buckets;
    size_t old_count = router->bucket_count;
    router->bucket_shift = bucket_shift;
    router->bucket_count = (size_t)1 << (64 - bucket_shift);
    router->buckets = allocate(router, router->bucket_count * sizeof(wf_route_edge *));
    if (!router->buckets) return false;

    for (size_t i = 0; i < old_count; i++) {
        while (old[i]) {
            wf_route_edge *edge = old[i];
            old[i] = edge->next;
            put_in_bucket(router, edge);
        }
    }
    return true;
}

static bool add_edge(wf_router *router, const wf_route_node *from, wf_bytes literal,
                     wf_route_node *to) {
    bool crowded = ++router->edge_count > router->bucket_count / 2;
    if (crowded && !resize_table(router, router->bucket_shift - 2)) return false;

    wf_route_edge *edge = allocate(router, sizeof *edge);
    if (!edge) return false;

    *edge = (wf_route_edge){.from = from, .literal = wf_route_key_of(literal), .to = to};
    put_in_bucket(router, edge);
    return true;
}

static wf_route_node *make_node(wf_router *router) {
    wf_route_node *node = allocate(router, sizeof *node);
    if (node) node->number = ++router->node_count;
    return node;
}

static wf_status enter_literal(wf_router *router, wf_route_node **node, wf_bytes literal,
                               const char *pattern) {
    if (strcspn(literal.data, "{}") < literal.size) {
        return bad_route(pattern, "a parameter must be a whole segment");
    }
    if (strcspn(literal.data, "?#%") < literal.size) {
        return bad_route(pattern, "a pattern is a decoded path, without ?, # or %");
    }

    wf_route_node *child = wf_route_follow(router, *node, literal);
    if (!child) {
        child = make_node(router);
        if (!child || !add_edge(router, *node, literal, child)) return out_of_memory();
    }

    *node = child;
    return WF_OK;
}

/* Reads a segment that stands in braces. */
static wf_status read_parameter(wf_router *router, const wf_endpoint *endpoint, wf_bytes segment,
                                wf_parameter *parameter) {
    wf_bytes name = {segment.data + 1, strcspn(segment.data + 1, "{}./")};
    wf_bytes ending = wf_skip(segment, name.size + 1);
    parameter->takes_rest = wf_same_bytes(ending, WF_LITERAL("...}"));
    if (name.size == 0 || !(parameter->takes_rest || wf_same_bytes(ending, WF_LITERAL("}")))) {
        return bad_route(endpoint->pattern, "a parameter is {name} or {name...}");
    }
    if (parameter->takes_rest && segment.data[segment.size] != '\0') {
        return bad_route(endpoint->pattern, "{name...} must come last");
    }

    for (size_t i = 0; i < endpoint->parameter_count; i++) {
        if (wf_same_bytes(wf_string(endpoint->parameters[i].name), name)) {
            return bad_route(endpoint->pattern, "two parameters have the same name");
        }
    }

    parameter->name = wf_arena_copy(&router->memory, name);
    return parameter->name ? WF_OK : out_of_memory();
}

static wf_status enter_parameter(wf_router *router, wf_route_node **node, bool takes_rest) {
    wf_route_node **child = takes_rest ? &(*node)->rest : &(*node)->parameter;
    if (!*child) *child = make_node(router);

    *node = *child;
    return *node ? WF_OK : out_of_memory();
}

/* Moves `node` down the endpoint's pattern, making what is missing, and notes the parameters. */
static wf_status enter_pattern(wf_router *router, wf_endpoint *endpoint, wf_route_node **node) {
    const char *path = endpoint->pattern;
    wf_parameter *parameters = allocate(router, strlen(path) / strlen("/{}") * sizeof *parameters);
    endpoint->parameters = parameters;

    wf_status status = parameters ? WF_OK : out_of_memory();
    for (size_t index = 0; *path == '/' && status == WF_OK; index++) {
        wf_bytes segment = {path + 1, strcspn(path + 1, "/")};
        path += segment.size + 1;
        if (*segment.data != '{') {
            status = enter_literal(router, node, segment, endpoint->pattern);
            continue;
        }

        wf_parameter parameter = {.segment = index};
        status = read_parameter(router, endpoint, segment, &parameter);
        if (status != WF_OK) return status;

        parameters[endpoint->parameter_count++] = parameter;
        status = enter_parameter(router, node, parameter.takes_rest);
    }
    return status;
}

/* ---- Chains ---- */

static wf_chain_step step_of(const wf_route *entry) {
    return (wf_chain_step){entry->task ? wf_start_task_handler : entry->handler, entry->task,
                           entry->request_offset, entry->context};
}

/* The group's middleware, with room for `more` steps after it. */
static wf_chain_step *begin_chain(wf_router *router, const group *within, size_t more) {
    size_t size = within->middleware_count * sizeof(wf_chain_step);
    return wf_arena_grow(&router->memory, within->middleware, size,
                         size + more * sizeof(wf_chain_step));
}

static wf_status set_chain(wf_router *router, const group *within, const wf_route *entry,
                           wf_endpoint *endpoint) {
    wf_chain_step *steps = begin_chain(router, within, 3);
    if (!steps) return out_of_memory();

    wf_chain_step *next = steps + within->middleware_count;
    if (entry->reads_body) *next++ = (wf_chain_step){.handler = wf_read_body_and_pass};
    *next++ = step_of(entry);
    *next = (wf_chain_step){.handler = wf_answer_not_found};
    endpoint->steps = steps;
    return WF_OK;
}

/* ---- Tables ---- */

static wf_status attach(wf_router *router, const group *within, wf_route_node *node,
                        wf_endpoint *endpoint) {
    wf_endpoint **place = &node->endpoints;
    for (; *place; place = &(*place)->next) {
        if (!wf_same_key(&(*place)->method, &endpoint->method)) continue;

        const char *method = endpoint->method.text.data, *space = *method ? " " : "";
        return wf_fail(WF_INVALID, "route \"%s%s%s\": it conflicts with \"%s%s%s\"", method, space,
                       endpoint->pattern, method, space, (*place)->pattern);
    }

    *place = endpoint;
    if (node->other_methods) return WF_OK;

    if (endpoint->parameter_count == 0 &&
        !add_edge(router, &router->whole_paths, wf_string(endpoint->pattern), node)) {
        return out_of_memory();
    }

    node->other_methods = allocate(router, sizeof *endpoint);
    if (!node->other_methods) return out_of_memory();

    *node->other_methods = *endpoint;
    return set_chain(router, within, &(wf_route){.handler = wf_answer_other_method},
                     node->other_methods);
}

static wf_status add_route(wf_router *router, const group *within, const wf_route *entry) {
    wf_bytes method = {entry->pattern, strspn(entry->pattern, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-")};
    const char *path = wf_trim(wf_string(entry->pattern + method.size)).data;
    if (*path != '/' && (*path != '\0' || *within->prefix == '\0')) {
        return bad_route(entry->pattern, "a pattern is a method in capitals, a space and a /path");
    }

    wf_endpoint *endpoint = allocate(router, sizeof *endpoint);
    if (!endpoint) return out_of_memory();

    method.data = wf_arena_copy(&router->memory, method);
    endpoint->pattern = wf_arena_join(&router->memory, WF_STRINGS(within->prefix, path));
    if (!method.data || !endpoint->pattern) return out_of_memory();

    endpoint->method = wf_route_key_of(method);
    endpoint->max_body_size = entry->max_body_size;
    endpoint->survives_reset = entry->survives_reset;

    wf_route_node *node = &router->root;
    wf_status status = set_chain(router, within, entry, endpoint);
    if (status == WF_OK) status = enter_pattern(router, endpoint, &node);
    return status == WF_OK ? attach(router, within, node, endpoint) : status;
}

static wf_status check_entry(const wf_route *entry) {
    if (entry->entry != WF_ENTRY_MIDDLEWARE && !entry->pattern) {
        return wf_fail(WF_INVALID, "build the routes: a pattern is NULL");
    }

    const char *pattern = entry->pattern ? entry->pattern : "(middleware)";
    if (entry->entry != WF_ENTRY_MOUNT) {
        return entry->handler || entry->task ? WF_OK : bad_route(pattern, "it has no handler");
    }
    if (*pattern != '/' && *pattern != '\0') return bad_route(pattern, "a prefix begins with /");
    return entry->group ? WF_OK : bad_route(pattern, "it has no table to mount");
}

/* Checks the entries of `routes`, and adds its middleware to `within`. */
static wf_status open_table(wf_router *router, group *within, const wf_route *routes) {
    for (const wf_route *entry = routes; entry->entry != WF_ENTRY_END; entry++) {
        wf_status status = check_entry(entry);
        if (status != WF_OK) return status;
        if (entry->entry != WF_ENTRY_MIDDLEWARE) continue;

        wf_chain_step *middleware = begin_chain(router, within, 1);
        if (!middleware) return out_of_memory();

        middleware[within->middleware_count++] = step_of(entry);
        within->middleware = middleware;
    }
    return WF_OK;
}

static wf_status add_table(wf_router *router, group *within, const wf_route *routes);

static wf_status add_mount(wf_router *router, group inner, const wf_route *entry) {
    if (++inner.depth > MAX_GROUP_DEPTH) return bad_route(entry->pattern, "groups nest too deep");

    /* "/api/" means "/api": the group's own paths bring the slash. */
    wf_bytes prefix = wf_string(entry->pattern);
    if (prefix.size > 0 && prefix.data[prefix.size - 1] == '/') prefix.size--;

    const char *own_prefix = wf_arena_copy(&router->memory, prefix);
    if (!own_prefix) return out_of_memory();

    inner.prefix = wf_arena_join(&router->memory, WF_STRINGS(inner.prefix, own_prefix));
    return inner.prefix ? add_table(router, &inner, entry->group) : out_of_memory();
}

static wf_status add_table(wf_router *router, group *within, const wf_route *routes) {
    wf_status status = open_table(router, within, routes);
    for (const wf_route *entry = routes; entry->entry != WF_ENTRY_END && status == WF_OK; entry++) {
        if (entry->entry == WF_ENTRY_ROUTE) status = add_route(router, within, entry);
        if (entry->entry == WF_ENTRY_MOUNT) status = add_mount(router, *within, entry);
    }
    return status;
}

wf_status wf_router_build(wf_router *router, const wf_route *routes) {
    *router = (wf_router){0};
    if (!routes) return wf_fail(WF_INVALID, "build the routes: the table is NULL");
    if (!resize_table(router, 64 - 6)) return out_of_memory();

    group outermost = {.prefix = ""};
    wf_status status = add_table(router, &outermost, routes);
    if (status != WF_OK) return status;

    status = set_chain(router, &outermost, &(wf_route){.handler = wf_answer_unrouted},
                       &router->not_found);
    if (status != WF_OK) return status;

    return set_chain(router, &outermost, &(wf_route){.handler = wf_answer_malformed_path},
                     &router->malformed);
}

void wf_router_free(wf_router *router) {
    wf_arena_release(&router->memory);
}
