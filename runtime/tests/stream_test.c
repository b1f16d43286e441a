/* How every stream moves bytes: in order, under deadlines, and against backpressure. */
#include <stdlib.h>

#include <weft/buffer.h>

#include "stream_ends.h"

enum {
    LARGE = 3 << 20
};

/* ---- Moving bytes ---- */

WF_TASK(bytes_arrive_in_order_in_both_directions_at_once, { stream_ends ends; }) {
    OPEN_ENDS();
    WF_TRY(wf_all(write_and_half_close(NEAR, LARGE), read_numbered(FAR, LARGE),
                  write_and_half_close(FAR, LARGE), read_numbered(NEAR, LARGE)));
}
WF_END;

WF_TASK(a_half_close_ends_one_direction_only, {
    stream_ends ends;
    wf_bytes data;
}) {
    OPEN_ENDS();
    WF_TRY(wf_half_close(NEAR));
    EXPECT_RESULT(WF_CLOSED, wf_write(NEAR, wf_string("late")));
    WF_TRY(read_numbered(FAR, 0));
    WF_TRY(read_numbered(FAR, 0));

    WF_TRY(wf_write(FAR, wf_string("reply")));
    WF_TRY(wf_read(NEAR, &self->data));
    EXPECT_BYTES(self->data, "reply");
}
WF_END;

WF_TASK(write_large_and_small, {
    wf_stream stream;
    uint64_t written;
    wf_bytes piece;
}) {
    for (; self->written < LARGE; self->written += self->piece.size) {
        self->piece = numbered_bytes(self->written, self->written % 3 == 1 ? 10 : 65536);
        if (self->piece.size > LARGE - self->written) self->piece.size = LARGE - self->written;

        WF_TRY(wf_write(self->stream, self->piece));
        if (self->written % 5 < 2) WF_TRY(wf_flush(self->stream));
    }
    WF_TRY(wf_half_close(self->stream));
}
WF_END;

/* A large one may go at once, in whole or in part, unless it would overtake something. */
WF_TASK(large_and_small_writes_keep_their_order, { stream_ends ends; }) {
    OPEN_ENDS();
    WF_TRY(wf_all(wf_call(write_large_and_small, .stream = NEAR), read_numbered(FAR, LARGE)));
}
WF_END;

WF_TASK(large_writes_to_a_peer_that_has_aborted_fail_and_so_do_reads, {
    stream_ends ends;
    wf_status status;
    wf_bytes data;
}) {
    OPEN_ENDS();
    wf_abort(FAR);
    WF_TRY(wf_pause());

    while (self->status == WF_OK)
        WF_RESULT(self->status, wf_write(NEAR, numbered_bytes(0, 65536)));
    EXPECT_EQUAL(self->status, WF_RESET);
    EXPECT_RESULT(WF_RESET, wf_read(NEAR, &self->data));
}
WF_END;

static wf_op write_local(wf_stream stream) {
    char text[] = "from the stack";
    return wf_write(stream, wf_string(text));
}

WF_TASK(the_writes_of_one_turn_are_joined_and_a_local_is_copied, {
    stream_ends ends;
    wf_bytes data;
    wf_op write;
}) {
    OPEN_ENDS();
    self->write = write_local(NEAR);
    WF_TRY(wf_pause());
    WF_TRY(wf_write(NEAR, wf_string("head ")));
    WF_TRY(wf_write(NEAR, wf_string("")));
    WF_TRY(self->write);

    WF_TRY(wf_read(FAR, &self->data));
    EXPECT_BYTES(self->data, "head from the stack");
}
WF_END;

WF_TASK(an_engine_reads_and_writes_in_place, {
    stream_ends ends;
    wf_bytes data;
    char *space;
}) {
    OPEN_ENDS();
    EXPECT_EQUAL(wf_stream_peek(FAR, &self->data), WF_WOULD_BLOCK);

    WF_TRY(wf_stream_reserve(NEAR, 100, &self->space));
    wf_stream_advance(NEAR, 0);
    WF_TRY(wf_stream_put(NEAR, wf_string("abc")));
    WF_TRY(wf_stream_reserve(NEAR, 50000, &self->space));
    memcpy(self->space, "def", 3);
    wf_stream_advance(NEAR, 3);

    WF_TRY(wf_read_exactly(FAR, 1, &self->data));
    WF_TRY(wf_readable(FAR));
    WF_TRY(wf_stream_peek(FAR, &self->data));
    EXPECT(self->data.size >= 2 && memcmp(self->data.data, "bc", 2) == 0);
    wf_stream_consume(FAR, 2);
    WF_TRY(wf_read_exactly(FAR, 3, &self->data));
    EXPECT_BYTES(self->data, "def");
}
WF_END;

