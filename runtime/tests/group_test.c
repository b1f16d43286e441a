/* Groups, roots and tokens. */
#include <pthread.h>
#include <stdatomic.h>

#include <weft/primitive.h>
#include <weft/runtime.h>

#include "allocation_sweep.h"
#include "harness.h"

/* A primitive that is never ready, and counts itself in `*leases` while it waits. */
static wf_status never_commit(void *state) {
    (void)state;
    return WF_PENDING;
}

static void take_lease(void *state) {
    ++**(_Atomic int **)state;
}

static void return_lease(void *state) {
    --**(_Atomic int **)state;
}

static wf_op lease(_Atomic int *leases) {
    static const wf_op_kind kind = {
        .name = "lease", .commit = never_commit, .arm = take_lease, .withdraw = return_lease};

    wf_op op;
    _Atomic int **state = wf_op_make(&kind, sizeof leases, &op);
    if (state) *state = leases;
    return op;
}

WF_TASK(until_leases, {
    _Atomic int *leases;
    int count;
}) {
    while (*self->leases != self->count)
        WF_TRY(wf_sleep(WF_MICROS(100)));
}
WF_END;

WF_TASK(member, {
    wf_group group;
    _Atomic int *leases;
}) {
    EXPECT_RESULT(WF_CANCELLED, wf_in_group(self->group, lease(self->leases)));
}
WF_END;

WF_TASK(cancelling_frees_leases_at_once_and_leaves_the_group_open, {
    wf_group group;
    _Atomic int leases;
}) {
    WF_TRY(wf_group_open(WF_NO_ROOT, &self->group));
    wf_spawn(member, .group = self->group, .leases = &self->leases);
    wf_spawn(member, .group = self->group, .leases = &self->leases);
    WF_TRY(wf_pause());
    EXPECT_EQUAL(wf_group_count(self->group), 2);

    wf_group_cancel(self->group);
    EXPECT_EQUAL(self->leases, 0);
    EXPECT_EQUAL(wf_group_count(self->group), 0);
    EXPECT_RESULT(WF_OK, wf_in_group(self->group, wf_pause()));
}
WF_END;
TASK_TEST(cancelling_frees_leases_at_once_and_leaves_the_group_open, 0)

WF_TASK(set_flag, { bool *flag; }) {
    *self->flag = true;
    WF_TRY(wf_pause());
}
WF_END;

WF_TASK(a_closed_group_cancels_its_members_and_refuses_even_ready_work, {
    wf_group group;
    _Atomic int leases;
    wf_op made_before;
    bool ran;
}) {
    WF_TRY(wf_group_open(WF_NO_ROOT, &self->group));
    wf_spawn(member, .group = self->group, .leases = &self->leases);
    self->made_before = wf_in_group(self->group, wf_call(set_flag, .flag = &self->ran));
    WF_TRY(wf_pause());

    wf_close(self->group);
    wf_close(self->group);
    EXPECT_EQUAL(self->leases, 0);
    EXPECT_EQUAL(wf_group_count(self->group), 0);
    EXPECT_RESULT(WF_OK, wf_group_empty(self->group));
    EXPECT_RESULT(WF_CANCELLED, self->made_before);
    EXPECT_RESULT(WF_CLOSED, wf_in_group(self->group, wf_always(WF_OK)));
    EXPECT(!self->ran);
}
WF_END;
TASK_TEST(a_closed_group_cancels_its_members_and_refuses_even_ready_work, 0)

WF_TASK(a_root_covers_its_groups_and_a_group_only_itself, {
    wf_group root, one, other, late;
    _Atomic int leases;
}) {
    WF_TRY(wf_root_open(&self->root));
    WF_TRY(wf_group_open(self->root, &self->one));
    WF_TRY(wf_group_open(self->root, &self->other));
    EXPECT_RESULT(WF_INVALID, wf_group_open(self->one, &self->late));

    wf_spawn(member, .group = self->one, .leases = &self->leases);
    wf_spawn(member, .group = self->other, .leases = &self->leases);
    WF_TRY(wf_pause());
    EXPECT_EQUAL(wf_group_count(self->root), 2);

    wf_close(self->one);
    EXPECT_EQUAL(wf_group_count(self->root), 1);
    EXPECT_EQUAL(self->leases, 1);

    wf_close(self->root);
    EXPECT_EQUAL(self->leases, 0);
    EXPECT_RESULT(WF_CLOSED, wf_in_group(self->other, wf_pause()));
    EXPECT_RESULT(WF_CLOSED, wf_group_open(self->root, &self->late));
}
WF_END;
TASK_TEST(a_root_covers_its_groups_and_a_group_only_itself, 0)

