/* The scheduler of a simulation: seeds, scripts, traces, jobs and sweeps. */
#include <stdlib.h>

#include <weft/runtime.h>

#include "harness.h"

static char order[64];

static void note(char letter) {
    size_t length = strlen(order);
    order[length] = letter;
    order[length + 1] = '\0';
}

WF_TASK(speak, { char letter; }) {
    note(self->letter);
}
WF_END;

WF_TASK(three_speak, {}) {
    order[0] = '\0';
    for (const char *letter = "abc"; *letter; letter++)
        wf_spawn(speak, .letter = *letter);
}
WF_END;

#define SIMULATE(name, ...)                                                               \
    run_task_with((wf_config){.simulation = &(wf_simulation){__VA_ARGS__}}, &name##_task, \
                  WF_FRAME(name))

/* An empty variable counts as unset. */
static int forget_replay(void **state) {
    static char seed[] = "WEFT_SEED=", point[] = "WEFT_POINT=";
    (void)state;
    return putenv(seed) | putenv(point);
}

/* ---- Seeds and scripts ---- */

static void test_seeds_reach_every_order_but_only_when_asked(void **state) {
    (void)state;
    char seen[64] = "";

    for (uint64_t seed = 0; seed < 60; seed++) {
        assert_int_equal(SIMULATE(three_speak, .seed = seed), WF_OK);
        assert_string_equal(order, "abc");

        assert_int_equal(SIMULATE(three_speak, .seed = seed, .shuffles_turns = true), WF_OK);
        note(' ');
        if (!strstr(seen, order)) memcpy(seen + strlen(seen), order, strlen(order) + 1);
    }
    assert_int_equal(strlen(seen), 6 * strlen("abc "));
}

WF_TASK(pause_after_spawning, {}) {
    order[0] = '\0';
    wf_spawn(speak, .letter = 'a');
    wf_spawn(speak, .letter = 'b');
    WF_TRY(wf_pause());
    EXPECT_EQUAL(strlen(order), 2);
}
WF_END;

static void test_a_shuffled_pause_still_lets_the_others_go_first(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 30; seed++)
        assert_int_equal(SIMULATE(pause_after_spawning, .seed = seed, .shuffles_turns = true), 0);
}

static void test_a_script_names_the_first_turns_and_the_rest_go_in_order(void **state) {
    (void)state;
    assert_int_equal(SIMULATE(three_speak, .script = "/ /3"), WF_OK);
    assert_string_equal(order, "cab");

    assert_int_equal(SIMULATE(three_speak, .script = " /,\r\n/2, /3 /1 / "), WF_OK);
    assert_string_equal(order, "bca");
}

WF_TASK(cleans_up, {}) {
    order[0] = '\0';
    WF_TRY(wf_finally(wf_call(speak, .letter = 'f')));
    wf_spawn(speak, .letter = 'a');
    WF_TRY(wf_never());
}
WF_END;

static void test_a_path_that_is_not_runnable_is_an_error_after_cleanup(void **state) {
    (void)state;
    assert_int_equal(SIMULATE(cleans_up, .script = "/ /7"), WF_INVALID);
    assert_string_equal(wf_message(WF_INVALID),
                        "step 2 of the script: /7 is not runnable, only /1 (speak)");
    assert_string_equal(order, "f");

    assert_int_equal(SIMULATE(three_speak, .script = "/ /1 /2 /3 / /1"), WF_INVALID);
    assert_non_null(strstr(wf_message(WF_INVALID), "step 6"));

    assert_int_equal(SIMULATE(three_speak, .script = "/ 1.2"), WF_BAD_SETTING);
    assert_non_null(strstr(wf_message(WF_BAD_SETTING), "\"1.2\""));
}

/* ---- Traces and replay ---- */

WF_TASK(nap, {}) {
    WF_TRY(wf_sleep(WF_MILLIS(1500)));
}
WF_END;

static void test_a_trace_has_a_line_for_each_turn(void **state) {
    (void)state;
    char text[512] = "";
    wf_simulation_report report;
    FILE *trace = tmpfile();
    assert_non_null(trace);

    assert_int_equal(SIMULATE(nap, .trace = trace, .report = &report), WF_OK);
    rewind(trace);
    assert_true(fread(text, 1, sizeof text - 1, trace) > 0);
    fclose(trace);

    assert_non_null(
        strstr(text, "0.000000000 / nap starts\n1.500000000 / nap wakes from sleep at"));
    assert_int_equal(report.turns, 2);
}

static wf_status slow_job(void *letter) {
    wf_job_wait_cancelled(*(char *)letter == 'a' ? WF_MILLIS(2) : 0);
    return wf_worker_index() == -1 ? WF_OK : WF_FAILED;
}

WF_TASK(offload_and_speak, { char letter; }) {
    WF_TRY(wf_offload(slow_job, &self->letter));
    note(self->letter);
}
WF_END;

