/* Mapping, retrying and hedging. */
#include <weft/runtime.h>

#include "allocation_sweep.h"
#include "harness.h"

typedef struct run_tally {
    int started, running, most_running, results;
} run_tally;

static void decrement(void *count) {
    --*(int *)count;
}

/* Counts the running task as started, and as running until it ends. */
static wf_status enter(run_tally *tally) {
    tally->started++;
    if (++tally->running > tally->most_running) tally->most_running = tally->running;
    return wf_own(&tally->running, decrement, NULL);
}

/* Gives back a resource that counts in `results` while it lives. */
static wf_status give_result(run_tally *tally) {
    wf_resource result;
    tally->results++;
    wf_status status = wf_own(&tally->results, decrement, &result);
    if (status == WF_OK) wf_give_back(result);
    return status;
}

WF_TASK(square, {
    size_t index;
    run_tally *tally;
    size_t *squares;
}) {
    WF_TRY(enter(self->tally));
    WF_TRY(wf_pause());
    self->squares[self->index] = self->index * self->index;
    WF_RETURN(give_result(self->tally));
}
WF_END;

WF_TASK(a_map_keeps_its_bound_and_passes_results_on, {
    run_tally tally;
    size_t squares[10];
}) {
    WF_TRY(wf_map_concurrently(0, 3, square, .tally = &self->tally));
    WF_TRY(wf_map_concurrently(10, 3, square, .tally = &self->tally, .squares = self->squares));

    EXPECT_EQUAL(self->tally.most_running, 3);
    EXPECT_EQUAL(self->tally.results, 10);
    for (size_t index = 0; index < 10; index++)
        EXPECT_EQUAL(self->squares[index], index * index);
}
WF_END;
TASK_TEST(a_map_keeps_its_bound_and_passes_results_on, 0)

/* Run 3 takes the first lane over from run 0, and fails before run 2 does. */
WF_TASK(fail_from_two, {
    size_t index;
    run_tally *tally;
}) {
    WF_TRY(enter(self->tally));
    if (self->index == 0) WF_TRY(wf_pause());
    if (self->index == 0) WF_RETURN(give_result(self->tally));
    if (self->index == 1) WF_TRY(wf_never());
    if (self->index == 2) WF_TRY(wf_shield(wf_sleep(WF_MILLIS(1))));
    WF_RETURN(wf_fail(WF_FAILED, "run %zu failed", self->index));
}
WF_END;

WF_TASK(a_failed_map_stops_and_gives_the_least_index, { run_tally tally; }) {
    EXPECT_RESULT(WF_FAILED, wf_map_concurrently(100, 3, fail_from_two, .tally = &self->tally));
    EXPECT_CONTAINS(wf_message(WF_FAILED), "run 2 failed");
    EXPECT_EQUAL(self->tally.started, 4);
    EXPECT_EQUAL(self->tally.running, 0);
    EXPECT_EQUAL(self->tally.results, 0);
}
WF_END;
TASK_TEST(a_failed_map_stops_and_gives_the_least_index, 0)

WF_TASK(flaky, {
    run_tally *tally;
    int failures;
    wf_status failure;
    bool is_used;
}) {
    EXPECT(!self->is_used);
    self->is_used = true;

    WF_TRY(enter(self->tally));
    if (self->tally->started > self->failures) WF_RETURN(give_result(self->tally));
    if (self->failure == WF_OK) WF_TRY(wf_never());
    WF_RETURN(wf_fail(self->failure, "attempt %d failed", self->tally->started));
}
WF_END;

static const wf_retry_options quickly = {.attempts = 4, .first_delay = WF_MILLIS(1)};

WF_TASK(a_retry_backs_off_until_a_success, {
    run_tally tally;
    wf_time start;
}) {
    self->start = wf_now();
    WF_TRY(wf_retry(&quickly, flaky, .tally = &self->tally, .failures = 3, .failure = WF_REFUSED));

    EXPECT(wf_now() - self->start >= WF_MILLIS(1 + 2 + 4) / 2);
    EXPECT_EQUAL(self->tally.started, 4);
    EXPECT_EQUAL(self->tally.results, 1);
}
WF_END;
TASK_TEST(a_retry_backs_off_until_a_success, 0)

WF_TASK(a_retry_gives_the_last_failure_or_one_that_would_recur, { run_tally tally; }) {
    EXPECT_RESULT(WF_RESET, wf_retry(&quickly, flaky, .tally = &self->tally, .failures = 9,
                                     .failure = WF_RESET));
    EXPECT_CONTAINS(wf_message(WF_RESET), "attempt 4 failed");

    EXPECT_RESULT(WF_DENIED, wf_retry(NULL, flaky, .tally = &self->tally, .failures = 9,
                                      .failure = WF_DENIED));
    EXPECT_EQUAL(self->tally.started, 5);
}
WF_END;
TASK_TEST(a_retry_gives_the_last_failure_or_one_that_would_recur, 0)

