/* UDP on the loopback: datagrams, leases, batches and failures. */
#include <stdio.h>

#include <weft/group.h>

#include "udp_ends.h"

static wf_op say(const udp_end *from, const udp_end *to, const char *text) {
    return wf_udp_send_to(from->socket, &to->address, wf_string(text));
}

/* ---- Datagrams ---- */

WF_TASK(a_datagram_comes_with_both_addresses_and_can_be_answered, { udp_end server, client; }) {
    WF_TRY(bind_ends(&self->server, &self->client));
    WF_TRY(say(&self->client, &self->server, "ping"));
    WF_TRY(expect_at(&self->server, "ping"));
    EXPECT(wf_address_equal(&self->server.got.peer, &self->client.address));
    EXPECT(wf_address_equal(&self->server.got.local, &self->server.address));

    WF_TRY(wf_udp_reply(self->server.socket, &self->server.got, wf_string("pong")));
    WF_TRY(expect_at(&self->client, "pong"));
}
WF_END;
TASK_TEST(a_datagram_comes_with_both_addresses_and_can_be_answered, 0)

WF_TASK(an_empty_datagram_is_data_and_a_long_one_is_flagged_as_cut, { udp_end server, client; }) {
    WF_TRY(bind_ends(&self->server, &self->client));
    WF_TRY(say(&self->client, &self->server, ""));
    WF_TRY(wf_udp_send_to(self->client.socket, &self->server.address, numbered_bytes(0, 900)));
    WF_TRY(say(&self->client, &self->server, "short"));

    WF_TRY(expect_at(&self->server, ""));
    WF_TRY(wf_udp_receive(self->server.socket, self->server.buffer, 600, &self->server.got));
    EXPECT(self->server.got.cut && is_numbered(self->server.got.data, 0));
    EXPECT_EQUAL(self->server.got.data.size, 600);
    WF_TRY(expect_at(&self->server, "short"));
}
WF_END;
TASK_TEST(an_empty_datagram_is_data_and_a_long_one_is_flagged_as_cut, 0)

WF_TASK(names_serve_for_binding_and_sending, {
    udp_end server, client;
    char name[32];
}) {
    WF_TRY(wf_dns_configure(&(wf_dns_options){.hosts_file = "no-such-file"}));
    WF_TRY(bind_end(&self->server, "localhost:0", NULL));
    WF_TRY(bind_end(&self->client, "127.0.0.1:0", NULL));
    EXPECT_CONTAINS(self->server.text, "127.0.0.1:");

    snprintf(self->name, sizeof self->name, "localhost:%d", self->server.address.port);
    WF_TRY(wf_udp_send_to_name(self->client.socket, self->name, wf_string("named")));
    WF_TRY(expect_at(&self->server, "named"));
}
WF_END;
TASK_TEST(names_serve_for_binding_and_sending, 0)

/* ---- Leases ---- */

WF_TASK(a_second_receive_is_busy_but_a_send_may_overlap, {
    udp_end server, client;
    wf_op first;
}) {
    WF_TRY(bind_ends(&self->server, &self->client));
    self->first = wf_start(expect_at(&self->server, "for the first"));
    WF_TRY(wf_pause());

    EXPECT_RESULT(WF_BUSY, receive_at(&self->server));
    WF_TRY(say(&self->server, &self->client, "meanwhile"));
    WF_TRY(expect_at(&self->client, "meanwhile"));

    WF_TRY(say(&self->client, &self->server, "for the first"));
    WF_TRY(self->first);
    EXPECT_RESULT(WF_BUSY, wf_race(NULL, receive_at(&self->server), receive_at(&self->server)));
}
WF_END;
TASK_TEST(a_second_receive_is_busy_but_a_send_may_overlap, 0)

/* Its flush holds the send lease until the driver has had its turn. */
WF_TASK(send_and_flush, { const udp_end *from, *to; }) {
    WF_TRY(say(self->from, self->to, "first"));
    WF_TRY(wf_udp_flush(self->from->socket));
}
WF_END;

