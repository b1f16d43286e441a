/* Calls, spawns, and the order of turns. */
#include "journal.h"

WF_TASK(count_down, {
    int left;
    int *calls;
}) {
    ++*self->calls;
    if (self->left > 0) WF_TRY(wf_call(count_down, self->left - 1, self->calls));
}
WF_END;

WF_TASK(alternate, {
    const char *word;
    int round;
}) {
    for (; self->round < 2; self->round++) {
        note(self->word);
        WF_TRY(wf_pause());
    }
}
WF_END;

WF_TASK(making_a_call_does_nothing_until_it_is_awaited, { wf_op op; }) {
    self->op = note_after(0, "ran", WF_OK);
    WF_TRY(wf_pause());
    EXPECT_JOURNAL("");
    EXPECT_EQUAL(wf_op_state_of(self->op), WF_OP_MADE);

    WF_TRY(self->op);
    EXPECT_JOURNAL("ran");
    EXPECT_EQUAL(wf_op_state_of(self->op), WF_OP_TAKEN);
}
WF_END;
TASK_TEST(making_a_call_does_nothing_until_it_is_awaited, 1)

WF_TASK(a_started_call_runs_alone_and_keeps_its_result, { wf_op op; }) {
    self->op = wf_start(note_after(0, "why", WF_NOT_FOUND));
    EXPECT_EQUAL(wf_op_state_of(self->op), WF_OP_WAITING);

    WF_TRY(wf_pause());
    EXPECT_JOURNAL("why");
    EXPECT_EQUAL(wf_op_state_of(self->op), WF_OP_READY);

    wf_cancel(self->op);
    EXPECT_RESULT(WF_NOT_FOUND, self->op);
    EXPECT_CONTAINS(wf_message(WF_NOT_FOUND), "why");
    EXPECT_CONTAINS(wf_message(WF_DENIED), "permission denied");
}
WF_END;
TASK_TEST(a_started_call_runs_alone_and_keeps_its_result, 1)

WF_TASK(arguments_are_evaluated_once, { int evaluations, calls; }) {
    WF_TRY(wf_call(count_down, .left = self->evaluations++, .calls = &self->calls));
    WF_TRY(wf_first(NULL, wf_call(count_down, self->evaluations++, &self->calls), wf_never()));
    WF_TRY(wf_all(wf_call(count_down, self->evaluations++, &self->calls)));
    EXPECT_EQUAL(self->evaluations, 3);
}
WF_END;
TASK_TEST(arguments_are_evaluated_once, 1)

WF_TASK(calls_nest_deeper_than_the_stack_would_allow, { int calls; }) {
    WF_TRY(wf_call(count_down, 200000, &self->calls));
    EXPECT_EQUAL(self->calls, 200001);
}
WF_END;
TASK_TEST(calls_nest_deeper_than_the_stack_would_allow, 1)

WF_TASK(descend, {
    int left;
    bool *arrived;
}) {
    *self->arrived = self->left == 0;
    WF_TRY(self->left == 0 ? wf_never() : wf_call(descend, self->left - 1, self->arrived));
}
WF_END;

WF_TASK(a_deep_chain_of_calls_can_be_cancelled, {
    bool arrived;
    wf_op op;
}) {
    self->op = wf_start(wf_call(descend, 200000, &self->arrived));
    while (!self->arrived)
        WF_TRY(wf_pause());

    wf_cancel(self->op);
    EXPECT_RESULT(WF_CANCELLED, self->op);
}
WF_END;
TASK_TEST(a_deep_chain_of_calls_can_be_cancelled, 1)

WF_TASK(turns_go_in_order_of_arrival, {}) {
    wf_spawn(alternate, .word = "a");
    wf_spawn(alternate, .word = "b");
    note("parent");

    WF_TRY(wf_children());
    EXPECT_JOURNAL("parent a b a b");
}
WF_END;
TASK_TEST(turns_go_in_order_of_arrival, 1)

WF_TASK(a_ready_operation_does_not_suspend_until_the_budget_is_spent, {
    wf_task other;
    int waits;
}) {
    self->other = wf_spawn_op(note_after(0, "other", WF_OK));
    for (; wf_task_is_alive(self->other); self->waits++)
        WF_TRY(wf_always(WF_OK));

    EXPECT(self->waits > 10 && self->waits < 1000);
    EXPECT_JOURNAL("other");
}
WF_END;
TASK_TEST(a_ready_operation_does_not_suspend_until_the_budget_is_spent, 1)

WF_TASK(a_spawned_failure_is_logged_and_harms_nobody, {}) {
    wf_spawn_op(note_after(0, "broken", WF_INVALID));
    wf_spawn_op(note_after(2, "fine", WF_OK));

    WF_TRY(wf_children());
    EXPECT_JOURNAL("broken fine");
    EXPECT_CONTAINS(logged_text(), "task note_after failed: broken");
}
WF_END;
TASK_TEST(a_spawned_failure_is_logged_and_harms_nobody, 1)

WF_TASK(an_endless_spawning_loop_holds_constant_memory, {
    size_t tasks;
    int round, calls;
}) {
    self->tasks = wf_statistics().live.tasks;

    for (; self->round < 1000; self->round++) {
        wf_spawn(count_down, 0, &self->calls);
        WF_TRY(wf_pause());
        EXPECT_EQUAL(wf_statistics().live.tasks, self->tasks);
    }
    EXPECT(wf_statistics().turns >= 1000);
    EXPECT(wf_statistics().start_delay_samples > 0);
}
WF_END;
TASK_TEST(an_endless_spawning_loop_holds_constant_memory, 1)

