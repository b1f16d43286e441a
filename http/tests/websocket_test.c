/* A WebSocket client and server in one simulation: races, deadlines, slow peers and topics. What
 * goes over the wire is tested end to end. */
#include <weft/http.h>

#include "message/syntax.h"
#include "streams.h"

#define MIB ((size_t)1024 * 1024)
#define TEXT(socket, text) wf_websocket_send(socket, WF_WEBSOCKET_TEXT, wf_string(text))
#define BINARY(socket, size) wf_websocket_send(socket, WF_WEBSOCKET_BINARY, (wf_bytes){large, size})

static char large[20 * MIB];

/* What each test has in its frame. */
typedef struct pair {
    wf_websocket_options options; /* of both ends */
    wf_websocket client, server;
    wf_websocket_message message;
} pair;

/* Keeps the server's end open for the test to use. */
WF_TASK(hold_open, {
    wf_request *request;
    pair *ends;
}) {
    self->ends = wf_app_state(self->request);
    WF_TRY(wf_websocket_accept(self->request, &self->ends->options, &self->ends->server));
    WF_TRY(wf_never());
}
WF_END;

WF_TASK(serve, {
    pair *ends;
    wf_listener listener;
}) {
    static const wf_route routes[] = {WF_ROUTE("GET /", WF_TASK_HANDLER(hold_open)), {0}};

    WF_TRY(wf_simulate_host("server"));
    WF_TRY(wf_listen("0.0.0.0:80", NULL, &self->listener));
    WF_TRY(wf_http_serve(self->listener, routes, &(wf_http_options){.state = self->ends}));
}
WF_END;

/* The server runs in the service scope, and so is cancelled once the test has ended. */
WF_TASK(connect_pair, { pair *ends; }) {
    wf_spawn_in(wf_service(), wf_call(serve, .ends = self->ends));
    WF_TRY(wf_sleep(WF_MILLIS(1)));
    WF_TRY(wf_websocket_connect(WF_DEFAULT_CLIENT, "ws://server/", &self->ends->options,
                                &self->ends->client));
    wf_give_back(self->ends->client);
}
WF_END;

#define CONNECT() WF_TRY(wf_call(connect_pair, .ends = &self->ends))
#define RECEIVE(end) wf_websocket_receive(self->ends.end, &self->ends.message)

/* ---- Races and deadlines ---- */

/* It compresses to about half. */
static void fill_with_noise(size_t size) {
    wf_random random = wf_random_from_seed(1);
    for (size_t i = 0; i < size; i++)
        large[i] = (char)(wf_random_word(&random) & 15);
}

WF_TASK(a_receive_that_times_out_in_the_middle_of_a_message_loses_nothing, {
    pair ends;
    wf_status status;
    int timeouts;
}) {
    self->ends.options.compression = true;
    CONNECT();
    fill_with_noise(2 * MIB);
    WF_TRY(BINARY(self->ends.client, 2 * MIB));

    do {
        WF_AWAIT(self->status, wf_within(WF_MICROS(300), RECEIVE(server)));
    } while (self->status == WF_TIMED_OUT && ++self->timeouts);

    EXPECT(self->status == WF_OK && self->timeouts > 5);
    EXPECT(self->ends.message.data.size == 2 * MIB &&
           memcmp(self->ends.message.data.data, large, 2 * MIB) == 0);
}
WF_END;
SIMULATED_TEST(a_receive_that_times_out_in_the_middle_of_a_message_loses_nothing)

WF_TASK(a_ready_receive_that_loses_a_first_keeps_its_message, {
    pair ends;
    int winner;
}) {
    CONNECT();
    WF_TRY(TEXT(self->ends.client, "one"));
    WF_TRY(TEXT(self->ends.client, "two"));
    WF_TRY(wf_sleep(WF_SECONDS(1)));

    WF_TRY(wf_first(&self->winner, wf_always(WF_OK), RECEIVE(server)));
    EXPECT_EQUAL(self->winner, 0);
    WF_TRY(RECEIVE(server));
    EXPECT_BYTES(self->ends.message.data, "one");
    WF_TRY(RECEIVE(server));
    EXPECT_BYTES(self->ends.message.data, "two");
}
WF_END;
SIMULATED_TEST(a_ready_receive_that_loses_a_first_keeps_its_message)

