/* Tasks on the virtual clock and the simulated network. */
#include <weft/runtime.h>

#include "harness.h"

#define SIMULATE(settings, name, ...)                                                 \
    assert_int_equal(run_task_with((wf_config){.simulation = settings}, &name##_task, \
                                   WF_FRAME(name, __VA_ARGS__)),                      \
                     WF_OK)

enum {
    ECHO_PORT = 7
};

static wf_address address_of(const char *name, wf_family family) {
    wf_address address = {0};
    EXPECT_EQUAL(wf_simulated_lookup(name, family, &address, &(size_t){1}), WF_OK);
    address.port = ECHO_PORT;
    return address;
}

static wf_op dial(const char *name, wf_stream *stream) {
    wf_address address = address_of(name, WF_FAMILY_IPV4);
    return wf_socket_connect(&address, NULL, stream);
}

WF_TASK(echo, { wf_stream peer; }) {
    WF_TRY(wf_copy(self->peer, self->peer, WF_NO_LIMIT, NULL));
}
WF_END;

WF_TASK(serve, {
    const char *host;
    wf_listener listener;
    wf_stream peer;
}) {
    WF_TRY(wf_simulate_host(self->host));
    WF_TRY(wf_listener_open(&(wf_address){.family = WF_FAMILY_IPV6, .port = ECHO_PORT}, NULL,
                            &self->listener));
    for (;;) {
        WF_TRY(wf_accept(self->listener, &self->peer));
        wf_give(wf_spawn(echo, .peer = self->peer), self->peer);
    }
}
WF_END;

/* Starts an echo server that lasts as long as the run. Await it to have the server listen. */
static wf_op start_server(const char *host) {
    wf_spawn_in(wf_service(), wf_call(serve, .host = host));
    return wf_pause();
}

WF_TASK(exchange, {
    wf_stream stream;
    wf_bytes line;
}) {
    WF_TRY(wf_write(self->stream, wf_string("ping\n")));
    WF_TRY(wf_read_line(self->stream, 10, &self->line));
    EXPECT_CONTAINS(self->line.data, "ping");
}
WF_END;

WF_TASK(a_year_passes_exactly_and_at_once, {
    wf_time start;
    int64_t unix_start;
}) {
    EXPECT(wf_is_simulated());
    self->start = wf_now();
    self->unix_start = wf_unix_time();

    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_SECONDS(365 * 86400), wf_never()));
    EXPECT_EQUAL(wf_now() - self->start, WF_SECONDS(365 * 86400));
    EXPECT_EQUAL(wf_unix_time() - self->unix_start, WF_SECONDS(365 * 86400));
}
WF_END;
SIMULATED_TEST(a_year_passes_exactly_and_at_once)

WF_TASK(spin, {}) {
    for (;;)
        WF_TRY(wf_pause());
}
WF_END;

WF_TASK(a_task_that_is_never_idle_does_not_stop_the_clock, {}) {
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(1), wf_call(spin)));
}
WF_END;
SIMULATED_TEST(a_task_that_is_never_idle_does_not_stop_the_clock)

WF_TASK(a_round_trip_takes_twice_the_latency, {
    wf_stream stream;
    wf_time start;
}) {
    WF_TRY(start_server("far"));
    WF_TRY(wf_simulate_latency("main", "far", WF_MILLIS(200)));

    self->start = wf_now();
    WF_TRY(dial("far", &self->stream));
    EXPECT_EQUAL(wf_now() - self->start, WF_MILLIS(400));
    WF_TRY(wf_call(exchange, .stream = self->stream));
    EXPECT_EQUAL(wf_now() - self->start, WF_MILLIS(800));
}
WF_END;
SIMULATED_TEST(a_round_trip_takes_twice_the_latency)

WF_TASK(each_host_has_its_own_ports_and_loopback, {
    wf_stream stream;
    wf_address local, nowhere;
}) {
    WF_TRY(start_server("one"));
    WF_TRY(start_server("two"));
    EXPECT_RESULT(WF_REFUSED, dial("localhost", &self->stream));

    self->nowhere = (wf_address){.family = WF_FAMILY_IPV4, .port = 1, .ip = {10, 9, 9, 9}};
    EXPECT_RESULT(WF_UNREACHABLE, wf_socket_connect(&self->nowhere, NULL, &self->stream));

    WF_TRY(wf_simulate_host("one"));
    WF_TRY(dial("localhost", &self->stream));
    WF_TRY(dial("two", &self->stream));
    WF_TRY(wf_local_address(self->stream, &self->local));
    EXPECT(memcmp(self->local.ip, address_of("one", WF_FAMILY_IPV4).ip, 4) == 0);
}
WF_END;
SIMULATED_TEST(each_host_has_its_own_ports_and_loopback)

