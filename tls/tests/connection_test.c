/* An established TLS stream: its data, its backpressure, and the ways in which it ends. */
#include "tls_ends.h"

#include "connection.h"

enum {
    LARGE = 3 * 1024 * 1024
};

/* The stream under one end's TLS. */
static wf_stream wire_of(wf_stream stream) {
    return wf_transport_lower(wf_stream_find(stream, &wf_tls_transport));
}

WF_TASK(establish, { tls_ends *ends; }) {
    WF_TRY(connect_tls_ends(self->ends));
    WF_TRY(self->ends->client_status);
    WF_TRY(self->ends->server_status);
    wf_give_back(self->ends->at_client);
    wf_give_back(self->ends->at_server);
}
WF_END;

#define ESTABLISH(ends_)                             \
    do {                                             \
        WF_TRY(open_tls_ends(ends_));                \
        WF_TRY(wf_call(establish, .ends = (ends_))); \
    } while (0)

WF_TASK(both_directions_flow_at_once, { tls_ends ends; }) {
    ESTABLISH(&self->ends);
    WF_TRY(wf_all(write_and_half_close(self->ends.at_client, LARGE),
                  write_and_half_close(self->ends.at_server, LARGE),
                  read_numbered(self->ends.at_client, LARGE),
                  read_numbered(self->ends.at_server, LARGE)));
}
WF_END;
TASK_TEST(both_directions_flow_at_once, 0)

WF_TASK(a_half_closed_end_still_reads, { tls_ends ends; }) {
    ESTABLISH(&self->ends);
    WF_TRY(write_and_half_close(self->ends.at_client, 100));
    WF_TRY(read_numbered(self->ends.at_server, 100));
    EXPECT_RESULT(WF_CLOSED, wf_write(self->ends.at_client, wf_string("late")));

    WF_TRY(wf_all(write_and_half_close(self->ends.at_server, LARGE),
                  read_numbered(self->ends.at_client, LARGE)));
}
WF_END;
TASK_TEST(a_half_closed_end_still_reads, 0)

WF_TASK(a_record_is_read_in_pieces_while_the_wire_is_silent, {
    tls_ends ends;
    wf_bytes data;
    size_t at;
}) {
    ESTABLISH(&self->ends);
    WF_TRY(wf_write(self->ends.at_client, numbered_bytes(0, 12288)));

    for (; self->at < 12288; self->at += 512) {
        WF_TRY(wf_read_exactly(self->ends.at_server, 512, &self->data));
        EXPECT(is_numbered(self->data, self->at));
    }
    WF_TRY(close_tls_ends(&self->ends));
}
WF_END;
TASK_TEST(a_record_is_read_in_pieces_while_the_wire_is_silent, 0)

WF_TASK(a_read_that_times_out_loses_nothing, {
    tls_ends ends;
    wf_bytes line;
}) {
    ESTABLISH(&self->ends);
    WF_TRY(wf_write(self->ends.at_client, wf_string("first ha")));
    WF_TRY(wf_readable(self->ends.at_server));
    EXPECT_RESULT(WF_TIMED_OUT,
                  wf_within(WF_MILLIS(1), wf_read_line(self->ends.at_server, 99, &self->line)));

    WF_TRY(wf_write(self->ends.at_client, wf_string("lf\n")));
    WF_TRY(wf_read_line(self->ends.at_server, 99, &self->line));
    EXPECT_BYTES(self->line, "first half");
    WF_TRY(close_tls_ends(&self->ends));
}
WF_END;
TASK_TEST(a_read_that_times_out_loses_nothing, 0)

WF_TASK(a_slow_peer_holds_writes_up_and_a_cancelled_one_sends_nothing, {
    tls_ends ends;
    uint64_t written;
}) {
    WF_TRY(open_tls_ends(&self->ends));
    WF_TRY(wf_stream_pair(&self->ends.at_client, &self->ends.at_server));
    WF_TRY(secure_tls_ends(&self->ends));

    WF_TRY(write_until_full(self->ends.at_server, &self->written));
    EXPECT(self->written < 512 * 1024);

    WF_TRY(wf_half_close(self->ends.at_server));
    WF_TRY(read_numbered(self->ends.at_client, self->written));
}
WF_END;
TASK_TEST(a_slow_peer_holds_writes_up_and_a_cancelled_one_sends_nothing, 0)

WF_TASK(an_end_without_close_notify_is_truncation_after_the_data, {
    tls_ends ends;
    wf_bytes data;
}) {
    ESTABLISH(&self->ends);
    WF_TRY(wf_write(self->ends.at_server, wf_string("whole")));
    WF_TRY(wf_flush(self->ends.at_server));
    WF_TRY(wf_half_close(wire_of(self->ends.at_server)));

    WF_TRY(wf_read(self->ends.at_client, &self->data));
    EXPECT_BYTES(self->data, "whole");
    EXPECT_RESULT(WF_TRUNCATED, wf_read(self->ends.at_client, &self->data));
    EXPECT_CONTAINS(wf_message(WF_TRUNCATED), "without close_notify");
}
WF_END;
TASK_TEST(an_end_without_close_notify_is_truncation_after_the_data, 0)

