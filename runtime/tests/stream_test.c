/* What every stream promises, shown on a pair in memory, on TCP, and on a layer over each. */
#include <stdlib.h>

#include "streams.h"

/* ---- A layer that inverts every bit ---- */

static void invert(char *to, wf_bytes from) {
    for (size_t i = 0; i < from.size; i++)
        to[i] = (char)~from.data[i];
}

static void fill_inverted(void *state) {
    wf_bytes data;
    wf_status status = wf_stream_peek(wf_transport_lower(state), &data);
    if (status == WF_WOULD_BLOCK) return;

    wf_buffer *buffer = status == WF_OK ? wf_buffer_make(data.size) : NULL;
    if (!buffer) {
        wf_transport_fail(state, status == WF_OK ? WF_NO_MEMORY : status, NULL);
        return;
    }

    invert(buffer->data, data);
    buffer->size = data.size;
    wf_transport_deliver(state, buffer);
    wf_stream_consume(wf_transport_lower(state), data.size);
    if (data.size == 0) wf_transport_end(state);
}

static void drain_inverted(void *state) {
    wf_stream lower = wf_transport_lower(state);
    if (!wf_stream_has_room(lower)) return;

    const wf_buffer *buffer = wf_transport_output(state);
    char *space;
    wf_status status = wf_stream_reserve(lower, buffer->size, &space);
    if (status != WF_OK) {
        wf_transport_fail(state, status, NULL);
        return;
    }

    invert(space, (wf_bytes){buffer->data, buffer->size});
    wf_stream_advance(lower, buffer->size);
    wf_transport_sent(state, buffer->size);
}

static void half_close_inverted(void *state) {
    wf_half_close(wf_transport_lower(state));
}

static const wf_transport inverted = {
    .name = "inverted stream",
    .fill = fill_inverted,
    .drain = drain_inverted,
    .half_close = half_close_inverted,
};

/* ---- The two ends that each test is given ---- */

static bool over_tcp, layered;

typedef struct ends {
    wf_stream near, far;
} ends;

WF_TASK(open_ends, {
    ends *ends;
    wf_socket_options options;
    void *layer;
}) {
    self->options = (wf_socket_options){.send_buffer_bytes = 65536, .receive_buffer_bytes = 65536};
    WF_TRY(over_tcp ? connect_over_loopback(&self->options, &self->ends->near, &self->ends->far)
                    : wf_always(wf_stream_pair(&self->ends->near, &self->ends->far)));

    if (layered) {
        WF_TRY(
            wf_stream_make_layer(&inverted, 0, self->ends->near, &self->ends->near, &self->layer));
        WF_TRY(wf_stream_make_layer(&inverted, 0, self->ends->far, &self->ends->far, &self->layer));
    }
    wf_give_back(self->ends->near);
    wf_give_back(self->ends->far);
}
WF_END;

#define OPEN_ENDS() WF_TRY(wf_call(open_ends, .ends = &self->ends))
#define NEAR (self->ends.near)
#define FAR (self->ends.far)

enum {
    LARGE = 3 << 20
};

WF_TASK(write_and_half_close, {
    wf_stream stream;
    uint64_t size;
}) {
    WF_TRY(write_numbered(self->stream, self->size));
    WF_TRY(wf_half_close(self->stream));
}
WF_END;

/* ---- Moving bytes ---- */

WF_TASK(bytes_arrive_in_order_in_both_directions_at_once, { ends ends; }) {
    OPEN_ENDS();
    WF_TRY(wf_all(wf_call(write_and_half_close, NEAR, LARGE), read_numbered(FAR, LARGE),
                  wf_call(write_and_half_close, FAR, LARGE), read_numbered(NEAR, LARGE)));
}
WF_END;

WF_TASK(a_half_close_ends_one_direction_only, {
    ends ends;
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

static wf_op write_local(wf_stream stream) {
    char text[] = "from the stack";
    return wf_write(stream, wf_string(text));
}

WF_TASK(the_writes_of_one_turn_are_joined_and_a_local_is_copied, {
    ends ends;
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
    ends ends;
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
    ends ends;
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
    ends ends, onward;
    uint64_t copied;
    wf_op reading;
}) {
    OPEN_ENDS();
    WF_TRY(wf_call(open_ends, &self->onward));
    wf_spawn(write_and_half_close, NEAR, LARGE);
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
    ends ends, onward;
    uint64_t first, rest;
    wf_op reading;
}) {
    OPEN_ENDS();
    WF_TRY(wf_call(open_ends, &self->onward));
    wf_spawn(write_and_half_close, NEAR, LARGE);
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
    ends ends;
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
    ends ends;
    uint64_t written;
}) {
    OPEN_ENDS();
    WF_TRY(write_until_full(NEAR, &self->written));
    WF_TRY(wf_half_close(NEAR));
    WF_TRY(read_numbered(FAR, self->written));
}
WF_END;

WF_TASK(a_stalled_queue_fails_every_later_operation, {
    ends ends;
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
    ends ends;
    wf_bytes data;
}) {
    OPEN_ENDS();
    WF_TRY(wf_all(write_numbered(NEAR, LARGE), wf_read_exactly(FAR, LARGE, &self->data)));
    EXPECT(self->data.size == LARGE && is_numbered(self->data, 0));
}
WF_END;