WF_TASK(a_name_gives_the_addresses_of_its_hosts_in_order, {
    wf_address found[5];
    size_t count;
}) {
    WF_TRY(wf_simulate_name("db.test", "one"));
    WF_TRY(wf_simulate_name("db.test", "two"));

    self->count = WF_COUNT_OF(self->found);
    WF_TRY(wf_simulated_lookup("DB.Test.", WF_FAMILY_NONE, self->found, &self->count));
    EXPECT_EQUAL(self->count, 4);
    EXPECT(memcmp(self->found[0].ip, address_of("one", WF_FAMILY_IPV6).ip, 16) == 0);
    EXPECT(memcmp(self->found[3].ip, address_of("two", WF_FAMILY_IPV4).ip, 4) == 0);

    EXPECT_RESULT(WF_NOT_FOUND,
                  wf_simulated_lookup("db", WF_FAMILY_NONE, self->found, &self->count));
    EXPECT_EQUAL(self->count, 0);
}
WF_END;
SIMULATED_TEST(a_name_gives_the_addresses_of_its_hosts_in_order)

WF_TASK(a_healed_partition_loses_nothing, {
    wf_stream stream, second;
    wf_bytes line;
}) {
    WF_TRY(start_server("far"));
    WF_TRY(dial("far", &self->stream));

    WF_TRY(wf_simulate_partition("far", "main"));
    WF_TRY(wf_write(self->stream, wf_string("before, ")));
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_SECONDS(3600), wf_readable(self->stream)));
    EXPECT_RESULT(WF_TIMED_OUT, dial("far", &self->second));

    WF_TRY(wf_write(self->stream, wf_string("after\n")));
    WF_TRY(wf_flush(self->stream));
    WF_TRY(wf_simulate_heal("main", "far"));
    WF_TRY(wf_read_line(self->stream, 100, &self->line));
    EXPECT_CONTAINS(self->line.data, "before, after");
}
WF_END;
SIMULATED_TEST(a_healed_partition_loses_nothing)

WF_TASK(a_reset_breaks_only_the_connections_between_its_hosts, { wf_stream broken, spared; }) {
    WF_TRY(start_server("one"));
    WF_TRY(start_server("two"));
    WF_TRY(dial("one", &self->broken));
    WF_TRY(dial("two", &self->spared));

    WF_TRY(wf_simulate_reset("main", "one"));
    EXPECT_RESULT(WF_RESET, wf_call(exchange, .stream = self->broken));
    wf_abort(self->broken);
    WF_TRY(wf_call(exchange, .stream = self->spared));
}
WF_END;
SIMULATED_TEST(a_reset_breaks_only_the_connections_between_its_hosts)

/* When, and in what pieces, an echo came back. */
typedef struct trace {
    uint64_t hash;
    size_t reads, resets;
} trace;

static const char message[1000];

WF_TASK(record_echo, {
    trace *trace;
    wf_stream stream;
    wf_bytes data;
    size_t received;
}) {
    WF_TRY(dial("far", &self->stream));
    WF_TRY(wf_write(self->stream, (wf_bytes){message, sizeof message}));

    for (; self->received < sizeof message; self->received += self->data.size) {
        WF_TRY(wf_read(self->stream, &self->data));
        self->trace->hash = (self->trace->hash * 31 + (uint64_t)wf_now()) * 31 + self->data.size;
        self->trace->reads++;
    }
}
WF_END;

WF_TASK(record_echoes, {
    trace *trace;
    wf_op calls[50];
    size_t index;
    wf_status status;
}) {
    WF_TRY(start_server("far"));
    for (self->index = 0; self->index < WF_COUNT_OF(self->calls); self->index++)
        self->calls[self->index] = wf_start(wf_call(record_echo, .trace = self->trace));

    for (self->index = 0; self->index < WF_COUNT_OF(self->calls); self->index++) {
        WF_AWAIT(self->status, self->calls[self->index]);
        self->trace->resets += self->status == WF_RESET;
    }
}
WF_END;

