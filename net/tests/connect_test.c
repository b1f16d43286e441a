/* Connecting by name: on the loopback, and with exact times on the simulated network. */
#include <stdio.h>

#include <weft/net.h>
#include <weft/simulation.h>

#include "harness.h"

/* Makes `host` the next that "service" resolves to, `latency` away, and has it listen on `address`
 * unless that is NULL. */
WF_TASK(add_host, {
    const char *host;
    wf_duration latency;
    const char *address;
    wf_listener listener;
}) {
    WF_TRY(wf_simulate_host(self->host));
    WF_TRY(wf_simulate_name("service", self->host));
    WF_TRY(wf_simulate_latency("main", self->host, self->latency));
    if (!self->address) WF_RETURN(WF_OK);

    WF_TRY(wf_listen(self->address, NULL, &self->listener));
    wf_give_back(self->listener);
}
WF_END;

WF_TASK(expect_connection, {
    const char *peer;
    wf_duration elapsed;
    wf_time start;
    wf_stream stream;
    wf_address address;
    char text[WF_ADDRESS_TEXT_SIZE];
}) {
    self->start = wf_now();
    WF_TRY(wf_connect("Service:80", NULL, &self->stream));
    EXPECT_EQUAL(wf_now() - self->start, self->elapsed);

    WF_TRY(wf_peer_address(self->stream, &self->address));
    EXPECT_CONTAINS(wf_address_format(&self->address, self->text), self->peer);
}
WF_END;

WF_TASK(ipv6_is_tried_first, { int unused; }) {
    WF_TRY(wf_call(add_host, "near", WF_MILLIS(10), ":80"));
    WF_TRY(wf_call(expect_connection, "[fd00::2]:80", WF_MILLIS(20)));
}
WF_END;
SIMULATED_TEST(ipv6_is_tried_first)

WF_TASK(a_refusal_starts_the_next_attempt_at_once, { int unused; }) {
    WF_TRY(wf_call(add_host, "near", WF_MILLIS(10), "0.0.0.0:80"));
    WF_TRY(wf_call(expect_connection, "10.0.0.2:80", WF_MILLIS(40)));
}
WF_END;
SIMULATED_TEST(a_refusal_starts_the_next_attempt_at_once)

WF_TASK(each_silent_address_costs_250_ms, { int unused; }) {
    WF_TRY(wf_call(add_host, "gone", WF_MILLIS(10), ":80"));
    WF_TRY(wf_call(add_host, "near", WF_MILLIS(10), ":80"));
    WF_TRY(wf_simulate_partition("main", "gone"));
    WF_TRY(wf_call(expect_connection, "[fd00::3]:80", WF_MILLIS(520)));
}
WF_END;
SIMULATED_TEST(each_silent_address_costs_250_ms)

WF_TASK(a_slow_attempt_outlives_the_start_of_later_ones, { int unused; }) {
    WF_TRY(wf_call(add_host, "far", WF_MILLIS(400), ":80"));
    WF_TRY(wf_call(add_host, "refusing", WF_MILLIS(1), NULL));
    WF_TRY(wf_call(expect_connection, "[fd00::2]:80", WF_MILLIS(800)));
}
WF_END;
SIMULATED_TEST(a_slow_attempt_outlives_the_start_of_later_ones)

WF_TASK(the_last_of_many_silent_addresses_is_reached, {
    char host[16];
    int count;
    wf_stream stream;
}) {
    for (; self->count < 10; self->count++) {
        snprintf(self->host, sizeof self->host, "gone%d", self->count);
        WF_TRY(wf_call(add_host, self->host, WF_MILLIS(1), NULL));
        WF_TRY(wf_simulate_partition("main", self->host));
    }

    WF_TRY(wf_call(add_host, "near", WF_MILLIS(1), ":80"));
    WF_TRY(wf_connect("service:80", NULL, &self->stream));
}
WF_END;
SIMULATED_TEST(the_last_of_many_silent_addresses_is_reached)

