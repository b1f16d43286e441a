/* The blocking pool, executors, and operations that a callback completes. */
#include <pthread.h>
#include <stdatomic.h>

#include <weft/runtime.h>

#include "allocation_sweep.h"
#include "harness.h"

/* Holds a job until the test lets it go, or cancels it. */
typedef struct job_gate {
    wf_token entered, opened;
    bool saw_cancellation;
} job_gate;

static wf_status make_gate(job_gate *gate) {
    wf_status status = wf_token_open(&gate->entered);
    return status == WF_OK ? wf_token_open(&gate->opened) : status;
}

static wf_status wait_at_gate(void *context) {
    job_gate *self = context;
    wf_token_cancel(self->entered);
    wf_token_wait(self->opened, WF_FOREVER);
    self->saw_cancellation = wf_job_cancelled();
    return WF_OK;
}

static wf_status count_run(void *runs) {
    EXPECT_EQUAL(wf_worker_index(), -1);
    ++*(_Atomic int *)runs;
    return WF_OK;
}

static wf_status fail_in_words(void *context) {
    return wf_fail(WF_DENIED, "query %s: no", (const char *)context);
}

static wf_status fail_without_words(void *context) {
    (void)context;
    return WF_DENIED;
}

WF_TASK(a_job_gives_its_status_and_only_its_own_message, { wf_executor executor; }) {
    WF_TRY(wf_executor_open(NULL, &self->executor));

    EXPECT_RESULT(WF_DENIED, wf_offload_to(self->executor, fail_in_words, (void *)"notes"));
    EXPECT_CONTAINS(wf_message(WF_DENIED), "query notes: no");

    EXPECT_RESULT(WF_DENIED, wf_offload_to(self->executor, fail_without_words, NULL));
    EXPECT_CONTAINS(wf_message(WF_DENIED), "offload: permission denied");
}
WF_END;
TASK_TEST(a_job_gives_its_status_and_only_its_own_message, 0)

WF_TASK(offload_once, {
    size_t index;
    wf_executor executor;
    _Atomic int *runs;
}) {
    WF_TRY(wf_all(wf_offload(count_run, self->runs),
                  wf_offload_to(self->executor, count_run, self->runs)));
}
WF_END;

WF_TASK(offload_many, {
    wf_executor executor;
    _Atomic int *runs;
}) {
    WF_TRY(
        wf_map_concurrently(200, 16, offload_once, .executor = self->executor, .runs = self->runs));
}
WF_END;

WF_TASK(every_job_of_every_worker_runs_once, {
    wf_executor executor;
    _Atomic int runs;
}) {
    WF_TRY(wf_executor_open(&(wf_executor_options){.threads = 2, .queue_capacity = 2},
                            &self->executor));
    WF_TRY(
        wf_on_every_worker(wf_call(offload_many, .executor = self->executor, .runs = &self->runs)));
    EXPECT_EQUAL(self->runs, 4 * 200 * 2);
}
WF_END;
TASK_TEST(every_job_of_every_worker_runs_once, 4)

WF_TASK(the_pool_runs_as_many_jobs_at_once_as_it_has_threads, {
    job_gate gates[4];
    wf_op jobs[4];
    size_t index;
}) {
    for (self->index = 0; self->index < 4; self->index++) {
        WF_TRY(make_gate(&self->gates[self->index]));
        self->jobs[self->index] = wf_start(wf_offload(wait_at_gate, &self->gates[self->index]));
        WF_TRY(wf_token_cancelled(self->gates[self->index].entered));
    }

    for (size_t index = 0; index < 4; index++)
        wf_token_cancel(self->gates[index].opened);
    WF_TRY(wf_all_of(NULL, self->jobs, 4));
}
WF_END;
TASK_TEST(the_pool_runs_as_many_jobs_at_once_as_it_has_threads, 0)

/* An executor whose one thread is held at a gate, and whose queue has room for one job. */
typedef struct stalled {
    wf_executor executor;
    job_gate gate;
    wf_op holder;
    _Atomic int runs;
} stalled;

static wf_op stall(stalled *self, bool refuse_when_full) {
    wf_executor_options options = {.queue_capacity = 1, .refuse_when_full = refuse_when_full};
    EXPECT_EQUAL(wf_executor_open(&options, &self->executor), WF_OK);
    EXPECT_EQUAL(make_gate(&self->gate), WF_OK);

    self->holder = wf_start(wf_offload_to(self->executor, wait_at_gate, &self->gate));
    return wf_token_cancelled(self->gate.entered);
}

