/* What is particular to sockets: closing, connecting, addresses, and what an idle one holds. */
#include "io/socket.h"
#include "stream/state.h"
#include "streams.h"

static const wf_socket_options small_window = {.receive_buffer_bytes = 8192};

WF_TASK(settle, { size_t sockets; }) {
    while (wf_statistics().live.sockets > self->sockets)
        WF_TRY(wf_sleep(WF_MILLIS(1)));
}
WF_END;

WF_TASK(an_idle_connection_holds_no_buffer_and_no_output, {
    wf_stream client, server;
    wf_bytes data;
    const wf_stream_state *state;
}) {
    WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));
    WF_TRY(wf_write(self->client, wf_string("request")));
    WF_TRY(wf_readable(self->server));
    wf_stream_consume(self->server, strlen("request"));
    WF_TRY(wf_write(self->server, wf_string("response")));
    WF_TRY(wf_flush(self->server));
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(1, wf_broken(self->server)));

    self->state = wf_stream_state_of(self->server);
    EXPECT(!self->state->input && !self->state->output && !self->state->ties);
}
WF_END;

WF_TASK(a_reader_that_stalls_holds_a_bounded_queue, {
    wf_stream client, server;
    uint64_t written;
}) {
    WF_TRY(connect_over_loopback(&small_window, &self->client, &self->server));
    WF_TRY(wf_write(self->client, wf_string("x")));
    WF_TRY(wf_readable(self->server));
    wf_stream_consume(self->server, 1);

    WF_TRY(write_until_full(self->client, &self->written));
    EXPECT(wf_stream_state_of(self->server)->input_size < 1 << 20);
    wf_close(self->client);
    WF_TRY(read_numbered(self->server, self->written));
}
WF_END;

WF_TASK(a_close_with_a_receive_armed_spares_the_next_socket, {
    wf_stream client, server, next_client, next_server;
    int round;
}) {
    for (; self->round < 20; self->round++) {
        WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));
        EXPECT_RESULT(WF_TIMED_OUT, wf_within(1, wf_readable(self->server)));
        wf_close(self->server);

        WF_TRY(connect_over_loopback(NULL, &self->next_client, &self->next_server));
        WF_TRY(read_numbered(self->client, 0));
        WF_TRY(write_numbered(self->next_client, 100));
        wf_close(self->next_client);
        WF_TRY(read_numbered(self->next_server, 100));
        wf_close(self->next_server);
        wf_close(self->client);
    }
}
WF_END;

WF_TASK(answer_without_reading, {
    wf_stream stream;
    uint64_t size;
}) {
    WF_TRY(write_numbered(self->stream, self->size));
}
WF_END;

static wf_op answer_and_close(wf_stream stream, uint64_t size) {
    wf_op call = wf_call(answer_without_reading, stream, size);
    wf_give(call, stream);
    return call;
}

WF_TASK(unread_input_does_not_cost_the_tail_of_the_output, { wf_stream client, server; }) {
    WF_TRY(connect_over_loopback(&small_window, &self->client, &self->server));
    WF_TRY(wf_write(self->client, wf_string("never read")));
    WF_TRY(wf_flush(self->client));

    WF_TRY(answer_and_close(self->server, 30000));
    WF_TRY(wf_write(self->client, wf_string("nor this")));
    WF_TRY(wf_flush(self->client));
    WF_TRY(read_numbered(self->client, 30000));
}
WF_END;

WF_TASK(a_peer_that_writes_everything_first_gets_its_answer, { wf_stream client, server; }) {
    WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));
    wf_spawn_op(answer_and_close(self->server, 100));

    WF_TRY(write_numbered(self->client, 8 << 20));
    WF_TRY(read_numbered(self->client, 100));
}
WF_END;

WF_TASK(a_slow_peer_that_has_half_closed_gets_all_of_its_answer, { wf_stream client, server; }) {
    WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));
    WF_TRY(wf_half_close(self->client));
    WF_TRY(wf_readable(self->server));
    wf_spawn_op(answer_and_close(self->server, 16 << 20));

    WF_TRY(wf_sleep(WF_MILLIS(200)));
    WF_TRY(read_numbered(self->client, 16 << 20));
}
WF_END;

WF_TASK(a_plain_exchange_closes_without_lingering, {
    wf_stream client, server;
    wf_bytes data;
    const wf_socket *socket;
}) {
    WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));
    WF_TRY(wf_write(self->client, wf_string("request")));
    WF_TRY(wf_read(self->server, &self->data));
    WF_TRY(write_numbered(self->server, 100));
    WF_TRY(wf_flush(self->server));

    self->socket = wf_socket_under(self->server);
    wf_close(self->server);
    EXPECT(!self->socket->linger);
    WF_TRY(read_numbered(self->client, 100));
}
WF_END;

