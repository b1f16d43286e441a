/* Accepting: races, closing, accept-ahead, and spreading connections over workers. */
#include <stdatomic.h>
#include <stdlib.h>

#include <weft/simulation.h>

#include "io/listener.h"
#include "streams.h"

enum {
    WORKERS = 3
};

/* Connects `count` times at once, and keeps the connections for the waiting task. */
WF_TASK(connect_burst, {
    const wf_address *address;
    size_t count;
    wf_stream *clients;
    wf_op *connects;
}) {
    self->clients = wf_task_alloc(self->count * sizeof *self->clients, NULL);
    self->connects = wf_task_alloc(self->count * sizeof *self->connects, NULL);
    for (size_t i = 0; i < self->count; i++)
        self->connects[i] = wf_socket_connect(self->address, NULL, &self->clients[i]);

    WF_TRY(wf_all_of(NULL, self->connects, self->count));
    for (size_t i = 0; i < self->count; i++)
        wf_give_back(self->clients[i]);
}
WF_END;

WF_TASK(connect_in_fits, {
    const wf_address *address;
    int count;
    wf_stream client;
}) {
    while (self->count-- > 0) {
        WF_TRY(wf_socket_connect(self->address, NULL, &self->client));
        wf_close(self->client);
        WF_TRY(wf_sleep(WF_MICROS(rand() % 1500)));
    }
}
WF_END;

WF_TASK(random_deadlines_lose_no_connection, {
    wf_listener listener;
    wf_address address;
    wf_stream peer;
    wf_status status;
    int accepted;
}) {
    WF_TRY(listen_on_loopback(NULL, &self->listener, &self->address));
    wf_spawn(connect_in_fits, &self->address, 100);

    while (self->accepted < 100) {
        WF_AWAIT(self->status,
                 wf_within(WF_MICROS(rand() % 1000), wf_accept(self->listener, &self->peer)));
        if (self->status == WF_TIMED_OUT) continue;

        WF_TRY(self->status);
        wf_close(self->peer);
        self->accepted++;
    }
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(1), wf_accept(self->listener, &self->peer)));
}
WF_END;

static size_t queued_in(wf_listener listener) {
    void *lock;
    size_t count = wf_listener_lock(listener.handle, &lock)->queue.count;
    wf_resource_unlock(lock);
    return count;
}

WF_TASK(accepting_ahead_pauses_and_goes_on, {
    wf_listener listener;
    wf_address address;
    wf_stream peer;
    int count;
}) {
    WF_TRY(listen_on_loopback(NULL, &self->listener, &self->address));
    WF_TRY(wf_call(connect_burst, &self->address, 128));
    while (queued_in(self->listener) < 128)
        WF_TRY(wf_sleep(WF_MILLIS(1)));

    WF_TRY(wf_call(connect_in_fits, &self->address, 100));
    EXPECT(queued_in(self->listener) < 228);

    for (; self->count < 228; self->count++) {
        WF_TRY(wf_accept(self->listener, &self->peer));
        wf_close(self->peer);
    }
}
WF_END;

WF_TASK(each_connection_of_a_burst_has_its_own_peer_address, {
    wf_listener listener;
    wf_address address;
    wf_stream peer;
    int count;
    bool seen[65536];
}) {
    WF_TRY(listen_on_loopback(NULL, &self->listener, &self->address));
    WF_TRY(wf_call(connect_burst, &self->address, 100));

    for (; self->count < 100; self->count++) {
        WF_TRY(wf_accept(self->listener, &self->peer));
        WF_TRY(wf_peer_address(self->peer, &self->address));
        EXPECT(!self->seen[self->address.port]);
        self->seen[self->address.port] = true;
    }
}
WF_END;

WF_TASK(closing_drops_the_connections_that_nobody_took, {
    wf_listener listener;
    wf_address address;
    wf_stream client;
}) {
    WF_TRY(listen_on_loopback(NULL, &self->listener, &self->address));
    WF_TRY(wf_socket_connect(&self->address, NULL, &self->client));
    while (queued_in(self->listener) == 0)
        WF_TRY(wf_sleep(WF_MILLIS(1)));

    wf_close(self->listener);
    WF_TRY(read_numbered(self->client, 0));
    EXPECT_RESULT(WF_CLOSED, wf_accept(self->listener, &self->client));
    EXPECT_EQUAL(wf_listener_address(self->listener, &self->address), WF_CLOSED);
}
WF_END;

/* ---- Several workers ---- */

WF_TASK(count_accepts, {
    wf_listener listener;
    _Atomic int *total;
    bool leaves_early;
    wf_stream peer;
    wf_status status;
}) {
    do {
        WF_AWAIT(self->status, wf_accept(self->listener, &self->peer));
        if (self->status == WF_OK) ++*self->total;
    } while (self->status == WF_OK && !(self->leaves_early && wf_worker_index() > 0));

    EXPECT(self->status == WF_OK || self->status == WF_CLOSED);
}
WF_END;

WF_TASK(serve_a_burst, {
    bool others_leave;
    int count;
    wf_listener listener;
    wf_address address;
    _Atomic int total;
    wf_op loops;
}) {
    WF_TRY(listen_on_loopback(NULL, &self->listener, &self->address));
    self->loops = wf_start(wf_on_every_worker(
        wf_call(count_accepts, self->listener, &self->total, self->others_leave)));

    WF_TRY(wf_call(connect_burst, &self->address, (size_t)self->count));
    while (self->total < self->count)
        WF_TRY(wf_sleep(WF_MILLIS(1)));

    wf_close(self->listener);
    WF_TRY(self->loops);
    EXPECT_EQUAL(self->total, self->count);
}
WF_END;