WF_TASK(statistics_count_the_runnable_tasks, { int calls; }) {
    for (int index = 0; index < 5; index++)
        wf_spawn(count_down, 0, &self->calls);
    EXPECT_EQUAL(wf_statistics().queue_length, 5);
}
WF_END;
TASK_TEST(statistics_count_the_runnable_tasks, 1)

WF_TASK(check_alignment, {
    char before;
    long double wide;
    char large[100000];
}) {
    EXPECT_EQUAL((uintptr_t)&self->wide % _Alignof(long double), 0);
    self->large[sizeof self->large - 1]++;
    WF_TRY(wf_pause());
    EXPECT_EQUAL(self->large[sizeof self->large - 1], 1);
}
WF_END;

WF_TASK(check_small_alignment, { max_align_t wide; }) {
    EXPECT_EQUAL((uintptr_t)&self->wide % _Alignof(max_align_t), 0);
}
WF_END;

WF_TASK(frames_of_any_size_are_zeroed_and_aligned, {}) {
    for (int index = 0; index < 3; index++) {
        wf_spawn(check_alignment);
        wf_spawn(check_small_alignment);
    }
}
WF_END;
TASK_TEST(frames_of_any_size_are_zeroed_and_aligned, 1)

WF_TASK(pass_on, { wf_op op; }) {
    WF_TRY(self->op);
}
WF_END;

WF_TASK(a_child_can_await_what_its_parent_made, {}) {
    EXPECT_RESULT(WF_DENIED, wf_call(pass_on, wf_call(pass_on, note_after(1, "deep", WF_DENIED))));
    EXPECT_CONTAINS(wf_message(WF_DENIED), "deep");
    EXPECT_JOURNAL("deep");
}
WF_END;
TASK_TEST(a_child_can_await_what_its_parent_made, 1)

WF_TASK(a_constant_failure_keeps_its_message, { wf_op op; }) {
    self->op = wf_always(wf_fail(WF_INVALID, "port %d is too large", 70000));
    wf_fail(WF_INVALID, "something later");

    EXPECT_RESULT(WF_INVALID, wf_call(pass_on, self->op));
    EXPECT_CONTAINS(wf_message(WF_INVALID), "port 70000 is too large");
    EXPECT_RESULT(WF_FIRST_USER_ERROR - 7, wf_call(pass_on, wf_always(WF_FIRST_USER_ERROR - 7)));
}
WF_END;
TASK_TEST(a_constant_failure_keeps_its_message, 1)

WF_TASK(add_number, {
    uint64_t number;
    uint64_t *sum;
}) {
    *self->sum += self->number;
}
WF_END;

static uint64_t number_on_the_stack(void) {
    return (uintptr_t)__builtin_frame_address(0);
}

WF_TASK(a_number_is_not_taken_for_the_address_of_a_local, {
    uint64_t number, sum;
    int calls;
}) {
    /* Under wine the stack itself lies this low. */
    self->number = (uint32_t)number_on_the_stack();
    for (; self->calls < WF_CHECKED_CALLS; self->calls++)
        WF_TRY(wf_call(add_number, self->number, &self->sum));
    EXPECT_EQUAL(self->sum, self->number * WF_CHECKED_CALLS);

    /* As a peer might send, after enough guesses. */
    self->number = number_on_the_stack();
    self->sum = 0;
    WF_TRY(wf_call(add_number, self->number, &self->sum));
    EXPECT_EQUAL(self->sum, self->number);
}
WF_END;
TASK_TEST(a_number_is_not_taken_for_the_address_of_a_local, 1)

WF_TASK(spawn_a_service, {}) {
    wf_spawn_in(wf_service(), note_when_cancelled("service"));
    WF_TRY(wf_pause());
    WF_TRY(wf_pause());
    EXPECT_JOURNAL("");
}
WF_END;

static void test_the_service_scope_is_cancelled_after_main(void **state) {
    (void)state;
    RUN_TASK(1, spawn_a_service);
    assert_true(EXPECT_JOURNAL("service"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_making_a_call_does_nothing_until_it_is_awaited),
        cmocka_unit_test(test_a_started_call_runs_alone_and_keeps_its_result),
        cmocka_unit_test(test_arguments_are_evaluated_once),
        cmocka_unit_test(test_calls_nest_deeper_than_the_stack_would_allow),
        cmocka_unit_test(test_a_deep_chain_of_calls_can_be_cancelled),
        cmocka_unit_test(test_turns_go_in_order_of_arrival),
        cmocka_unit_test(test_a_ready_operation_does_not_suspend_until_the_budget_is_spent),
        cmocka_unit_test(test_a_spawned_failure_is_logged_and_harms_nobody),
        cmocka_unit_test(test_an_endless_spawning_loop_holds_constant_memory),
        cmocka_unit_test(test_statistics_count_the_runnable_tasks),
        cmocka_unit_test(test_frames_of_any_size_are_zeroed_and_aligned),
        cmocka_unit_test(test_a_child_can_await_what_its_parent_made),
        cmocka_unit_test(test_a_constant_failure_keeps_its_message),
        cmocka_unit_test(test_a_number_is_not_taken_for_the_address_of_a_local),
        cmocka_unit_test(test_the_service_scope_is_cancelled_after_main),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
