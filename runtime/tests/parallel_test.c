/* Parallel regions, each on one worker and on four. */
#include <sched.h>
#include <stdatomic.h>

#include <weft/runtime.h>

#include "allocation_sweep.h"
#include "harness.h"

#define ON_ONE_AND_FOUR(name)               \
    static void test_##name(void **state) { \
        (void)state;                        \
        RUN_TASK(1, name);                  \
        RUN_TASK(4, name);                  \
    }

enum {
    COUNT = 1000
};

static int64_t number(const void *item) {
    return *(const int64_t *)item;
}

static void square(void *context, const void *item, void *result) {
    (void)context;
    *(int64_t *)result = number(item) * number(item);
}

static void increment(void *context, void *item) {
    (void)context;
    ++*(int64_t *)item;
}

static bool is_even(void *context, const void *item) {
    (void)context;
    return number(item) % 2 == 0;
}

WF_TASK(results_come_in_input_order, {
    int64_t values[COUNT];
    size_t kept;
}) {
    WF_TRY(wf_parallel_map(wf_range(-10, COUNT - 10), square, NULL, self->values, sizeof(int64_t)));
    WF_TRY(wf_parallel_for_each(wf_array(self->values, COUNT), increment, NULL));
    WF_TRY(wf_parallel_filter(wf_array(self->values, COUNT), is_even, NULL, self->values,
                              &self->kept));

    EXPECT_EQUAL(self->kept, COUNT / 2);
    for (int64_t index = 0; index < COUNT / 2; index++)
        EXPECT_EQUAL(self->values[index], (2 * index - 9) * (2 * index - 9) + 1);
}
WF_END;
ON_ONE_AND_FOUR(results_come_in_input_order)

static void add_reciprocal(void *context, void *total, const void *item) {
    (void)context;
    *(double *)total += 1 / (double)(number(item) + 1);
}

static void merge_sums(void *context, void *total, const void *later) {
    (void)context;
    *(double *)total += *(const double *)later;
}

static const wf_reducer summing = {sizeof(double), add_reciprocal, merge_sums};

static double sum_by_chunks(int64_t count) {
    double total = 0;
    for (int64_t chunk = 0; chunk < 64; chunk++) {
        double part = 0;
        for (int64_t item = chunk * count / 64; item < (chunk + 1) * count / 64; item++)
            add_reciprocal(NULL, &part, &item);
        total += part;
    }
    return total;
}

WF_TASK(a_sum_is_the_same_to_the_bit, { double total; }) {
    WF_TRY(wf_parallel_reduce(wf_range(0, 100003), summing, NULL, &self->total));
    EXPECT(self->total == sum_by_chunks(100003));
}
WF_END;
ON_ONE_AND_FOUR(a_sum_is_the_same_to_the_bit)

static bool is_past_five_hundred(void *calls, const void *item) {
    ++*(_Atomic int *)calls;
    return number(item) > 500;
}

WF_TASK(find_gives_the_first_and_skips_what_cannot_matter, {
    size_t index;
    _Atomic int calls;
}) {
    WF_TRY(
        wf_parallel_find(wf_range(0, INT32_MAX), is_past_five_hundred, &self->calls, &self->index));
    EXPECT_EQUAL(self->index, 501);
    EXPECT(self->calls <= 501 + wf_worker_count());

    EXPECT_RESULT(WF_NOT_FOUND, wf_parallel_find(wf_range(0, 501), is_past_five_hundred,
                                                 &self->calls, &self->index));
}
WF_END;
ON_ONE_AND_FOUR(find_gives_the_first_and_skips_what_cannot_matter)

static void mark_window(void *context, wf_window window) {
    (void)context;
    EXPECT_EQUAL(window.first, window.index * 10 / 3);
    EXPECT_EQUAL(wf_worker_index(), 0);
    memset(window.data, 'a' + (int)window.index, window.count);
}

WF_TASK(a_bound_on_workers_moves_no_border, {
    char text[11];
    wf_items items;
}) {
    self->items = wf_array(self->text, 10);
    self->items.chunks = 3;
    self->items.workers = 1;
    WF_TRY(wf_parallel_windows(self->items, mark_window, NULL));
    EXPECT_CONTAINS(self->text, "aaabbbcccc");
}
WF_END;
ON_ONE_AND_FOUR(a_bound_on_workers_moves_no_border)

static void meet_the_others(void *arrived, wf_window window) {
    EXPECT_EQUAL(window.count, 1);
    for (++*(_Atomic int *)arrived; *(_Atomic int *)arrived < 4;)
        sched_yield();
}

WF_TASK(every_worker_takes_part_at_once, { _Atomic int arrived; }) {
    WF_TRY(wf_parallel_windows(wf_range(0, 4), meet_the_others, &self->arrived));
}
WF_END;
TASK_TEST(every_worker_takes_part_at_once, 4)

static void count_visit(void *visits, void *item) {
    (void)item;
    ++*(_Atomic long *)visits;
}

WF_TASK(a_deadline_stops_a_region_within_a_chunk_and_joins_it, {
    _Atomic long visits;
    long visits_at_end;
}) {
    EXPECT_RESULT(WF_TIMED_OUT,
                  wf_within(WF_MILLIS(2), wf_parallel_for_each(wf_range(INT64_MIN, INT64_MAX),
                                                               count_visit, &self->visits)));
    self->visits_at_end = self->visits;
    WF_TRY(wf_sleep(WF_MILLIS(2)));
    EXPECT_EQUAL(self->visits, self->visits_at_end);
}
WF_END;
ON_ONE_AND_FOUR(a_deadline_stops_a_region_within_a_chunk_and_joins_it)

WF_TASK(no_items_is_no_work_and_a_null_array_is_refused, {
    double total;
    size_t kept;
}) {
    self->kept = 1;
    WF_TRY(wf_parallel_reduce(wf_range(5, -5), summing, NULL, &self->total));
    WF_TRY(wf_parallel_filter(wf_array((int64_t *)NULL, 0), is_even, NULL, NULL, &self->kept));
    EXPECT(self->total == 0 && self->kept == 0);

    EXPECT_RESULT(WF_INVALID, wf_parallel_for_each(wf_array((int64_t *)NULL, 1), increment, NULL));
}
WF_END;
ON_ONE_AND_FOUR(no_items_is_no_work_and_a_null_array_is_refused)

static void test_any_allocation_may_fail(void **state) {
    (void)state;
    SWEEP_ALLOCATIONS(1, results_come_in_input_order);
    SWEEP_ALLOCATIONS(4, results_come_in_input_order);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_results_come_in_input_order),
        cmocka_unit_test(test_a_sum_is_the_same_to_the_bit),
        cmocka_unit_test(test_find_gives_the_first_and_skips_what_cannot_matter),
        cmocka_unit_test(test_a_bound_on_workers_moves_no_border),
        cmocka_unit_test(test_every_worker_takes_part_at_once),
        cmocka_unit_test(test_a_deadline_stops_a_region_within_a_chunk_and_joins_it),
        cmocka_unit_test(test_no_items_is_no_work_and_a_null_array_is_refused),
        cmocka_unit_test(test_any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