WF_TASK(a_send_under_a_deadline_sends_all_or_nothing, { pair ends; }) {
    CONNECT();
    WF_TRY(wf_simulate_partition("main", "server"));
    EXPECT_RESULT(WF_OK, wf_within(WF_MILLIS(50), BINARY(self->ends.client, 8 * MIB)));
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(50), BINARY(self->ends.client, 7 * MIB)));

    WF_TRY(wf_simulate_heal("main", "server"));
    WF_TRY(TEXT(self->ends.client, "next"));
    WF_TRY(RECEIVE(server));
    EXPECT_EQUAL(self->ends.message.data.size, 8 * MIB);
    WF_TRY(RECEIVE(server));
    EXPECT_BYTES(self->ends.message.data, "next");
}
WF_END;
SIMULATED_TEST(a_send_under_a_deadline_sends_all_or_nothing)

WF_TASK(send_many, {
    wf_websocket socket;
    size_t size;
    int count;
}) {
    while (self->count-- > 0)
        WF_TRY(BINARY(self->socket, self->size));
}
WF_END;

/* Each sender is known by the size of its messages. */
WF_TASK(many_senders_take_turns_with_whole_messages, {
    pair ends;
    int received[4], total;
}) {
    CONNECT();
    for (size_t i = 1; i <= 4; i++)
        wf_spawn(send_many, .socket = self->ends.server, .size = i * 100000, .count = 10);

    while (self->total++ < 40) {
        WF_TRY(RECEIVE(client));
        size_t size = self->ends.message.data.size;
        if (!EXPECT(size > 0 && size <= 400000 && size % 100000 == 0)) break;
        EXPECT(++self->received[size / 100000 - 1] <= self->total / 4 + 2);
    }
}
WF_END;
SIMULATED_TEST(many_senders_take_turns_with_whole_messages)

WF_TASK(receive_until_closed, { pair *ends; }) {
    EXPECT_RESULT(WF_CLOSED, wf_websocket_receive(self->ends->client, &self->ends->message));
}
WF_END;

WF_TASK(misuse_is_refused_and_closing_wakes_a_receiver, { pair ends; }) {
    CONNECT();
    EXPECT_RESULT(WF_INVALID, TEXT(self->ends.client, "\xff"));
    EXPECT_RESULT(WF_INVALID,
                  wf_websocket_send(self->ends.client, WF_WEBSOCKET_CLOSE, wf_string("")));
    EXPECT_RESULT(WF_INVALID, wf_websocket_close(self->ends.client, WF_WEBSOCKET_NO_CODE, NULL));
    EXPECT_RESULT(WF_INVALID, wf_websocket_close(self->ends.client, 1000, "\xff"));
    EXPECT_RESULT(WF_INVALID, wf_websocket_connect(WF_DEFAULT_CLIENT, "ws://server/",
                                                   &(wf_websocket_options){.pong_timeout = -1},
                                                   &self->ends.server));

    wf_spawn(receive_until_closed, .ends = &self->ends);
    WF_TRY(wf_pause());
    EXPECT_RESULT(WF_BUSY, RECEIVE(client));
    wf_close(self->ends.client);
    EXPECT_RESULT(WF_CLOSED, TEXT(self->ends.client, "late"));
}
WF_END;
SIMULATED_TEST(misuse_is_refused_and_closing_wakes_a_receiver)

/* ---- Keep-alive ---- */

WF_TASK(owners_that_are_busy_elsewhere_stay_connected, { pair ends; }) {
    CONNECT();
    WF_TRY(wf_sleep(WF_SECONDS(600)));
    WF_TRY(TEXT(self->ends.server, "still here"));
    WF_TRY(RECEIVE(client));
    EXPECT_BYTES(self->ends.message.data, "still here");
}
WF_END;
SIMULATED_TEST(owners_that_are_busy_elsewhere_stay_connected)