static trace trace_with(wf_simulation settings) {
    trace result = {0};
    SIMULATE(&settings, record_echoes, .trace = &result);
    return result;
}

static void the_same_seed_gives_the_same_trace(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 5; seed++) {
        uint64_t hash = trace_with((wf_simulation){.seed = seed, .reset_one_in = 50}).hash;
        assert_true(trace_with((wf_simulation){.seed = seed, .reset_one_in = 50}).hash == hash);
        assert_true(trace_with((wf_simulation){.seed = seed + 1, .reset_one_in = 50}).hash != hash);
    }
}

static void transfers_are_cut_short_unless_told_otherwise(void **state) {
    (void)state;
    assert_true(trace_with((wf_simulation){0}).reads > 50);
    assert_int_equal(trace_with((wf_simulation){.whole_transfers = true}).reads, 50);
}

static void connections_are_reset_by_chance_only_when_asked(void **state) {
    (void)state;
    assert_int_equal(trace_with((wf_simulation){0}).resets, 0);
    assert_in_range(trace_with((wf_simulation){.reset_one_in = 10}).resets, 1, 49);
}

WF_TASK(draw, { uint64_t *number; }) {
    WF_TRY(wf_entropy(self->number, sizeof *self->number));
}
WF_END;

static void entropy_follows_the_seed(void **state) {
    (void)state;
    uint64_t first, again, other;
    SIMULATE(&(wf_simulation){.seed = 1}, draw, .number = &first);
    SIMULATE(&(wf_simulation){.seed = 1}, draw, .number = &again);
    SIMULATE(&(wf_simulation){.seed = 2}, draw, .number = &other);
    assert_true(first == again && first != other);
}

static wf_status work_a_while(void *context) {
    (void)context;
    for (wf_time start = wf_now(); wf_now() - start < WF_MILLIS(2);) {
    }
    return WF_OK;
}

WF_TASK(a_blocking_job_takes_no_virtual_time, { wf_time start; }) {
    self->start = wf_now();
    WF_TRY(wf_within(1, wf_offload(work_a_while, NULL)));
    EXPECT_EQUAL(wf_now(), self->start);
}
WF_END;
SIMULATED_TEST(a_blocking_job_takes_no_virtual_time)

static void a_latency_that_makes_no_sense_is_a_bad_setting(void **state) {
    (void)state;
    wf_config config = {.simulation = &(wf_simulation){.least_latency = 2, .most_latency = 1}};
    assert_int_equal(wf_run(&config, spin), WF_BAD_SETTING);
    assert_non_null(strstr(wf_message(WF_BAD_SETTING), "least_latency"));
}

WF_TASK(a_real_run_cannot_be_steered, {}) {
    EXPECT(!wf_is_simulated());
    EXPECT_RESULT(WF_UNSUPPORTED, wf_simulate_host("one"));
    EXPECT_RESULT(WF_UNSUPPORTED, wf_simulate_partition("one", "two"));
}
WF_END;
TASK_TEST(a_real_run_cannot_be_steered, 1)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_year_passes_exactly_and_at_once),
        cmocka_unit_test(test_a_task_that_is_never_idle_does_not_stop_the_clock),
        cmocka_unit_test(test_a_round_trip_takes_twice_the_latency),
        cmocka_unit_test(test_each_host_has_its_own_ports_and_loopback),
        cmocka_unit_test(test_a_name_gives_the_addresses_of_its_hosts_in_order),
        cmocka_unit_test(test_a_healed_partition_loses_nothing),
        cmocka_unit_test(test_a_reset_breaks_only_the_connections_between_its_hosts),
        cmocka_unit_test(the_same_seed_gives_the_same_trace),
        cmocka_unit_test(transfers_are_cut_short_unless_told_otherwise),
        cmocka_unit_test(connections_are_reset_by_chance_only_when_asked),
        cmocka_unit_test(entropy_follows_the_seed),
        cmocka_unit_test(test_a_blocking_job_takes_no_virtual_time),
        cmocka_unit_test(a_latency_that_makes_no_sense_is_a_bad_setting),
        cmocka_unit_test(test_a_real_run_cannot_be_steered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
