/* Who has a stream and its bytes: leases, loans, and what its owner's end does to it. */
#include "stream_ends.h"

enum {
    LARGE = 3 << 20
};

/* ---- Leases and loans ---- */

WF_TASK(read_once, {
    wf_stream stream;
    wf_bytes data;
}) {
    WF_TRY(wf_read(self->stream, &self->data));
}
WF_END;

WF_TASK(a_second_read_is_busy_until_the_first_is_cancelled, {
    stream_ends ends;
    wf_bytes data;
    wf_op first;
}) {
    OPEN_ENDS();
    self->first = wf_start(wf_call(read_once, FAR));
    WF_TRY(wf_pause());
    EXPECT_EQUAL(wf_statistics().live.leases, 1);
    EXPECT_RESULT(WF_BUSY, wf_read(FAR, &self->data));
    EXPECT_RESULT(WF_BUSY, wf_readable(FAR));

    wf_cancel(self->first);
    EXPECT_EQUAL(wf_statistics().live.leases, 0);
    WF_TRY(wf_write(NEAR, wf_string("mine")));
    WF_TRY(wf_read(FAR, &self->data));
    EXPECT_BYTES(self->data, "mine");
}
WF_END;

WF_TASK(two_reads_in_one_wait_are_busy, {
    stream_ends ends;
    wf_bytes data;
    int winner;
}) {
    OPEN_ENDS();
    EXPECT_RESULT(WF_BUSY, wf_race(&self->winner, wf_readable(FAR), wf_read(FAR, &self->data)));
    EXPECT_EQUAL(self->winner, 1);
}
WF_END;

WF_TASK(a_second_write_is_busy_and_a_read_is_not, {
    stream_ends ends;
    wf_bytes data;
    wf_op first;
}) {
    OPEN_ENDS();
    self->first = wf_start(write_numbered(NEAR, UINT64_MAX));
    WF_TRY(wf_pause());
    EXPECT_RESULT(WF_BUSY, wf_write(NEAR, wf_string("x")));
    EXPECT_RESULT(WF_BUSY, wf_flush(NEAR));

    WF_TRY(wf_write(FAR, wf_string("back")));
    WF_TRY(wf_read(NEAR, &self->data));
    EXPECT_BYTES(self->data, "back");
    wf_abort(NEAR);
    EXPECT_RESULT(WF_CLOSED, self->first);
}
WF_END;

WF_TASK(closing_wakes_the_waiters_and_leaves_a_stale_handle, {
    stream_ends ends;
    wf_bytes data;
    wf_op reading, watching;
}) {
    OPEN_ENDS();
    self->reading = wf_start(wf_call(read_once, FAR));
    self->watching = wf_start(wf_all(wf_broken(FAR)));
    WF_TRY(wf_pause());
    wf_close(FAR);
    wf_close(FAR);

    EXPECT_RESULT(WF_CLOSED, self->reading);
    EXPECT_RESULT(WF_CLOSED, self->watching);
    EXPECT_RESULT(WF_CLOSED, wf_write(FAR, wf_string("x")));
    EXPECT_EQUAL(wf_stream_peek(FAR, &self->data), WF_CLOSED);
    EXPECT_EQUAL(wf_half_close(FAR), WF_CLOSED);
    WF_TRY(read_numbered(NEAR, 0));
}
WF_END;

WF_TASK(detaching_wakes_the_waiters_and_frees_their_leases, {
    stream_ends ends;
    wf_stream held;
    wf_bytes data;
    wf_op reading, watching;
}) {
    OPEN_ENDS();
    self->reading = wf_start(wf_call(read_once, FAR));
    self->watching = wf_start(wf_all(wf_broken(FAR)));
    WF_TRY(wf_pause());
    self->held.handle = wf_resource_detach(FAR.handle);
    WF_TRY(wf_give(wf_self(), self->held));

    EXPECT_RESULT(WF_CLOSED, self->reading);
    EXPECT_RESULT(WF_CLOSED, self->watching);
    WF_TRY(wf_write(NEAR, wf_string("x")));
    WF_TRY(wf_read(self->held, &self->data));
    EXPECT_BYTES(self->data, "x");
}
WF_END;