/* ---- Leases and loans ---- */

WF_TASK(read_once, {
    wf_stream stream;
    wf_bytes data;
}) {
    WF_TRY(wf_read(self->stream, &self->data));
}
WF_END;

WF_TASK(a_second_read_is_busy_until_the_first_is_cancelled, {
    ends ends;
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
    ends ends;
    wf_bytes data;
    int winner;
}) {
    OPEN_ENDS();
    EXPECT_RESULT(WF_BUSY, wf_race(&self->winner, wf_readable(FAR), wf_read(FAR, &self->data)));
    EXPECT_EQUAL(self->winner, 1);
}
WF_END;

WF_TASK(a_second_write_is_busy_and_a_read_is_not, {
    ends ends;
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
    ends ends;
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
    ends ends;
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
    ends ends, other;
    wf_bytes data;
}) {
    OPEN_ENDS();
    WF_TRY(wf_write(NEAR, wf_string("keep this")));
    WF_TRY(wf_read(FAR, &self->data));

    WF_TRY(wf_write(NEAR, wf_string("not this!")));
    WF_TRY(wf_call(read_then_abort, FAR));
    WF_TRY(wf_call(open_ends, &self->other));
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
    ends ends;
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

WF_TASK(success_flushes_the_stream, { ends ends; }) {
    OPEN_ENDS();
    WF_TRY(wf_all(owner_that_ends(NEAR, LARGE, WF_OK), read_numbered(FAR, LARGE)));
}
WF_END;

WF_TASK(failure_resets_the_peer, { ends ends; }) {
    OPEN_ENDS();
    EXPECT_RESULT(WF_FAILED, owner_that_ends(NEAR, 100, WF_FAILED));
    EXPECT_RESULT(WF_RESET, wf_broken(FAR));
    EXPECT_RESULT(WF_RESET, read_numbered(FAR, 100));
    EXPECT_CONTAINS(wf_message(WF_RESET), "read from ");
    EXPECT_RESULT(WF_RESET, wf_write(FAR, wf_string("x")));
}
WF_END;

WF_TASK(a_failed_flush_fails_the_owner, { ends ends; }) {
    OPEN_ENDS();
    WF_TRY(wf_stream_set_stall_timeout(NEAR, WF_MILLIS(20)));
    EXPECT_RESULT(WF_TIMED_OUT, owner_that_ends(NEAR, 4 * LARGE, WF_OK));
    EXPECT_RESULT(WF_RESET, read_numbered(FAR, 4 * LARGE));
}
WF_END;

WF_TASK(writing_to_a_peer_that_has_left_fails, { ends ends; }) {
    OPEN_ENDS();
    wf_close(FAR);
    EXPECT_RESULT(WF_RESET, write_numbered(NEAR, UINT64_MAX));
    EXPECT_CONTAINS(wf_message(WF_RESET), "write to ");
}
WF_END;

WF_TASK(a_close_still_sends_the_queue, {
    ends ends;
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
    ends ends;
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

WF_TASK(converse, { ends ends; }) {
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

#define EACH_TEST(X)                                           \
    X(bytes_arrive_in_order_in_both_directions_at_once)        \
    X(a_half_close_ends_one_direction_only)                    \
    X(the_writes_of_one_turn_are_joined_and_a_local_is_copied) \
    X(an_engine_reads_and_writes_in_place)                     \
    X(borrowed_bytes_are_released_once_whatever_happens)       \
    X(a_copy_stops_at_its_limit_or_the_end)                    \
    X(a_cancelled_copy_says_how_far_it_got)                    \
    X(random_deadlines_lose_no_byte)                           \
    X(a_write_that_times_out_has_written_nothing)              \
    X(a_stalled_queue_fails_every_later_operation)             \
    X(a_record_may_be_larger_than_the_read_ahead)              \
    X(a_second_read_is_busy_until_the_first_is_cancelled)      \
    X(two_reads_in_one_wait_are_busy)                          \
    X(a_second_write_is_busy_and_a_read_is_not)                \
    X(closing_wakes_the_waiters_and_leaves_a_stale_handle)     \
    X(detaching_wakes_the_waiters_and_frees_their_leases)      \
    X(a_loan_outlasts_what_other_tasks_do)                     \
    X(a_release_ends_only_its_own_tasks_loan)                  \
    X(success_flushes_the_stream)                              \
    X(failure_resets_the_peer)                                 \
    X(a_failed_flush_fails_the_owner)                          \
    X(writing_to_a_peer_that_has_left_fails)                   \
    X(a_close_still_sends_the_queue)

#define DEFINE_TEST(name) TASK_TEST(name, 0)
#define LIST_TEST(name) cmocka_unit_test(test_##name),

EACH_TEST(DEFINE_TEST)

int main(void) {
    const struct CMUnitTest tests[] = {EACH_TEST(LIST_TEST)
                                           LIST_TEST(any_allocation_may_fail_and_nothing_leaks)};
    const char *const kinds[] = {"pair", "TCP", "a layer over a pair", "a layer over TCP"};

    int failures = 0;
    for (size_t kind = 0; kind < WF_COUNT_OF(kinds); kind++) {
        over_tcp = kind % 2;
        layered = kind / 2;
        failures += cmocka_run_group_tests_name(kinds[kind], tests, NULL, NULL);
    }
    return failures;
}
