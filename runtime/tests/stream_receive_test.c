/* Receiving straight into the reader's memory, mixed with what comes through the queue. */
#include "io/socket.h"
#include "stream/state.h"
#include "streams.h"

static char space[64 * 1024];

typedef struct progress {
    uint64_t position, direct;
    bool has_ended;
} progress;

/* Takes the next piece of the numbered sequence, either way. */
WF_TASK(take_piece, {
    wf_stream stream;
    progress *progress;
    wf_bytes piece;
}) {
    self->piece = (wf_bytes){space, wf_stream_receive(self->stream, space, sizeof space)};
    self->progress->direct += self->piece.size;
    if (self->piece.size == 0) WF_TRY(wf_read(self->stream, &self->piece));

    EXPECT(is_numbered(self->piece, self->progress->position));
    self->progress->position += self->piece.size;
    self->progress->has_ended = self->piece.size == 0;
}
WF_END;

WF_TASK(every_byte_comes_once_and_in_order_and_then_the_end, {
    wf_stream client, server;
    progress progress;
}) {
    WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));
    wf_spawn_op(write_and_half_close(self->client, 8 << 20));

    while (!self->progress.has_ended)
        WF_TRY(wf_call(take_piece, .stream = self->server, .progress = &self->progress));
    EXPECT_EQUAL(self->progress.position, 8 << 20);
}
WF_END;

/* Each record takes several receives, and one may end while the reader waits with a part. */
WF_TASK(a_long_exact_read_may_follow_it, {
    wf_stream client, server;
    wf_bytes record;
    int round;
}) {
    WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));

    for (; self->round < 16; self->round++) {
        EXPECT_EQUAL(wf_stream_receive(self->server, space, sizeof space), 0);
        WF_TRY(wf_all(write_numbered(self->client, 600000),
                      wf_read_exactly(self->server, 600000, &self->record)));
        EXPECT(is_numbered(self->record, 0));
    }
}
WF_END;

WF_TASK(a_reader_that_lags_is_spared_the_copy, {
    wf_stream client, server;
    progress progress;
    wf_task writer;
}) {
    WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));
    self->writer = wf_spawn_op(write_numbered(self->client, UINT64_MAX));
    WF_TRY(wf_readable(self->server));

    while (self->progress.direct < 4 * sizeof space) {
        WF_TRY(wf_sleep(WF_MILLIS(1)));
        WF_TRY(wf_call(take_piece, .stream = self->server, .progress = &self->progress));
    }
    wf_cancel(self->writer);
    WF_TRY(wf_children());
    wf_abort(self->client);
    wf_abort(self->server);
}
WF_END;

WF_TASK(a_reset_that_it_meets_is_not_taken_for_the_end, {
    wf_stream client, server;
    wf_bytes data;
}) {
    WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));
    wf_abort(self->client);

    while (wf_socket_system()->receive && !wf_stream_state_of(self->server)->error) {
        EXPECT_EQUAL(wf_stream_receive(self->server, space, sizeof space), 0);
        WF_TRY(wf_sleep(WF_MILLIS(1)));
    }
    EXPECT_RESULT(WF_RESET, wf_read(self->server, &self->data));
}
WF_END;

static size_t fill_space(void *state, char *place, size_t size) {
    (void)state;
    memset(place, 'x', size);
    return size;
}

WF_TASK(it_passes_neither_the_queue_nor_the_end_and_lets_the_turn_end, {
    wf_stream stream;
    void *source;
    size_t calls;
}) {
    static const wf_transport endless = {.name = "endless", .receive_at_once = fill_space};
    self->source = wf_stream_make(&endless, 0, &self->stream);

    WF_TRY(wf_transport_deliver_copy(self->source, wf_string("first")));
    EXPECT_EQUAL(wf_stream_receive(self->stream, space, sizeof space), 0);
    wf_stream_consume(self->stream, strlen("first"));

    while (self->calls < 100 && wf_stream_receive(self->stream, space, sizeof space) > 0)
        self->calls++;
    EXPECT(self->calls > 0 && self->calls < 100);

    WF_TRY(wf_pause());
    EXPECT_EQUAL(wf_stream_receive(self->stream, space, sizeof space), sizeof space);
    wf_transport_end(self->source);
    EXPECT_EQUAL(wf_stream_receive(self->stream, space, sizeof space), 0);
    wf_close(self->stream);
    EXPECT_EQUAL(wf_stream_receive(self->stream, space, sizeof space), 0);
}
WF_END;

TASK_TEST(every_byte_comes_once_and_in_order_and_then_the_end, 0)
TASK_TEST(a_long_exact_read_may_follow_it, 0)
TASK_TEST(a_reset_that_it_meets_is_not_taken_for_the_end, 0)
TASK_TEST(it_passes_neither_the_queue_nor_the_end_and_lets_the_turn_end, 0)

static void test_a_reader_that_lags_is_spared_the_copy(void **state) {
    (void)state;
    if (!wf_native_system.receive) skip_because("this system receives only through its driver");
    RUN_TASK(0, a_reader_that_lags_is_spared_the_copy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_byte_comes_once_and_in_order_and_then_the_end),
        cmocka_unit_test(test_a_long_exact_read_may_follow_it),
        cmocka_unit_test(test_a_reader_that_lags_is_spared_the_copy),
        cmocka_unit_test(test_a_reset_that_it_meets_is_not_taken_for_the_end),
        cmocka_unit_test(test_it_passes_neither_the_queue_nor_the_end_and_lets_the_turn_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