WF_TASK(send_while_flushing, { const udp_end *from, *to; }) {
    EXPECT_RESULT(WF_BUSY, say(self->from, self->to, "second"));
    WF_TRY(wf_udp_reply(self->from->socket, &(wf_datagram){.peer = self->to->address},
                        wf_string("reply")));
}
WF_END;

WF_TASK(a_second_send_is_busy_but_a_reply_is_not, { udp_end server, client; }) {
    WF_TRY(bind_ends(&self->server, &self->client));
    WF_TRY(wf_all(wf_call(send_and_flush, &self->server, &self->client),
                  wf_call(send_while_flushing, &self->server, &self->client)));

    WF_TRY(expect_at(&self->client, "first"));
    WF_TRY(expect_at(&self->client, "reply"));
}
WF_END;
TASK_TEST(a_second_send_is_busy_but_a_reply_is_not, 0)

WF_TASK(closing_wakes_a_receiver_sends_the_queue_and_can_be_repeated, {
    udp_end server, client;
    wf_op receiver;
}) {
    WF_TRY(bind_ends(&self->server, &self->client));
    self->receiver = wf_start(expect_at(&self->server, "nothing"));
    WF_TRY(wf_pause());

    WF_TRY(say(&self->server, &self->client, "last words"));
    wf_close(self->server.socket);
    wf_close(self->server.socket);
    EXPECT_RESULT(WF_CLOSED, self->receiver);
    EXPECT_RESULT(WF_CLOSED, say(&self->server, &self->client, "too late"));
    WF_TRY(expect_at(&self->client, "last words"));
}
WF_END;
TASK_TEST(closing_wakes_a_receiver_sends_the_queue_and_can_be_repeated, 0)

WF_TASK(cancelling_its_group_frees_the_lease_and_spares_the_socket, {
    udp_end server, client;
    wf_group group;
}) {
    WF_TRY(bind_ends(&self->server, &self->client));
    WF_TRY(wf_group_open(WF_NO_ROOT, &self->group));
    wf_spawn_op(wf_in_group(self->group, receive_at(&self->server)));
    while (wf_statistics().live.leases == 0)
        WF_TRY(wf_pause());

    wf_group_cancel(self->group);
    EXPECT_EQUAL(wf_statistics().live.leases, 0);
    WF_TRY(say(&self->client, &self->server, "still here"));
    WF_TRY(expect_at(&self->server, "still here"));
}
WF_END;
TASK_TEST(cancelling_its_group_frees_the_lease_and_spares_the_socket, 0)

WF_TASK(a_lost_race_takes_no_datagram_and_sends_none, {
    udp_end server, client;
    int count;
    wf_status status;
}) {
    WF_TRY(bind_ends(&self->server, &self->client));

    for (; self->count < 100; self->count++) {
        WF_TRY(wf_race(NULL, wf_always(WF_OK), say(&self->client, &self->server, "lost")));
        WF_TRY(wf_udp_send_to(self->client.socket, &self->server.address,
                              numbered_bytes(self->count, 20)));
        do {
            WF_TRY(wf_race(NULL, wf_always(WF_OK), receive_at(&self->server)));
            WF_AWAIT(self->status, wf_within(WF_MICROS(self->count), receive_at(&self->server)));
        } while (self->status == WF_TIMED_OUT);
        EXPECT(self->server.got.data.size == 20 && is_numbered(self->server.got.data, self->count));
    }
}
WF_END;
TASK_TEST(a_lost_race_takes_no_datagram_and_sends_none, 0)

/* ---- Batches and queues ---- */

WF_TASK(a_batch_sends_all_but_the_datagram_that_is_too_large, {
    udp_end server, client;
    wf_datagram batch[4];
    wf_status results[4];
}) {
    static const char huge[70000];
    WF_TRY(bind_ends(&self->server, &self->client));
    self->batch[0] = (wf_datagram){.data = wf_string("first"), .peer = self->server.address};
    self->batch[1] = (wf_datagram){.data = {huge, sizeof huge}, .peer = self->server.address};
    self->batch[2] = (wf_datagram){.data = wf_string("third"), .peer = self->server.address};
    self->batch[3] = (wf_datagram){.data = wf_string("to nobody")};

    EXPECT_RESULT(WF_TOO_LARGE,
                  wf_udp_send_batch(self->client.socket, self->batch, 4, self->results));
    EXPECT_CONTAINS(wf_message(WF_TOO_LARGE), "more than 65507 bytes");
    EXPECT(self->results[0] == WF_OK && self->results[1] == WF_TOO_LARGE &&
           self->results[2] == WF_OK && self->results[3] == WF_INVALID);

    WF_TRY(expect_at(&self->server, "first"));
    WF_TRY(expect_at(&self->server, "third"));
}
WF_END;
TASK_TEST(a_batch_sends_all_but_the_datagram_that_is_too_large, 0)

