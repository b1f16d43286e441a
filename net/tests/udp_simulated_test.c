/* UDP on the simulated network: latency, loss, reordering, partitions and groups. */
#include <weft/simulation.h>

#include "udp_ends.h"

WF_TASK(bind_on, {
    const char *host;
    udp_end *end;
}) {
    WF_TRY(wf_simulate_host(self->host));
    WF_TRY(bind_end(self->end, ":53", &(wf_udp_options){.broadcast = true}));
    wf_give_back(self->end->socket);
}
WF_END;

static wf_op expect_silence(udp_end *end) {
    return wf_within(WF_SECONDS(3600), receive_at(end));
}

WF_TASK(a_round_trip_takes_twice_the_latency, {
    udp_end server, client;
    wf_time start;
}) {
    WF_TRY(wf_call(bind_on, "far", &self->server));
    WF_TRY(wf_simulate_latency("main", "far", WF_MILLIS(70)));
    WF_TRY(connect_end(&self->client, "far", &self->server));

    self->start = wf_now();
    WF_TRY(wf_udp_send(self->client.socket, wf_string("ping")));
    WF_TRY(expect_at(&self->server, "ping"));
    WF_TRY(wf_udp_reply(self->server.socket, &self->server.got, wf_string("pong")));
    WF_TRY(expect_at(&self->client, "pong"));
    EXPECT_EQUAL(wf_now() - self->start, WF_MILLIS(140));

    wf_close(self->server.socket);
    WF_TRY(wf_udp_send(self->client.socket, wf_string("again")));
    EXPECT_RESULT(WF_REFUSED, receive_at(&self->client));
}
WF_END;
SIMULATED_TEST(a_round_trip_takes_twice_the_latency)

WF_TASK(a_partition_drops_datagrams_for_good, { udp_end server, client; }) {
    WF_TRY(wf_call(bind_on, "far", &self->server));
    WF_TRY(wf_call(bind_on, "main", &self->client));
    WF_TRY(wf_udp_send_to_name(self->client.socket, "far:53", wf_string("on its way")));
    WF_TRY(wf_udp_flush(self->client.socket));

    WF_TRY(wf_simulate_partition("main", "far"));
    WF_TRY(wf_udp_send_to_name(self->client.socket, "far:53", wf_string("dropped")));
    EXPECT_RESULT(WF_TIMED_OUT, expect_silence(&self->server));

    WF_TRY(wf_simulate_heal("main", "far"));
    WF_TRY(wf_udp_send_to_name(self->client.socket, "far:53", wf_string("healed")));
    WF_TRY(expect_at(&self->server, "healed"));
    EXPECT_RESULT(WF_TIMED_OUT, expect_silence(&self->server));
}
WF_END;
SIMULATED_TEST(a_partition_drops_datagrams_for_good)

WF_TASK(a_group_reaches_its_members_and_a_broadcast_every_host, {
    udp_end member, outsider, sender;
    wf_address group;
}) {
    WF_TRY(wf_call(bind_on, "member", &self->member));
    WF_TRY(wf_call(bind_on, "outsider", &self->outsider));
    WF_TRY(wf_call(bind_on, "main", &self->sender));
    WF_TRY(wf_address_parse("[ff02::fb]:53", &self->group));
    WF_TRY(wf_udp_join(self->member.socket, &self->group, 0));

    WF_TRY(wf_udp_send_to(self->sender.socket, &self->group, wf_string("members")));
    WF_TRY(expect_at(&self->member, "members"));
    EXPECT_RESULT(WF_TIMED_OUT, expect_silence(&self->outsider));

    WF_TRY(wf_udp_send_to_name(self->sender.socket, "255.255.255.255:53", wf_string("all")));
    WF_TRY(wf_all(expect_at(&self->member, "all"), expect_at(&self->outsider, "all")));
    EXPECT_CONTAINS(wf_ip_format(&self->member.got.peer, self->member.text), "10.0.0.1");
}
WF_END;
SIMULATED_TEST(a_group_reaches_its_members_and_a_broadcast_every_host)

/* Each step that can allocate fails in turn, until the exchange gets through untouched. */
WF_TASK(exchange, { udp_end server, client; }) {
    WF_TRY(bind_end(&self->server, ":0", NULL));
    WF_TRY(connect_end(&self->client, "main", &self->server));
    WF_TRY(wf_udp_send(self->client.socket, wf_string("ping")));
    WF_TRY(expect_at(&self->server, "ping"));
    WF_TRY(wf_udp_send_to_name(self->server.socket, self->client.text, wf_string("pong")));
    WF_TRY(expect_at(&self->client, "pong"));
}
WF_END;

WF_TASK(a_lack_of_memory_is_an_error_at_every_step, {
    size_t nth;
    wf_status status;
}) {
    do {
        wf_fail_allocation(++self->nth);
        WF_AWAIT(self->status, wf_call(exchange, .server.text = ""));
        EXPECT(self->status == WF_OK || self->status == WF_NO_MEMORY);
    } while (wf_fail_allocation(0) == 0);
    EXPECT(self->status == WF_OK && self->nth > 10);
}
WF_END;
SIMULATED_TEST(a_lack_of_memory_is_an_error_at_every_step)

typedef struct arrivals {
    uint8_t numbers[200];
    size_t count;
} arrivals;

WF_TASK(send_numbers, {
    arrivals *seen;
    udp_end server, client;
    uint8_t number;
    wf_status status;
}) {
    WF_TRY(wf_call(bind_on, "far", &self->server));
    WF_TRY(connect_end(&self->client, "far", &self->server));
    for (; self->number < WF_COUNT_OF(self->seen->numbers); self->number++)
        WF_TRY(wf_udp_send(self->client.socket, (wf_bytes){(char *)&self->number, 1}));

    for (;;) {
        WF_AWAIT(self->status, expect_silence(&self->server));
        if (self->status != WF_OK) break;
        self->seen->numbers[self->seen->count++] = (uint8_t)self->server.buffer[0];
    }
}
WF_END;

static arrivals arrivals_with(wf_simulation settings) {
    arrivals seen = {0};
    const wf_config config = {.workers = 1, .simulation = &settings};
    assert_int_equal(
        run_task_with(config, &send_numbers_task, &(send_numbers_frame){.seen = &seen}), WF_OK);
    return seen;
}

static void test_loss_and_order_follow_the_seed(void **state) {
    (void)state;
    arrivals whole = arrivals_with((wf_simulation){.seed = 1});
    size_t overtaken = 0;
    for (size_t index = 1; index < whole.count; index++)
        overtaken += whole.numbers[index] < whole.numbers[index - 1];
    assert_int_equal(whole.count, 200);
    assert_true(overtaken > 0);

    arrivals lossy = arrivals_with((wf_simulation){.seed = 1, .lose_one_in = 4});
    arrivals same = arrivals_with((wf_simulation){.seed = 1, .lose_one_in = 4});
    arrivals other = arrivals_with((wf_simulation){.seed = 2, .lose_one_in = 4});
    assert_in_range(lossy.count, 120, 180);
    assert_memory_equal(lossy.numbers, same.numbers, sizeof lossy.numbers);
    assert_memory_not_equal(lossy.numbers, other.numbers, sizeof lossy.numbers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_round_trip_takes_twice_the_latency),
        cmocka_unit_test(test_a_partition_drops_datagrams_for_good),
        cmocka_unit_test(test_a_group_reaches_its_members_and_a_broadcast_every_host),
        cmocka_unit_test(test_a_lack_of_memory_is_an_error_at_every_step),
        cmocka_unit_test(test_loss_and_order_follow_the_seed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
