/* The conformance suite's cases for how commands end: by a cancel, a close, or readiness. */
#include "driver_conformance.h"

/* Leaves a send that cannot go on until the peer reads. */
static void send_until_stalled(probe *sender) {
    assert_int_equal(rig.system->set_option(sender->descriptor, WF_IO_SEND_BUFFER_BYTES, 4096),
                     WF_OK);
    probe_send(sender, (size_t)1024 * MEBIBYTE);

    size_t before;
    do {
        before = sender->sent;
        rig_settle();
    } while (sender->sent != before);
    sender->to_send = sender->sent;
}

/* ---- Cancelling and closing ---- */

CASE(a_receive_is_cancelled_before_or_after_it_begins) {
    probe *client, *server;
    probe_pair(&client, &server);

    for (int begun = 0; begun < 2; begun++) {
        probe_submit(server, WF_IO_RECEIVE);
        if (begun) rig_settle();
        probe_submit(server, WF_IO_CANCEL_INBOUND);
        WAIT_UNTIL(!server->inbound_busy);
        assert_int_equal(server->inbound.status, WF_CANCELLED);
    }
}

CASE(cancelled_receives_lose_no_bytes) {
    probe *client, *server;
    probe_pair(&client, &server);

    for (size_t round = 0; round < 300; round++) {
        probe_send(client, 1 + round * 97 % 20000);
        probe_submit(server, WF_IO_RECEIVE);
        for (size_t waits = round % 4; waits > 0; waits--)
            rig_wait(round % 8 < 4 ? 0 : WF_MICROS(50));

        probe_submit(server, WF_IO_CANCEL_INBOUND);
        WAIT_UNTIL(!server->inbound_busy);
        assert_int_equal(server->inbound.status, WF_CANCELLED);
    }

    probe_submit(server, WF_IO_RECEIVE);
    WAIT_UNTIL(server->received == client->to_send);
}

CASE(cancelled_accepts_lose_no_connection) {
    probe *listener = probe_listen(WF_FAMILY_IPV4);
    size_t count = 100;

    for (size_t round = 0; round < count; round++) {
        probe_submit(listener, WF_IO_ACCEPT);
        probe_dial(&listener->target);
        for (size_t waits = round % 3; waits > 0; waits--)
            rig_wait(0);

        probe_submit(listener, WF_IO_CANCEL_INBOUND);
        WAIT_UNTIL(!listener->inbound_busy);
    }

    probe_submit(listener, WF_IO_ACCEPT);
    WAIT_UNTIL(listener->accepted_count == count);
}

CASE(a_cancelled_send_reports_exactly_what_went) {
    probe *client, *server;
    probe_pair(&client, &server);
    send_until_stalled(client);

    probe_submit(client, WF_IO_CANCEL_OUTBOUND);
    WAIT_UNTIL(!client->outbound_busy);
    assert_true(client->outbound.status == WF_CANCELLED || client->outbound.status == WF_OK);

    probe_submit(client, WF_IO_HALF_CLOSE);
    probe_submit(server, WF_IO_RECEIVE);
    WAIT_UNTIL(!server->inbound_busy);
    assert_int_equal(server->received, client->sent);
}

CASE(a_close_ends_both_lanes_first) {
    probe *client, *server;
    probe_pair(&client, &server);
    probe_submit(client, WF_IO_RECEIVE);
    send_until_stalled(client);

    rig.capacity = 1;
    probe_submit(client, WF_IO_CLOSE);
    WAIT_UNTIL(client->ended);
    assert_int_equal(client->inbound.status, WF_CANCELLED);
}

CASE(a_close_reaches_the_peer_and_spares_the_next_socket) {
    for (int round = 0; round < 20; round++) {
        probe *client, *server, *next_client, *next_server;
        probe_pair(&client, &server);
        probe_submit(client, WF_IO_RECEIVE);
        probe_submit(server, WF_IO_RECEIVE);
        if (round % 2) rig_settle();

        probe_submit(server, WF_IO_CLOSE);
        rig_wait(0);
        probe_pair(&next_client, &next_server);
        probe_submit(next_server, WF_IO_RECEIVE);
        probe_send(next_client, 100);

        WAIT_UNTIL(server->ended && !client->inbound_busy && next_server->received == 100);
        assert_int_equal(client->inbound.status, WF_OK);
        assert_true(next_server->inbound_busy);
    }
}

CASE(a_socket_that_has_sent_often_closes_at_once_and_spares_the_next) {
    for (int round = 0; round < 3; round++) {
        probe *client, *server;
        probe_pair(&client, &server);
        probe_submit(client, WF_IO_RECEIVE);
        for (int sends = 0; sends < 40; sends++) {
            probe_send(server, 10);
            WAIT_UNTIL(client->received == server->to_send && !server->outbound_busy);
        }

        probe_command(server, (wf_io_command){.action = WF_IO_CLOSE, .abort = round == 1});
        WAIT_UNTIL(server->ended && !client->inbound_busy);
        assert_int_equal(client->inbound.status, round == 1 ? WF_RESET : WF_OK);

        probe_submit(client, WF_IO_CLOSE);
        WAIT_UNTIL(client->ended);
    }
}

