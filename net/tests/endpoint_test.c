/* Addresses as text. */
#include <weft/endpoint.h>

#include "harness.h"

static void test_an_address_is_written_in_its_one_usual_form(void **state) {
    static const char *const cases[][2] = {
        {"192.0.2.1:80", "192.0.2.1:80"},
        {"0.0.0.0:0", "0.0.0.0:0"},
        {"255.255.255.255:65535", "255.255.255.255:65535"},
        {"[::]:1", "[::]:1"},
        {"[0:0:0:0:0:0:0:1]:80", "[::1]:80"},
        {"[2001:DB8:0:0:1:0:0:1]:80", "[2001:db8::1:0:0:1]:80"},
        {"[2001:0:0:1:0:0:0:1]:80", "[2001:0:0:1::1]:80"},
        {"[2001:0db8::1:1:1:1:1]:80", "[2001:db8:0:1:1:1:1:1]:80"},
        {"[1::]:80", "[1::]:80"},
        {"[::ffff:c000:201]:80", "[::ffff:192.0.2.1]:80"},
        {"[1:2:3:4:5:6:192.0.2.1]:80", "[1:2:3:4:5:6:c000:201]:80"},
        {"[fe80::1%3]:80", "[fe80::1%3]:80"},
        {"[ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff%4294967295]:65535",
         "[ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff%4294967295]:65535"},
        {"unix:/run/a b:1", "unix:/run/a b:1"},
    };
    (void)state;

    for (size_t i = 0; i < WF_COUNT_OF(cases); i++) {
        wf_address address, again;
        char text[WF_ADDRESS_TEXT_SIZE];

        assert_int_equal(wf_address_parse(cases[i][0], &address), WF_OK);
        assert_string_equal(wf_address_format(&address, text), cases[i][1]);
        assert_int_equal(wf_address_parse(text, &again), WF_OK);
        assert_true(wf_address_equal(&address, &again));
    }
}

static void test_a_bad_address_is_refused_with_its_cause(void **state) {
    static const char *const cases[][2] = {
        {"", "needs a port"},
        {"192.0.2.1", "needs a port"},
        {"[::1]", "needs a port"},
        {"192.0.2.1:", "0 to 65535"},
        {"192.0.2.1:-1", "0 to 65535"},
        {"192.0.2.1:65536", "0 to 65535"},
        {"192.0.2.1:99999999999999999999", "0 to 65535"},
        {"192.0.2.1:http", "0 to 65535"},
        {"::1:80", "in brackets"},
        {"[::1:80", "not closed"},
        {"[:80", "not closed"},
        {"example.test:80", "not an IP address"},
        {"unix:", "empty"},
    };
    (void)state;

    for (size_t i = 0; i < WF_COUNT_OF(cases); i++) {
        wf_address address;
        assert_int_equal(wf_address_parse(cases[i][0], &address), WF_INVALID);
        assert_non_null(strstr(wf_message(WF_INVALID), cases[i][1]));
    }
}

static void test_near_misses_are_no_ip_addresses(void **state) {
    static const char *const cases[] = {
        "",
        "1.2.3",
        "1.2.3.4.5",
        "1.2.3.256",
        "1.2.3.04",
        "1..2.3",
        "0x7f.0.0.1",
        "1.2.3.4%1",
        ":",
        ":::",
        "1::2::3",
        ":1::",
        "1:",
        "::1:",
        "12345::",
        "::g",
        "1:2:3:4:5:6:7",
        "1:2:3:4:5:6:7:8:9",
        "1:2:3:4::5:6:7:8",
        "1.2.3.4::",
        "1:2:3:4:5:6:7:1.2.3.4",
        "::1%",
        "::1%x",
    };
    (void)state;

    for (size_t i = 0; i < WF_COUNT_OF(cases); i++) {
        wf_address address;
        if (wf_ip_parse(wf_string(cases[i]), &address)) fail_msg("\"%s\" was read", cases[i]);
    }
}

static void test_a_path_that_does_not_fit_is_refused(void **state) {
    char text[128] = "unix:";
    wf_address address;
    (void)state;

    memset(text + strlen(text), 'p', sizeof address.path - 1);
    assert_int_equal(wf_address_parse(text, &address), WF_OK);
    text[strlen(text)] = 'p';
    assert_int_equal(wf_address_parse(text, &address), WF_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_address_is_written_in_its_one_usual_form),
        cmocka_unit_test(test_a_bad_address_is_refused_with_its_cause),
        cmocka_unit_test(test_near_misses_are_no_ip_addresses),
        cmocka_unit_test(test_a_path_that_does_not_fit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