static wf_op counted_job(stalled *self) {
    return wf_offload_to(self->executor, count_run, &self->runs);
}

static wf_op resume(stalled *self) {
    wf_token_cancel(self->gate.opened);
    return self->holder;
}

WF_TASK(a_queued_job_that_is_cancelled_never_runs, { stalled stalled; }) {
    WF_TRY(stall(&self->stalled, false));
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(1), counted_job(&self->stalled)));

    WF_TRY(resume(&self->stalled));
    WF_TRY(counted_job(&self->stalled));
    EXPECT_EQUAL(self->stalled.runs, 1);
}
WF_END;
TASK_TEST(a_queued_job_that_is_cancelled_never_runs, 0)

WF_TASK(a_running_job_is_joined_and_keeps_its_success, { stalled stalled; }) {
    WF_TRY(stall(&self->stalled, false));
    wf_cancel(self->stalled.holder);
    WF_TRY(wf_sleep(WF_MILLIS(1)));

    EXPECT_RESULT(WF_OK, resume(&self->stalled));
    EXPECT(self->stalled.gate.saw_cancellation);
}
WF_END;
TASK_TEST(a_running_job_is_joined_and_keeps_its_success, 0)

static wf_status sleep_until_cancelled(void *context) {
    job_gate *self = context;
    EXPECT(!wf_job_wait_cancelled(WF_MILLIS(1)));
    wf_token_cancel(self->entered);

    self->saw_cancellation = wf_job_wait_cancelled(WF_FOREVER);
    return WF_CANCELLED;
}

WF_TASK(a_job_that_loses_a_race_is_woken_and_ends_first, { job_gate gate; }) {
    WF_TRY(make_gate(&self->gate));
    WF_TRY(wf_race(NULL, wf_offload(sleep_until_cancelled, &self->gate),
                   wf_token_cancelled(self->gate.entered)));
    EXPECT(self->gate.saw_cancellation);
}
WF_END;
TASK_TEST(a_job_that_loses_a_race_is_woken_and_ends_first, 0)

WF_TASK(a_full_executor_refuses_on_request_and_starves_no_other, {
    stalled stalled;
    wf_op queued;
}) {
    WF_TRY(stall(&self->stalled, true));
    self->queued = wf_start(counted_job(&self->stalled));
    WF_TRY(wf_pause());

    EXPECT_RESULT(WF_BUSY, counted_job(&self->stalled));
    WF_TRY(wf_offload(count_run, &self->stalled.runs));
    WF_TRY(wf_all(resume(&self->stalled), self->queued));
    EXPECT_EQUAL(self->stalled.runs, 2);
}
WF_END;
TASK_TEST(a_full_executor_refuses_on_request_and_starves_no_other, 0)

WF_TASK(end_executor, {
    bool aborts;
    stalled stalled;
    wf_op queued, waiting;
}) {
    WF_TRY(stall(&self->stalled, false));
    self->queued = wf_start(counted_job(&self->stalled));
    self->waiting = wf_start(counted_job(&self->stalled));
    WF_TRY(wf_pause());

    if (self->aborts) wf_abort(self->stalled.executor);
    wf_close(self->stalled.executor);
    EXPECT_RESULT(WF_CLOSED, self->waiting);
    EXPECT_RESULT(WF_CLOSED, counted_job(&self->stalled));

    WF_TRY(resume(&self->stalled));
    EXPECT_RESULT(self->aborts ? WF_CLOSED : WF_OK, self->queued);
    EXPECT_EQUAL(self->stalled.runs, !self->aborts);
}
WF_END;

static void test_closing_drains_the_queue_and_aborting_drops_it(void **state) {
    (void)state;
    RUN_TASK(0, end_executor, .aborts = false);
    RUN_TASK(0, end_executor, .aborts = true);
}

WF_TASK(a_bad_thread_count_is_refused, { wf_executor executor; }) {
    EXPECT_RESULT(WF_INVALID,
                  wf_executor_open(&(wf_executor_options){.threads = 1025}, &self->executor));
    EXPECT_CONTAINS(wf_message(WF_INVALID), "from 1 to 1024, not 1025");
}
WF_END;
TASK_TEST(a_bad_thread_count_is_refused, 0)

/* ---- A callback library, whose part the test plays ---- */

typedef struct mock_library {
    struct lookup *pending;
    int cancellations, releases;
} mock_library;