/* ---- Readiness ---- */

CASE(readable_waits_for_bytes_and_leaves_them) {
    probe *client, *server;
    probe_pair(&client, &server);
    probe_submit(server, WF_IO_READABLE);
    rig_settle();
    assert_true(server->inbound_busy);

    probe_send(client, 1);
    for (int round = 0; round < 3; round++) {
        WAIT_UNTIL(!server->inbound_busy);
        assert_int_equal(server->inbound.status, WF_OK);
        probe_submit(server, round < 2 ? WF_IO_READABLE : WF_IO_RECEIVE);
    }
    WAIT_UNTIL(server->received == 1);
}

CASE(writable_waits_for_room) {
    probe *client, *server;
    probe_pair(&client, &server);
    probe_submit(client, WF_IO_WRITABLE);
    WAIT_UNTIL(!client->outbound_busy);
    assert_int_equal(client->outbound.status, WF_OK);

    send_until_stalled(client);
    probe_submit(client, WF_IO_CANCEL_OUTBOUND);
    WAIT_UNTIL(!client->outbound_busy);

    probe_submit(client, WF_IO_WRITABLE);
    rig_settle();
    probe_submit(server, WF_IO_RECEIVE);
    WAIT_UNTIL(!client->outbound_busy);
    assert_int_equal(client->outbound.status, WF_OK);
}

CASE(a_peer_that_half_closes_makes_no_room) {
    probe *client, *server;
    probe_pair(&client, &server);
    probe_submit(server, WF_IO_HALF_CLOSE);
    probe_submit(client, WF_IO_RECEIVE);
    WAIT_UNTIL(!client->inbound_busy);

    /* Late acknowledgements can still make some, but not for ever. */
    bool waits = false;
    for (int round = 0; round < 20 && !waits; round++) {
        send_until_stalled(client);
        probe_submit(client, WF_IO_CANCEL_OUTBOUND);
        WAIT_UNTIL(!client->outbound_busy);

        probe_submit(client, WF_IO_WRITABLE);
        rig_settle();
        waits = client->outbound_busy;
    }
    assert_true(waits);

    probe_submit(server, WF_IO_RECEIVE);
    WAIT_UNTIL(!client->outbound_busy);
    assert_int_equal(client->outbound.status, WF_OK);
}

CASE(a_forgotten_descriptor_stays_open) {
    probe *client, *server;
    probe_pair(&client, &server);
    probe_submit(server, WF_IO_READABLE);
    rig_settle();
    probe_submit(server, WF_IO_FORGET);
    WAIT_UNTIL(server->ended);
    assert_int_equal(server->inbound.status, WF_CANCELLED);

    probe *again = probe_make(server->descriptor);
    probe_submit(again, WF_IO_RECEIVE);
    probe_send(client, 5);
    WAIT_UNTIL(again->received == 5);
}

CASE(a_descriptor_can_be_closed_and_reused_before_it_is_forgotten) {
    probe *client, *server, *next_client, *next_server;
    probe_pair(&client, &server);
    probe_submit(client, WF_IO_RECEIVE);
    probe_submit(server, WF_IO_READABLE);
    rig_settle();

    rig.system->close(server->descriptor);
    probe_pair(&next_client, &next_server);
    probe_submit(next_client, WF_IO_RECEIVE);
    probe_submit(next_server, WF_IO_RECEIVE);
    rig_settle();
    probe_submit(server, WF_IO_FORGET);
    WAIT_UNTIL(server->ended && !client->inbound_busy);

    probe_send(next_client, 5);
    probe_send(next_server, 5);
    WAIT_UNTIL(next_server->received == 5 && next_client->received == 5);
}

int run_ending_conformance(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_receive_is_cancelled_before_or_after_it_begins),
        RIG_TEST(cancelled_receives_lose_no_bytes),
        RIG_TEST(cancelled_accepts_lose_no_connection),
        RIG_TEST(a_cancelled_send_reports_exactly_what_went),
        RIG_TEST(a_close_ends_both_lanes_first),
        RIG_TEST(a_close_reaches_the_peer_and_spares_the_next_socket),
        RIG_TEST(a_socket_that_has_sent_often_closes_at_once_and_spares_the_next),
        RIG_TEST(readable_waits_for_bytes_and_leaves_them),
        RIG_TEST(writable_waits_for_room),
        RIG_TEST(a_peer_that_half_closes_makes_no_room),
        RIG_TEST(a_forgotten_descriptor_stays_open),
        RIG_TEST(a_descriptor_can_be_closed_and_reused_before_it_is_forgotten),
    };
    return cmocka_run_group_tests_name(rig.backend.name, tests, NULL, NULL);
}
