/* Any target finds an endpoint, and no parameter climbs out of a directory. */
#include "fuzz.h"
#include "handlers/site_path.h"
#include "message/text.h"
#include "server/router.h"

static wf_status ignore(wf_request *request) {
    (void)request;
    return WF_OK;
}

static const wf_route routes[] = {
    WF_ROUTE("GET /", ignore),
    WF_ROUTE("PUT /a/b", ignore),
    WF_ROUTE("GET /a/{x}/c", ignore),
    WF_ROUTE("/{x}/{y}/", ignore),
    WF_ROUTE("GET /f/{path...}", ignore),
    {0},
};

static void check_value(const char *value) {
    for (wf_bytes rest = wf_string(value); rest.size > 0;)
        REQUIRE(!wf_same_bytes(wf_cut(&rest, '/'), WF_LITERAL("..")));
    REQUIRE(!wf_site_path_is_public(value, false) || !strstr(value, "/.git"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static wf_router router;
    if (!router.buckets) REQUIRE(wf_router_build(&router, routes) == WF_OK);

    char *text = copy_of((wf_bytes){(const char *)data, size});
    wf_bytes target = wf_string(text);
    wf_arena arena = {0};
    wf_match match;

    REQUIRE(wf_router_match(&router, WF_LITERAL("GET"), target, &arena, &match) == WF_OK);
    for (size_t i = 0; i < match.endpoint->parameter_count; i++)
        check_value(match.values[i]);
    (void)wf_router_allowed(&router, target, &arena);

    wf_arena_release(&arena);
    free(text);
    return 0;
}
