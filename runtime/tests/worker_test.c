/* Tasks across workers. */
#include <sched.h>
#include <stdatomic.h>

#include "journal.h"

WF_TASK(mark_worker, { _Atomic unsigned *seen; }) {
    *self->seen |= 1U << wf_worker_index();
}
WF_END;

WF_TASK(a_call_can_run_on_one_worker_or_on_all, { _Atomic unsigned seen; }) {
    WF_TRY(wf_on_worker(2, wf_call(mark_worker, &self->seen)));
    EXPECT_EQUAL(self->seen, 4);

    WF_TRY(wf_on_every_worker(wf_call(mark_worker, &self->seen)));
    EXPECT_EQUAL(self->seen, 15);

    EXPECT_RESULT(WF_INVALID, wf_on_worker(4, wf_call(mark_worker, &self->seen)));
}
WF_END;
TASK_TEST(a_call_can_run_on_one_worker_or_on_all, 4)

WF_TASK(fail_here, {}) {
    WF_RETURN(wf_fail(WF_DENIED, "on worker %d", wf_worker_index()));
}
WF_END;

WF_TASK(spawn_a_failure, {}) {
    wf_spawn(fail_here);
    WF_TRY(wf_never());
}
WF_END;

WF_TASK(a_failure_comes_home_with_its_message, {}) {
    EXPECT_RESULT(WF_DENIED, wf_on_worker(3, wf_scope(wf_call(spawn_a_failure))));
    EXPECT_CONTAINS(wf_message(WF_DENIED), "on worker 3");
}
WF_END;
TASK_TEST(a_failure_comes_home_with_its_message, 4)

WF_TASK(count_slowly, { _Atomic int *count; }) {
    WF_TRY(wf_sleep(WF_MILLIS(1)));
    ++*self->count;
}
WF_END;

WF_TASK(hop, {
    int left;
    _Atomic int *started, *cleaned;
}) {
    WF_TRY(wf_finally(wf_call(count_slowly, self->cleaned)));
    ++*self->started;

    if (self->left == 0) WF_TRY(wf_never());
    WF_TRY(wf_on_worker((wf_worker_index() + 1) % wf_worker_count(),
                        wf_call(hop, self->left - 1, self->started, self->cleaned)));
}
WF_END;

WF_TASK(cancellation_crosses_workers_and_is_joined, {
    _Atomic int started, cleaned;
    wf_op op;
}) {
    self->op = wf_start(wf_call(hop, 9, &self->started, &self->cleaned));
    while (self->started < 10)
        WF_TRY(wf_sleep(WF_MICROS(100)));

    wf_cancel(self->op);
    EXPECT_RESULT(WF_CANCELLED, self->op);
    EXPECT_EQUAL(self->cleaned, 10);
}
WF_END;
TASK_TEST(cancellation_crosses_workers_and_is_joined, 4)

WF_TASK(cancel_other, { wf_task other; }) {
    WF_TRY(wf_cancel(self->other));
}
WF_END;

WF_TASK(a_task_can_be_cancelled_from_another_worker, {}) {
    WF_TRY(wf_on_worker(1, wf_call(cancel_other, wf_spawn_op(wf_never()))));
    WF_TRY(wf_children());
}
WF_END;
TASK_TEST(a_task_can_be_cancelled_from_another_worker, 4)

WF_TASK(close_from_afar, { wf_channel channel; }) {
    wf_close(self->channel);
    wf_close(self->channel);
}
WF_END;

WF_TASK(any_worker_can_close_a_shared_resource, {
    wf_channel channel;
    int item;
}) {
    WF_TRY(wf_channel_open(&(wf_channel_options){.item_size = sizeof(int)}, &self->channel));
    wf_spawn_op(wf_on_worker(1, wf_call(close_from_afar, self->channel)));
    EXPECT_RESULT(WF_CLOSED, wf_channel_receive(self->channel, &self->item));
}
WF_END;
TASK_TEST(any_worker_can_close_a_shared_resource, 4)

WF_TASK(spawn_from_afar, { wf_task scope; }) {
    wf_spawn_in(self->scope, wf_call(fail_here));
}
WF_END;

WF_TASK(distant_scope, {}) {
    WF_TRY(wf_on_worker(3, wf_call(spawn_from_afar, wf_self())));
}
WF_END;

WF_TASK(any_worker_can_spawn_into_a_scope, {}) {
    EXPECT_RESULT(WF_DENIED, wf_on_worker(1, wf_scope(wf_call(distant_scope))));
    EXPECT_CONTAINS(wf_message(WF_DENIED), "on worker 1");
}
WF_END;
TASK_TEST(any_worker_can_spawn_into_a_scope, 4)

/* Holds its worker until `count` of them run at once. */
WF_TASK(meet, {
    _Atomic int *present;
    int count;
    _Atomic unsigned *seen;
}) {
    *self->seen |= 1U << wf_worker_index();
    for (++*self->present; *self->present < self->count;)
        sched_yield();
}
WF_END;

WF_TASK(add_steals, { _Atomic uint64_t *steals; }) {
    *self->steals += wf_statistics().steals;
}
WF_END;

