/* The conformance suite. It uses nothing but the driver interface, so it suits every back end. */
#include "driver_conformance.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum {
    MEBIBYTE = 1 << 20
};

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

/* ---- Waiting ---- */

CASE(a_socket_needs_at_most_32_bytes) {
    assert_in_range(rig.driver->socket_size, 0, 32);
}

CASE(a_timeout_does_not_end_early) {
    const wf_duration timeouts[] = {WF_MICROS(1), WF_MICROS(300), WF_MICROS(1500)};

    for (size_t index = 0; index < WF_COUNT_OF(timeouts); index++) {
        /* A wait may be interrupted now and then, but not as a rule. */
        bool lasted = false;
        for (int tries = 0; tries < 5 && !lasted; tries++) {
            wf_time start = rig.system->now();
            assert_int_equal(rig_wait(timeouts[index]), 0);
            lasted = rig.system->now() - start >= timeouts[index];
        }
        assert_true(lasted);
    }
}

CASE(a_wake_ends_the_next_wait) {
    for (int round = 0; round < 100; round++) {
        rig.driver->wake(rig.driver);
        assert_int_equal(rig_wait(WF_FOREVER), 0);
    }
}

static _Atomic int wakes_asked, wakes_made;

static void *wake_when_asked(void *rounds) {
    for (int round = 1; round <= *(int *)rounds; round++) {
        while (wakes_asked < round)
            sched_yield();
        wakes_made = round;
        rig.driver->wake(rig.driver);
    }
    return NULL;
}

CASE(no_wake_from_another_thread_is_lost) {
    int rounds = 50;
    wakes_asked = wakes_made = 0;
    pthread_t waker;
    assert_int_equal(pthread_create(&waker, NULL, wake_when_asked, &rounds), 0);

    for (int round = 1; round <= rounds; round++) {
        wakes_asked = round;
        while (wakes_made < round)
            rig_wait(WF_FOREVER);
    }
    pthread_join(waker, NULL);
    assert_int_equal(wakes_made, rounds);
}

CASE(entropy_fills_all_that_is_asked) {
    uint64_t words[100] = {0};
    assert_int_equal(rig.system->entropy(words, sizeof words), WF_OK);

    for (size_t index = 1; index < WF_COUNT_OF(words); index++)
        assert_true(words[index] != 0 && words[index] != words[index - 1]);
}

/* ---- Connecting ---- */

static void assert_ends_agree(const probe *near, const probe *far) {
    wf_address local, peer;
    assert_int_equal(rig.system->local_address(near->descriptor, &local), WF_OK);
    assert_int_equal(rig.system->peer_address(far->descriptor, &peer), WF_OK);

    wf_address expected = loopback(local.family, local.port);
    assert_int_not_equal(local.port, 0);
    assert_int_equal(peer.family, local.family);
    assert_int_equal(peer.port, local.port);
    assert_memory_equal(local.ip, expected.ip, sizeof expected.ip);
    assert_memory_equal(peer.ip, expected.ip, sizeof expected.ip);
}

static void connect_and_compare_ends(wf_family family) {
    probe *listener = probe_listen(family);
    probe_submit(listener, WF_IO_ACCEPT);
    probe *client = probe_dial(&listener->target);
    WAIT_UNTIL(listener->accepted && !client->outbound_busy);

    assert_int_equal(client->outbound.action, WF_IO_CONNECT);
    assert_int_equal(client->outbound.status, WF_OK);
    assert_ends_agree(client, listener->accepted);
    assert_ends_agree(listener->accepted, client);
}

CASE(both_ends_of_an_ipv4_connection_agree) {
    connect_and_compare_ends(WF_FAMILY_IPV4);
}

CASE(both_ends_of_an_ipv6_connection_agree) {
    connect_and_compare_ends(WF_FAMILY_IPV6);
}

CASE(a_port_without_a_listener_refuses) {
    probe *holder = probe_open(WF_FAMILY_IPV4);
    wf_address address = loopback(WF_FAMILY_IPV4, 0);
    assert_int_equal(rig.system->bind(holder->descriptor, &address), WF_OK);
    assert_int_equal(rig.system->local_address(holder->descriptor, &address), WF_OK);

    probe *client = probe_dial(&address);
    WAIT_UNTIL(!client->outbound_busy);
    assert_int_equal(client->outbound.status, WF_REFUSED);
    assert_non_null(strstr(rig.system->describe(client->outbound.error), "refused"));
}