typedef struct lookup {
    mock_library *library;
    int answer;
    int *output;
} lookup;

static void start_lookup(void *record) {
    ((lookup *)record)->library->pending = record;
}

static void cancel_lookup(void *record) {
    ((lookup *)record)->library->cancellations++;
    wf_complete(record, WF_CANCELLED);
}

static wf_status commit_lookup(void *record) {
    lookup *self = record;
    *self->output = self->answer;
    return WF_OK;
}

static void release_lookup(void *record) {
    ((lookup *)record)->library->releases++;
}

static wf_op look_up(mock_library *library, bool can_cancel, int *output) {
    static const wf_adapter adapters[] = {
        {"lookup", start_lookup, NULL, commit_lookup, release_lookup},
        {"lookup", start_lookup, cancel_lookup, commit_lookup, release_lookup},
    };

    wf_op op;
    lookup *self = wf_adapt(&adapters[can_cancel], sizeof *self, &op);
    if (self) *self = (lookup){.library = library, .output = output};
    return op;
}

static void *answer_lookup(void *record) {
    ((lookup *)record)->answer = 42;
    wf_complete(record, WF_OK);
    return NULL;
}

WF_TASK(a_foreign_thread_completes_an_operation, {
    mock_library library;
    wf_op op;
    pthread_t thread;
    int answer;
}) {
    self->op = wf_start(look_up(&self->library, false, &self->answer));
    pthread_create(&self->thread, NULL, answer_lookup, self->library.pending);
    WF_TRY(self->op);

    pthread_join(self->thread, NULL);
    EXPECT_EQUAL(self->answer, 42);
    EXPECT_EQUAL(self->library.releases, 1);
}
WF_END;
TASK_TEST(a_foreign_thread_completes_an_operation, 0)

WF_TASK(a_library_is_told_of_a_cancellation_once, {
    mock_library library;
    int answer;
}) {
    EXPECT_RESULT(WF_TIMED_OUT,
                  wf_within(WF_MILLIS(1), look_up(&self->library, true, &self->answer)));
    EXPECT_EQUAL(self->library.cancellations, 1);
    EXPECT_EQUAL(self->library.releases, 1);
}
WF_END;
TASK_TEST(a_library_is_told_of_a_cancellation_once, 0)

WF_TASK(an_abandoned_record_lasts_until_its_late_answer, {
    mock_library library;
    int answer;
}) {
    EXPECT_RESULT(WF_TIMED_OUT,
                  wf_within(WF_MILLIS(1), look_up(&self->library, false, &self->answer)));
    EXPECT_EQUAL(self->library.releases, 0);

    answer_lookup(self->library.pending);
    EXPECT_EQUAL(self->library.releases, 1);
    EXPECT_EQUAL(self->answer, 0);
}
WF_END;
TASK_TEST(an_abandoned_record_lasts_until_its_late_answer, 0)

WF_TASK(use_an_executor, {
    wf_executor executor;
    _Atomic int runs;
}) {
    WF_TRY(wf_executor_open(NULL, &self->executor));
    WF_TRY(wf_call(offload_once, .executor = self->executor, .runs = &self->runs));
    EXPECT_EQUAL(self->runs, 2);
}
WF_END;

static void test_any_allocation_may_fail(void **state) {
    (void)state;
    SWEEP_ALLOCATIONS(0, use_an_executor);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_job_gives_its_status_and_only_its_own_message),
        cmocka_unit_test(test_every_job_of_every_worker_runs_once),
        cmocka_unit_test(test_the_pool_runs_as_many_jobs_at_once_as_it_has_threads),
        cmocka_unit_test(test_a_queued_job_that_is_cancelled_never_runs),
        cmocka_unit_test(test_a_running_job_is_joined_and_keeps_its_success),
        cmocka_unit_test(test_a_job_that_loses_a_race_is_woken_and_ends_first),
        cmocka_unit_test(test_a_full_executor_refuses_on_request_and_starves_no_other),
        cmocka_unit_test(test_closing_drains_the_queue_and_aborting_drops_it),
        cmocka_unit_test(test_a_bad_thread_count_is_refused),
        cmocka_unit_test(test_a_foreign_thread_completes_an_operation),
        cmocka_unit_test(test_a_library_is_told_of_a_cancellation_once),
        cmocka_unit_test(test_an_abandoned_record_lasts_until_its_late_answer),
        cmocka_unit_test(test_any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