/* The kernel may carry these as one run. */
WF_TASK(a_run_of_datagrams_is_received_one_by_one, {
    udp_end server, client;
    wf_datagram batch[16];
    char buffers[16][100];
    size_t done, count;
}) {
    WF_TRY(bind_ends(&self->server, &self->client));
    for (; self->done < 50; self->done++) {
        WF_TRY(wf_udp_send_to(self->client.socket, &self->server.address,
                              numbered_bytes(self->done, self->done < 49 ? 120 : 7)));
    }

    for (self->done = 0; self->done < 50;) {
        WF_TRY(wf_udp_receive_batch(self->server.socket, self->buffers, 100, self->batch, 16,
                                    &self->count));
        for (const wf_datagram *each = self->batch; each < self->batch + self->count; each++) {
            EXPECT(each->cut == (self->done < 49) && each->data.size == (each->cut ? 100U : 7U));
            EXPECT(is_numbered(each->data, self->done++));
        }
    }
}
WF_END;
TASK_TEST(a_run_of_datagrams_is_received_one_by_one, 0)

WF_TASK(reply_once, {
    udp_end *server;
    int *done;
}) {
    WF_TRY(wf_udp_reply(self->server->socket, &self->server->got, numbered_bytes(0, 1000)));
    ++*self->done;
}
WF_END;

/* Far more than the queue holds, so most have to wait; and the client reads none of it. */
WF_TASK(many_tasks_reply_through_one_socket_and_a_stalled_reader_holds_little, {
    udp_end server, client;
    int done, kept;
}) {
    WF_TRY(bind_ends(&self->server, &self->client));
    WF_TRY(say(&self->client, &self->server, "ask"));
    WF_TRY(expect_at(&self->server, "ask"));
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(1, receive_at(&self->client)));

    for (int count = 0; count < 10000; count++)
        wf_spawn(reply_once, &self->server, &self->done);
    WF_TRY(wf_children());
    WF_TRY(wf_udp_flush(self->server.socket));
    EXPECT_EQUAL(self->done, 10000);

    /* The marker is lost until there is room for it. */
    do {
        WF_TRY(receive_at(&self->client));
        if (self->kept++ % 16 == 0) WF_TRY(say(&self->server, &self->client, "end"));
        WF_TRY(wf_udp_flush(self->server.socket));
    } while (self->client.got.data.size == 1000);
    EXPECT(self->kept > 50 && self->kept < 5000);
}
WF_END;
TASK_TEST(many_tasks_reply_through_one_socket_and_a_stalled_reader_holds_little, 0)

/* ---- Failures ---- */

/* A socket that is connected elsewhere keeps the port taken, and refuses all others. */
static wf_status make_deaf(const udp_end *end) {
    return wf_udp_set_peer(end->socket, &end->address);
}

WF_TASK(a_reply_to_a_departed_client_does_not_stop_the_server, { udp_end server, gone, next; }) {
    WF_TRY(bind_ends(&self->server, &self->gone));
    WF_TRY(say(&self->gone, &self->server, "first"));
    WF_TRY(expect_at(&self->server, "first"));
    WF_TRY(make_deaf(&self->gone));

    WF_TRY(wf_udp_reply(self->server.socket, &self->server.got, wf_string("unheard")));
    WF_TRY(wf_udp_flush(self->server.socket));
    WF_TRY(connect_end(&self->next, "127.0.0.1", &self->server));
    WF_TRY(wf_udp_send(self->next.socket, wf_string("second")));
    WF_TRY(expect_at(&self->server, "second"));
}
WF_END;
TASK_TEST(a_reply_to_a_departed_client_does_not_stop_the_server, 0)

