/* How a task ends: its operations, children, finals and resources. */
#include "journal.h"

WF_TASK(leave_everything_behind, {
    wf_status status;
    wf_op unconsumed;
}) {
    noted_resource("first");
    WF_TRY(wf_finally(note_after(2, "final", WF_OK)));
    noted_resource("last");

    self->unconsumed = wf_start(note_when_cancelled("unconsumed"));
    wf_spawn_op(self->status == WF_OK ? note_after(9, "child", WF_OK)
                                      : note_when_cancelled("child"));
    WF_TRY(wf_pause());
    WF_RETURN(self->status);
}
WF_END;

WF_TASK(success_joins_operations_then_awaits_children_then_unwinds, {}) {
    WF_TRY(wf_call(leave_everything_behind, .status = WF_OK));
    EXPECT_JOURNAL("unconsumed child last final first");
}
WF_END;
TASK_TEST(success_joins_operations_then_awaits_children_then_unwinds, 1)

WF_TASK(failure_cancels_the_children_and_still_unwinds, {}) {
    EXPECT_RESULT(WF_INVALID, wf_call(leave_everything_behind, .status = WF_INVALID));
    EXPECT_JOURNAL("unconsumed child last final first");
}
WF_END;
TASK_TEST(failure_cancels_the_children_and_still_unwinds, 1)

WF_TASK(spawning_final, {}) {
    EXPECT(!wf_cancelled());
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(0, wf_never()));
    wf_spawn_op(note_after(1, "spawned", WF_OK));
    note("final");
}
WF_END;

WF_TASK(wait_with_a_final, {}) {
    WF_TRY(wf_finally(wf_call(spawning_final)));
    WF_TRY(wf_never());
}
WF_END;

WF_TASK(a_final_is_shielded_and_may_wait_spawn_and_time_out, { wf_op op; }) {
    self->op = wf_start(wf_call(wait_with_a_final));
    WF_TRY(wf_pause());
    wf_cancel(self->op);
    WF_TRY(wf_pause());
    wf_cancel(self->op);

    EXPECT_RESULT(WF_CANCELLED, self->op);
    EXPECT_JOURNAL("final spawned");
}
WF_END;
TASK_TEST(a_final_is_shielded_and_may_wait_spawn_and_time_out, 1)

WF_TASK(end_with_a_failing_final, { wf_status status; }) {
    WF_TRY(wf_finally(note_after(0, "second", WF_OK)));
    WF_TRY(wf_finally(note_after(1, "cleanup", WF_DENIED)));
    if (self->status != WF_OK) WF_RETURN(wf_fail(self->status, "body"));
}
WF_END;

WF_TASK(a_failing_final_fails_a_success_but_hides_no_failure, {}) {
    EXPECT_RESULT(WF_DENIED, wf_call(end_with_a_failing_final, WF_OK));
    EXPECT_CONTAINS(wf_message(WF_DENIED), "cleanup");

    EXPECT_RESULT(WF_INVALID, wf_call(end_with_a_failing_final, WF_INVALID));
    EXPECT_CONTAINS(wf_message(WF_INVALID), "body");
    EXPECT_JOURNAL("cleanup second cleanup second");
}
WF_END;
TASK_TEST(a_failing_final_fails_a_success_but_hides_no_failure, 1)

WF_TASK(closing_early_happens_once, { wf_resource resource; }) {
    self->resource = noted_resource("closed");
    wf_close(self->resource);
    wf_close(self->resource);
    wf_abort(self->resource);

    EXPECT_JOURNAL("closed");
    EXPECT_EQUAL(wf_give(wf_self(), self->resource), WF_CLOSED);
}
WF_END;
TASK_TEST(closing_early_happens_once, 1)

WF_TASK(a_child_cancelled_before_its_first_line_releases_its_gift, { wf_task child; }) {
    self->child = wf_spawn_op(note_after(0, "ran", WF_OK));
    WF_TRY(wf_give(self->child, noted_resource("gift")));
    wf_cancel(self->child);

    WF_TRY(wf_children());
    EXPECT_JOURNAL("gift");

    EXPECT_EQUAL(wf_give(self->child, noted_resource("too late")), WF_CLOSED);
    EXPECT_JOURNAL("too late");
}
WF_END;
TASK_TEST(a_child_cancelled_before_its_first_line_releases_its_gift, 1)

WF_TASK(collect_results, { wf_status status; }) {
    WF_TRY(return_resource(1, "plain", WF_OK));
    WF_TRY(wf_within(WF_SECONDS(60), wf_race(NULL, return_resource(1, "winner", WF_OK),
                                             return_resource(1, "loser", WF_OK))));
    EXPECT_JOURNAL("loser");

    WF_TRY(wf_all(return_resource(0, "left", WF_OK), wf_all(return_resource(1, "right", WF_OK))));
    WF_AWAIT(self->status, return_resource(1, "failed", WF_INVALID));
    EXPECT_JOURNAL("failed");

    WF_AWAIT(self->status, wf_all(return_resource(0, "kept", WF_OK), wf_always(WF_INVALID)));
    EXPECT_JOURNAL("");
}
WF_END;