WF_TASK(a_call_that_ended_has_left_and_keeps_its_result, {
    wf_group group;
    wf_op call;
    bool ran;
}) {
    WF_TRY(wf_group_open(WF_NO_ROOT, &self->group));
    self->call = wf_start(wf_in_group(self->group, wf_call(set_flag, .flag = &self->ran)));
    EXPECT_EQUAL(wf_group_count(self->group), 1);
    WF_TRY(wf_group_empty(self->group));
    EXPECT(self->ran);

    wf_close(self->group);
    EXPECT_RESULT(WF_OK, self->call);
}
WF_END;
TASK_TEST(a_call_that_ended_has_left_and_keeps_its_result, 0)

WF_TASK(leave_and_rejoin, { wf_group group; }) {
    WF_TRY(wf_in_group(self->group, wf_sleep(WF_MILLIS(1))));
    WF_TRY(wf_in_group(self->group, wf_never()));
}
WF_END;

WF_TASK(a_moment_without_members_is_enough_and_a_lost_wait_cancels_none, {
    wf_group group;
    wf_op empty;
}) {
    WF_TRY(wf_group_open(WF_NO_ROOT, &self->group));
    wf_spawn(leave_and_rejoin, .group = self->group);
    WF_TRY(wf_pause());
    WF_TRY(wf_group_empty(self->group));

    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(1), wf_group_empty(self->group)));
    EXPECT_EQUAL(wf_group_count(self->group), 1);
    wf_group_cancel(self->group);
}
WF_END;
TASK_TEST(a_moment_without_members_is_enough_and_a_lost_wait_cancels_none, 0)

WF_TASK(joining_waits_for_members_on_every_worker, {
    wf_group root, group;
    _Atomic int leases;
    int round;
}) {
    WF_TRY(wf_root_open(&self->root));
    WF_TRY(wf_group_open(self->root, &self->group));

    for (self->round = 0; self->round < 20; self->round++) {
        wf_spawn_op(
            wf_on_every_worker(wf_call(member, .group = self->group, .leases = &self->leases)));
        WF_TRY(wf_call(until_leases, .leases = &self->leases, .count = 4));
        EXPECT_EQUAL(wf_group_count(self->root), 4);

        WF_TRY(wf_group_cancel_and_join(self->round % 2 ? self->root : self->group));
        EXPECT_EQUAL(self->leases, 0);
        EXPECT_EQUAL(wf_group_count(self->group), 0);
    }
}
WF_END;
TASK_TEST(joining_waits_for_members_on_every_worker, 4)

WF_TASK(slow_to_stop, { bool *cleaned; }) {
    WF_TRY(wf_finally(wf_call(set_flag, .flag = self->cleaned)));
    WF_TRY(wf_finally(wf_sleep(WF_MILLIS(1))));
    WF_TRY(wf_never());
}
WF_END;

WF_TASK(joining_waits_for_the_finals_of_a_call, {
    wf_group group;
    bool cleaned;
}) {
    WF_TRY(wf_group_open(WF_NO_ROOT, &self->group));
    wf_spawn_op(wf_in_group(self->group, wf_call(slow_to_stop, .cleaned = &self->cleaned)));
    WF_TRY(wf_sleep(WF_MILLIS(1)));

    WF_TRY(wf_group_cancel_and_join(self->group));
    EXPECT(self->cleaned);
}
WF_END;
TASK_TEST(joining_waits_for_the_finals_of_a_call, 0)

/* ---- Within a group ---- */

WF_TASK(plain_waiter, { _Atomic int *leases; }) {
    EXPECT_RESULT(WF_CANCELLED, wf_race(NULL, lease(self->leases), wf_never()));
}
WF_END;

WF_TASK(cancel_descendants, {
    wf_group root;
    _Atomic int leases;
}) {
    wf_spawn_op(wf_on_every_worker(wf_call(plain_waiter, .leases = &self->leases)));
    WF_TRY(wf_call(until_leases, .leases = &self->leases, .count = wf_worker_count()));
    EXPECT_EQUAL(wf_group_count(wf_current_group()), wf_worker_count());
    EXPECT_EQUAL(wf_group_count(self->root), wf_worker_count());

    wf_group_cancel(wf_current_group());
    WF_TRY(wf_within(WF_SECONDS(60), wf_group_empty(wf_current_group())));
    EXPECT_EQUAL(self->leases, 0);

    wf_close(wf_current_group());
    EXPECT_RESULT(WF_CLOSED, wf_sleep(0));
    EXPECT_RESULT(WF_CLOSED, wf_children());
    EXPECT_RESULT(WF_CLOSED, wf_never());
}
WF_END;

