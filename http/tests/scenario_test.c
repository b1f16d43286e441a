/* Weft's server, client, proxy and WebSocket under a fixed few of the sweeps that `explore` makes.
 */
#include "scenario.h"

#include "harness.h"

static void ignore_line(void *context, wf_log_level level, const char *line) {
    (void)context;
    (void)level;
    (void)line;
}

static void assert_swept(wf_status status) {
    if (status != WF_OK) fail_msg("%s", wf_message(status));
}

static void test_random_trouble_corrupts_nothing_and_leaves_nothing(void **state) {
    (void)state;
    assert_swept(scenario_sweep_seeds(0, 100));
}

/* A signature is longer or shorter half the time, so a few handshakes would show it. */
static void test_a_seed_repeats_its_trace_through_tls_and_a_proxy(void **state) {
    (void)state;
    const scenario_plan plan = {.is_secure = true,
                                .is_proxied = true,
                                .prefers_http2 = true,
                                .errands = (1 << ERRAND_KINDS) - 1,
                                .largest_body = 2000,
                                .has_storms = true};
    const uint64_t seeds[] = {1, 1, 1, 2};
    wf_simulation_report reports[WF_COUNT_OF(seeds)];

    for (size_t run = 0; run < WF_COUNT_OF(seeds); run++) {
        wf_simulation settings = {
            .seed = seeds[run], .shuffles_turns = true, .report = &reports[run]};
        assert_swept(scenario_run(&settings, &plan));
        assert_int_equal(reports[run].trace_hash == reports[0].trace_hash, seeds[run] == seeds[0]);
    }
}

static const wf_simulation plain = {.whole_transfers = true};

static const scenario_plan short_plans[] = {
    {.errands = 1 << ERRAND_STREAM, .is_proxied = true, .largest_body = 100},
    {.errands = 1 << ERRAND_CHAT, .largest_body = 100},
    {.errands = 1 << ERRAND_DOWNLOAD, .prefers_http2 = true, .largest_body = 100},
};

static void test_a_client_may_be_cancelled_at_any_wait(void **state) {
    (void)state;
    for (size_t index = 0; index < WF_COUNT_OF(short_plans); index++)
        assert_swept(scenario_sweep_cancellations(&plain, &short_plans[index], false));
}

static void test_everything_may_be_cancelled_at_any_wait(void **state) {
    (void)state;
    assert_swept(scenario_sweep_cancellations(&plain, &short_plans[0], true));
}

static void test_any_allocation_may_fail(void **state) {
    (void)state;
    for (size_t index = 0; index < WF_COUNT_OF(short_plans); index++)
        assert_swept(scenario_sweep_allocations(&plain, &short_plans[index]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_trouble_corrupts_nothing_and_leaves_nothing),
        cmocka_unit_test(test_a_seed_repeats_its_trace_through_tls_and_a_proxy),
        cmocka_unit_test(test_a_client_may_be_cancelled_at_any_wait),
        cmocka_unit_test(test_everything_may_be_cancelled_at_any_wait),
        cmocka_unit_test(test_any_allocation_may_fail),
    };
    wf_log_set_sink(ignore_line, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
