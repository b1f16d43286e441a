/* Building a router, and looking routes up in it. */
#include <stdio.h>

#include "harness.h"
#include "server/router.h"

#define ROUTE(pattern) WF_ROUTE(pattern, handler)

static wf_router router;
static wf_arena arena;

static wf_status handler(wf_request *request) {
    (void)request;
    return WF_OK;
}

static int clean_up(void **state) {
    (void)state;
    wf_router_free(&router);
    wf_arena_release(&arena);
    arena = (wf_arena){0};
    return 0;
}

static void build(const wf_route *routes) {
    assert_int_equal(wf_router_build(&router, routes), WF_OK);
}

static wf_match match(const char *method, const char *target) {
    wf_match found;
    assert_int_equal(wf_router_match(&router, wf_string(method), wf_string(target), &arena, &found),
                     WF_OK);
    return found;
}

/* `expected` is the route, then its parameters. */
static void check(const char *method, const char *target, const char *expected) {
    wf_match found = match(method, target);
    const wf_endpoint *endpoint = found.endpoint;
    assert_non_null(endpoint->pattern);

    char text[256];
    int size = snprintf(text, sizeof text, "%s %s", endpoint->method.text.data, endpoint->pattern);
    for (size_t i = 0; i < endpoint->parameter_count; i++) {
        size += snprintf(text + size, sizeof text - (size_t)size, " %s=%s",
                         endpoint->parameters[i].name, found.values[i]);
    }
    assert_string_equal(text, expected);
}

static void check_refused(const wf_route *routes, const char *message) {
    assert_int_equal(wf_router_build(&router, routes), WF_INVALID);
    if (!strstr(wf_message(WF_INVALID), message)) fail_msg("%s", wf_message(WF_INVALID));
    wf_router_free(&router);
}

static void a_literal_comes_before_a_parameter_and_that_before_the_rest(void **state) {
    (void)state;
    build(WF_ROUTES(ROUTE("GET /a/{rest...}"), ROUTE("GET /a/{id}/c"), ROUTE("GET /a/b/d"),
                    ROUTE("GET /a/{id}"), ROUTE("GET /a/b")));
    check("GET", "/a/b?x=/c%", "GET /a/b");
    check("GET", "/a/x", "GET /a/{id} id=x");
    check("GET", "/a/b/c", "GET /a/{id}/c id=b");
    check("GET", "/a/b/e/", "GET /a/{rest...} rest=b/e/");
    check("GET", "/a/", "GET /a/{rest...} rest=");
    assert_ptr_equal(match("GET", "/a").endpoint, &router.not_found);
}

static void slashes_and_letter_case_count(void **state) {
    (void)state;
    build(WF_ROUTES(ROUTE("GET /"), ROUTE("GET /a"), ROUTE("GET /b/"), ROUTE("GET /c/{id}")));
    check("GET", "/", "GET /");
    check("GET", "/b/", "GET /b/");

    static const char *const others[] = {"/a/", "/b", "/A", "//a", "/c/", "*"};
    for (size_t i = 0; i < WF_COUNT_OF(others); i++)
        assert_ptr_equal(match("GET", others[i]).endpoint, &router.not_found);
}

static void escapes_are_decoded_once_and_never_split_a_segment(void **state) {
    (void)state;
    build(WF_ROUTES(ROUTE("GET /caf\xc3\xa9/{a}/{b...}"), ROUTE("GET /x/y")));
    check("GET", "/caf%C3%a9/1%2F2%2541/a+b%20/c?%",
          "GET /caf\xc3\xa9/{a}/{b...} a=1/2%41 b=a+b /c");
    check("GET", "/%78/y", "GET /x/y");
    assert_ptr_equal(match("GET", "/x%2Fy").endpoint, &router.not_found);
}

static void a_bad_escape_or_a_parameter_that_climbs_is_malformed(void **state) {
    (void)state;
    build(WF_ROUTES(ROUTE("GET /{rest...}")));
    static const char *const targets[] = {"/%",      "/%4/1",      "/a%00",  "/..",
                                          "/a/../b", "/%2e%2E%2f", "/a%5c.."};
    for (size_t i = 0; i < WF_COUNT_OF(targets); i++)
        assert_ptr_equal(match("GET", targets[i]).endpoint, &router.malformed);

    check("GET", "/a../..b/...", "GET /{rest...} rest=a../..b/...");
}

static void the_method_takes_part_in_the_search(void **state) {
    (void)state;
    build(WF_ROUTES(ROUTE("POST /u/new"), ROUTE("GET /u/{id}"), ROUTE("PUT /u/{key}"),
                    ROUTE("/any"), ROUTE("GET /any"), ROUTE("GET /h"), ROUTE("HEAD /h")));
    check("GET", "/u/new", "GET /u/{id} id=new");
    check("PUT", "/u/1", "PUT /u/{key} key=1");
    check("HEAD", "/any", "GET /any");
    check("HEAD", "/h", "HEAD /h");
    check("PATCH", "/any", " /any");

    assert_true(match("DELETE", "/u/new").endpoint->steps[0].handler != handler);
    assert_string_equal(wf_router_allowed(&router, wf_string("/u/new"), &arena),
                        "POST, GET, HEAD, PUT, OPTIONS");
    assert_string_equal(wf_router_allowed(&router, wf_string("/h"), &arena), "GET, HEAD, OPTIONS");
}