static void count_release(void *count) {
    ++*(int *)count;
}

WF_TASK(borrowed_bytes_are_released_once_whatever_happens, {
    stream_ends ends;
    int releases;
}) {
    OPEN_ENDS();
    WF_TRY(wf_write_borrowed(NEAR, numbered_bytes(0, 10), count_release, &self->releases));
    WF_TRY(wf_write_borrowed(NEAR, numbered_bytes(10, 60000), count_release, &self->releases));
    WF_TRY(wf_write(NEAR, numbered_bytes(60010, 5)));
    WF_TRY(wf_half_close(NEAR));
    WF_TRY(wf_all(wf_flush(NEAR), read_numbered(FAR, 60015)));
    EXPECT_EQUAL(self->releases, 2);

    wf_discard(wf_write_borrowed(FAR, numbered_bytes(0, 60000), count_release, &self->releases));
    EXPECT_RESULT(WF_CLOSED, wf_write_borrowed(NEAR, numbered_bytes(0, 60000), count_release,
                                               &self->releases));
    WF_TRY(wf_write_borrowed(FAR, numbered_bytes(0, 60000), count_release, &self->releases));
    wf_abort(FAR);
    while (self->releases < 5)
        WF_TRY(wf_sleep(WF_MILLIS(1)));
    EXPECT_EQUAL(self->releases, 5);
}
WF_END;

WF_TASK(a_copy_stops_at_its_limit_or_the_end, {
    stream_ends ends, onward;
    uint64_t copied;
    wf_op reading;
}) {
    OPEN_ENDS();
    WF_TRY(open_ends(&self->onward));
    wf_spawn_op(write_and_half_close(NEAR, LARGE));
    self->reading = wf_start(read_numbered(self->onward.far, LARGE));

    WF_TRY(wf_copy(FAR, self->onward.near, 100001, &self->copied));
    EXPECT_EQUAL(self->copied, 100001);
    WF_TRY(wf_copy(FAR, self->onward.near, WF_NO_LIMIT, &self->copied));
    EXPECT_EQUAL(self->copied, LARGE - 100001);

    wf_close(self->onward.near);
    WF_TRY(self->reading);
}
WF_END;

WF_TASK(a_cancelled_copy_says_how_far_it_got, {
    stream_ends ends, onward;
    uint64_t first, rest;
    wf_op reading;
}) {
    OPEN_ENDS();
    WF_TRY(open_ends(&self->onward));
    wf_spawn_op(write_and_half_close(NEAR, LARGE));
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(10), wf_copy(FAR, self->onward.near,
                                                                 WF_NO_LIMIT, &self->first)));

    self->reading = wf_start(read_numbered(self->onward.far, LARGE));
    WF_TRY(wf_copy(FAR, self->onward.near, WF_NO_LIMIT, &self->rest));
    EXPECT_EQUAL(self->first + self->rest, LARGE);
    wf_close(self->onward.near);
    WF_TRY(self->reading);
}
WF_END;

/* ---- Deadlines and backpressure ---- */

WF_TASK(write_in_fits, {
    wf_stream stream;
    uint64_t size, written;
}) {
    for (; self->written < self->size; self->written += 1000) {
        WF_TRY(wf_write(self->stream, numbered_bytes(self->written, 1000)));
        WF_TRY(wf_sleep(WF_MICROS(rand() % 1500)));
    }
    WF_TRY(wf_half_close(self->stream));
}
WF_END;

WF_TASK(random_deadlines_lose_no_byte, {
    stream_ends ends;
    wf_bytes data;
    uint64_t position;
    wf_status status;
}) {
    OPEN_ENDS();
    wf_spawn(write_in_fits, NEAR, 100000);

    for (;;) {
        WF_AWAIT(self->status,
                 wf_within(WF_MICROS(rand() % 1000),
                           rand() % 2 ? wf_read(FAR, &self->data)
                                      : wf_read_exactly(FAR, 1 + rand() % 3000, &self->data)));
        if (self->status == WF_TIMED_OUT || self->status == WF_TRUNCATED) continue;

        WF_TRY(self->status);
        if (self->data.size == 0) break;
        EXPECT(is_numbered(self->data, self->position));
        self->position += self->data.size;
    }
    EXPECT_EQUAL(self->position, 100000);
}
WF_END;

WF_TASK(a_write_that_times_out_has_written_nothing, {
    stream_ends ends;
    uint64_t written;
}) {
    OPEN_ENDS();
    WF_TRY(write_until_full(NEAR, &self->written));
    WF_TRY(wf_half_close(NEAR));
    WF_TRY(read_numbered(FAR, self->written));
}
WF_END;

