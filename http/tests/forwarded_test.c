/* Whom forwarded headers name as the client, and which networks may send them. */
#include <stdio.h>

#include <weft/endpoint.h>

#include "harness.h"
#include "message/forwarded.h"

#define PROXY "10.0.0.1"
#define XFF "X-Forwarded-For"

/* `lines` has names and values in turn. */
static const char *trace(const char *peer, bool is_standard, const char *const *lines) {
    wf_field fields[4];
    size_t count = 0;
    for (; *lines; lines += 2)
        fields[count++] = (wf_field){wf_string(lines[0]), wf_string(lines[1])};

    wf_networks proxies;
    wf_traced_client client = {0};
    assert_int_equal(wf_networks_parse("10.0.0.0/9, fd00::/8", &proxies), WF_OK);
    assert_true(wf_ip_parse(wf_string(peer), &client.address));
    wf_trace_client((wf_fields){fields, count}, &proxies, is_standard, &client);

    static char text[2 * WF_ADDRESS_TEXT_SIZE];
    char ip[WF_ADDRESS_TEXT_SIZE];
    snprintf(text, sizeof text, "%s%s",
             client.address.family ? wf_ip_format(&client.address, ip) : "none",
             client.is_secure ? " secure" : "");
    return text;
}

#define ASSERT_CLIENT(expected, peer, is_standard, ...) \
    assert_string_equal(trace(peer, is_standard, (const char *[]){__VA_ARGS__, NULL}), expected)

static void the_client_is_the_last_hop_that_is_not_a_trusted_proxy(void **state) {
    (void)state;
    ASSERT_CLIENT("192.0.2.2", PROXY, false, XFF, "192.0.2.1,192.0.2.2 , 10.1.2.3,,fd00::1");
    ASSERT_CLIENT("192.0.2.2", PROXY, false, XFF, "192.0.2.1", "x-forwarded-for", "192.0.2.2",
                  "Other", "192.0.2.3", XFF, "10.0.0.2");
    ASSERT_CLIENT("10.128.0.0", PROXY, false, XFF, "192.0.2.1, 10.128.0.0, 10.127.255.255");
    ASSERT_CLIENT("10.0.0.2", PROXY, false, XFF, "10.0.0.2");
    ASSERT_CLIENT("none", PROXY, false, XFF, "192.0.2.1, unknown");
}

static void addresses_may_have_ports_brackets_and_quotes(void **state) {
    (void)state;
    ASSERT_CLIENT("192.0.2.1", PROXY, false, XFF, "192.0.2.1:4711, ::ffff:10.0.0.2");
    ASSERT_CLIENT("2001:db8::1", PROXY, false, XFF, "[2001:db8::1]:80");
    ASSERT_CLIENT("2001:db8::1 secure", PROXY, true, "forwarded",
                  "For=\"[2001:db8::1]:80\"; Proto=HTTPS, for=10.0.0.2;proto=http");
}

static void only_a_trusted_peer_and_the_chosen_kind_are_believed(void **state) {
    (void)state;
    ASSERT_CLIENT("192.0.2.9", "192.0.2.9", false, XFF, PROXY, "X-Forwarded-Proto", "https");
    ASSERT_CLIENT(PROXY " secure", PROXY, false, "X-Forwarded-Proto", "https");
    ASSERT_CLIENT(PROXY, PROXY, false, "Forwarded", "for=192.0.2.1;proto=https");
    ASSERT_CLIENT(PROXY, PROXY, true, XFF, "192.0.2.1", "X-Forwarded-Proto", "https");
}

static void a_clients_own_text_cannot_hide_what_the_proxy_added(void **state) {
    (void)state;
    ASSERT_CLIENT("192.0.2.2", PROXY, true, "Forwarded", "for=192.0.2.1;x=\", for=192.0.2.2");
    ASSERT_CLIENT("192.0.2.2", PROXY, true, "Forwarded",
                  "for=192.0.2.2;host=\"a\\\",for=192.0.2.1;for=192.0.2.1\"");
}

static void a_malformed_network_is_named(void **state) {
    (void)state;
    const char *const malformed[] = {"10.0.0.0/33", "10.0.0.0/", "::/129", "::/-1", "::/8x", "lb"};
    wf_networks networks;

    for (size_t i = 0; i < WF_COUNT_OF(malformed); i++) {
        assert_int_equal(wf_networks_parse(malformed[i], &networks), WF_INVALID);
        assert_non_null(strstr(wf_message(WF_INVALID), malformed[i]));
    }

    wf_address inside, outside, local = {.family = WF_FAMILY_UNIX};
    wf_ip_parse(wf_string("192.0.2.200"), &inside);
    wf_ip_parse(wf_string("192.0.3.0"), &outside);
    assert_int_equal(wf_networks_parse(" Unix,\r\n::ffff:192.0.2.0/120 ", &networks), WF_OK);
    assert_true(wf_networks_contain(&networks, &inside) && wf_networks_contain(&networks, &local));
    assert_false(wf_networks_contain(&networks, &outside));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_client_is_the_last_hop_that_is_not_a_trusted_proxy),
        cmocka_unit_test(addresses_may_have_ports_brackets_and_quotes),
        cmocka_unit_test(only_a_trusted_peer_and_the_chosen_kind_are_believed),
        cmocka_unit_test(a_clients_own_text_cannot_hide_what_the_proxy_added),
        cmocka_unit_test(a_malformed_network_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