WF_TASK(jobs_end_in_order_however_long_they_take, { wf_time start; }) {
    order[0] = '\0';
    self->start = wf_now();
    WF_TRY(wf_all(wf_call(offload_and_speak, .letter = 'a'),
                  wf_call(offload_and_speak, .letter = 'b')));
    EXPECT_CONTAINS(order, "ab");
    EXPECT_EQUAL(wf_now(), self->start);
}
WF_END;
SIMULATED_TEST(jobs_end_in_order_however_long_they_take)

WF_TASK(needs_a_first, {}) {
    WF_TRY(wf_call(three_speak));
    if (order[0] != 'a') WF_RETURN(wf_fail(WF_FAILED, "%s is out of order", order));
}
WF_END;

static void test_a_failure_gives_the_seed_that_replays_it(void **state) {
    (void)state;
    wf_simulation_report failed, replayed;
    static char replay[64];

    wf_simulation settings = {.seed = 1000, .shuffles_turns = true, .report = &failed};
    assert_int_equal(wf_sweep_seeds(&settings, 100, needs_a_first), WF_FAILED);
    snprintf(replay, sizeof replay, "WEFT_SEED=%llu", (unsigned long long)failed.seed);
    assert_non_null(strstr(wf_message(WF_FAILED), replay));

    putenv(replay);
    assert_int_equal(SIMULATE(needs_a_first, .shuffles_turns = true, .report = &replayed),
                     WF_FAILED);
    assert_non_null(strstr(logged_text(), replay));
    assert_int_equal(replayed.trace_hash, failed.trace_hash);

    snprintf(replay, sizeof replay, "WEFT_SEED=-1");
    putenv(replay);
    assert_int_equal(SIMULATE(nap, .seed = 1), WF_BAD_SETTING);
}

/* ---- Sweeps ---- */

/* Its second wait is ready at once, and is the only one at which a cancellation leaks. */
WF_TASK(careless, {
    bool is_mended;
    void *block;
}) {
    WF_TRY(wf_sleep(WF_SECONDS(1)));
    WF_TRY(wf_always(WF_OK));

    self->block = self->is_mended ? wf_task_alloc(8, NULL) : wf_alloc(8);
    if (!self->block) WF_RETURN(WF_NO_MEMORY);
    WF_TRY(wf_within(WF_SECONDS(1), wf_always(WF_OK)));
    if (!self->is_mended) wf_free(self->block, 8);
    WF_TRY(wf_sleep(WF_SECONDS(1)));
}
WF_END;

static void test_a_sweep_finds_the_one_wait_at_which_a_cancellation_leaks(void **state) {
    (void)state;
    static char replay[] = "WEFT_POINT=3";

    assert_int_equal(wf_sweep_cancellations(NULL, careless, .is_mended = true), WF_OK);
    assert_int_equal(wf_sweep_cancellations(NULL, careless), WF_FAILED);
    assert_non_null(
        strstr(wf_message(WF_FAILED), "careless with WEFT_SEED=0 WEFT_POINT=3: leaked"));

    wf_simulation_report report;
    putenv(replay);
    assert_int_equal(wf_sweep_cancellations(&(wf_simulation){.report = &report}, careless),
                     WF_FAILED);
    assert_true(report.was_disturbed);
}

static void test_a_sweep_finds_the_allocation_whose_failure_leaks(void **state) {
    (void)state;
    assert_int_equal(wf_sweep_allocations(NULL, careless, .is_mended = true), WF_OK);
    assert_int_equal(wf_sweep_allocations(NULL, careless), WF_FAILED);
    assert_non_null(strstr(wf_message(WF_FAILED), "1 heap blocks"));
}

WF_TASK(outlives_its_child, {
    int *survivals;
    wf_time start;
}) {
    self->start = wf_now();
    wf_sweep_aim(wf_spawn(nap));
    WF_TRY(wf_children());
    *self->survivals += wf_now() == self->start;
}
WF_END;

static void test_an_aimed_sweep_lets_the_rest_go_on(void **state) {
    (void)state;
    int survivals = 0;
    assert_int_equal(wf_sweep_cancellations(NULL, outlives_its_child, .survivals = &survivals), 0);
    assert_true(survivals >= 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_seeds_reach_every_order_but_only_when_asked),
        cmocka_unit_test(test_a_shuffled_pause_still_lets_the_others_go_first),
        cmocka_unit_test(test_a_script_names_the_first_turns_and_the_rest_go_in_order),
        cmocka_unit_test(test_a_path_that_is_not_runnable_is_an_error_after_cleanup),
        cmocka_unit_test(test_a_trace_has_a_line_for_each_turn),
        cmocka_unit_test(test_jobs_end_in_order_however_long_they_take),
        cmocka_unit_test_teardown(test_a_failure_gives_the_seed_that_replays_it, forget_replay),
        cmocka_unit_test_teardown(test_a_sweep_finds_the_one_wait_at_which_a_cancellation_leaks,
                                  forget_replay),
        cmocka_unit_test(test_a_sweep_finds_the_allocation_whose_failure_leaks),
        cmocka_unit_test(test_an_aimed_sweep_lets_the_rest_go_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