WF_TASK(within_a_group, { wf_group root; }) {
    WF_TRY(wf_root_open(&self->root));
    WF_TRY(wf_within_group(self->root, wf_call(cancel_descendants, .root = self->root)));
    EXPECT(wf_current_group().handle.node == NULL);
}
WF_END;

static void test_the_waits_of_descendants_are_members(void **state) {
    (void)state;
    RUN_TASK(1, within_a_group);
    RUN_TASK(4, within_a_group);
}

WF_TASK(await_token, { wf_token token; }) {
    EXPECT_RESULT(WF_OK, wf_token_cancelled(self->token));
}
WF_END;

WF_TASK(spare_some, {
    wf_group *group;
    wf_token token;
}) {
    *self->group = wf_current_group();
    WF_TRY(wf_token_open(&self->token));
    wf_spawn_op(wf_shield(wf_call(await_token, .token = self->token)));
    wf_spawn_op(wf_within_group(WF_NO_ROOT, wf_call(await_token, .token = self->token)));
    WF_TRY(wf_pause());

    EXPECT_EQUAL(wf_group_count(*self->group), 0);
    wf_group_cancel(*self->group);
    wf_token_cancel(self->token);
}
WF_END;

WF_TASK(a_shield_or_a_fresher_group_exempts_and_the_group_ends_with_its_call, { wf_group group; }) {
    WF_TRY(wf_within_group(WF_NO_ROOT, wf_call(spare_some, .group = &self->group)));
    EXPECT_RESULT(WF_CLOSED, wf_in_group(self->group, wf_pause()));
}
WF_END;
TASK_TEST(a_shield_or_a_fresher_group_exempts_and_the_group_ends_with_its_call, 0)

/* ---- Tokens ---- */

static wf_status wait_for_token(void *token) {
    EXPECT(wf_token_wait(*(wf_token *)token, WF_FOREVER));
    return WF_OK;
}

static void *cancel_after_a_while(void *token) {
    EXPECT(!wf_token_wait(*(wf_token *)token, WF_MILLIS(2)));
    EXPECT(!wf_token_is_cancelled(*(wf_token *)token));
    wf_token_cancel(*(wf_token *)token);
    return NULL;
}

WF_TASK(a_foreign_thread_cancels_a_token_for_tasks_and_jobs_for_good, {
    wf_token token;
    pthread_t thread;
    bool ran;
}) {
    WF_TRY(wf_token_open(&self->token));
    wf_spawn_op(wf_on_every_worker(wf_call(await_token, .token = self->token)));
    wf_spawn_op(wf_offload(wait_for_token, &self->token));
    pthread_create(&self->thread, NULL, cancel_after_a_while, &self->token);

    EXPECT_RESULT(WF_CANCELLED, wf_until(self->token, wf_never()));
    EXPECT_RESULT(WF_CANCELLED, wf_until(self->token, wf_call(set_flag, .flag = &self->ran)));
    EXPECT(wf_token_is_cancelled(self->token) && !self->ran);
    pthread_join(self->thread, NULL);
}
WF_END;
TASK_TEST(a_foreign_thread_cancels_a_token_for_tasks_and_jobs_for_good, 4)

WF_TASK(closing_a_token_cancels_it, {
    wf_token token;
    wf_op job;
}) {
    WF_TRY(wf_token_open(&self->token));
    self->job = wf_start(wf_offload(wait_for_token, &self->token));
    WF_TRY(wf_until(self->token, wf_sleep(WF_MILLIS(1))));

    wf_close(self->token);
    WF_TRY(self->job);
    EXPECT(wf_token_is_cancelled(self->token));
}
WF_END;
TASK_TEST(closing_a_token_cancels_it, 0)

WF_TASK(sleep_briefly, {}) {
    WF_TRY(wf_sleep(0));
}
WF_END;

WF_TASK(use_groups, {
    wf_group root;
    wf_token token;
}) {
    WF_TRY(wf_root_open(&self->root));
    WF_TRY(wf_token_open(&self->token));
    WF_TRY(wf_until(self->token, wf_within_group(self->root, wf_call(sleep_briefly))));
    WF_TRY(wf_in_group(self->root, wf_pause()));
    WF_TRY(wf_group_cancel_and_join(self->root));
}
WF_END;

static void test_any_allocation_may_fail(void **state) {
    (void)state;
    SWEEP_ALLOCATIONS(0, use_groups);
}

