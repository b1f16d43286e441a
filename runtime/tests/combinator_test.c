/* first, race, any, all and within. */
#include "journal.h"

WF_TASK(first_commits_the_leftmost_ready_part, { int winner; }) {
    EXPECT_RESULT(WF_DENIED,
                  wf_first(&self->winner, wf_never(), wf_always(WF_DENIED), wf_always(WF_OK)));
    EXPECT_EQUAL(self->winner, 1);
}
WF_END;
TASK_TEST(first_commits_the_leftmost_ready_part, 1)

WF_TASK(fair_first_takes_ready_parts_in_rotation, { int winner, round; }) {
    for (; self->round < 6; self->round++) {
        WF_TRY(wf_first_fair(&self->winner, wf_always(WF_OK), wf_never(), wf_always(WF_OK)));
        EXPECT_EQUAL(self->winner, self->round % 2 == 0 ? 2 : 0);
    }
}
WF_END;
TASK_TEST(fair_first_takes_ready_parts_in_rotation, 1)

WF_TASK(first_leaves_a_losing_call_running_to_be_watched_again, {
    wf_op slow;
    int winner, rounds;
}) {
    self->slow = note_after(20, "slow", WF_OK);

    do {
        WF_TRY(wf_first(&self->winner, self->slow, wf_pause()));
        self->rounds++;
    } while (self->winner != 0);

    EXPECT(self->rounds > 5);
    EXPECT_JOURNAL("slow");
}
WF_END;
TASK_TEST(first_leaves_a_losing_call_running_to_be_watched_again, 1)

WF_TASK(a_listening_loop_holds_constant_memory, {
    wf_op timer;
    size_t operations;
    int winner;
}) {
    self->timer = wf_sleep(WF_MILLIS(2));
    self->operations = wf_statistics().live.operations;

    /* It ends only if the timer keeps its deadline from round to round. */
    do {
        EXPECT_EQUAL(wf_statistics().live.operations, self->operations);
        WF_TRY(wf_first(&self->winner, self->timer, wf_within(WF_SECONDS(60), wf_never()),
                        wf_pause()));
    } while (self->winner != 0);
}
WF_END;
TASK_TEST(a_listening_loop_holds_constant_memory, 1)

WF_TASK(a_deadline_on_first_spares_what_it_only_watches, { wf_op stored; }) {
    self->stored = note_when_cancelled("stored");
    EXPECT_RESULT(WF_TIMED_OUT,
                  wf_within(0, wf_first(NULL, self->stored, note_when_cancelled("temporary"))));
    EXPECT_JOURNAL("temporary");
    EXPECT_EQUAL(wf_op_state_of(self->stored), WF_OP_WAITING);

    wf_cancel(self->stored);
    EXPECT_RESULT(WF_CANCELLED, self->stored);
    EXPECT_JOURNAL("stored");
}
WF_END;
TASK_TEST(a_deadline_on_first_spares_what_it_only_watches, 1)

WF_TASK(race_starts_parts_in_order_and_joins_the_losers, { int winner; }) {
    WF_TRY(wf_race(&self->winner, note_when_cancelled("a"), note_after(1, "b", WF_OK),
                   wf_race(NULL, note_when_cancelled("c"), wf_never())));
    EXPECT_EQUAL(self->winner, 1);
    EXPECT_JOURNAL("b a c");

    EXPECT_RESULT(WF_DENIED,
                  wf_race(NULL, note_after(1, "fails", WF_DENIED), note_after(9, "late", WF_OK)));
    EXPECT_JOURNAL("fails");
}
WF_END;
TASK_TEST(race_starts_parts_in_order_and_joins_the_losers, 1)

WF_TASK(race_waits_for_a_shielded_loser, {}) {
    WF_TRY(wf_race(NULL, wf_shield(wf_within(WF_SECONDS(60), note_after(5, "shielded", WF_OK))),
                   wf_pause()));
    EXPECT_JOURNAL("shielded");
}
WF_END;
TASK_TEST(race_waits_for_a_shielded_loser, 1)

WF_TASK(any_outlasts_failures_until_a_success, { int winner; }) {
    WF_TRY(wf_any(&self->winner, note_after(1, "a", WF_DENIED), note_when_cancelled("b"),
                  note_after(3, "c", WF_OK)));
    EXPECT_EQUAL(self->winner, 2);
    EXPECT_JOURNAL("a c b");

    EXPECT_RESULT(WF_EXISTS, wf_any(NULL, note_after(3, "last", WF_EXISTS), wf_always(WF_DENIED)));
    EXPECT_CONTAINS(wf_message(WF_EXISTS), "last");
    EXPECT_JOURNAL("last");
}
WF_END;
TASK_TEST(any_outlasts_failures_until_a_success, 1)