WF_TASK(a_peer_that_cannot_be_reached_is_dropped_after_a_minute, {
    pair ends;
    wf_time start;
}) {
    CONNECT();
    self->start = wf_now();
    WF_TRY(wf_simulate_partition("main", "server"));

    EXPECT_RESULT(WF_TIMED_OUT, RECEIVE(client));
    EXPECT_CONTAINS(wf_message(WF_TIMED_OUT), "did not answer a ping");
    EXPECT_EQUAL((wf_now() - self->start + WF_MILLIS(500)) / WF_SECONDS(1), 60);
}
WF_END;
SIMULATED_TEST(a_peer_that_cannot_be_reached_is_dropped_after_a_minute)

WF_TASK(a_slow_link_outlasts_the_ping_and_close_timeouts, {
    pair ends;
    wf_time start;
}) {
    self->ends.options = (wf_websocket_options){.max_message_size = sizeof large,
                                                .ping_interval = WF_SECONDS(1),
                                                .pong_timeout = WF_SECONDS(1),
                                                .close_timeout = WF_SECONDS(1)};
    CONNECT();
    WF_TRY(wf_simulate_latency("main", "server", WF_MILLIS(100)));
    self->start = wf_now();

    WF_TRY(BINARY(self->ends.server, sizeof large / 2));
    WF_TRY(BINARY(self->ends.server, sizeof large / 2));
    WF_TRY(wf_websocket_close(self->ends.server, 4000, "sent"));
    WF_TRY(RECEIVE(client));
    WF_TRY(RECEIVE(client));
    EXPECT_EQUAL(self->ends.message.data.size, sizeof large / 2);
    EXPECT(wf_now() - self->start > WF_SECONDS(8));

    WF_TRY(RECEIVE(client));
    EXPECT_EQUAL(self->ends.message.close_code, 4000);
}
WF_END;
SIMULATED_TEST(a_slow_link_outlasts_the_ping_and_close_timeouts)

/* ---- Closing ---- */

WF_TASK(messages_still_arrive_between_a_close_and_its_answer, { pair ends; }) {
    CONNECT();
    WF_TRY(wf_websocket_close(self->ends.client, 4001, "bye"));
    EXPECT_RESULT(WF_CLOSED, TEXT(self->ends.client, "too late"));
    WF_TRY(TEXT(self->ends.server, "crossed"));

    WF_TRY(RECEIVE(client));
    EXPECT_BYTES(self->ends.message.data, "crossed");
    WF_TRY(RECEIVE(server));
    EXPECT_EQUAL(self->ends.message.kind, WF_WEBSOCKET_CLOSE);
    EXPECT_BYTES(self->ends.message.data, "bye");
    WF_TRY(RECEIVE(client));
    EXPECT_EQUAL(self->ends.message.close_code, 4001);
}
WF_END;
SIMULATED_TEST(messages_still_arrive_between_a_close_and_its_answer)

WF_TASK(send_and_end, {
    pair *ends;
    bool is_cut_off;
}) {
    WF_TRY(wf_call(connect_pair, .ends = self->ends));
    if (self->is_cut_off) WF_TRY(wf_simulate_partition("main", "server"));
    WF_TRY(BINARY(self->ends->client, MIB));
}
WF_END;

WF_TASK(an_owners_success_delivers_what_it_sent_and_closes, {
    pair ends;
    wf_op owner;
}) {
    self->owner = wf_start(wf_call(send_and_end, .ends = &self->ends));
    WF_TRY(wf_sleep(WF_SECONDS(1)));
    WF_TRY(RECEIVE(server));
    EXPECT_EQUAL(self->ends.message.data.size, MIB);
    WF_TRY(RECEIVE(server));
    EXPECT_EQUAL(self->ends.message.close_code, WF_WEBSOCKET_NORMAL);
    WF_TRY(self->owner);
}
WF_END;
SIMULATED_TEST(an_owners_success_delivers_what_it_sent_and_closes)

WF_TASK(a_close_that_is_not_answered_fails_the_owner, { pair ends; }) {
    EXPECT_RESULT(WF_TIMED_OUT, wf_call(send_and_end, .ends = &self->ends, .is_cut_off = true));
    EXPECT_CONTAINS(wf_message(WF_TIMED_OUT), "close a WebSocket: the peer did not answer");
}
WF_END;
SIMULATED_TEST(a_close_that_is_not_answered_fails_the_owner)

/* ---- Topics ---- */