WF_TASK(read_then_abort, { wf_stream stream; }) {
    WF_TRY(wf_call(read_once, self->stream));
    wf_abort(self->stream);
}
WF_END;

WF_TASK(a_loan_outlasts_what_other_tasks_do, {
    stream_ends ends, other;
    wf_bytes data;
}) {
    OPEN_ENDS();
    WF_TRY(wf_write(NEAR, wf_string("keep this")));
    WF_TRY(wf_read(FAR, &self->data));

    WF_TRY(wf_write(NEAR, wf_string("not this!")));
    WF_TRY(wf_call(read_then_abort, FAR));
    WF_TRY(open_ends(&self->other));
    WF_TRY(wf_write(self->other.near, wf_string("nor this!")));
    WF_TRY(wf_call(read_once, self->other.far));
    EXPECT_BYTES(self->data, "keep this");
}
WF_END;

WF_TASK(release_loan, { wf_stream stream; }) {
    wf_read_release(self->stream);
}
WF_END;

WF_TASK(a_release_ends_only_its_own_tasks_loan, {
    stream_ends ends;
    wf_bytes line;
}) {
    OPEN_ENDS();
    WF_TRY(wf_write(NEAR, wf_string("one\ntwo\n")));
    WF_TRY(wf_read_line(FAR, 10, &self->line));
    wf_read_release(FAR);
    wf_read_release(FAR);

    WF_TRY(wf_read_line(FAR, 10, &self->line));
    WF_TRY(wf_call(release_loan, FAR));
    EXPECT_BYTES(self->line, "two");
}
WF_END;

/* ---- The end of the owner ---- */

WF_TASK(write_then_end, {
    wf_stream stream;
    uint64_t size;
    wf_status status;
}) {
    WF_TRY(wf_stream_put(self->stream, numbered_bytes(0, 1)));
    for (uint64_t at = 1; at < self->size; at += 1 << 16) {
        wf_stream_put(self->stream, numbered_bytes(at, self->size - at));
    }
    WF_RETURN(self->status);
}
WF_END;

static wf_op owner_that_ends(wf_stream stream, uint64_t size, wf_status status) {
    wf_op call = wf_call(write_then_end, stream, size, status);
    wf_give(call, stream);
    return call;
}

WF_TASK(success_flushes_the_stream, { stream_ends ends; }) {
    OPEN_ENDS();
    WF_TRY(wf_all(owner_that_ends(NEAR, LARGE, WF_OK), read_numbered(FAR, LARGE)));
}
WF_END;

WF_TASK(failure_resets_the_peer, { stream_ends ends; }) {
    OPEN_ENDS();
    EXPECT_RESULT(WF_FAILED, owner_that_ends(NEAR, 100, WF_FAILED));
    EXPECT_RESULT(WF_RESET, wf_broken(FAR));
    EXPECT_RESULT(WF_RESET, read_numbered(FAR, 100));
    EXPECT_CONTAINS(wf_message(WF_RESET), "read from ");
    EXPECT_RESULT(WF_RESET, wf_write(FAR, wf_string("x")));
}
WF_END;

WF_TASK(a_failed_flush_fails_the_owner, { stream_ends ends; }) {
    OPEN_ENDS();
    WF_TRY(wf_stream_set_stall_timeout(NEAR, WF_MILLIS(20)));
    EXPECT_RESULT(WF_TIMED_OUT, owner_that_ends(NEAR, 4 * LARGE, WF_OK));
    EXPECT_RESULT(WF_RESET, read_numbered(FAR, 4 * LARGE));
}
WF_END;

WF_TASK(writing_to_a_peer_that_has_left_fails, { stream_ends ends; }) {
    OPEN_ENDS();
    wf_close(FAR);
    EXPECT_RESULT(WF_RESET, write_numbered(NEAR, UINT64_MAX));
    EXPECT_CONTAINS(wf_message(WF_RESET), "write to ");
}
WF_END;

WF_TASK(a_close_still_sends_the_queue, {
    stream_ends ends;
    uint64_t written;
}) {
    OPEN_ENDS();
    WF_TRY(write_until_full(NEAR, &self->written));
    wf_close(NEAR);
    WF_TRY(read_numbered(FAR, self->written));
}
WF_END;