WF_TASK(idle_workers_take_portable_tasks, {
    _Atomic int present;
    _Atomic unsigned seen;
    _Atomic uint64_t steals;
}) {
    for (int index = 0; index < 4; index++)
        wf_spawn_portable(meet, &self->present, 4, &self->seen);
    WF_TRY(wf_children());
    EXPECT_EQUAL(self->seen, 15);

    WF_TRY(wf_on_every_worker(wf_call(add_steals, &self->steals)));
    EXPECT_EQUAL(self->steals, 3);
}
WF_END;
TASK_TEST(idle_workers_take_portable_tasks, 4)

static void let_thieves_try(void) {
    for (wf_time end = wf_now() + WF_MILLIS(5); wf_now() < end;)
        sched_yield();
}

WF_TASK(plain_pinned_and_cancelled_tasks_are_never_taken, { _Atomic unsigned seen, cancelled; }) {
    wf_spawn(mark_worker, &self->seen);
    wf_give(wf_spawn_portable(mark_worker, &self->seen), noted_resource("pin"));
    wf_cancel(wf_spawn_portable(mark_worker, &self->cancelled));
    let_thieves_try();

    WF_TRY(wf_children());
    EXPECT_EQUAL(self->seen, 1);
    EXPECT_EQUAL(self->cancelled, 0);
    EXPECT_JOURNAL("pin");
}
WF_END;
TASK_TEST(plain_pinned_and_cancelled_tasks_are_never_taken, 4)

static const char near_key, far_key;

WF_TASK(check_ancestry, { int hops; }) {
    if (self->hops > 0) {
        WF_TRY(wf_local_set(&near_key, self));
        WF_TRY(
            wf_on_worker(self->hops % wf_worker_count(), wf_call(check_ancestry, self->hops - 1)));
        EXPECT(wf_local_get(&near_key) == self);
        WF_RETURN(WF_OK);
    }

    {
        uint32_t path[3];
        EXPECT_EQUAL(wf_task_path(path, 3), 4);
        EXPECT(path[0] == 2 && path[1] == 1 && path[2] == 1);
    }
    EXPECT_EQUAL(((check_ancestry_frame *)wf_local_get(&near_key))->hops, 1);
    EXPECT(wf_local_get(&far_key) == &far_key);
    EXPECT(wf_local_get(self) == NULL);
}
WF_END;

WF_TASK(paths_and_locals, {}) {
    EXPECT_EQUAL(wf_task_path(NULL, 0), 0);
    WF_TRY(wf_local_set(&far_key, (void *)&far_key));

    wf_spawn_op(wf_always(WF_OK));
    WF_TRY(wf_portable(wf_call(check_ancestry, 3)));
    EXPECT(wf_local_get(&near_key) == NULL);
}
WF_END;

static void test_paths_and_locals_are_the_same_on_any_worker(void **state) {
    (void)state;
    RUN_TASK(1, paths_and_locals);
    RUN_TASK(4, paths_and_locals);
}

WF_TASK(shield_everywhere, { _Atomic unsigned *seen; }) {
    wf_cancel(wf_self());
    WF_TRY(wf_on_every_worker(wf_shield(wf_call(mark_worker, self->seen))));
}
WF_END;

WF_TASK(spawn_shielded, {
    wf_task parent;
    _Atomic unsigned *seen;
}) {
    wf_spawn_in(self->parent, wf_shield(wf_call(mark_worker, self->seen)));
}
WF_END;

WF_TASK(adopt_while_cancelled, { _Atomic unsigned *seen; }) {
    wf_cancel(wf_self());
    WF_TRY(wf_shield(wf_on_worker(1, wf_call(spawn_shielded, wf_self(), self->seen))));
}
WF_END;

WF_TASK(a_shield_goes_with_its_call_to_other_workers, { _Atomic unsigned everywhere, spawned; }) {
    EXPECT_RESULT(WF_OK, wf_call(shield_everywhere, &self->everywhere));
    EXPECT_EQUAL(self->everywhere, 15);

    EXPECT_RESULT(WF_OK, wf_call(adopt_while_cancelled, &self->spawned));
    EXPECT_EQUAL(self->spawned, 1);
}
WF_END;
TASK_TEST(a_shield_goes_with_its_call_to_other_workers, 4)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_call_can_run_on_one_worker_or_on_all),
        cmocka_unit_test(test_a_failure_comes_home_with_its_message),
        cmocka_unit_test(test_cancellation_crosses_workers_and_is_joined),
        cmocka_unit_test(test_a_task_can_be_cancelled_from_another_worker),
        cmocka_unit_test(test_any_worker_can_close_a_shared_resource),
        cmocka_unit_test(test_any_worker_can_spawn_into_a_scope),
        cmocka_unit_test(test_idle_workers_take_portable_tasks),
        cmocka_unit_test(test_plain_pinned_and_cancelled_tasks_are_never_taken),
        cmocka_unit_test(test_paths_and_locals_are_the_same_on_any_worker),
        cmocka_unit_test(test_a_shield_goes_with_its_call_to_other_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