WF_TASK(forward_posts, {
    wf_websocket socket;
    wf_subscription subscription;
    wf_bytes post;
}) {
    for (;;) {
        WF_TRY(wf_subscription_receive(self->subscription, &self->post));
        WF_TRY(wf_websocket_forward(self->socket, self->post));
    }
}
WF_END;

static const size_t post_sizes[] = {0, 100, 5000, MIB};

WF_TASK(posts_of_any_size_are_forwarded_by_both_sides, {
    pair ends;
    wf_topic topic;
    wf_subscription subscription;
    wf_bytes post;
    size_t index;
}) {
    CONNECT();
    WF_TRY(wf_topic_open(NULL, &self->topic));
    WF_TRY(wf_topic_subscribe(self->topic, &self->subscription));
    EXPECT_RESULT(WF_INVALID, wf_topic_publish(self->topic, WF_WEBSOCKET_TEXT, wf_string("\xff")));

    for (; self->index < WF_COUNT_OF(post_sizes); self->index++) {
        WF_TRY(wf_topic_publish(self->topic, WF_WEBSOCKET_BINARY,
                                (wf_bytes){large, post_sizes[self->index]}));
        WF_TRY(wf_subscription_receive(self->subscription, &self->post));
        WF_TRY(wf_websocket_forward(self->ends.client, self->post));
        WF_TRY(wf_websocket_forward(self->ends.server, self->post));

        WF_TRY(RECEIVE(client));
        EXPECT_EQUAL(self->ends.message.data.size, post_sizes[self->index]);
        WF_TRY(RECEIVE(server));
        EXPECT_EQUAL(self->ends.message.data.size, post_sizes[self->index]);
    }
}
WF_END;
SIMULATED_TEST(posts_of_any_size_are_forwarded_by_both_sides)

/* Each differs from the others in its last byte alone. */
static wf_bytes nth_post(size_t index) {
    large[4999] = (char)(index % 20);
    return (wf_bytes){large, 5000};
}

WF_TASK(a_compressed_post_is_never_taken_for_another, {
    pair ends;
    wf_topic topic;
    wf_subscription subscription;
    wf_bytes post;
    size_t index;
}) {
    self->ends.options.compression = true;
    CONNECT();
    WF_TRY(wf_topic_open(NULL, &self->topic));
    WF_TRY(wf_topic_subscribe(self->topic, &self->subscription));

    for (fill_with_noise(5000); self->index < 40; self->index++) {
        WF_TRY(wf_topic_publish(self->topic, WF_WEBSOCKET_BINARY, nth_post(self->index)));
        WF_TRY(wf_subscription_receive(self->subscription, &self->post));
        WF_TRY(wf_websocket_forward(self->ends.client, self->post));
        WF_TRY(wf_websocket_forward(self->ends.server, self->post));

        WF_TRY(RECEIVE(client));
        EXPECT(wf_same_bytes(self->ends.message.data, nth_post(self->index)));
        WF_TRY(RECEIVE(server));
        EXPECT(wf_same_bytes(self->ends.message.data, nth_post(self->index)));
    }
}
WF_END;
SIMULATED_TEST(a_compressed_post_is_never_taken_for_another)

/* The server forwards to a client that receives, and the client to a server that does not yet. */
WF_TASK(a_slow_subscriber_is_dropped_and_holds_up_nobody, {
    pair ends;
    wf_topic topic;
    wf_subscription subscription;
    wf_op quick, slow;
    int count, winner;
    wf_status status;
}) {
    CONNECT();
    WF_TRY(wf_topic_open(&(wf_broadcast_options){.backlog_messages = 8}, &self->topic));
    WF_TRY(wf_topic_subscribe(self->topic, &self->subscription));
    self->quick = wf_start(
        wf_call(forward_posts, .socket = self->ends.server, .subscription = self->subscription));
    WF_TRY(wf_topic_subscribe(self->topic, &self->subscription));
    self->slow = wf_start(
        wf_call(forward_posts, .socket = self->ends.client, .subscription = self->subscription));

    for (; self->count < 100; self->count++) {
        WF_TRY(wf_topic_publish(self->topic, WF_WEBSOCKET_BINARY, (wf_bytes){large, 50000}));
        WF_TRY(wf_within(WF_SECONDS(1), RECEIVE(client)));
    }

    do {
        WF_AWAIT(self->status, wf_first(&self->winner, self->slow, RECEIVE(server)));
    } while (self->winner == 1 && self->status == WF_OK);
    EXPECT_EQUAL(self->status, WF_LAGGED);
    wf_abort(self->ends.client);
}
WF_END;
SIMULATED_TEST(a_slow_subscriber_is_dropped_and_holds_up_nobody)