static void test_a_worker_that_stops_accepting_strands_nothing(void **state) {
    (void)state;
    RUN_TASK(WORKERS, serve_a_burst, .others_leave = true, .count = 60);
}

static void test_closing_wakes_the_acceptors_of_every_worker(void **state) {
    (void)state;
    for (int round = 0; round < 20; round++)
        RUN_TASK(WORKERS, serve_a_burst, .count = 1 + round % 4);
}

WF_TASK(accept_a_few, {
    wf_listener listener;
    wf_stream peer;
    int count;
}) {
    for (; self->count < 5; self->count++)
        WF_TRY(wf_accept(self->listener, &self->peer));
    EXPECT(wf_this_worker->load >= 5);
}
WF_END;

WF_TASK(every_worker_is_given_connections, {
    wf_listener listener;
    wf_address address;
}) {
    WF_TRY(listen_on_loopback(NULL, &self->listener, &self->address));
    WF_TRY(wf_all(wf_on_every_worker(wf_call(accept_a_few, self->listener)),
                  wf_call(connect_in_fits, &self->address, 5 * WORKERS)));
}
WF_END;

/* The queue alone, within one turn, where the clock stands still. */
WF_TASK(share_out, {
    size_t loads[WORKERS];
    int present;
    int connections;
    int expected[WORKERS];
}) {
    wf_listener_queue queue;
    wf_descriptor connection;
    _Atomic size_t loads[WORKERS];

    EXPECT(wf_listener_queue_init(&queue, wf_this_worker->runtime));
    for (int worker = 0; worker < WORKERS; worker++) {
        loads[worker] = self->loads[worker];
        queue.desks[worker].load = &loads[worker];
        if (worker < self->present) EXPECT(!wf_listener_queue_take(&queue, worker, &connection));
    }
    for (int i = 0; i < self->connections; i++)
        EXPECT(wf_listener_queue_push(&queue, i));

    for (int worker = 0, next = 0; worker < WORKERS; worker++) {
        for (; wf_listener_queue_take(&queue, worker, &connection); loads[worker]++)
            EXPECT_EQUAL(connection, next++);
        EXPECT_EQUAL(loads[worker] - self->loads[worker], self->expected[worker]);
    }
    wf_listener_queue_destroy(&queue, wf_socket_system());
}
WF_END;

static void test_a_burst_is_shared_evenly_though_one_worker_returns_first(void **state) {
    (void)state;
    RUN_TASK(WORKERS, share_out, .present = 3, .connections = 300, .expected = {100, 100, 100});
}

static void test_connections_go_to_the_least_loaded(void **state) {
    (void)state;
    RUN_TASK(WORKERS, share_out, .loads = {50, 0, 10}, .present = 3, .connections = 30,
             .expected = {0, 20, 10});
}

static void test_a_worker_that_never_accepted_is_given_nothing(void **state) {
    (void)state;
    RUN_TASK(WORKERS, share_out, .present = 2, .connections = 10, .expected = {5, 5, 0});
}

TASK_TEST(random_deadlines_lose_no_connection, 0)
TASK_TEST(accepting_ahead_pauses_and_goes_on, 0)
TASK_TEST(each_connection_of_a_burst_has_its_own_peer_address, 0)
TASK_TEST(closing_drops_the_connections_that_nobody_took, 0)
TASK_TEST(every_worker_is_given_connections, WORKERS)

WF_TASK(a_retired_listener_gives_what_it_took_and_then_closes, {
    wf_listener listener;
    wf_address address;
    wf_stream client, peer;
    int clients;
}) {
    self->address = (wf_address){.family = WF_FAMILY_IPV4, .ip = {127, 0, 0, 1}};
    WF_TRY(wf_listener_open(&self->address, NULL, &self->listener));
    WF_TRY(wf_listener_address(self->listener, &self->address));
    for (; self->clients < 3; self->clients++)
        WF_TRY(wf_socket_connect(&self->address, NULL, &self->client));
    WF_TRY(wf_sleep(WF_SECONDS(1)));

    wf_listener_retire(self->listener);
    for (; self->clients > 0; self->clients--)
        EXPECT_RESULT(WF_OK, wf_accept(self->listener, &self->peer));
    EXPECT_RESULT(WF_CLOSED, wf_accept(self->listener, &self->peer));
}
WF_END;
SIMULATED_TEST(a_retired_listener_gives_what_it_took_and_then_closes)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_retired_listener_gives_what_it_took_and_then_closes),
        cmocka_unit_test(test_every_worker_is_given_connections),
        cmocka_unit_test(test_random_deadlines_lose_no_connection),
        cmocka_unit_test(test_accepting_ahead_pauses_and_goes_on),
        cmocka_unit_test(test_each_connection_of_a_burst_has_its_own_peer_address),
        cmocka_unit_test(test_closing_drops_the_connections_that_nobody_took),
        cmocka_unit_test(test_a_worker_that_stops_accepting_strands_nothing),
        cmocka_unit_test(test_closing_wakes_the_acceptors_of_every_worker),
        cmocka_unit_test(test_a_burst_is_shared_evenly_though_one_worker_returns_first),
        cmocka_unit_test(test_connections_go_to_the_least_loaded),
        cmocka_unit_test(test_a_worker_that_never_accepted_is_given_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
