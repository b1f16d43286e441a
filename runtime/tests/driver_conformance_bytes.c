/* The conformance suite's cases for sending and receiving bytes. */
#include "driver_conformance.h"

/* ---- One connection ---- */

CASE(requests_and_replies_take_turns) {
    probe *client, *server;
    probe_pair(&client, &server);
    probe_submit(client, WF_IO_RECEIVE);
    probe_submit(server, WF_IO_RECEIVE);

    /* Sizes around that of a buffer, where a driver may wrongly think that it has read all. */
    const size_t sizes[] = {1,      100, 16383, 16384, 16385, 32768,  1,
                            200000, 7,   16384, 65536, 65537, 600000, 3};
    for (size_t index = 0; index < WF_COUNT_OF(sizes); index++) {
        probe_send(client, sizes[index]);
        WAIT_UNTIL(server->received == client->to_send);
        probe_send(server, sizes[index]);
        WAIT_UNTIL(client->received == server->to_send);
    }
}

CASE(a_chain_is_sent_in_order_and_left_unchanged) {
    probe *client, *server;
    probe_pair(&client, &server);
    probe_submit(server, WF_IO_RECEIVE);

    /* Every third piece is empty, and there are more than one system call takes. */
    wf_buffer chain[300], original[WF_COUNT_OF(chain)];
    size_t total = 0;
    for (size_t index = 0; index < WF_COUNT_OF(chain); index++) {
        chain[index] =
            (wf_buffer){.next = index + 1 < WF_COUNT_OF(chain) ? &chain[index + 1] : NULL,
                        .data = pattern_at(total),
                        .size = index % 3 * 50};
        total += chain[index].size;
    }

    for (wf_buffer *first = chain; client->sent < total;) {
        memcpy(original, chain, sizeof chain);
        probe_command(client, (wf_io_command){.action = WF_IO_SEND, .buffers = first});
        WAIT_UNTIL(!client->outbound_busy);
        assert_int_equal(client->outbound.status, WF_OK);
        assert_memory_equal(original, chain, sizeof chain);

        size_t size = client->outbound.size;
        assert_int_not_equal(size, 0);
        for (; first->next && size >= first->size; first = first->next)
            size -= first->size;
        first->data += size;
        first->size -= size;
    }
    WAIT_UNTIL(server->received == total);
}

CASE(sixteen_mebibytes_reach_a_reader_that_starts_late) {
    probe *client, *server;
    probe_pair(&client, &server);
    probe_send(client, (size_t)16 * MEBIBYTE);
    rig_settle();
    assert_true(client->outbound_busy);

    probe_submit(server, WF_IO_RECEIVE);
    WAIT_UNTIL(server->received == client->to_send);
}

CASE(a_receive_that_nobody_renews_stops_a_flood) {
    probe *client, *server;
    probe_pair(&client, &server);
    probe_send(client, (size_t)16 * MEBIBYTE);

    for (int round = 0; round < 8; round++) {
        size_t before = server->received;
        probe_submit(server, WF_IO_RECEIVE);
        server->renews = false;
        WAIT_UNTIL(!server->inbound_busy || server->received == client->to_send);

        /* An io_uring before Linux 6.17 overshoots by the buffers that it has at hand. */
        assert_int_equal(server->inbound.status, WF_CANCELLED);
        assert_in_range(server->received - before, WF_IO_RECEIVE_CREDIT_BYTES / 2,
                        WF_IO_RECEIVE_CREDIT_BYTES + MEBIBYTE);
    }
}

CASE(small_requests_need_no_renewal) {
    probe *client, *server;
    probe_pair(&client, &server);
    probe_submit(server, WF_IO_RECEIVE);
    server->renews = false;

    for (int round = 0; round < 100; round++) {
        probe_send(client, 500);
        WAIT_UNTIL(server->received == client->to_send || !server->inbound_busy);
        assert_true(server->inbound_busy);
    }
}

CASE(an_end_that_comes_with_the_last_bytes_is_seen) {
    probe *client, *server;
    probe_pair(&client, &server);
    probe_send(client, 10);
    WAIT_UNTIL(!client->outbound_busy);
    probe_submit(client, WF_IO_CLOSE);
    WAIT_UNTIL(client->ended);

    probe_submit(server, WF_IO_RECEIVE);
    WAIT_UNTIL(!server->inbound_busy);
    assert_int_equal(server->inbound.status, WF_OK);
    assert_int_equal(server->received, 10);
}

