/* The interval timer. */
#include "spread.h"

#define PERIOD WF_MILLIS(2)

/* Every tick so far was either taken or skipped: none came early, and none was lost to drift. */
WF_TASK(ticks_keep_to_their_grid, {
    wf_interval interval;
    wf_time before, after, asked;
    uint64_t skipped;
    int64_t ticks;
    int i;
}) {
    self->before = wf_now();
    WF_TRY(wf_interval_open(PERIOD, &self->interval));
    self->after = wf_now();

    for (self->i = 0; self->i < 8; self->i++) {
        WF_TRY(wf_sleep(self->i % 4 * PERIOD * 3 / 4));
        self->asked = wf_now();
        WF_TRY(wf_interval_tick(self->interval, &self->skipped));

        self->ticks += 1 + (int64_t)self->skipped;
        EXPECT(self->ticks <= (wf_now() - self->before) / PERIOD);
        EXPECT(self->ticks >= (self->asked - self->after) / PERIOD);
    }
}
WF_END;
TASK_TEST(ticks_keep_to_their_grid, 1)

WF_TASK(a_tick_that_loses_a_race_stays_due, {
    wf_interval interval;
    uint64_t skipped;
    int winner;
}) {
    WF_TRY(wf_interval_open(PERIOD, &self->interval));
    WF_TRY(wf_sleep(3 * PERIOD));

    WF_TRY(wf_race(&self->winner, wf_always(WF_OK), wf_interval_tick(self->interval, NULL)));
    WF_TRY(
        wf_race(&self->winner, wf_interval_tick(self->interval, &self->skipped), wf_always(WF_OK)));
    EXPECT_EQUAL(self->winner, 0);
    EXPECT(self->skipped >= 2);
}
WF_END;
TASK_TEST(a_tick_that_loses_a_race_stays_due, 1)

WF_TASK(await_tick, {
    wf_interval interval;
    wf_status expected;
}) {
    EXPECT_RESULT(self->expected, wf_interval_tick(self->interval, NULL));
}
WF_END;

WF_TASK(each_waiter_gets_a_tick_of_its_own, {
    wf_interval interval;
    wf_time start;
}) {
    self->start = wf_now();
    WF_TRY(wf_interval_open(PERIOD, &self->interval));
    wf_spawn(await_tick, .interval = self->interval);
    wf_spawn(await_tick, .interval = self->interval);

    WF_TRY(wf_children());
    EXPECT(wf_now() - self->start >= 2 * PERIOD);
}
WF_END;
TASK_TEST(each_waiter_gets_a_tick_of_its_own, 1)

WF_TASK(closing_an_interval_fails_its_waiter, { wf_interval interval; }) {
    EXPECT_EQUAL(wf_interval_open(0, &self->interval), WF_INVALID);
    WF_TRY(wf_interval_open(WF_FOREVER, &self->interval));
    wf_spawn(await_tick, .interval = self->interval, .expected = WF_CLOSED);

    WF_TRY(wf_pause());
    wf_close(self->interval);
}
WF_END;
TASK_TEST(closing_an_interval_fails_its_waiter, 1)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ticks_keep_to_their_grid),
        cmocka_unit_test(test_a_tick_that_loses_a_race_stays_due),
        cmocka_unit_test(test_each_waiter_gets_a_tick_of_its_own),
        cmocka_unit_test(test_closing_an_interval_fails_its_waiter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