WF_TASK(a_stalled_queue_fails_every_later_operation, {
    stream_ends ends;
    wf_bytes data;
}) {
    OPEN_ENDS();
    EXPECT_EQUAL(wf_stream_set_stall_timeout(NEAR, 0), WF_INVALID);
    WF_TRY(wf_stream_set_stall_timeout(NEAR, WF_MILLIS(20)));

    EXPECT_RESULT(WF_TIMED_OUT, write_numbered(NEAR, UINT64_MAX));
    EXPECT_CONTAINS(wf_message(WF_TIMED_OUT), "the peer has stopped reading");
    EXPECT_RESULT(WF_TIMED_OUT, wf_flush(NEAR));
    EXPECT_RESULT(WF_TIMED_OUT, wf_read(NEAR, &self->data));
    EXPECT_RESULT(WF_TIMED_OUT, wf_broken(NEAR));
}
WF_END;

WF_TASK(a_record_may_be_larger_than_the_read_ahead, {
    stream_ends ends;
    wf_bytes data;
}) {
    OPEN_ENDS();
    WF_TRY(wf_all(write_numbered(NEAR, LARGE), wf_read_exactly(FAR, LARGE, &self->data)));
    EXPECT(self->data.size == LARGE && is_numbered(self->data, 0));
}
WF_END;

WF_TASK(an_engine_may_take_the_long_tail_of_a_run, {
    stream_ends ends;
    wf_bytes data;
    size_t offset;
}) {
    OPEN_ENDS();
    wf_spawn_op(write_numbered(NEAR, LARGE));

    while (self->offset < LARGE) {
        WF_TRY(wf_readable(FAR));
        WF_TRY(wf_stream_peek(FAR, &self->data));
        EXPECT(!wf_stream_take(FAR, (wf_bytes){self->data.data, self->data.size - 1}));

        wf_bytes tail = {self->data.data + 1, self->data.size - 1};
        wf_buffer *taken = wf_stream_take(FAR, tail);
        EXPECT_EQUAL(taken != NULL, tail.size >= WF_BUFFER_RECEIVE_CAPACITY / 2);
        EXPECT(!taken || (taken->data == tail.data && taken->size == tail.size));
        EXPECT(is_numbered(tail, self->offset + 1));

        if (!taken) wf_stream_consume(FAR, self->data.size);
        wf_buffer_free(taken);
        self->offset += self->data.size;
    }
}
WF_END;

TASK_TEST(bytes_arrive_in_order_in_both_directions_at_once, 0)
TASK_TEST(a_half_close_ends_one_direction_only, 0)
TASK_TEST(large_and_small_writes_keep_their_order, 0)
TASK_TEST(large_writes_to_a_peer_that_has_aborted_fail_and_so_do_reads, 0)
TASK_TEST(the_writes_of_one_turn_are_joined_and_a_local_is_copied, 0)
TASK_TEST(an_engine_reads_and_writes_in_place, 0)
TASK_TEST(an_engine_may_take_the_long_tail_of_a_run, 0)
TASK_TEST(borrowed_bytes_are_released_once_whatever_happens, 0)
TASK_TEST(a_copy_stops_at_its_limit_or_the_end, 0)
TASK_TEST(a_cancelled_copy_says_how_far_it_got, 0)
TASK_TEST(random_deadlines_lose_no_byte, 0)
TASK_TEST(a_write_that_times_out_has_written_nothing, 0)
TASK_TEST(a_stalled_queue_fails_every_later_operation, 0)
TASK_TEST(a_record_may_be_larger_than_the_read_ahead, 0)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_bytes_arrive_in_order_in_both_directions_at_once),
        cmocka_unit_test(test_a_half_close_ends_one_direction_only),
        cmocka_unit_test(test_large_and_small_writes_keep_their_order),
        cmocka_unit_test(test_large_writes_to_a_peer_that_has_aborted_fail_and_so_do_reads),
        cmocka_unit_test(test_the_writes_of_one_turn_are_joined_and_a_local_is_copied),
        cmocka_unit_test(test_an_engine_reads_and_writes_in_place),
        cmocka_unit_test(test_an_engine_may_take_the_long_tail_of_a_run),
        cmocka_unit_test(test_borrowed_bytes_are_released_once_whatever_happens),
        cmocka_unit_test(test_a_copy_stops_at_its_limit_or_the_end),
        cmocka_unit_test(test_a_cancelled_copy_says_how_far_it_got),
        cmocka_unit_test(test_random_deadlines_lose_no_byte),
        cmocka_unit_test(test_a_write_that_times_out_has_written_nothing),
        cmocka_unit_test(test_a_stalled_queue_fails_every_later_operation),
        cmocka_unit_test(test_a_record_may_be_larger_than_the_read_ahead),
    };
    return run_on_each_kind(tests, WF_COUNT_OF(tests));
}