CASE(a_half_closed_socket_still_receives) {
    probe *client, *server;
    probe_pair(&client, &server);
    probe_submit(client, WF_IO_RECEIVE);
    probe_submit(server, WF_IO_RECEIVE);

    probe_submit(client, WF_IO_HALF_CLOSE);
    WAIT_UNTIL(!server->inbound_busy);
    assert_int_equal(server->inbound.status, WF_OK);

    probe_send(server, 1000);
    WAIT_UNTIL(client->received == 1000);
    assert_true(client->inbound_busy);
}

CASE(an_abort_resets_the_peer_and_fails_its_sends) {
    probe *client, *server;
    probe_pair(&client, &server);
    probe_submit(client, WF_IO_RECEIVE);
    probe_submit(server, WF_IO_RECEIVE);
    rig_settle();

    probe_command(client, (wf_io_command){.action = WF_IO_CLOSE, .abort = true});
    WAIT_UNTIL(!server->inbound_busy);
    assert_int_equal(server->inbound.status, WF_RESET);

    probe_send(server, 1);
    WAIT_UNTIL(!server->outbound_busy);
    assert_int_equal(server->outbound.status, WF_RESET);
}

/* ---- Many sockets ---- */

static void serve_many_at_once(size_t count) {
    probe *listener = probe_listen(WF_FAMILY_IPV4);
    probe_submit(listener, WF_IO_ACCEPT);

    for (size_t index = 0; index < count; index++) {
        probe *client = probe_dial(&listener->target);
        WAIT_UNTIL(!client->outbound_busy);
        probe_send(client, 3000);
    }
    WAIT_UNTIL(listener->accepted_count == count);

    for (probe *server = listener->accepted; server; server = server->next_accepted) {
        server->hoards = true;
        probe_submit(server, WF_IO_RECEIVE);
    }
    for (probe *server = listener->accepted; server; server = server->next_accepted) {
        WAIT_UNTIL(server->received == 3000);
        assert_true(server->inbound_busy);
    }
}

CASE(readers_that_keep_their_buffers_starve_nobody) {
    serve_many_at_once(400);
}

CASE(one_event_at_a_time_is_enough) {
    rig.capacity = 1;
    serve_many_at_once(40);
}

CASE(a_flood_does_not_hold_up_another_socket) {
    probe *flooder, *flooded, *client, *server;
    probe_pair(&flooder, &flooded);
    probe_pair(&client, &server);
    rig.capacity = 2;
    probe_submit(flooded, WF_IO_RECEIVE);
    probe_submit(server, WF_IO_RECEIVE);

    probe_send(flooder, SIZE_MAX);
    WAIT_UNTIL(flooded->received > MEBIBYTE);
    probe_send(client, 1);
    WAIT_UNTIL(server->received == 1);
    assert_true(flooded->inbound_busy && flooder->outbound_busy);
}

CASE(any_number_of_commands_can_come_between_waits) {
    probe *client, *server;
    probe_pair(&client, &server);

    for (int index = 0; index < 10000; index++)
        probe_submit(server, WF_IO_CANCEL_INBOUND);
    probe_submit(server, WF_IO_RECEIVE);
    probe_send(client, 1);
    WAIT_UNTIL(server->received == 1);
    assert_true(server->inbound_busy);
}

int run_byte_conformance(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(requests_and_replies_take_turns),
        RIG_TEST(a_chain_is_sent_in_order_and_left_unchanged),
        RIG_TEST(sixteen_mebibytes_reach_a_reader_that_starts_late),
        RIG_TEST(a_receive_that_nobody_renews_stops_a_flood),
        RIG_TEST(small_requests_need_no_renewal),
        RIG_TEST(an_end_that_comes_with_the_last_bytes_is_seen),
        RIG_TEST(a_half_closed_socket_still_receives),
        RIG_TEST(an_abort_resets_the_peer_and_fails_its_sends),
        RIG_TEST(readers_that_keep_their_buffers_starve_nobody),
        RIG_TEST(one_event_at_a_time_is_enough),
        RIG_TEST(a_flood_does_not_hold_up_another_socket),
        RIG_TEST(any_number_of_commands_can_come_between_waits),
    };
    return cmocka_run_group_tests_name(rig.backend.name, tests, NULL, NULL);
}