/* ---- Want of memory ---- */

WF_TASK(echo_once, {
    wf_request *request;
    wf_websocket socket;
    wf_websocket_message message;
}) {
    WF_TRY(wf_websocket_accept(self->request, &(wf_websocket_options){.compression = true},
                               &self->socket));
    WF_TRY(wf_websocket_receive(self->socket, &self->message));
    WF_TRY(wf_websocket_send(self->socket, self->message.kind, self->message.data));
}
WF_END;

WF_TASK(ask_for_echo, {
    wf_websocket socket;
    wf_websocket_message message;
}) {
    WF_TRY(wf_websocket_connect(WF_DEFAULT_CLIENT, "ws://127.0.0.1/",
                                &(wf_websocket_options){.compression = true}, &self->socket));
    WF_TRY(BINARY(self->socket, 20000));
    WF_TRY(wf_websocket_receive(self->socket, &self->message));
    if (self->message.kind == WF_WEBSOCKET_CLOSE) WF_RETURN(WF_CLOSED);
    EXPECT_EQUAL(self->message.data.size, 20000);
}
WF_END;

WF_TASK(echo_with_a_failed_allocation, {
    size_t nth;
    bool *had_enough;
    wf_listener listener;
    wf_status status;
}) {
    static const wf_route routes[] = {WF_ROUTE("GET /", WF_TASK_HANDLER(echo_once)), {0}};

    WF_TRY(wf_listen("127.0.0.1:80", NULL, &self->listener));
    wf_fail_allocation(self->nth);
    WF_AWAIT(self->status,
             wf_race(NULL, wf_http_serve(self->listener, routes, NULL), wf_call(ask_for_echo)));

    *self->had_enough = wf_fail_allocation(0) > 0;
    if (*self->had_enough) EXPECT_EQUAL(self->status, WF_OK);
}
WF_END;

static void test_no_failed_allocation_hangs_or_leaks(void **state) {
    static bool had_enough;
    const wf_config config = {.workers = 1,
                              .simulation = &(wf_simulation){.whole_transfers = true}};
    (void)state;

    for (size_t nth = 1; !had_enough; nth++) {
        const void *frame =
            WF_FRAME(echo_with_a_failed_allocation, .nth = nth, .had_enough = &had_enough);
        assert_int_equal(run_task_with(config, &echo_with_a_failed_allocation_task, frame), WF_OK);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_receive_that_times_out_in_the_middle_of_a_message_loses_nothing),
        cmocka_unit_test(test_a_ready_receive_that_loses_a_first_keeps_its_message),
        cmocka_unit_test(test_a_send_under_a_deadline_sends_all_or_nothing),
        cmocka_unit_test(test_many_senders_take_turns_with_whole_messages),
        cmocka_unit_test(test_misuse_is_refused_and_closing_wakes_a_receiver),
        cmocka_unit_test(test_owners_that_are_busy_elsewhere_stay_connected),
        cmocka_unit_test(test_a_peer_that_cannot_be_reached_is_dropped_after_a_minute),
        cmocka_unit_test(test_a_slow_link_outlasts_the_ping_and_close_timeouts),
        cmocka_unit_test(test_messages_still_arrive_between_a_close_and_its_answer),
        cmocka_unit_test(test_an_owners_success_delivers_what_it_sent_and_closes),
        cmocka_unit_test(test_a_close_that_is_not_answered_fails_the_owner),
        cmocka_unit_test(test_posts_of_any_size_are_forwarded_by_both_sides),
        cmocka_unit_test(test_a_compressed_post_is_never_taken_for_another),
        cmocka_unit_test(test_a_slow_subscriber_is_dropped_and_holds_up_nobody),
        cmocka_unit_test(test_no_failed_allocation_hangs_or_leaks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