WF_TASK(all_cancels_the_rest_and_tells_how_far_it_got, { wf_status results[3]; }) {
    EXPECT_RESULT(WF_DENIED, wf_all_of(self->results, WF_PARTS(note_after(0, "done", WF_OK),
                                                               note_when_cancelled("stopped"),
                                                               note_after(2, "broke", WF_DENIED))));
    EXPECT_CONTAINS(wf_message(WF_DENIED), "broke");
    EXPECT_JOURNAL("done broke stopped");

    EXPECT_EQUAL(self->results[0], WF_OK);
    EXPECT_EQUAL(self->results[1], WF_CANCELLED);
    EXPECT_EQUAL(self->results[2], WF_DENIED);

    EXPECT_RESULT(WF_DENIED, wf_all(wf_always(WF_DENIED), note_after(0, "unstarted", WF_OK)));
    EXPECT_JOURNAL("");
}
WF_END;
TASK_TEST(all_cancels_the_rest_and_tells_how_far_it_got, 1)

WF_TASK(all_is_cancelled_with_any_of_its_parts, { wf_op part, all; }) {
    self->part = wf_sleep(WF_FOREVER);
    self->all = wf_start(wf_all(note_when_cancelled("other"), self->part));
    WF_TRY(wf_pause());

    wf_cancel(self->part);
    EXPECT_RESULT(WF_CANCELLED, self->all);
    EXPECT_JOURNAL("other");
}
WF_END;
TASK_TEST(all_is_cancelled_with_any_of_its_parts, 1)

WF_TASK(combinators_of_nothing_have_their_natural_results, {}) {
    WF_TRY(wf_all_of(NULL, NULL, 0));
    EXPECT_RESULT(WF_INVALID, wf_any_of(NULL, NULL, 0));
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(0, wf_race_of(NULL, NULL, 0)));
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(0, wf_first_of(NULL, wf_op_mark(), NULL, 0)));
}
WF_END;
TASK_TEST(combinators_of_nothing_have_their_natural_results, 1)

WF_TASK(within_waits_until_the_work_has_stopped, {}) {
    EXPECT_RESULT(
        WF_TIMED_OUT,
        wf_within(WF_MILLIS(1), wf_all(note_when_cancelled("a"),
                                       wf_any(NULL, note_when_cancelled("b"), wf_never()))));
    EXPECT_CONTAINS(wf_message(WF_TIMED_OUT), "timed out after 1 ms");
    EXPECT_JOURNAL("a b");
    EXPECT(!wf_cancelled());
}
WF_END;
TASK_TEST(within_waits_until_the_work_has_stopped, 1)

WF_TASK(within_reports_work_that_succeeds_all_the_same, { int winner; }) {
    WF_TRY(wf_within(0, wf_always(WF_OK)));
    WF_TRY(wf_within(0, wf_shield(wf_sleep(WF_MILLIS(1)))));
    WF_TRY(wf_within(0, wf_race(&self->winner, wf_never(), wf_shield(wf_sleep(WF_MILLIS(1))))));
    EXPECT_EQUAL(self->winner, 1);
}
WF_END;
TASK_TEST(within_reports_work_that_succeeds_all_the_same, 1)

WF_TASK(long_deadline, { wf_status status; }) {
    WF_AWAIT(self->status, wf_within(WF_SECONDS(60), wf_never()));
    note("unreachable");
}
WF_END;

WF_TASK(an_outer_deadline_is_not_mistaken_for_an_inner_one, {}) {
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(0, wf_call(long_deadline)));
    EXPECT_JOURNAL("");
}
WF_END;
TASK_TEST(an_outer_deadline_is_not_mistaken_for_an_inner_one, 1)

WF_TASK(a_first_that_loses_a_first_gives_back_what_it_watched, {
    wf_op stored;
    size_t operations;
    int round;
}) {
    self->stored = note_when_cancelled("stored");
    self->operations = wf_statistics().live.operations;

    for (; self->round < 3; self->round++) {
        WF_TRY(wf_first(NULL, wf_within(WF_SECONDS(60), wf_first(NULL, self->stored, wf_never())),
                        wf_pause()));
        EXPECT_EQUAL(wf_statistics().live.operations, self->operations);
    }

    WF_TRY(wf_first(NULL, wf_first(NULL, self->stored, note_after(3, "temporary", WF_OK)),
                    wf_pause()));
    WF_TRY(note_after(9, "later", WF_OK));
    wf_cancel(self->stored);
    EXPECT_RESULT(WF_CANCELLED, self->stored);
    EXPECT_JOURNAL("temporary later stored");
}
WF_END;
TASK_TEST(a_first_that_loses_a_first_gives_back_what_it_watched, 1)

