/* URLs: their normal form, what is refused, and references. */
#include <stdio.h>

#include "client/base_url.h"
#include "harness.h"

static wf_arena arena;

static int release_arena(void **state) {
    (void)state;
    wf_arena_release(&arena);
    arena = (wf_arena){0};
    return 0;
}

static wf_url parse(const char *text) {
    wf_url url;
    assert_int_equal(wf_url_parse(wf_string(text), &arena, &url), WF_OK);
    return url;
}

static void assert_bytes(wf_bytes actual, const char *expected) {
    assert_string_equal(wf_arena_copy(&arena, actual), expected);
}

static void test_a_url_is_made_normal(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"HTTP://Example.TEST", "http://example.test/"},
        {" https://a:443/B?C#d\r\n", "https://a/B?C"},
        {"http://a:/", "http://a/"},
        {"http://a:443?q=/../", "http://a:443/?q=/../"},
        {"http://a/b c/\xc3\xa9?d e%20", "http://a/b%20c/%C3%A9?d%20e%20"},
        {"http://a/b/../../c/./d//e/..", "http://a/c/d//"},
        {"http://u:p@[::1]:80/@", "http://[::1]/@"},
        {"http://a#@b", "http://a/"},
    };
    for (size_t i = 0; i < WF_COUNT_OF(cases); i++)
        assert_string_equal(parse(cases[i][0]).text, cases[i][1]);
}

static void test_a_url_is_cut_into_its_parts(void **state) {
    (void)state;
    wf_url url = parse("wss://al%20ice:p@ss@[2001:DB8::1]:8443/a?b");
    assert_bytes(url.credentials, "al ice:p@ss");
    assert_bytes(url.authority, "[2001:db8::1]:8443");
    assert_bytes(url.host, "2001:db8::1");
    assert_bytes(url.target, "/a?b");
    assert_true(url.secure && url.websocket && url.port == 8443);

    assert_bytes(parse("http://token@a").credentials, "token:");
}

static void test_a_bad_url_is_refused_with_its_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "must begin"},
        {"example.test/", "must begin"},
        {"ftp://a/", "must begin"},
        {"http:///a", "no host"},
        {"http://a b/", "has a ' '"},
        {"http://a/b\r\nX: y", "control character"},
        {"http://a:0/", "port"},
        {"http://a:65536/", "port"},
        {"http://a:4294967376/", "port"},
        {"http://a:8x/", "port"},
        {"http://[::1/", "IPv6"},
        {"http://[1.2.3.4]/", "IPv6"},
        {"http://[::1]x/", "port"},
        {"http://a\\@b/", "backslash"},
        {"http://u:100%@a/", "%25"},
        {"http://\xc3\xa9.test/", "xn--"},
    };
    for (size_t i = 0; i < WF_COUNT_OF(cases); i++) {
        wf_url url;
        assert_int_equal(wf_url_parse(wf_string(cases[i][0]), &arena, &url), WF_INVALID);
        assert_non_null(strstr(wf_message(WF_INVALID), cases[i][1]));
    }
}

static void test_a_reference_is_read_against_its_base(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "https://h:8/one/two?x/y"},   {"#part", "https://h:8/one/two?x/y"},
        {"?z", "https://h:8/one/two?z"},   {"three?a:b", "https://h:8/one/three?a:b"},
        {"./a:b", "https://h:8/one/a:b"},  {"..", "https://h:8/"},
        {"../../../up", "https://h:8/up"}, {"/top", "https://h:8/top"},
        {"//other", "https://other/"},     {"HTTP://other/a", "http://other/a"},
    };
    wf_url base = parse("https://u:p@h:8/one/two?x/y"), url;

    for (size_t i = 0; i < WF_COUNT_OF(cases); i++) {
        assert_int_equal(wf_url_resolve(&base, wf_string(cases[i][0]), &arena, &url), WF_OK);
        assert_string_equal(url.text, cases[i][1]);
        assert_int_equal(url.credentials.size, 0);
    }
    assert_int_equal(wf_url_resolve(&base, wf_string("file:///x"), &arena, &url), WF_INVALID);
}

static void test_a_base_is_known_by_its_text_however_many_there_are(void **state) {
    (void)state;
    static wf_base_urls known;

    for (int turn = 0; turn < 6 * WF_BASE_URLS; turn++) {
        int number = turn / 2 % (3 * WF_BASE_URLS);
        char base[256], expected[256];
        (void)snprintf(base, sizeof base, "HTTP://h%0*d:81/old", 1 + 2 * number, number);
        (void)snprintf(expected, sizeof expected, "http://h%0*d:81/new", 1 + 2 * number, number);

        wf_url url;
        assert_int_equal(wf_url_from_base(&known, base, "/new", &arena, &url), WF_OK);
        assert_string_equal(url.text, expected);
        assert_true(url.port == 81 && url.host.data == url.text + strlen("http://"));

        assert_int_equal(wf_url_from_base(&known, "http://u:p@h", "/", &arena, &url), WF_OK);
        assert_bytes(url.credentials, "u:p");
        release_arena(NULL);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_url_is_made_normal),
        cmocka_unit_test(test_a_url_is_cut_into_its_parts),
        cmocka_unit_test(test_a_bad_url_is_refused_with_its_cause),
        cmocka_unit_test(test_a_reference_is_read_against_its_base),
        cmocka_unit_test(test_a_base_is_known_by_its_text_however_many_there_are),
    };
    return cmocka_run_group_tests(tests, NULL, release_arena);
}