WF_TASK(long_output_that_has_left_causes_no_lingering, {
    wf_stream client, server;
    wf_bytes data;
    const wf_socket *socket;
    size_t size;
}) {
    WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));
    WF_TRY(wf_write(self->client, wf_string("request")));
    WF_TRY(wf_read(self->server, &self->data));
    WF_TRY(write_numbered(self->server, 20000));
    for (; self->size < 20000; self->size += self->data.size)
        WF_TRY(wf_read(self->client, &self->data));
    WF_TRY(wf_flush(self->server));

    self->socket = wf_socket_under(self->server);
    wf_close(self->server);
    EXPECT(!self->socket->linger == (wf_socket_system()->has_sent_all != NULL));
}
WF_END;

WF_TASK(late_input_does_not_cost_the_tail_of_long_output, {
    wf_stream client, server;
    wf_bytes data;
}) {
    WF_TRY(connect_over_loopback(&small_window, &self->client, &self->server));
    WF_TRY(wf_write(self->client, wf_string("request")));
    WF_TRY(wf_read(self->server, &self->data));
    WF_TRY(answer_and_close(self->server, 30000));

    WF_TRY(wf_write(self->client, wf_string("too late")));
    WF_TRY(wf_flush(self->client));
    WF_TRY(read_numbered(self->client, 30000));
}
WF_END;

WF_TASK(lingering_ends_though_the_peer_stays, { wf_stream client, server; }) {
    WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));
    WF_TRY(answer_and_close(self->server, 100));
    WF_TRY(read_numbered(self->client, 100));
    WF_TRY(wf_call(settle, .sockets = 1));
}
WF_END;

WF_TASK(a_reply_can_be_read_after_a_write_has_failed, {
    wf_stream client, server;
    wf_bytes data;
}) {
    WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));
    WF_TRY(wf_write(self->server, wf_string("go away")));
    WF_TRY(wf_readable(self->client));
    wf_abort(self->server);

    EXPECT_RESULT(WF_RESET, write_numbered(self->client, UINT64_MAX));
    WF_TRY(wf_read(self->client, &self->data));
    EXPECT_BYTES(self->data, "go away");
    EXPECT_RESULT(WF_RESET, wf_read(self->client, &self->data));
}
WF_END;

WF_TASK(an_abort_outlives_its_send, {
    wf_stream client, server;
    uint64_t written;
}) {
    WF_TRY(connect_over_loopback(&small_window, &self->client, &self->server));
    WF_TRY(write_until_full(self->client, &self->written));
    wf_abort(self->client);
    EXPECT_RESULT(WF_RESET, read_numbered(self->server, self->written));
}
WF_END;

WF_TASK(a_connect_that_is_given_up_leaves_nothing, {
    wf_listener listener;
    wf_address address;
    wf_stream client;
}) {
    WF_TRY(listen_on_loopback(NULL, &self->listener, &self->address));
    wf_discard(wf_socket_connect(&self->address, NULL, &self->client));
    wf_discard(wf_start(wf_socket_connect(&self->address, NULL, &self->client)));

    wf_close(self->listener);
    WF_TRY(wf_call(settle, .sockets = 0));
    EXPECT(self->client.handle.node == NULL);
}
WF_END;

WF_TASK(addresses_are_found_through_a_layer, {
    wf_stream client, server, upper, one, other;
    wf_address local, peer;
    void *layer;
}) {
    static const wf_transport plain_layer = {.name = "layer"};

    WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));
    WF_TRY(wf_stream_make_layer(&plain_layer, 8, self->server, &self->upper, &self->layer));
    EXPECT(wf_stream_find(self->upper, &plain_layer) == self->layer);

    WF_TRY(wf_local_address(self->client, &self->local));
    WF_TRY(wf_peer_address(self->upper, &self->peer));
    EXPECT(self->local.port != 0 && self->local.port == self->peer.port);
    EXPECT_EQUAL(wf_peer_address(self->server, &self->peer), WF_CLOSED);

    WF_TRY(wf_stream_pair(&self->one, &self->other));
    EXPECT_EQUAL(wf_peer_address(self->one, &self->peer), WF_UNSUPPORTED);
}
WF_END;

WF_TASK(a_peer_that_was_asked_for_is_known_after_a_reset, {
    wf_stream client, server;
    wf_address before, after;
    wf_bytes data;
}) {
    WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));
    WF_TRY(wf_peer_address(self->server, &self->before));
    wf_abort(self->client);
    EXPECT_RESULT(WF_RESET, wf_read(self->server, &self->data));

    WF_TRY(wf_peer_address(self->server, &self->after));
    EXPECT_EQUAL(self->after.port, self->before.port);
    EXPECT(memcmp(self->after.ip, self->before.ip, sizeof self->after.ip) == 0);
}
WF_END;