CASE(a_port_is_taken_until_its_listener_has_closed) {
    probe *listener = probe_listen(WF_FAMILY_IPV4);
    probe_submit(listener, WF_IO_ACCEPT);
    rig_settle();

    probe *second = probe_open(WF_FAMILY_IPV4);
    assert_int_equal(rig.system->set_option(second->descriptor, WF_IO_REUSE_ADDRESS, 1), WF_OK);
    assert_int_equal(rig.system->bind(second->descriptor, &listener->target), WF_ADDRESS_IN_USE);
    assert_non_null(strstr(wf_message(WF_ADDRESS_IN_USE), "in use"));

    probe_submit(listener, WF_IO_CLOSE);
    WAIT_UNTIL(listener->ended);
    assert_int_equal(listener->inbound.status, WF_CANCELLED);
    assert_int_equal(rig.system->bind(second->descriptor, &listener->target), WF_OK);
}

CASE(each_of_a_burst_of_connections_has_its_own_peer) {
    probe *listener = probe_listen(WF_FAMILY_IPV4);
    probe *clients[100];
    probe_submit(listener, WF_IO_ACCEPT);
    for (size_t index = 0; index < WF_COUNT_OF(clients); index++)
        clients[index] = probe_dial(&listener->target);
    WAIT_UNTIL(listener->accepted_count == WF_COUNT_OF(clients));

    for (size_t index = 0; index < WF_COUNT_OF(clients); index++) {
        wf_address local, peer;
        assert_int_equal(rig.system->local_address(clients[index]->descriptor, &local), WF_OK);

        int matches = 0;
        for (probe *server = listener->accepted; server; server = server->next_accepted) {
            assert_int_equal(rig.system->peer_address(server->descriptor, &peer), WF_OK);
            matches += peer.port == local.port;
        }
        assert_int_equal(matches, 1);
    }
}

CASE(accepting_on_a_socket_that_does_not_listen_fails) {
    probe *idle = probe_open(WF_FAMILY_IPV4);
    probe_submit(idle, WF_IO_ACCEPT);
    WAIT_UNTIL(!idle->inbound_busy);
    assert_int_equal(idle->inbound.status, WF_INVALID);
}

/* ---- Bytes ---- */

CASE(requests_and_replies_take_turns) {
    probe *client, *server;
    probe_pair(&client, &server);
    probe_submit(client, WF_IO_RECEIVE);
    probe_submit(server, WF_IO_RECEIVE);

    /* Sizes around that of a buffer, where a driver may wrongly think that it has read all. */
    const size_t sizes[] = {1, 100, 16383, 16384, 16385, 32768, 1, 200000, 7};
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

int run_driver_conformance(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_socket_needs_at_most_32_bytes),
        RIG_TEST(a_timeout_does_not_end_early),
        RIG_TEST(a_wake_ends_the_next_wait),
        RIG_TEST(no_wake_from_another_thread_is_lost),
        RIG_TEST(entropy_fills_all_that_is_asked),
        RIG_TEST(both_ends_of_an_ipv4_connection_agree),
        RIG_TEST(both_ends_of_an_ipv6_connection_agree),
        RIG_TEST(a_port_without_a_listener_refuses),
        RIG_TEST(a_port_is_taken_until_its_listener_has_closed),
        RIG_TEST(each_of_a_burst_of_connections_has_its_own_peer),
        RIG_TEST(accepting_on_a_socket_that_does_not_listen_fails),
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
        RIG_TEST(a_receive_is_cancelled_before_or_after_it_begins),
        RIG_TEST(cancelled_receives_lose_no_bytes),
        RIG_TEST(cancelled_accepts_lose_no_connection),
        RIG_TEST(a_cancelled_send_reports_exactly_what_went),
        RIG_TEST(a_close_ends_both_lanes_first),
        RIG_TEST(a_close_reaches_the_peer_and_spares_the_next_socket),
        RIG_TEST(readable_waits_for_bytes_and_leaves_them),
        RIG_TEST(writable_waits_for_room),
        RIG_TEST(a_forgotten_descriptor_stays_open),
        RIG_TEST(a_descriptor_can_be_closed_and_reused_before_it_is_forgotten),
    };
    return cmocka_run_group_tests_name(rig.backend.name, tests, NULL, NULL) +
           run_datagram_conformance();
}

static bool is_allowed(const char *variable, const char *value) {
    const char *wanted = getenv(variable);
    return !wanted || strcmp(wanted, "auto") == 0 || strncmp(wanted, value, strlen(wanted)) == 0;
}

int run_in_each_placement(const wf_backend *backend, int (*run)(void)) {
    if (!is_allowed("WEFT_BACKEND", backend->name)) return 0;

    wf_driver *driver;
    wf_status status = backend->open(&driver);
    if (status != WF_OK) {
        print_message("%s does not work here: %s\n", backend->name, wf_message(status));
        return getenv("WEFT_BACKEND") != NULL;
    }
    driver->close(driver);

    int failures = 0;
    for (int threaded = 0; threaded < 2; threaded++) {
        const char *placement = threaded ? "thread" : "inline";
        if (!is_allowed("WEFT_IO", placement)) continue;

        print_message("%s, %s:\n", backend->name, placement);
        rig.backend = *backend;
        rig.threaded = threaded;
        failures += run();
    }
    return failures;
}