WF_TASK(results_pass_through_combinators_to_the_caller_alone, {}) {
    WF_TRY(wf_call(collect_results));
    EXPECT_JOURNAL("kept right left winner plain");
}
WF_END;
TASK_TEST(results_pass_through_combinators_to_the_caller_alone, 1)

WF_TASK(return_two_of_three, {}) {
    wf_give_back(noted_resource("one"));
    noted_resource("private");
    wf_give_back(noted_resource("two"));
}
WF_END;

WF_TASK(a_region_unwinds_only_what_came_after_it, { wf_resource region, outside; }) {
    self->outside = noted_resource("outside");
    WF_TRY(wf_region_open(&self->region));
    WF_TRY(wf_call(return_two_of_three));
    WF_TRY(wf_finally(note_after(1, "final", WF_OK)));

    WF_TRY(wf_region_close(self->region));
    EXPECT_JOURNAL("private final two one");
    EXPECT_RESULT(WF_CLOSED, wf_region_close(self->region));

    wf_close(self->outside);
    EXPECT_JOURNAL("outside");
}
WF_END;
TASK_TEST(a_region_unwinds_only_what_came_after_it, 1)

static wf_op slow_finish(void *state, wf_handle handle) {
    (void)handle;
    return note_after(2, "finish", *(wf_status *)state);
}

static void note_release(void *state, bool clean) {
    (void)state;
    note(clean ? "clean" : "aborted");
}

static const wf_resource_kind slow_kind = {
    .name = "slow", .finish = slow_finish, .release = note_release};

WF_TASK(hold_slow_resource, {
    wf_status finish, status;
    bool close_early;
    wf_resource resource;
}) {
    *(wf_status *)wf_resource_make(&slow_kind, sizeof(wf_status), &self->resource.handle) =
        self->finish;

    if (self->close_early) {
        wf_close(self->resource);
        EXPECT(!wf_resource_state(self->resource.handle, &slow_kind));
        note("closed");
    }
    WF_RETURN(self->status);
}
WF_END;

WF_TASK(only_success_or_an_early_close_finishes_a_resource, {}) {
    WF_TRY(wf_call(hold_slow_resource));
    EXPECT_JOURNAL("finish clean");

    EXPECT_RESULT(WF_RESET, wf_call(hold_slow_resource, .finish = WF_RESET));
    EXPECT_JOURNAL("finish aborted");

    EXPECT_RESULT(WF_INVALID, wf_call(hold_slow_resource, .status = WF_INVALID));
    EXPECT_JOURNAL("aborted");

    EXPECT_RESULT(WF_INVALID,
                  wf_call(hold_slow_resource, .status = WF_INVALID, .close_early = true));
    EXPECT_JOURNAL("closed finish clean");
}
WF_END;
TASK_TEST(only_success_or_an_early_close_finishes_a_resource, 1)

static void note_slot(void *value) {
    note(*(const char **)value);
}

WF_TASK(use_a_slot, {}) {
    static wf_worker_slot slot = {.size = sizeof(char *), .destroy = note_slot};
    const char **value = wf_worker_local(&slot);

    EXPECT(*value == NULL && value == wf_worker_local(&slot));
    *value = "slot";
    EXPECT(wf_task_alloc(100000, NULL) != NULL);
    noted_resource("main");
}
WF_END;

static void test_a_worker_local_value_lasts_for_one_run(void **state) {
    (void)state;
    RUN_TASK(1, use_a_slot);
    RUN_TASK(1, use_a_slot);
    assert_true(EXPECT_JOURNAL("main slot main slot"));
}

WF_TASK(open_slow_resource, { wf_resource *resource; }) {
    if (!wf_resource_make(&slow_kind, sizeof(wf_status), &self->resource->handle))
        WF_RETURN(WF_NO_MEMORY);
    wf_give_back(*self->resource);
}
WF_END;

WF_TASK(close_resource, { wf_resource *resource; }) {
    wf_close(*self->resource);
}
WF_END;

WF_TASK(a_part_of_all_may_close_what_an_earlier_part_gave_back, { wf_resource resource; }) {
    WF_TRY(wf_all(wf_call(open_slow_resource, &self->resource),
                  wf_call(close_resource, &self->resource), wf_pause()));
    EXPECT_JOURNAL("finish clean");
}
WF_END;
TASK_TEST(a_part_of_all_may_close_what_an_earlier_part_gave_back, 1)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_success_joins_operations_then_awaits_children_then_unwinds),
        cmocka_unit_test(test_failure_cancels_the_children_and_still_unwinds),
        cmocka_unit_test(test_a_final_is_shielded_and_may_wait_spawn_and_time_out),
        cmocka_unit_test(test_a_failing_final_fails_a_success_but_hides_no_failure),
        cmocka_unit_test(test_closing_early_happens_once),
        cmocka_unit_test(test_a_child_cancelled_before_its_first_line_releases_its_gift),
        cmocka_unit_test(test_results_pass_through_combinators_to_the_caller_alone),
        cmocka_unit_test(test_a_region_unwinds_only_what_came_after_it),
        cmocka_unit_test(test_only_success_or_an_early_close_finishes_a_resource),
        cmocka_unit_test(test_a_worker_local_value_lasts_for_one_run),
        cmocka_unit_test(test_a_part_of_all_may_close_what_an_earlier_part_gave_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