static wf_op say_goodbye(void *state, wf_stream stream) {
    (void)stream;
    return wf_write(wf_transport_lower(state), wf_string("goodbye"));
}

WF_TASK(a_layer_says_goodbye_only_when_it_is_closed_gracefully, {
    wf_stream client, server;
    wf_bytes data;
    void *layer;
}) {
    static const wf_transport polite_layer = {.name = "layer", .finish = say_goodbye};

    WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));
    WF_TRY(wf_stream_make_layer(&polite_layer, 0, self->server, &self->server, &self->layer));
    wf_close(self->server);
    WF_TRY(wf_read_line(self->client, 99, &self->data));
    EXPECT_BYTES(self->data, "goodbye");

    WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));
    WF_TRY(wf_stream_make_layer(&polite_layer, 0, self->server, &self->server, &self->layer));
    wf_abort(self->server);
    EXPECT_RESULT(WF_RESET, wf_read(self->client, &self->data));
}
WF_END;

WF_TASK(a_layer_may_close_the_stream_under_it, {
    wf_stream client, server;
    wf_bytes data;
    void *layer;
}) {
    static const wf_transport plain_layer = {.name = "layer"};

    WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));
    WF_TRY(wf_stream_make_layer(&plain_layer, 0, self->server, &self->server, &self->layer));
    WF_TRY(wf_stream_put(wf_transport_lower(self->layer), numbered_bytes(0, 100)));
    wf_close(wf_transport_lower(self->layer));
    EXPECT_RESULT(WF_CLOSED, wf_read(self->server, &self->data));

    wf_abort(self->server);
    WF_TRY(read_numbered(self->client, 100));
}
WF_END;

TASK_TEST(a_layer_may_close_the_stream_under_it, 0)
TASK_TEST(an_idle_connection_holds_no_buffer_and_no_output, 0)
TASK_TEST(a_reader_that_stalls_holds_a_bounded_queue, 0)
TASK_TEST(a_close_with_a_receive_armed_spares_the_next_socket, 0)
TASK_TEST(unread_input_does_not_cost_the_tail_of_the_output, 0)
TASK_TEST(a_peer_that_writes_everything_first_gets_its_answer, 0)
TASK_TEST(a_slow_peer_that_has_half_closed_gets_all_of_its_answer, 0)
TASK_TEST(a_plain_exchange_closes_without_lingering, 0)
TASK_TEST(long_output_that_has_left_causes_no_lingering, 0)
TASK_TEST(late_input_does_not_cost_the_tail_of_long_output, 0)
TASK_TEST(lingering_ends_though_the_peer_stays, 0)
TASK_TEST(a_reply_can_be_read_after_a_write_has_failed, 0)
TASK_TEST(an_abort_outlives_its_send, 0)
TASK_TEST(a_connect_that_is_given_up_leaves_nothing, 0)
TASK_TEST(a_peer_that_was_asked_for_is_known_after_a_reset, 0)
TASK_TEST(addresses_are_found_through_a_layer, 0)
TASK_TEST(a_layer_says_goodbye_only_when_it_is_closed_gracefully, 0)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_layer_may_close_the_stream_under_it),
        cmocka_unit_test(test_an_idle_connection_holds_no_buffer_and_no_output),
        cmocka_unit_test(test_a_reader_that_stalls_holds_a_bounded_queue),
        cmocka_unit_test(test_a_close_with_a_receive_armed_spares_the_next_socket),
        cmocka_unit_test(test_unread_input_does_not_cost_the_tail_of_the_output),
        cmocka_unit_test(test_a_peer_that_writes_everything_first_gets_its_answer),
        cmocka_unit_test(test_a_slow_peer_that_has_half_closed_gets_all_of_its_answer),
        cmocka_unit_test(test_a_plain_exchange_closes_without_lingering),
        cmocka_unit_test(test_long_output_that_has_left_causes_no_lingering),
        cmocka_unit_test(test_late_input_does_not_cost_the_tail_of_long_output),
        cmocka_unit_test(test_lingering_ends_though_the_peer_stays),
        cmocka_unit_test(test_a_reply_can_be_read_after_a_write_has_failed),
        cmocka_unit_test(test_an_abort_outlives_its_send),
        cmocka_unit_test(test_a_connect_that_is_given_up_leaves_nothing),
        cmocka_unit_test(test_a_peer_that_was_asked_for_is_known_after_a_reset),
        cmocka_unit_test(test_addresses_are_found_through_a_layer),
        cmocka_unit_test(test_a_layer_says_goodbye_only_when_it_is_closed_gracefully),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
