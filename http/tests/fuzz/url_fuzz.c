/* Any text is refused, or gives a URL that is safe to send and is its own normal form. */
#include "client/url.h"
#include "fuzz.h"
#include "message/syntax.h"

static void check(const wf_url *url, wf_arena *arena) {
    for (const char *at = url->text; *at; at++)
        REQUIRE(*at > ' ' && *at < 0x7f && *at != '#');
    REQUIRE(url->target.data[0] == '/' && strlen(url->target.data) == url->target.size);
    REQUIRE(wf_span_of(WF_IN_HOST, url->authority.data) == url->authority.size);

    wf_url again;
    REQUIRE(wf_url_parse(wf_string(url->text), arena, &again) == WF_OK);
    REQUIRE(strcmp(again.text, url->text) == 0 && wf_url_same_origin(&again, url));
    REQUIRE(again.credentials.size == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    wf_bytes text = {(const char *)data, size};
    wf_arena arena = {0};
    wf_url base, url;

    if (wf_url_parse(text, &arena, &url) == WF_OK) check(&url, &arena);

    REQUIRE(wf_url_parse(WF_LITERAL("https://host.test:8/a/b?c/d"), &arena, &base) == WF_OK);
    if (wf_url_resolve(&base, text, &arena, &url) == WF_OK) {
        check(&url, &arena);
        REQUIRE(wf_url_same_origin(&url, &base) || memchr(data, '/', size));
    }

    wf_arena_release(&arena);
    return 0;
}