WF_TASK(joining_does_not_wait_for_a_cancelled_choice_to_be_awaited, {
    wf_group group;
    wf_op race, first;
}) {
    WF_TRY(wf_group_open(WF_NO_ROOT, &self->group));
    self->race = wf_start(wf_in_group(self->group, wf_race(NULL, wf_never(), wf_never())));
    self->first = wf_start(wf_in_group(self->group, wf_first(NULL, wf_never(), wf_never())));

    WF_TRY(wf_group_cancel_and_join(self->group));
    EXPECT_EQUAL(wf_group_count(self->group), 0);
    EXPECT_RESULT(WF_CANCELLED, self->race);
    EXPECT_RESULT(WF_CANCELLED, self->first);
}
WF_END;
TASK_TEST(joining_does_not_wait_for_a_cancelled_choice_to_be_awaited, 1)

WF_TASK(park, {}) {
    WF_TRY(wf_never());
}
WF_END;

WF_TASK(joining_waits_for_the_calls_of_a_race_that_nobody_awaits, {
    wf_group group;
    wf_op race;
}) {
    WF_TRY(wf_group_open(WF_NO_ROOT, &self->group));
    self->race = wf_start(wf_in_group(self->group, wf_race(NULL, wf_call(park), wf_call(park))));
    WF_TRY(wf_pause());

    WF_TRY(wf_group_cancel_and_join(self->group));
    EXPECT_EQUAL(wf_group_count(self->group), 0);
    EXPECT_RESULT(WF_CANCELLED, self->race);
}
WF_END;
TASK_TEST(joining_waits_for_the_calls_of_a_race_that_nobody_awaits, 1)

WF_TASK(hold_lease, { _Atomic int *leases; }) {
    EXPECT_RESULT(WF_CANCELLED, lease(self->leases));
}
WF_END;

WF_TASK(a_call_takes_its_group_to_other_workers, {
    wf_group root;
    _Atomic int leases;
}) {
    WF_TRY(wf_root_open(&self->root));
    wf_spawn_op(
        wf_on_worker(1, wf_within_group(self->root, wf_call(hold_lease, .leases = &self->leases))));
    wf_spawn_op(wf_on_every_worker(
        wf_within_group(self->root, wf_call(hold_lease, .leases = &self->leases))));

    WF_TRY(wf_call(until_leases, .leases = &self->leases, .count = 4));
    EXPECT_EQUAL(wf_group_count(self->root), 4);
    WF_TRY(wf_group_cancel_and_join(self->root));
    EXPECT_EQUAL(self->leases, 0);
}
WF_END;
TASK_TEST(a_call_takes_its_group_to_other_workers, 3)

WF_TASK(every_copy_of_a_shielded_call_is_in_its_group, {
    wf_group root;
    _Atomic int leases;
}) {
    WF_TRY(wf_root_open(&self->root));
    wf_spawn_op(wf_on_every_worker(
        wf_shield(wf_within_group(self->root, wf_call(hold_lease, .leases = &self->leases)))));

    WF_TRY(wf_call(until_leases, .leases = &self->leases, .count = 3));
    EXPECT_EQUAL(wf_group_count(self->root), 3);
    WF_TRY(wf_group_cancel_and_join(self->root));
}
WF_END;
TASK_TEST(every_copy_of_a_shielded_call_is_in_its_group, 3)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cancelling_frees_leases_at_once_and_leaves_the_group_open),
        cmocka_unit_test(test_a_closed_group_cancels_its_members_and_refuses_even_ready_work),
        cmocka_unit_test(test_a_root_covers_its_groups_and_a_group_only_itself),
        cmocka_unit_test(test_a_call_that_ended_has_left_and_keeps_its_result),
        cmocka_unit_test(test_a_moment_without_members_is_enough_and_a_lost_wait_cancels_none),
        cmocka_unit_test(test_joining_waits_for_members_on_every_worker),
        cmocka_unit_test(test_joining_waits_for_the_finals_of_a_call),
        cmocka_unit_test(test_the_waits_of_descendants_are_members),
        cmocka_unit_test(test_a_shield_or_a_fresher_group_exempts_and_the_group_ends_with_its_call),
        cmocka_unit_test(test_a_foreign_thread_cancels_a_token_for_tasks_and_jobs_for_good),
        cmocka_unit_test(test_closing_a_token_cancels_it),
        cmocka_unit_test(test_any_allocation_may_fail),
        cmocka_unit_test(test_joining_does_not_wait_for_a_cancelled_choice_to_be_awaited),
        cmocka_unit_test(test_joining_waits_for_the_calls_of_a_race_that_nobody_awaits),
        cmocka_unit_test(test_a_call_takes_its_group_to_other_workers),
        cmocka_unit_test(test_every_copy_of_a_shielded_call_is_in_its_group),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
