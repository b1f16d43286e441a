/* Cancellation, shields and scopes. */
#include "journal.h"

WF_TASK(cancel_self, {}) {
    wf_cancel(wf_self());
    EXPECT(wf_cancelled());
    note("runs");

    WF_TRY(wf_shield(note_after(2, "shielded", WF_OK)));
    EXPECT_RESULT(WF_TIMED_OUT, wf_shield(wf_within(0, note_when_cancelled("deadline"))));
    wf_spawn_op(note_after(0, "late child", WF_OK));

    WF_TRY(note_after(0, "late call", WF_OK));
    note("unreachable");
}
WF_END;

WF_TASK(cancellation_is_sticky_and_seen_at_the_next_unshielded_wait, {}) {
    EXPECT_RESULT(WF_CANCELLED, wf_call(cancel_self));
    EXPECT_JOURNAL("runs shielded deadline");
}
WF_END;
TASK_TEST(cancellation_is_sticky_and_seen_at_the_next_unshielded_wait, 1)

WF_TASK(handle_errors, {
    wf_op op;
    wf_status status;
}) {
    WF_AWAIT(self->status, self->op);
    note("handled");
}
WF_END;

WF_TASK(awaiting_what_another_cancelled_cancels_the_waiter, { wf_op inner, outer; }) {
    self->inner = wf_sleep(WF_FOREVER);
    self->outer = wf_start(wf_call(handle_errors, self->inner));
    WF_TRY(wf_pause());

    wf_cancel(self->inner);
    EXPECT_EQUAL(wf_op_state_of(self->inner), WF_OP_CANCELLED);
    EXPECT_RESULT(WF_CANCELLED, self->outer);
    EXPECT_JOURNAL("");

    wf_cancel(self->inner);
    EXPECT(!wf_cancelled());
}
WF_END;
TASK_TEST(awaiting_what_another_cancelled_cancels_the_waiter, 1)

WF_TASK(observe, { wf_status status; }) {
    WF_RESULT(self->status, wf_never());
    note("unreachable");
}
WF_END;

WF_TASK(result_does_not_survive_the_waiters_own_cancellation, {}) {
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(0, wf_call(observe)));
    EXPECT_JOURNAL("");
}
WF_END;
TASK_TEST(result_does_not_survive_the_waiters_own_cancellation, 1)

WF_TASK(leave_a_child, {}) {
    wf_spawn_op(note_when_cancelled("child"));
}
WF_END;

WF_TASK(a_task_whose_children_were_cut_short_does_not_succeed, {}) {
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(1), wf_call(leave_a_child)));
    EXPECT_JOURNAL("child");
}
WF_END;
TASK_TEST(a_task_whose_children_were_cut_short_does_not_succeed, 1)

WF_TASK(a_discarded_call_is_joined_by_the_next_wait, { wf_op op; }) {
    self->op = wf_start(note_when_cancelled("stopped"));
    WF_TRY(wf_pause());

    wf_discard(self->op);
    WF_TRY(wf_always(WF_OK));
    EXPECT_JOURNAL("stopped");
}
WF_END;
TASK_TEST(a_discarded_call_is_joined_by_the_next_wait, 1)

WF_TASK(fail_in_the_middle, {}) {
    wf_spawn_op(note_when_cancelled("sibling"));
    wf_spawn_op(note_after(1, "failure", WF_DENIED));
    WF_TRY(wf_never());
}
WF_END;

WF_TASK(a_scope_fails_fast_and_waits_for_all_cleanup, {}) {
    EXPECT_RESULT(WF_DENIED, wf_scope(wf_call(fail_in_the_middle)));
    EXPECT_CONTAINS(wf_message(WF_DENIED), "failure");
    EXPECT_JOURNAL("failure sibling");
    EXPECT(!wf_cancelled() && logged_text()[0] == '\0');
}
WF_END;
TASK_TEST(a_scope_fails_fast_and_waits_for_all_cleanup, 1)

WF_TASK(fail_out_of_order, { wf_status body; }) {
    wf_spawn_op(wf_shield(note_after(4, "one", WF_NOT_FOUND)));
    wf_spawn_op(note_after(0, "two", WF_DENIED));
    wf_spawn_op(wf_shield(note_after(6, "three", WF_EXISTS)));

    WF_TRY(wf_shield(wf_children()));
    wf_spawn_op(note_after(0, "late", WF_OK));
    WF_RETURN(self->body);
}
WF_END;