static void groups_add_their_prefix_and_their_middleware_outermost_first(void **state) {
    (void)state;
    const wf_route *inner = WF_ROUTES(WF_ROUTE("GET /{id}", handler, .context = "c"), ROUTE("GET"),
                                      WF_USE(handler, .context = "b"));
    build(WF_ROUTES(WF_MOUNT("/t/{team}/", inner), WF_USE(handler, .context = "a"),
                    WF_ROUTE("GET /", handler, .context = "d")));
    check("GET", "/t/x/1", "GET /t/{team}/{id} team=x id=1");
    check("GET", "/t/x", "GET /t/{team} team=x");

    const wf_chain_step *steps = match("GET", "/t/x/1").endpoint->steps;
    assert_string_equal(steps[0].context, "a");
    assert_string_equal(steps[1].context, "b");
    assert_string_equal(steps[2].context, "c");
    assert_string_equal(match("GET", "/").endpoint->steps[1].context, "d");
    assert_string_equal(match("OPTIONS", "/t/x/1").endpoint->steps[1].context, "b");
    assert_string_equal(router.not_found.steps[0].context, "a");
}

static void a_conflict_names_both_routes(void **state) {
    (void)state;
    check_refused(WF_ROUTES(ROUTE("GET /a/{x}"), WF_MOUNT("/a", WF_ROUTES(ROUTE("GET /{y}")))),
                  "route \"GET /a/{y}\": it conflicts with \"GET /a/{x}\"");
    check_refused(WF_ROUTES(ROUTE("/{a...}"), ROUTE("/{b...}")), "conflicts");
}

static void a_malformed_table_says_what_is_wrong(void **state) {
    (void)state;
    check_refused(WF_ROUTES(ROUTE("get /a")), "a method in capitals");
    check_refused(WF_ROUTES(ROUTE("GET")), "a /path");
    check_refused(WF_ROUTES(ROUTE("GET /a{b}")), "a whole segment");
    check_refused(WF_ROUTES(ROUTE("GET /{b}.txt")), "{name} or {name...}");
    check_refused(WF_ROUTES(ROUTE("GET /{")), "{name} or {name...}");
    check_refused(WF_ROUTES(ROUTE("GET /{a...}/b")), "must come last");
    check_refused(WF_ROUTES(ROUTE("GET /{a}/{a}")), "the same name");
    check_refused(WF_ROUTES(ROUTE("GET /a?b")), "without ?");
    check_refused(WF_ROUTES(WF_ROUTE("GET /", NULL)), "no handler");
    check_refused(WF_ROUTES(WF_MOUNT("a", WF_ROUTES(ROUTE("/")))), "begins with /");

    static const wf_route endless[] = {WF_MOUNT("/a", endless), {.entry = WF_ENTRY_END}};
    check_refused(endless, "nest too deep");
}

static void thousands_of_routes_leave_every_search_short(void **state) {
    (void)state;
    enum {
        COUNT = 5000
    };
    static char patterns[COUNT][32];
    static wf_route routes[COUNT + 1];
    for (int i = 0; i < COUNT; i++) {
        (void)snprintf(patterns[i], sizeof patterns[i], "GET /r%d/item", i);
        routes[i] = (wf_route)ROUTE(patterns[i]);
    }

    build(routes);
    for (int i = 0; i < COUNT; i++)
        check("GET", patterns[i] + strlen("GET "), patterns[i]);

    for (size_t i = 0; i < router.bucket_count; i++) {
        int length = 0;
        for (const wf_route_edge *edge = router.buckets[i]; edge; edge = edge->next)
            length++;
        assert_in_range(length, 0, 8);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_literal_comes_before_a_parameter_and_that_before_the_rest,
                                  clean_up),
        cmocka_unit_test_teardown(slashes_and_letter_case_count, clean_up),
        cmocka_unit_test_teardown(escapes_are_decoded_once_and_never_split_a_segment, clean_up),
        cmocka_unit_test_teardown(a_bad_escape_or_a_parameter_that_climbs_is_malformed, clean_up),
        cmocka_unit_test_teardown(the_method_takes_part_in_the_search, clean_up),
        cmocka_unit_test_teardown(groups_add_their_prefix_and_their_middleware_outermost_first,
                                  clean_up),
        cmocka_unit_test_teardown(a_conflict_names_both_routes, clean_up),
        cmocka_unit_test_teardown(a_malformed_table_says_what_is_wrong, clean_up),
        cmocka_unit_test_teardown(thousands_of_routes_leave_every_search_short, clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
