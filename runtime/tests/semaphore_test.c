/* Semaphores and mutexes. */
#include <stdatomic.h>

#include "spread.h"

WF_TASK(a_semaphore_counts_its_permits, {
    wf_semaphore semaphore;
    wf_permit first, second;
}) {
    EXPECT_EQUAL(wf_semaphore_open(0, &self->semaphore), WF_INVALID);
    WF_TRY(wf_semaphore_open(2, &self->semaphore));

    WF_TRY(wf_semaphore_acquire(self->semaphore, &self->first));
    WF_TRY(wf_semaphore_try_acquire(self->semaphore, &self->second));
    EXPECT_EQUAL(wf_semaphore_try_acquire(self->semaphore, NULL), WF_WOULD_BLOCK);
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(0, wf_semaphore_acquire(self->semaphore, NULL)));

    wf_close(self->first);
    wf_close(self->first);
    EXPECT_EQUAL(wf_semaphore_available(self->semaphore), 1);
}
WF_END;
TASK_TEST(a_semaphore_counts_its_permits, 1)

WF_TASK(sign_under_lock, {
    wf_mutex mutex;
    char *signatures;
    char letter;
}) {
    WF_TRY(wf_mutex_lock(self->mutex, NULL));
    WF_TRY(wf_pause());
    self->signatures[strlen(self->signatures)] = self->letter;
}
WF_END;

WF_TASK(a_mutex_goes_to_the_longest_waiter, {
    wf_mutex mutex;
    wf_permit lock;
    wf_task tasks[4];
    char signatures[8];
    int i;
}) {
    WF_TRY(wf_mutex_open(&self->mutex));
    WF_TRY(wf_mutex_lock(self->mutex, &self->lock));
    for (self->i = 0; self->i < 4; self->i++)
        self->tasks[self->i] = wf_spawn(sign_under_lock, .mutex = self->mutex,
                                        .signatures = self->signatures, .letter = "abcd"[self->i]);
    WF_TRY(wf_pause());

    /* The first is cancelled once the lock is its own, and the third while it waits. */
    wf_close(self->lock);
    wf_cancel(self->tasks[0]);
    wf_cancel(self->tasks[2]);
    EXPECT_EQUAL(wf_mutex_try_lock(self->mutex, NULL), WF_WOULD_BLOCK);

    WF_TRY(wf_mutex_lock(self->mutex, NULL));
    EXPECT(strcmp(self->signatures, "bd") == 0);
}
WF_END;
TASK_TEST(a_mutex_goes_to_the_longest_waiter, 1)

WF_TASK(hold, {
    wf_mutex mutex;
    wf_status ending;
}) {
    WF_TRY(wf_mutex_lock(self->mutex, NULL));
    WF_TRY(self->ending == WF_PENDING ? wf_never() : wf_always(self->ending));
}
WF_END;

WF_TASK(a_lock_is_given_up_however_its_task_ends, { wf_mutex mutex; }) {
    WF_TRY(wf_mutex_open(&self->mutex));

    WF_TRY(CALL_ON(1, hold, .mutex = self->mutex));
    EXPECT_RESULT(WF_FAILED, CALL_ON(2, hold, .mutex = self->mutex, .ending = WF_FAILED));
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(2), CALL_ON(3, hold, .mutex = self->mutex,
                                                                .ending = WF_PENDING)));
    WF_TRY(wf_mutex_try_lock(self->mutex, NULL));
}
WF_END;
TASK_TEST_ON_ONE_AND_FOUR(a_lock_is_given_up_however_its_task_ends)

WF_TASK(a_race_takes_one_lock, {
    wf_semaphore left, right;
    int winner;
}) {
    WF_TRY(wf_semaphore_open(1, &self->left));
    WF_TRY(wf_semaphore_open(1, &self->right));

    WF_TRY(wf_race(&self->winner, wf_semaphore_acquire(self->left, NULL),
                   wf_semaphore_acquire(self->right, NULL)));
    EXPECT_EQUAL(wf_semaphore_available(self->left), 0);
    EXPECT_EQUAL(wf_semaphore_available(self->right), 1);
}
WF_END;
TASK_TEST(a_race_takes_one_lock, 1)