WF_TASK(a_failure_lists_every_address_with_its_cause, { wf_stream stream; }) {
    WF_TRY(wf_call(add_host, "refusing", WF_MILLIS(1), NULL));
    WF_TRY(wf_call(add_host, "gone", WF_MILLIS(1), NULL));
    WF_TRY(wf_simulate_partition("main", "gone"));

    EXPECT_RESULT(WF_REFUSED, wf_connect("service:80", NULL, &self->stream));
    EXPECT_CONTAINS(wf_message(WF_REFUSED),
                    "connect to service:80: tried fd00::2: connection refused; "
                    "10.0.0.2: connection refused; fd00::3: timed out; 10.0.0.3: timed out");

    EXPECT_RESULT(WF_NOT_FOUND, wf_connect("nobody:80", NULL, &self->stream));
    EXPECT_CONTAINS(wf_message(WF_NOT_FOUND), "connect to nobody:80: look up nobody: no such name");
}
WF_END;
SIMULATED_TEST(a_failure_lists_every_address_with_its_cause)

WF_TASK(a_deadline_ends_every_attempt, { wf_stream stream; }) {
    WF_TRY(wf_call(add_host, "gone", WF_MILLIS(1), NULL));
    WF_TRY(wf_simulate_partition("main", "gone"));

    EXPECT_RESULT(WF_TIMED_OUT,
                  wf_within(WF_SECONDS(1), wf_connect("service:80", NULL, &self->stream)));
    WF_TRY(wf_sleep(WF_MILLIS(1)));
    EXPECT_EQUAL(wf_statistics().live.sockets, 0);
}
WF_END;
SIMULATED_TEST(a_deadline_ends_every_attempt)

WF_TASK(localhost_reaches_a_listener_on_ipv4_alone, {
    wf_listener listener;
    wf_address address;
    char text[WF_ADDRESS_TEXT_SIZE];
    wf_stream stream, peer;
}) {
    WF_TRY(wf_dns_configure(&(wf_dns_options){.hosts_file = "no-such-file"}));
    WF_TRY(wf_listen("127.0.0.1:0", NULL, &self->listener));
    WF_TRY(wf_listener_address(self->listener, &self->address));

    WF_TRY(wf_connect_host(wf_string("LocalHost"), self->address.port, NULL, &self->stream));
    WF_TRY(wf_accept(self->listener, &self->peer));

    WF_TRY(wf_connect(wf_address_format(&self->address, self->text), NULL, &self->stream));
    WF_TRY(wf_accept(self->listener, &self->peer));
}
WF_END;
TASK_TEST(localhost_reaches_a_listener_on_ipv4_alone, 0)

WF_TASK(a_bad_address_is_refused_with_its_flaw, {
    size_t index;
    wf_stream stream;
}) {
    static const char *const cases[][2] = {
        {"example.test", "it needs a port"},
        {":80", "the name is empty"},
        {"a..test:80", "an empty label"},
        {"a b.test:80", "a space"},
        {"b\xc3\xbc"
         "cher.test:80",
         "xn--"},
        {"[::g]:80", "a colon"},
        {"unix:", "the path is empty"},
    };

    for (; self->index < WF_COUNT_OF(cases); self->index++) {
        EXPECT_RESULT(WF_INVALID, wf_connect(cases[self->index][0], NULL, &self->stream));
        EXPECT_CONTAINS(wf_message(WF_INVALID), cases[self->index][1]);
    }
}
WF_END;
SIMULATED_TEST(a_bad_address_is_refused_with_its_flaw)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ipv6_is_tried_first),
        cmocka_unit_test(test_a_refusal_starts_the_next_attempt_at_once),
        cmocka_unit_test(test_each_silent_address_costs_250_ms),
        cmocka_unit_test(test_a_slow_attempt_outlives_the_start_of_later_ones),
        cmocka_unit_test(test_the_last_of_many_silent_addresses_is_reached),
        cmocka_unit_test(test_a_failure_lists_every_address_with_its_cause),
        cmocka_unit_test(test_a_deadline_ends_every_attempt),
        cmocka_unit_test(test_localhost_reaches_a_listener_on_ipv4_alone),
        cmocka_unit_test(test_a_bad_address_is_refused_with_its_flaw),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
