/* The conformance suite. It uses nothing but the driver interface, so it suits every back end.
 * Its cases for waiting and connecting are here. */
#include "driver_conformance.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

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

static int run_own_cases(void) {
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
    };
    return cmocka_run_group_tests_name(rig.backend.name, tests, NULL, NULL);
}

/* ---- The whole suite ---- */

int run_driver_conformance(void) {
    return run_own_cases() + run_byte_conformance() + run_ending_conformance() +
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
