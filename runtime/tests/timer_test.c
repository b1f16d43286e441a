/* The timer wheel, and the operations on top of it. */
#include "journal.h"
#include "task/timer.h"

enum {
    TIMERS = 5000
};

typedef struct probe {
    wf_timer timer;
    wf_time due;
    bool live;
} probe;

static probe probes[TIMERS];
static const probe *last_fired;
static wf_time wheel_time;

static void check_firing(wf_timer *timer) {
    probe *fired = WF_CONTAINER_OF(timer, probe, timer);
    assert_true(fired->live && fired->due <= wheel_time);
    assert_true(!last_fired || last_fired->due < fired->due ||
                (last_fired->due == fired->due && last_fired < fired));

    fired->live = false;
    last_fired = fired;
}

static uint64_t draw(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed >> 24;
}

static void test_the_wheel_fires_each_timer_on_time_and_in_order(void **state) {
    (void)state;
    static wf_timers wheel;
    uint64_t seed = 1;
    wf_timers_init(&wheel);
    wheel_time = WF_SECONDS(12345);

    for (size_t index = 0; index < TIMERS; index++) {
        wf_duration duration = (wf_duration)(draw(&seed) % 8) << draw(&seed) % 44;
        probes[index] =
            (probe){{.deadline = duration, .fire = check_firing}, wheel_time + duration, true};
        wf_list_append(&wheel.fresh, &probes[index].timer.link);
        wf_timers_stamp(&wheel, wheel_time);

        probe *stopped = &probes[draw(&seed) % TIMERS];
        wf_timer_stop(&stopped->timer);
        stopped->live = false;

        if (index % 3 != 0) continue;
        wheel_time += (wf_duration)(draw(&seed) % 4) << draw(&seed) % 36;
        wf_timers_fire(&wheel, wheel_time);

        wf_time next = wf_timers_next(&wheel);
        assert_true(next > wheel_time);
        for (size_t other = 0; other <= index; other++) {
            if (probes[other].live && probes[other].due < next)
                fail_msg("timer %zu is late", other);
        }
    }

    wheel_time = WF_FOREVER - 1;
    wf_timers_fire(&wheel, wheel_time);
    for (size_t index = 0; index < TIMERS; index++)
        assert_false(probes[index].live);
}

static void spin(wf_duration duration) {
    for (wf_time end = wf_now() + duration; wf_now() < end;) {
    }
}

WF_TASK(a_sleep_after_long_work_is_not_cut_short, { wf_time start; }) {
    self->start = wf_now();
    spin(WF_MILLIS(30));
    WF_TRY(wf_sleep(WF_MILLIS(10)));
    EXPECT(wf_now() - self->start >= WF_MILLIS(40));
}
WF_END;
TASK_TEST(a_sleep_after_long_work_is_not_cut_short, 1)

WF_TASK(hog, {}) {
    WF_TRY(wf_sleep(0));
    spin(WF_MILLIS(5));
}
WF_END;

WF_TASK(timers_keep_their_order_when_the_worker_is_late, { int winner; }) {
    wf_spawn(hog);
    WF_TRY(wf_race(&self->winner, wf_sleep(WF_MILLIS(2)), wf_sleep(WF_MILLIS(1))));
    EXPECT_EQUAL(self->winner, 1);

    wf_spawn(hog);
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(1), wf_sleep(WF_MILLIS(2))));

    wf_spawn(hog);
    WF_TRY(wf_within(WF_MILLIS(2), wf_sleep(WF_MILLIS(1))));
}
WF_END;
TASK_TEST(timers_keep_their_order_when_the_worker_is_late, 1)

WF_TASK(pause_forever, {}) {
    for (;;)
        WF_TRY(wf_pause());
}
WF_END;

WF_TASK(be_ready_forever, {}) {
    for (;;)
        WF_TRY(wf_always(WF_OK));
}
WF_END;

WF_TASK(busy_tasks_do_not_starve_timers, {}) {
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(1), wf_all(wf_call(pause_forever),
                                                               wf_call(be_ready_forever))));
}
WF_END;
TASK_TEST(busy_tasks_do_not_starve_timers, 1)

WF_TASK(extreme_durations_do_not_overflow, { int winner; }) {
    WF_TRY(wf_race(&self->winner, wf_sleep(WF_FOREVER), wf_sleep(WF_FOREVER - 1),
                   wf_sleep(INT64_MIN)));
    EXPECT_EQUAL(self->winner, 2);
}
WF_END;
TASK_TEST(extreme_durations_do_not_overflow, 1)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_wheel_fires_each_timer_on_time_and_in_order),
        cmocka_unit_test(test_a_sleep_after_long_work_is_not_cut_short),
        cmocka_unit_test(test_timers_keep_their_order_when_the_worker_is_late),
        cmocka_unit_test(test_busy_tasks_do_not_starve_timers),
        cmocka_unit_test(test_extreme_durations_do_not_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