/* ---- Memory ---- */

WF_TASK(use_everything, {
    stream_ends ends;
    wf_bytes data;
    int winner;
}) {
    WF_TRY(wf_write(NEAR, wf_string("line\n")));
    WF_TRY(wf_write_borrowed(NEAR, numbered_bytes(0, 40000), NULL, NULL));
    WF_TRY(wf_race(&self->winner, wf_broken(FAR), wf_read_line(FAR, 10, &self->data)));
    EXPECT_BYTES(self->data, "line");

    WF_TRY(wf_copy(FAR, FAR, 40000, NULL));
    wf_close(FAR);
    WF_TRY(read_numbered(NEAR, 40000));
}
WF_END;

WF_TASK(converse, { stream_ends ends; }) {
    OPEN_ENDS();
    WF_TRY(wf_race(NULL, wf_call(use_everything, self->ends), wf_broken(NEAR)));
}
WF_END;

WF_TASK(give_up_once_a_connection_is_dropped, { char unused; }) {
    while (!strstr(logged_text(), "a connection was dropped"))
        WF_TRY(wf_sleep(WF_MILLIS(5)));
    WF_RETURN(WF_NO_MEMORY);
}
WF_END;

WF_TASK(converse_with_a_failure, {
    size_t nth;
    bool *failed;
    wf_op fallback;
    wf_status status;
}) {
    self->fallback = wf_start(wf_call(give_up_once_a_connection_is_dropped));
    WF_TRY(wf_pause());

    wf_fail_allocation(self->nth);
    WF_AWAIT(self->status, wf_race(NULL, wf_call(converse), self->fallback));
    *self->failed = wf_fail_allocation(0) == 0;

    bool is_explained = self->status == WF_NO_MEMORY || self->status == WF_RESET;
    EXPECT(self->status == WF_OK || (*self->failed && is_explained));
}
WF_END;

static void test_any_allocation_may_fail_and_nothing_leaks(void **state) {
    (void)state;

    bool failed = true;
    for (size_t nth = 1; failed; nth++)
        RUN_TASK(1, converse_with_a_failure, .nth = nth, .failed = &failed);
}

TASK_TEST(a_second_read_is_busy_until_the_first_is_cancelled, 0)
TASK_TEST(two_reads_in_one_wait_are_busy, 0)
TASK_TEST(a_second_write_is_busy_and_a_read_is_not, 0)
TASK_TEST(closing_wakes_the_waiters_and_leaves_a_stale_handle, 0)
TASK_TEST(detaching_wakes_the_waiters_and_frees_their_leases, 0)
TASK_TEST(a_loan_outlasts_what_other_tasks_do, 0)
TASK_TEST(a_release_ends_only_its_own_tasks_loan, 0)
TASK_TEST(success_flushes_the_stream, 0)
TASK_TEST(failure_resets_the_peer, 0)
TASK_TEST(a_failed_flush_fails_the_owner, 0)
TASK_TEST(writing_to_a_peer_that_has_left_fails, 0)
TASK_TEST(a_close_still_sends_the_queue, 0)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_second_read_is_busy_until_the_first_is_cancelled),
        cmocka_unit_test(test_two_reads_in_one_wait_are_busy),
        cmocka_unit_test(test_a_second_write_is_busy_and_a_read_is_not),
        cmocka_unit_test(test_closing_wakes_the_waiters_and_leaves_a_stale_handle),
        cmocka_unit_test(test_detaching_wakes_the_waiters_and_frees_their_leases),
        cmocka_unit_test(test_a_loan_outlasts_what_other_tasks_do),
        cmocka_unit_test(test_a_release_ends_only_its_own_tasks_loan),
        cmocka_unit_test(test_success_flushes_the_stream),
        cmocka_unit_test(test_failure_resets_the_peer),
        cmocka_unit_test(test_a_failed_flush_fails_the_owner),
        cmocka_unit_test(test_writing_to_a_peer_that_has_left_fails),
        cmocka_unit_test(test_a_close_still_sends_the_queue),
        cmocka_unit_test(test_any_allocation_may_fail_and_nothing_leaks),
    };
    return run_on_each_kind(tests, WF_COUNT_OF(tests));
}
