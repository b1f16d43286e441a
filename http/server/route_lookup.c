/* Finds the route for a request, and the values of its parameters. */
#include "server/router.h"

#include <weft/http_message.h>

typedef struct route_search {
    const wf_router *router;
    wf_bytes method;

    /* The path, from its first separator. If it had escapes it is a decoded copy, in which zeros
     * stand for the slashes, to tell them from those that were sent as %2F. */
    const char *start, *end;
    char separator;

    /* Chooses among the routes at a node that the path leads to, or lets the search go on. */
    const wf_endpoint *(*choose)(struct route_search *search, const wf_route_node *node);
    const wf_endpoint *fallback;

    wf_arena *arena;
    const char *allowed;
} route_search;

/* ---- Paths ---- */

static wf_status decode_path(route_search *search, wf_bytes path) {
    char *decoded = wf_arena_copy(search->arena, path);
    if (!decoded) return WF_NO_MEMORY;
    if (strstr(decoded, "%00")) return WF_INVALID;

    for (size_t i = 0; i < path.size; i++) {
        if (decoded[i] == '/') decoded[i] = '\0';
    }

    size_t size = 0;
    wf_status status = wf_percent_decode((wf_bytes){decoded, path.size}, decoded, &size);
    search->start = decoded;
    search->end = decoded + size;
    search->separator = '\0';
    return status;
}

/* WF_NOT_FOUND if `target` is not a path, and WF_INVALID if it is a malformed one. */
static inline wf_status set_path(route_search *search, wf_bytes target) {
    if (*target.data != '/') return WF_NOT_FOUND;

    search->start = target.data;
    search->end = target.data + strcspn(target.data, "?%");
    search->separator = '/';
    if (*search->end != '%') return WF_OK;

    return decode_path(search, (wf_bytes){target.data, strcspn(target.data, "?")});
}

static const char *next_separator(const route_search *search, const char *at) {
    const char *next = memchr(at + 1, search->separator, (size_t)(search->end - at - 1));
    return next ? next : search->end;
}

/* Follows the path from the separator at `at`, which leads out of `node`. */
static const wf_endpoint *descend(route_search *search, const wf_route_node *node, const char *at) {
    if (at == search->end) return search->choose(search, node);

    const char *end = next_separator(search, at);
    wf_bytes segment = {at + 1, (size_t)(end - at - 1)};
    const wf_route_node *literal = wf_route_follow(search->router, node, segment);
    const wf_endpoint *found = literal ? descend(search, literal, end) : NULL;
    if (!found && node->parameter && segment.size > 0) {
        found = descend(search, node->parameter, end);
    }
    if (!found && node->rest) found = search->choose(search, node->rest);
    return found;
}

/* ---- Parameters ---- */

/* A backslash counts as a separator, since it is one to Windows. */
static bool climbs(const char *value) {
    for (const char *dots = strstr(value, ".."); dots; dots = strstr(dots + 1, "..")) {
        bool begins_segment = dots == value || dots[-1] == '/' || dots[-1] == '\\';
        if (begins_segment && (dots[2] == '\0' || dots[2] == '/' || dots[2] == '\\')) return true;
    }
    return false;
}

static wf_status take_values(const route_search *search, wf_match *match) {
    const wf_endpoint *endpoint = match->endpoint;
    match->values = wf_arena_alloc(search->arena, endpoint->parameter_count * sizeof(char *));
    if (!match->values) return WF_NO_MEMORY;

    const char *at = search->start;
    size_t segment = 0;
    for (size_t i = 0; i < endpoint->parameter_count; i++) {
        for (; segment < endpoint->parameters[i].segment; segment++)
            at = next_separator(search, at);

        const char *end =
            endpoint->parameters[i].takes_rest ? search->end : next_separator(search, at);
        size_t size = (size_t)(end - at - 1);
        char *value = wf_arena_copy(search->arena, (wf_bytes){at + 1, size});
        if (!value) return WF_NO_MEMORY;

        for (size_t zero = strlen(value); zero < size; zero += strlen(value + zero))
            value[zero] = '/';
        if (climbs(value)) return WF_INVALID;

        match->values[i] = value;
    }
    return WF_OK;
}

/* ---- Methods ---- */

static inline const wf_endpoint *endpoint_for(const wf_route_node *node, wf_bytes method) {
    wf_route_key key = wf_route_key_of(method);
    const wf_endpoint *endpoint = node->endpoints;
    while (endpoint && !wf_same_key(&endpoint->method, &key))
        endpoint = endpoint->next;
    return endpoint;
}

static const wf_endpoint *choose_by_method(route_search *search, const wf_route_node *node) {
    const wf_endpoint *found = endpoint_for(node, search->method);
    if (found) return found;

    if (wf_same_bytes(search->method, WF_LITERAL("HEAD"))) {
        found = endpoint_for(node, WF_LITERAL("GET"));
    }
    if (!search->fallback) search->fallback = node->other_methods;
    return found ? found : endpoint_for(node, WF_LITERAL(""));
}

static __attribute__((noinline)) wf_status search_tree(const wf_router *router, wf_bytes method,
                                                       wf_bytes target, wf_arena *arena,
                                                       wf_match *match) {
    route_search search = {
        .router = router, .method = method, .choose = choose_by_method, .arena = arena};
    wf_status status = set_path(&search, target);

    if (status == WF_OK) {
        match->endpoint = descend(&search, &router->root, search.start);
        if (!match->endpoint) match->endpoint = search.fallback;
        if (!match->endpoint) match->endpoint = &router->not_found;
        if (match->endpoint->parameter_count > 0) status = take_values(&search, match);
        if (status == WF_OK) return WF_OK;
    }

    match->endpoint = status == WF_INVALID ? &router->malformed : &router->not_found;
    return status == WF_NO_MEMORY ? status : WF_OK;
}

wf_status wf_router_match(const wf_router *router, wf_bytes method, wf_bytes target,
                          wf_arena *arena, wf_match *match) {
    /* Literals come first at every segment, so the tree could give no better match. */
    const wf_route_node *node = wf_route_follow(router, &router->whole_paths, target);
    match->endpoint = node ? endpoint_for(node, method) : NULL;

    return match->endpoint ? WF_OK : search_tree(router, method, target, arena, match);
}

static void allow(route_search *search, wf_bytes method) {
    if (!search->allowed) return;

    wf_bytes listed = wf_string(search->allowed), rest = listed, item;
    while (wf_http_list_next(&rest, &item)) {
        if (wf_same_bytes(item, method)) return;
    }

    const char *separator = listed.size > 0 ? ", " : "";
    search->allowed = wf_arena_join(search->arena, WF_STRINGS(listed.data, separator, method.data));
}

static const wf_endpoint *allow_every_method(route_search *search, const wf_route_node *node) {
    for (const wf_endpoint *endpoint = node->endpoints; endpoint; endpoint = endpoint->next) {
        wf_bytes method = endpoint->method.text;
        allow(search, method);
        if (wf_same_bytes(method, WF_LITERAL("GET"))) allow(search, WF_LITERAL("HEAD"));
    }
    return NULL;
}

const char *wf_router_allowed(const wf_router *router, wf_bytes target, wf_arena *arena) {
    route_search search = {
        .router = router, .choose = allow_every_method, .arena = arena, .allowed = ""};
    if (set_path(&search, target) != WF_OK) return NULL;

    descend(&search, &router->root, search.start);
    allow(&search, WF_LITERAL("OPTIONS"));
    return search.allowed;
}