WF_TASK(the_least_path_decides_a_scopes_error, {}) {
    EXPECT_RESULT(WF_NOT_FOUND, wf_scope(wf_call(fail_out_of_order, WF_OK)));
    EXPECT_CONTAINS(wf_message(WF_NOT_FOUND), "one");
    EXPECT_JOURNAL("two one three");

    EXPECT_RESULT(WF_INVALID, wf_scope(wf_call(fail_out_of_order, WF_INVALID)));
    EXPECT_JOURNAL("two one three");
}
WF_END;
TASK_TEST(the_least_path_decides_a_scopes_error, 1)

WF_TASK(cancel_one_child, {}) {
    wf_cancel(wf_spawn_op(note_after(0, "cancelled", WF_OK)));
    wf_spawn_op(note_after(3, "other", WF_OK));
}
WF_END;

WF_TASK(a_cancelled_child_is_no_failure_of_its_scope, {}) {
    WF_TRY(wf_scope(wf_call(cancel_one_child)));
    EXPECT_JOURNAL("other");
}
WF_END;
TASK_TEST(a_cancelled_child_is_no_failure_of_its_scope, 1)

WF_TASK(spawn_upwards, { wf_task scope; }) {
    wf_spawn_in(self->scope, note_after(3, "outlived", WF_DENIED));
}
WF_END;

WF_TASK(outer_scope, { wf_task *scope; }) {
    *self->scope = wf_self();
    WF_TRY(wf_call(spawn_upwards, wf_self()));
    note("returned");
}
WF_END;

WF_TASK(work_spawned_into_a_scope_belongs_to_that_scope, { wf_task scope; }) {
    EXPECT_RESULT(WF_DENIED, wf_scope(wf_call(outer_scope, &self->scope)));
    EXPECT_JOURNAL("returned outlived");

    WF_TRY(wf_call(spawn_upwards, self->scope));
    EXPECT_CONTAINS(logged_text(), "the parent has ended");
    EXPECT_JOURNAL("");
}
WF_END;
TASK_TEST(work_spawned_into_a_scope_belongs_to_that_scope, 1)

WF_TASK(a_stale_handle_does_not_reach_the_operation_that_has_its_node, {
    wf_channel channel;
    wf_op earlier, later;
    long item;
}) {
    WF_TRY(wf_channel_open(&(wf_channel_options){.item_size = sizeof(long), .capacity = 1},
                           &self->channel));
    self->earlier = wf_channel_send(self->channel, &(long){7});
    WF_TRY(self->earlier);
    EXPECT_EQUAL(wf_op_state_of(self->earlier), WF_OP_TAKEN);
    EXPECT_EQUAL(wf_statistics().live.operations, 0);

    self->later = wf_channel_receive(self->channel, &self->item);
    EXPECT(self->later.handle.node == self->earlier.handle.node);
    wf_cancel(self->earlier);
    WF_TRY(self->later);
    EXPECT_EQUAL(self->item, 7);
}
WF_END;
TASK_TEST(a_stale_handle_does_not_reach_the_operation_that_has_its_node, 1)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cancellation_is_sticky_and_seen_at_the_next_unshielded_wait),
        cmocka_unit_test(test_awaiting_what_another_cancelled_cancels_the_waiter),
        cmocka_unit_test(test_result_does_not_survive_the_waiters_own_cancellation),
        cmocka_unit_test(test_a_task_whose_children_were_cut_short_does_not_succeed),
        cmocka_unit_test(test_a_discarded_call_is_joined_by_the_next_wait),
        cmocka_unit_test(test_a_scope_fails_fast_and_waits_for_all_cleanup),
        cmocka_unit_test(test_the_least_path_decides_a_scopes_error),
        cmocka_unit_test(test_a_cancelled_child_is_no_failure_of_its_scope),
        cmocka_unit_test(test_work_spawned_into_a_scope_belongs_to_that_scope),
        cmocka_unit_test(test_a_stale_handle_does_not_reach_the_operation_that_has_its_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