WF_TASK(closing_fails_the_waiters_and_outlasts_no_lock, {
    wf_mutex mutex;
    wf_permit lock;
    wf_op waiter;
}) {
    WF_TRY(wf_mutex_open(&self->mutex));
    WF_TRY(wf_mutex_lock(self->mutex, &self->lock));
    self->waiter = wf_start(CALL_ON(1, hold, .mutex = self->mutex));
    WF_TRY(wf_pause());

    wf_close(self->mutex);
    EXPECT_RESULT(WF_CLOSED, self->waiter);
    wf_close(self->lock);
}
WF_END;
TASK_TEST_ON_ONE_AND_FOUR(closing_fails_the_waiters_and_outlasts_no_lock)

enum {
    USERS = 8,
    USES = 400
};

typedef struct crowd {
    wf_mutex mutex;
    wf_semaphore semaphore;
    _Atomic int inside;
    int total; /* under the mutex */
} crowd;

WF_TASK(use_both, {
    crowd *crowd;
    wf_permit permit, lock;
    int uses, seen;
    wf_status status;
}) {
    while (self->uses < USES) {
        WF_AWAIT(
            self->status,
            wf_within(WF_MICROS(100), wf_semaphore_acquire(self->crowd->semaphore, &self->permit)));
        if (self->status != WF_OK) continue;
        EXPECT(++self->crowd->inside <= 3);

        WF_TRY(wf_mutex_lock(self->crowd->mutex, &self->lock));
        self->seen = self->crowd->total;
        WF_TRY(wf_pause());
        self->crowd->total = self->seen + 1;
        wf_close(self->lock);

        self->crowd->inside--;
        wf_close(self->permit);
        self->uses++;
    }
}
WF_END;

WF_TASK(limits_hold_under_contention, {
    crowd crowd;
    int i;
}) {
    WF_TRY(wf_mutex_open(&self->crowd.mutex));
    WF_TRY(wf_semaphore_open(3, &self->crowd.semaphore));
    for (self->i = 0; self->i < USERS; self->i++)
        wf_spawn_op(CALL_ON(self->i, use_both, .crowd = &self->crowd));

    WF_TRY(wf_children());
    EXPECT_EQUAL(self->crowd.total, USERS * USES);
    EXPECT_EQUAL(wf_semaphore_available(self->crowd.semaphore), 3);
}
WF_END;
TASK_TEST_ON_ONE_AND_FOUR(limits_hold_under_contention)

WF_TASK(work_a_while, { wf_semaphore semaphore; }) {
    WF_TRY(wf_pause());
    EXPECT_EQUAL(wf_semaphore_available(self->semaphore), 0);
}
WF_END;

WF_TASK(a_permit_can_be_given_to_a_child, {
    wf_semaphore semaphore;
    wf_permit permit;
    wf_op child;
    int i;
}) {
    WF_TRY(wf_semaphore_open(1, &self->semaphore));

    for (self->i = 0; self->i < 20; self->i++) {
        WF_TRY(wf_semaphore_acquire(self->semaphore, &self->permit));
        self->child = wf_call(work_a_while, .semaphore = self->semaphore);
        WF_TRY(wf_give(self->child, self->permit));
        wf_spawn_op(wf_portable(self->child));
    }

    WF_TRY(wf_children());
    EXPECT_EQUAL(wf_semaphore_available(self->semaphore), 1);
}
WF_END;
TASK_TEST_ON_ONE_AND_FOUR(a_permit_can_be_given_to_a_child)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_semaphore_counts_its_permits),
        cmocka_unit_test(test_a_mutex_goes_to_the_longest_waiter),
        cmocka_unit_test(test_a_lock_is_given_up_however_its_task_ends),
        cmocka_unit_test(test_a_lock_is_given_up_however_its_task_ends_across_workers),
        cmocka_unit_test(test_a_race_takes_one_lock),
        cmocka_unit_test(test_closing_fails_the_waiters_and_outlasts_no_lock),
        cmocka_unit_test(test_closing_fails_the_waiters_and_outlasts_no_lock_across_workers),
        cmocka_unit_test(test_limits_hold_under_contention),
        cmocka_unit_test(test_limits_hold_under_contention_across_workers),
        cmocka_unit_test(test_a_permit_can_be_given_to_a_child),
        cmocka_unit_test(test_a_permit_can_be_given_to_a_child_across_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