WF_TASK(a_first_inside_all_spares_what_it_only_watches, { wf_op stored; }) {
    self->stored = note_when_cancelled("stored");

    WF_TRY(wf_all(wf_first(NULL, self->stored, wf_pause()), wf_pause()));
    EXPECT_RESULT(WF_DENIED,
                  wf_all(wf_first(NULL, self->stored), note_after(1, "sibling", WF_DENIED)));
    EXPECT_RESULT(WF_DENIED, wf_all(wf_always(WF_DENIED), wf_first(NULL, self->stored)));
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(0, wf_all(wf_all(wf_first(NULL, self->stored)))));
    EXPECT_JOURNAL("sibling");
    EXPECT_EQUAL(wf_op_state_of(self->stored), WF_OP_WAITING);

    wf_cancel(self->stored);
    EXPECT_RESULT(WF_CANCELLED, self->stored);
    EXPECT_JOURNAL("stored");
}
WF_END;
TASK_TEST(a_first_inside_all_spares_what_it_only_watches, 1)

WF_TASK(watch_inside_all, { wf_op stored; }) {
    self->stored = note_when_cancelled("stored");
    WF_TRY(wf_all(wf_first(NULL, self->stored)));
}
WF_END;

WF_TASK(what_a_first_inside_all_watches_stops_with_its_task, {}) {
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(0, wf_call(watch_inside_all)));
    EXPECT_JOURNAL("stored");
}
WF_END;
TASK_TEST(what_a_first_inside_all_watches_stops_with_its_task, 1)

WF_TASK(cancelled_before_all, {}) {
    wf_cancel(wf_self());
    WF_TRY(wf_all(note_after(0, "unshielded", WF_OK),
                  wf_within(WF_SECONDS(60), wf_shield(note_after(1, "shielded", WF_OK)))));
}
WF_END;

WF_TASK(a_shield_holds_inside_an_all_that_is_cancelled_before_it_starts, {}) {
    EXPECT_RESULT(WF_CANCELLED, wf_call(cancelled_before_all));
    EXPECT_JOURNAL("shielded");
}
WF_END;
TASK_TEST(a_shield_holds_inside_an_all_that_is_cancelled_before_it_starts, 1)

WF_TASK(a_first_that_is_cancelled_before_it_starts_starts_nothing, { wf_op first; }) {
    self->first = wf_first(NULL, note_after(0, "part", WF_OK));
    wf_cancel(self->first);
    EXPECT_RESULT(WF_CANCELLED, self->first);
    EXPECT_JOURNAL("");
}
WF_END;
TASK_TEST(a_first_that_is_cancelled_before_it_starts_starts_nothing, 1)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_first_commits_the_leftmost_ready_part),
        cmocka_unit_test(test_fair_first_takes_ready_parts_in_rotation),
        cmocka_unit_test(test_first_leaves_a_losing_call_running_to_be_watched_again),
        cmocka_unit_test(test_a_listening_loop_holds_constant_memory),
        cmocka_unit_test(test_a_deadline_on_first_spares_what_it_only_watches),
        cmocka_unit_test(test_race_starts_parts_in_order_and_joins_the_losers),
        cmocka_unit_test(test_race_waits_for_a_shielded_loser),
        cmocka_unit_test(test_any_outlasts_failures_until_a_success),
        cmocka_unit_test(test_all_cancels_the_rest_and_tells_how_far_it_got),
        cmocka_unit_test(test_all_is_cancelled_with_any_of_its_parts),
        cmocka_unit_test(test_combinators_of_nothing_have_their_natural_results),
        cmocka_unit_test(test_within_waits_until_the_work_has_stopped),
        cmocka_unit_test(test_within_reports_work_that_succeeds_all_the_same),
        cmocka_unit_test(test_an_outer_deadline_is_not_mistaken_for_an_inner_one),
        cmocka_unit_test(test_a_first_that_loses_a_first_gives_back_what_it_watched),
        cmocka_unit_test(test_a_first_inside_all_spares_what_it_only_watches),
        cmocka_unit_test(test_what_a_first_inside_all_watches_stops_with_its_task),
        cmocka_unit_test(test_a_shield_holds_inside_an_all_that_is_cancelled_before_it_starts),
        cmocka_unit_test(test_a_first_that_is_cancelled_before_it_starts_starts_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