WF_TASK(an_abort_is_never_taken_for_an_end, {
    tls_ends ends;
    wf_bytes data;
}) {
    ESTABLISH(&self->ends);
    wf_abort(self->ends.at_server);
    EXPECT_RESULT(WF_RESET, wf_read(self->ends.at_client, &self->data));
}
WF_END;
TASK_TEST(an_abort_is_never_taken_for_an_end, 0)

WF_TASK(a_forged_record_fails_only_its_own_connection, {
    tls_ends ends;
    tls_ends other;
    wf_bytes data;
}) {
    ESTABLISH(&self->ends);
    self->other = self->ends;
    WF_TRY(wf_call(establish, .ends = &self->other));

    WF_TRY(wf_write(wire_of(self->other.at_client), (wf_bytes){"\x17\x03\x03\x00\x14"
                                                               "twenty forged bytes.",
                                                               25}));
    EXPECT_RESULT(WF_PROTOCOL, wf_read(self->other.at_server, &self->data));
    EXPECT_CONTAINS(wf_message(WF_PROTOCOL), "a record was changed");

    /* The program's own use of OpenSSL may leave errors behind, too. */
    ERR_raise(ERR_LIB_USER, ERR_R_INTERNAL_ERROR);
    WF_TRY(wf_write(wire_of(self->ends.at_client), wf_string("\x17\x03")));
    WF_TRY(wf_readable(wire_of(self->ends.at_server)));
    EXPECT_EQUAL(wf_stream_peek(self->ends.at_server, &self->data), WF_WOULD_BLOCK);

    wf_abort(self->ends.at_client);
    wf_abort(self->other.at_client);
}
WF_END;
TASK_TEST(a_forged_record_fails_only_its_own_connection, 0)

WF_TASK(write_lines_and_leave, {
    wf_stream stream;
    int count;
}) {
    WF_TRY(wf_give(wf_self(), self->stream));
    for (; self->count < 200; self->count++) {
        WF_TRY(wf_write(self->stream, numbered_bytes(10 * (uint64_t)self->count, 10)));
        WF_TRY(wf_flush(self->stream));
    }
}
WF_END;

WF_TASK(read_all_and_leave, {
    wf_stream stream;
    uint64_t size;
}) {
    WF_TRY(read_numbered(self->stream, self->size));
    wf_close(self->stream);
}
WF_END;

WF_TASK(a_client_that_only_writes_loses_nothing, { tls_ends ends; }) {
    ESTABLISH(&self->ends);
    WF_TRY(wf_all(wf_call(write_lines_and_leave, .stream = self->ends.at_client),
                  wf_call(read_all_and_leave, .stream = self->ends.at_server, .size = 2000)));
}
WF_END;
TASK_TEST(a_client_that_only_writes_loses_nothing, 0)

WF_TASK(a_close_waits_only_briefly_for_a_silent_server, {
    tls_ends ends;
    wf_time start;
}) {
    ESTABLISH(&self->ends);
    self->start = wf_now();
    WF_TRY(wf_call(write_lines_and_leave, .stream = self->ends.at_client));
    EXPECT(wf_now() - self->start < WF_SECONDS(4));
    WF_TRY(read_numbered(self->ends.at_server, 2000));
}
WF_END;
SIMULATED_TEST(a_close_waits_only_briefly_for_a_silent_server)

WF_TASK(leave, { wf_stream stream; }) {
    WF_TRY(wf_give(wf_self(), self->stream));
}
WF_END;

WF_TASK(write_all_and_then_read, {
    wf_stream stream;
    uint64_t size;
}) {
    WF_TRY(write_and_half_close(self->stream, LARGE));
    WF_TRY(read_numbered(self->stream, self->size));
}
WF_END;

WF_TASK(close_against_a_writer, {
    wf_stream closer, writer;
    uint64_t written;
    wf_time start;
}) {
    WF_TRY(write_until_full(self->closer, &self->written));
    self->start = wf_now();
    WF_TRY(wf_all(wf_call(leave, .stream = self->closer),
                  wf_call(write_all_and_then_read, .stream = self->writer, .size = self->written)));
    EXPECT(wf_now() - self->start < WF_SECONDS(20));
}
WF_END;

