/* Single-flight. */
#include "spread.h"

/* The work waits at a gate for its answer, so that a test decides when it ends. A negative answer
 * is a failure. */
typedef struct office {
    wf_single_flight flights;
    wf_channel gate;
    int started, stopped;
} office;

static void note_stop(void *place) {
    ((office *)place)->stopped++;
}

WF_TASK(look_up, {
    office *place;
    const char *key;
    int *result;
}) {
    self->place->started++;
    WF_TRY(wf_own(self->place, note_stop, NULL));
    WF_TRY(wf_channel_receive(self->place->gate, self->result));

    if (*self->result < 0) WF_RETURN(wf_fail(WF_NOT_FOUND, "look up %s: no such name", self->key));
}
WF_END;

static wf_op look_up(void *context, const char *key, void *result) {
    return wf_call(look_up, .place = context, .key = key, .result = result);
}

static wf_status open_office(office *place, wf_single_flight_options options) {
    options.work = look_up;
    options.context = place;
    options.result_size = sizeof(int);

    wf_status status =
        wf_channel_open(&(wf_channel_options){.item_size = sizeof(int)}, &place->gate);
    return status == WF_OK ? wf_single_flight_open(&options, &place->flights) : status;
}

static wf_op answer(office *place, int number) {
    return wf_channel_send(place->gate, &number);
}

static wf_op join(office *place, const char *key, int *output) {
    return wf_start(wf_single_flight_join(place->flights, key, output));
}

WF_TASK(askers_of_one_key_share_one_run, {
    office place;
    wf_op joins[3];
    int results[3];
}) {
    WF_TRY(open_office(&self->place, (wf_single_flight_options){0}));
    self->joins[0] = join(&self->place, "a", &self->results[0]);
    self->joins[1] = join(&self->place, "b", &self->results[1]);
    self->joins[2] = join(&self->place, "a", &self->results[2]);

    WF_TRY(answer(&self->place, 1));
    WF_TRY(answer(&self->place, 2));
    WF_TRY(wf_all_of(NULL, self->joins, 3));
    EXPECT(memcmp(self->results, (int[]){1, 2, 1}, sizeof self->results) == 0);
    EXPECT_EQUAL(self->place.started, 2);

    WF_TRY(wf_all(join(&self->place, "a", &self->results[0]), answer(&self->place, 3)));
    EXPECT_EQUAL(self->results[0], 3);
}
WF_END;
TASK_TEST(askers_of_one_key_share_one_run, 1)

WF_TASK(ask, {
    wf_single_flight flights;
    int expected, result;
}) {
    WF_TRY(wf_single_flight_join(self->flights, "a", &self->result));
    EXPECT_EQUAL(self->result, self->expected);
}
WF_END;

WF_TASK(the_work_outlives_the_waiter_that_started_it, {
    office place;
    wf_op first;
    int result;
}) {
    WF_TRY(open_office(&self->place, (wf_single_flight_options){0}));
    self->first = wf_start(CALL_ON(1, ask, .flights = self->place.flights));
    while (self->place.started == 0)
        WF_TRY(wf_sleep(WF_MICROS(100)));

    wf_cancel(self->first);
    EXPECT_RESULT(WF_CANCELLED, self->first);
    EXPECT_EQUAL(self->place.stopped, 0);

    WF_TRY(wf_all(join(&self->place, "a", &self->result), answer(&self->place, 5)));
    EXPECT_EQUAL(self->result, 5);
    EXPECT_EQUAL(self->place.started, 1);
}
WF_END;
TASK_TEST_ON_ONE_AND_FOUR(the_work_outlives_the_waiter_that_started_it)

WF_TASK(any_worker_gets_the_result_or_the_failure, { office place; }) {
    WF_TRY(open_office(&self->place, (wf_single_flight_options){0}));
    WF_TRY(wf_all(CALL_ON(2, ask, .flights = self->place.flights, .expected = 8),
                  answer(&self->place, 8)));

    EXPECT_RESULT(WF_NOT_FOUND, wf_all(CALL_ON(3, ask, .flights = self->place.flights),
                                       answer(&self->place, -1)));
    EXPECT_CONTAINS(wf_message(WF_NOT_FOUND), "look up a: no such name");
    EXPECT_EQUAL(strlen(logged_text()), 0);
}
WF_END;
TASK_TEST_ON_ONE_AND_FOUR(any_worker_gets_the_result_or_the_failure)

WF_TASK(closing_cancels_the_work_and_fails_its_waiters, {
    office place;
    wf_op waiter;
    int result;
}) {
    WF_TRY(open_office(&self->place, (wf_single_flight_options){0}));
    self->waiter = join(&self->place, "running", &self->result);
    while (self->place.started == 0)
        WF_TRY(wf_pause());
    wf_discard(join(&self->place, "not yet running", &self->result));

    wf_close(self->place.flights);
    EXPECT_RESULT(WF_CLOSED, self->waiter);
    EXPECT_RESULT(WF_CLOSED, join(&self->place, "late", &self->result));
    WF_TRY(wf_children());
    EXPECT_EQUAL(self->place.stopped, self->place.started);
}
WF_END;
TASK_TEST(closing_cancels_the_work_and_fails_its_waiters, 1)

static int destroyed_results;

static wf_status copy_doubled(void *output, const void *result) {
    *(int *)output = 2 * *(const int *)result;
    return WF_OK;
}

static void destroy_result(void *result) {
    destroyed_results += *(int *)result;
}

WF_TASK(a_result_is_copied_to_each_and_destroyed_once, {
    office place;
    int results[2];
}) {
    WF_TRY(open_office(&self->place, (wf_single_flight_options){.copy = copy_doubled,
                                                                .destroy = destroy_result,
                                                                .parent = wf_service()}));
    WF_TRY(wf_all(join(&self->place, "a", &self->results[0]),
                  join(&self->place, "a", &self->results[1]), answer(&self->place, 3)));

    EXPECT(self->results[0] == 6 && self->results[1] == 6);
    EXPECT_EQUAL(destroyed_results, 3);
}
WF_END;
TASK_TEST(a_result_is_copied_to_each_and_destroyed_once, 1)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_askers_of_one_key_share_one_run),
        cmocka_unit_test(test_the_work_outlives_the_waiter_that_started_it),
        cmocka_unit_test(test_the_work_outlives_the_waiter_that_started_it_across_workers),
        cmocka_unit_test(test_any_worker_gets_the_result_or_the_failure),
        cmocka_unit_test(test_any_worker_gets_the_result_or_the_failure_across_workers),
        cmocka_unit_test(test_closing_cancels_the_work_and_fails_its_waiters),
        cmocka_unit_test(test_a_result_is_copied_to_each_and_destroyed_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