WF_TASK(a_connected_socket_hears_of_a_refusal_once, { udp_end server, client; }) {
    WF_TRY(bind_end(&self->server, "127.0.0.1:0", NULL));
    WF_TRY(connect_end(&self->client, "127.0.0.1", &self->server));
    WF_TRY(make_deaf(&self->server));

    WF_TRY(wf_udp_send(self->client.socket, wf_string("anyone?")));
    EXPECT_RESULT(WF_REFUSED, receive_at(&self->client));
    EXPECT_CONTAINS(wf_message(WF_REFUSED), self->server.text);

    WF_TRY(wf_udp_set_peer(self->server.socket, &self->client.address));
    WF_TRY(wf_udp_send(self->server.socket, wf_string("now")));
    WF_TRY(expect_at(&self->client, "now"));
}
WF_END;
TASK_TEST_UNLESS_UNDER_WINE(a_connected_socket_hears_of_a_refusal_once, 0,
                            "wine does not report a refused datagram")

WF_TASK(mistakes_are_refused_with_their_cause, {
    udp_end one, other;
    wf_address address;
}) {
    WF_TRY(bind_ends(&self->one, &self->other));
    EXPECT_RESULT(WF_INVALID, wf_udp_send(self->one.socket, wf_string("to nobody")));
    EXPECT_RESULT(WF_INVALID,
                  wf_udp_receive(self->one.socket, self->one.buffer, 0, &self->one.got));
    EXPECT_RESULT(WF_INVALID, wf_udp_send_to_name(self->one.socket, "127.0.0.1:0", wf_string("")));
    EXPECT_CONTAINS(wf_message(WF_INVALID), "port is 0");

    WF_TRY(wf_address_parse("[::1]:9", &self->address));
    EXPECT_RESULT(WF_INVALID, wf_udp_send_to(self->one.socket, &self->address, wf_string("")));
    EXPECT_CONTAINS(wf_message(WF_INVALID), "only IPv4");

    WF_TRY(make_deaf(&self->one));
    EXPECT_RESULT(WF_INVALID, say(&self->one, &self->other, "elsewhere"));
    EXPECT_RESULT(WF_INVALID, bind_end(&self->one, "no-port", NULL));
    EXPECT_RESULT(WF_INVALID,
                  bind_end(&self->one, "127.0.0.1:0", &(wf_udp_options){.send_buffer_bytes = -1}));
    EXPECT_RESULT(WF_ADDRESS_IN_USE, bind_end(&self->one, self->other.text, NULL));
    EXPECT_CONTAINS(wf_message(WF_ADDRESS_IN_USE), self->other.text);

    wf_close(self->other.socket);
    WF_TRY(bind_end(&self->one, self->other.text, NULL));
}
WF_END;
TASK_TEST(mistakes_are_refused_with_their_cause, 0)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_datagram_comes_with_both_addresses_and_can_be_answered),
        cmocka_unit_test(test_an_empty_datagram_is_data_and_a_long_one_is_flagged_as_cut),
        cmocka_unit_test(test_names_serve_for_binding_and_sending),
        cmocka_unit_test(test_a_second_receive_is_busy_but_a_send_may_overlap),
        cmocka_unit_test(test_a_second_send_is_busy_but_a_reply_is_not),
        cmocka_unit_test(test_closing_wakes_a_receiver_sends_the_queue_and_can_be_repeated),
        cmocka_unit_test(test_cancelling_its_group_frees_the_lease_and_spares_the_socket),
        cmocka_unit_test(test_a_lost_race_takes_no_datagram_and_sends_none),
        cmocka_unit_test(test_a_batch_sends_all_but_the_datagram_that_is_too_large),
        cmocka_unit_test(test_a_run_of_datagrams_is_received_one_by_one),
        cmocka_unit_test(
            test_many_tasks_reply_through_one_socket_and_a_stalled_reader_holds_little),
        cmocka_unit_test(test_a_reply_to_a_departed_client_does_not_stop_the_server),
        cmocka_unit_test(test_a_connected_socket_hears_of_a_refusal_once),
        cmocka_unit_test(test_mistakes_are_refused_with_their_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