WF_TASK(deadlines_end_an_attempt_and_a_backoff, { run_tally tally; }) {
    WF_TRY(wf_retry(&((wf_retry_options){.first_delay = 1, .attempt_timeout = WF_MILLIS(1)}), flaky,
                    .tally = &self->tally, .failures = 1));
    EXPECT_EQUAL(self->tally.started, 2);

    EXPECT_RESULT(WF_TIMED_OUT,
                  wf_within(WF_MILLIS(1),
                            wf_retry(&(wf_retry_options){.first_delay = WF_SECONDS(3600)}, flaky,
                                     .tally = &self->tally, .failures = 9, .failure = WF_RESET)));
    EXPECT_EQUAL(self->tally.started, 3);
}
WF_END;
TASK_TEST(deadlines_end_an_attempt_and_a_backoff, 0)

/* Each letter says what a copy does: hang, fail or succeed. */
WF_TASK(replica, {
    size_t index;
    run_tally *tally;
    const char *plan;
}) {
    WF_TRY(enter(self->tally));
    WF_TRY(give_result(self->tally));
    if (self->plan[self->index] == 'h') WF_TRY(wf_never());
    if (self->plan[self->index] == 'f')
        WF_RETURN(wf_fail(WF_RESET, "copy %zu failed", self->index));
}
WF_END;

WF_TASK(a_hedge_overtakes_slow_copies_and_keeps_only_the_winner, {
    run_tally tally;
    size_t winner;
}) {
    WF_TRY(
        wf_hedge(&self->winner, 5, WF_MILLIS(1), replica, .tally = &self->tally, .plan = "hfhss"));
    EXPECT_EQUAL(self->winner, 3);
    EXPECT_EQUAL(self->tally.started, 4);
    EXPECT_EQUAL(self->tally.running, 0);
    EXPECT_EQUAL(self->tally.results, 1);
}
WF_END;
TASK_TEST(a_hedge_overtakes_slow_copies_and_keeps_only_the_winner, 0)

WF_TASK(a_hedge_replaces_a_failure_at_once_and_gives_the_last, { run_tally tally; }) {
    EXPECT_RESULT(WF_RESET,
                  wf_hedge(NULL, 3, WF_FOREVER, replica, .tally = &self->tally, .plan = "fff"));
    EXPECT_CONTAINS(wf_message(WF_RESET), "copy 2 failed");
}
WF_END;
TASK_TEST(a_hedge_replaces_a_failure_at_once_and_gives_the_last, 0)

WF_TASK(bad_counts_are_refused, {}) {
    EXPECT_RESULT(WF_INVALID, wf_map_concurrently(1, 0, square));
    EXPECT_CONTAINS(wf_message(WF_INVALID), "map square: the limit is 0");
    EXPECT_RESULT(WF_INVALID, wf_retry(&(wf_retry_options){.attempts = -1}, flaky));
    EXPECT_RESULT(WF_INVALID, wf_hedge(NULL, 0, 0, replica));
    EXPECT_RESULT(WF_INVALID, wf_hedge(NULL, 17, 0, replica));
}
WF_END;
TASK_TEST(bad_counts_are_refused, 0)

WF_TASK(retry_and_hedge, { run_tally tally; }) {
    WF_TRY(wf_retry(&quickly, flaky, .tally = &self->tally));
    WF_TRY(wf_hedge(NULL, 4, 0, replica, .tally = &self->tally, .plan = "hsss"));
}
WF_END;

static void test_any_allocation_may_fail(void **state) {
    (void)state;
    SWEEP_ALLOCATIONS(0, a_map_keeps_its_bound_and_passes_results_on);
    SWEEP_ALLOCATIONS(0, retry_and_hedge);
}

/* The first worker's runs end long before the others'. */
WF_TASK(note_worker, {
    size_t index;
    size_t *sums;
}) {
    WF_TRY(wf_sleep(WF_MILLIS(wf_worker_index())));
    self->sums[wf_worker_index()] += self->index + 1;
}
WF_END;

WF_TASK(repeats_run_on_other_workers, { size_t sums[3]; }) {
    WF_TRY(wf_on_worker(1, wf_retry(NULL, note_worker, .sums = self->sums)));
    WF_TRY(wf_on_worker(2, wf_hedge(NULL, 1, 0, note_worker, .sums = self->sums)));
    WF_TRY(wf_on_every_worker(wf_map_concurrently(4, 1, note_worker, .sums = self->sums)));

    EXPECT_EQUAL(self->sums[0], 10);
    EXPECT_EQUAL(self->sums[1], 11);
    EXPECT_EQUAL(self->sums[2], 11);
}
WF_END;
TASK_TEST(repeats_run_on_other_workers, 3)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_map_keeps_its_bound_and_passes_results_on),
        cmocka_unit_test(test_a_failed_map_stops_and_gives_the_least_index),
        cmocka_unit_test(test_a_retry_backs_off_until_a_success),
        cmocka_unit_test(test_a_retry_gives_the_last_failure_or_one_that_would_recur),
        cmocka_unit_test(test_deadlines_end_an_attempt_and_a_backoff),
        cmocka_unit_test(test_a_hedge_overtakes_slow_copies_and_keeps_only_the_winner),
        cmocka_unit_test(test_a_hedge_replaces_a_failure_at_once_and_gives_the_last),
        cmocka_unit_test(test_bad_counts_are_refused),
        cmocka_unit_test(test_any_allocation_may_fail),
        cmocka_unit_test(test_repeats_run_on_other_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