WF_TASK(a_peer_that_writes_before_it_reads_cannot_hold_up_a_close, { tls_ends ends; }) {
    ESTABLISH(&self->ends);
    WF_TRY(wf_call(close_against_a_writer, .closer = self->ends.at_server,
                   .writer = self->ends.at_client));

    WF_TRY(wf_call(establish, .ends = &self->ends));
    WF_TRY(wf_call(close_against_a_writer, .closer = self->ends.at_client,
                   .writer = self->ends.at_server));
}
WF_END;
SIMULATED_TEST(a_peer_that_writes_before_it_reads_cannot_hold_up_a_close)

WF_TASK(records_survive_being_cut_anywhere, {}) {
    WF_TRY(wf_call(both_directions_flow_at_once));
}
WF_END;
SIMULATED_TEST(records_survive_being_cut_anywhere)

WF_TASK(keys_can_be_updated_in_mid_stream, {
    tls_ends ends;
    wf_bytes data;
}) {
    ESTABLISH(&self->ends);
    EXPECT(SSL_key_update(
        ((wf_tls_connection *)wf_stream_find(self->ends.at_client, &wf_tls_transport))->ssl,
        SSL_KEY_UPDATE_REQUESTED));

    WF_TRY(wf_write(self->ends.at_client, wf_string("ping")));
    WF_TRY(wf_read(self->ends.at_server, &self->data));
    WF_TRY(wf_write(self->ends.at_server, self->data));
    WF_TRY(wf_read(self->ends.at_client, &self->data));
    EXPECT_BYTES(self->data, "ping");
    WF_TRY(close_tls_ends(&self->ends));
}
WF_END;
TASK_TEST(keys_can_be_updated_in_mid_stream, 0)

WF_TASK(connections_outlive_their_server_and_client, { tls_ends ends; }) {
    ESTABLISH(&self->ends);
    wf_close(self->ends.server);
    wf_close(self->ends.client);

    WF_TRY(write_and_half_close(self->ends.at_server, 100));
    WF_TRY(read_numbered(self->ends.at_client, 100));
    EXPECT_RESULT(WF_CLOSED, wf_tls_server_reload(self->ends.server, NULL));
}
WF_END;
TASK_TEST(connections_outlive_their_server_and_client, 0)

/* Succeeds only if all of the bytes arrive. */
WF_TASK(converse, {
    tls_ends *ends;
    wf_bytes data;
}) {
    WF_TRY(open_tls_ends(self->ends));
    WF_TRY(wf_tls_server_reload(self->ends->server, NULL));
    WF_TRY(wf_stream_pair(&self->ends->at_client, &self->ends->at_server));
    WF_TRY(secure_tls_ends(self->ends));
    WF_TRY(self->ends->client_status);
    WF_TRY(self->ends->server_status);

    WF_TRY(wf_write(self->ends->at_server, numbered_bytes(0, 20000)));
    WF_TRY(wf_half_close(self->ends->at_server));
    WF_TRY(wf_flush(self->ends->at_server));
    WF_TRY(wf_read_exactly(self->ends->at_client, 20000, &self->data));
    EXPECT(self->data.size == 20000 && is_numbered(self->data, 0));
}
WF_END;

WF_TASK(any_allocation_may_fail, {
    tls_ends ends;
    size_t nth;
    wf_status status;
}) {
    WF_TRY(wf_tls_self_signed(NULL, &self->ends.server_options.certificate));
    do {
        wf_fail_allocation(++self->nth);
        WF_AWAIT(self->status, wf_call(converse, .ends = &self->ends));
    } while (wf_fail_allocation(0) == 0);

    EXPECT_EQUAL(self->status, WF_OK);
    EXPECT(self->nth > 20);
}
WF_END;
SIMULATED_TEST(any_allocation_may_fail)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_both_directions_flow_at_once),
        cmocka_unit_test(test_a_half_closed_end_still_reads),
        cmocka_unit_test(test_a_record_is_read_in_pieces_while_the_wire_is_silent),
        cmocka_unit_test(test_a_read_that_times_out_loses_nothing),
        cmocka_unit_test(test_a_slow_peer_holds_writes_up_and_a_cancelled_one_sends_nothing),
        cmocka_unit_test(test_an_end_without_close_notify_is_truncation_after_the_data),
        cmocka_unit_test(test_an_abort_is_never_taken_for_an_end),
        cmocka_unit_test(test_a_forged_record_fails_only_its_own_connection),
        cmocka_unit_test(test_a_client_that_only_writes_loses_nothing),
        cmocka_unit_test(test_a_close_waits_only_briefly_for_a_silent_server),
        cmocka_unit_test(test_a_peer_that_writes_before_it_reads_cannot_hold_up_a_close),
        cmocka_unit_test(test_records_survive_being_cut_anywhere),
        cmocka_unit_test(test_keys_can_be_updated_in_mid_stream),
        cmocka_unit_test(test_connections_outlive_their_server_and_client),
        cmocka_unit_test(test_any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
