/* Watching signals. */
#include <unistd.h>

#include <weft/runtime.h>

#include "harness.h"

WF_TASK(await_hangup, {
    _Atomic int *watching;
    wf_signal watch;
}) {
    WF_TRY(wf_signal_watch(SIGHUP, &self->watch));
    if (++*self->watching == wf_worker_count()) kill(getpid(), SIGHUP);
    WF_TRY(wf_signal_arrived(self->watch));
}
WF_END;

WF_TASK(every_watch_hears_a_signal_and_the_last_restores_it, { _Atomic int watching; }) {
    signal(SIGHUP, SIG_IGN);
    WF_TRY(wf_on_every_worker(wf_call(await_hangup, .watching = &self->watching)));
    EXPECT(signal(SIGHUP, SIG_DFL) == SIG_IGN);
}
WF_END;
TASK_TEST(every_watch_hears_a_signal_and_the_last_restores_it, 4)

WF_TASK(arrivals_are_kept_joined_and_not_lost_to_a_race, { wf_signal watch, other; }) {
    WF_TRY(wf_signal_watch(SIGUSR1, &self->watch));
    WF_TRY(wf_signal_watch(SIGUSR2, &self->other));
    raise(SIGUSR1);
    raise(SIGUSR1);

    WF_TRY(wf_race(NULL, wf_pause(), wf_signal_arrived(self->other)));
    WF_TRY(wf_race(NULL, wf_always(WF_OK), wf_signal_arrived(self->watch)));
    WF_TRY(wf_signal_arrived(self->watch));
    EXPECT_RESULT(WF_TIMED_OUT,
                  wf_within(WF_MILLIS(1), wf_race(NULL, wf_signal_arrived(self->watch),
                                                  wf_signal_arrived(self->other))));

    /* Its mail is still on the way when it closes. */
    raise(SIGUSR1);
    wf_close(self->watch);
    EXPECT_RESULT(WF_CLOSED, wf_signal_arrived(self->watch));
}
WF_END;
TASK_TEST(arrivals_are_kept_joined_and_not_lost_to_a_race, 0)

WF_TASK(watch_wrong_signals, { wf_signal watch; }) {
    EXPECT_RESULT(WF_INVALID, wf_signal_watch(SIGKILL, &self->watch));
    EXPECT_RESULT(WF_INVALID, wf_signal_watch(SIGSEGV, &self->watch));
    EXPECT_RESULT(WF_INVALID, wf_signal_watch(1000, &self->watch));
    EXPECT_CONTAINS(wf_message(WF_INVALID), "watch signal 1000: there is no such signal");
    EXPECT_RESULT(WF_BUSY, wf_signal_watch(SIGTERM, &self->watch));
}
WF_END;

static void test_a_signal_that_cannot_be_watched_is_refused(void **state) {
    (void)state;
    wf_config config = {.handle_signals = true};
    assert_int_equal(
        run_task_with(config, &watch_wrong_signals_task, WF_FRAME(watch_wrong_signals)), WF_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_watch_hears_a_signal_and_the_last_restores_it),
        cmocka_unit_test(test_arrivals_are_kept_joined_and_not_lost_to_a_race),
        cmocka_unit_test(test_a_signal_that_cannot_be_watched_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
