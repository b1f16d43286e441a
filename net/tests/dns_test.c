/* The resolver against a name server that runs in the test: caching, sharing and giving up. */
#include <stdio.h>

#include "dns/cache.h"
#include "udp_ends.h"

/* It answers an A question with 192.0.2.N, where N counts the queries so far, and no other. */
typedef struct mock {
    udp_end end;
    int queries;
    uint32_t ttl;
    bool has_no_record, is_silent, garbles;
    wf_task task;
    wf_dns_options options;
} mock;

/* Where the question's type is. */
static size_t name_end(const mock *server) {
    return 12 + strlen(server->end.buffer + 12) + 1;
}

static bool asks_for_a(const mock *server) {
    return server->end.buffer[name_end(server) + 1] == 1;
}

static wf_bytes make_reply(mock *server) {
    uint8_t *message = (uint8_t *)server->end.buffer;
    size_t size = name_end(server) + 4;
    uint8_t ttl_high = (uint8_t)(server->ttl >> 8), ttl_low = (uint8_t)server->ttl;

    const uint8_t address[] = {0xc0,     12,      0, 1, 0,   1, 0, 0,
                               ttl_high, ttl_low, 0, 4, 192, 0, 2, (uint8_t)server->queries};

    /* It allows the absence to be cached for an hour. */
    const uint8_t authority[34] = {0xc0, 12, 0, 6, 0, 1, 0, 0, 14, 16, 0, 22, [32] = 14, 16};

    const uint8_t header[] = {0x81, 0x80, 0, 1, 0, !server->has_no_record, 0, server->has_no_record,
                              0,    0};
    memcpy(message + 2, header, sizeof header);

    size_t record_size = server->has_no_record ? sizeof authority : sizeof address;
    memcpy(message + size, server->has_no_record ? authority : address, record_size);
    return (wf_bytes){server->end.buffer, size + (server->garbles ? 5 : record_size)};
}

WF_TASK(run_mock, {
    mock *server;
    wf_status status;
}) {
    for (;;) {
        /* It shares its worker, and so the allocations that a test makes fail. */
        WF_AWAIT(self->status, receive_at(&self->server->end));
        if (self->status == WF_NO_MEMORY) continue;
        if (self->status != WF_OK) WF_RETURN(self->status);

        self->server->queries++;
        if (self->server->is_silent || !asks_for_a(self->server)) continue;

        WF_TRY(wf_udp_reply(self->server->end.socket, &self->server->end.got,
                            make_reply(self->server)));
    }
}
WF_END;

/* Runs the test `body` with the resolver pointed at a mock. The timeout is long, so that a stalled
 * machine causes no second query. */
WF_TASK(with_mock, {
    wf_op (*body)(mock * server);
    mock server;
}) {
    WF_TRY(bind_end(&self->server.end, "127.0.0.1:0", NULL));
    self->server.ttl = 300;
    self->server.options = (wf_dns_options){.servers = self->server.end.text,
                                            .search = "",
                                            .resolv_conf = "no-such-file",
                                            .hosts_file = "no-such-file",
                                            .timeout = WF_SECONDS(60)};
    WF_TRY(wf_dns_configure(&self->server.options));

    self->server.task = wf_spawn(run_mock, &self->server);
    WF_TRY(self->body(&self->server));
    wf_cancel(self->server.task);
}
WF_END;

#define DNS_TEST(name)                                \
    static wf_op start_##name(mock *server) {         \
        return wf_call(name, .server = server);       \
    }                                                 \
    static void test_##name(void **state) {           \
        (void)state;                                  \
        RUN_TASK(0, with_mock, .body = start_##name); \
    }

/* Expects the answer to the mock's query of this `number`. */
WF_TASK(expect_answer, {
    const char *name;
    int number;
    wf_addresses found;
}) {
    WF_TRY(wf_lookup(self->name, WF_FAMILY_IPV4, &self->found));
    EXPECT_EQUAL(self->found.count, 1);
    EXPECT_EQUAL(self->found.items[0].ip[3], self->number);
}
WF_END;

WF_TASK(an_answer_is_cached_unless_its_ttl_is_zero, { mock *server; }) {
    WF_TRY(wf_call(expect_answer, "kept.test", 1));
    WF_TRY(wf_call(expect_answer, "KEPT.Test", 1));

    self->server->ttl = 0;
    WF_TRY(wf_call(expect_answer, "fleeting.test", 2));
    WF_TRY(wf_call(expect_answer, "fleeting.test", 3));
}
WF_END;
DNS_TEST(an_answer_is_cached_unless_its_ttl_is_zero)

WF_TASK(expect_expiry, {
    mock *server;
    wf_duration lifetime;
    wf_time start;
    wf_addresses found;
}) {
    self->start = wf_recent();
    for (self->server->queries = 0; self->server->queries < 2;) {
        WF_TRY(wf_lookup("brief.test", WF_FAMILY_IPV4, &self->found));
        wf_close(self->found);
        WF_TRY(wf_sleep(WF_MILLIS(2)));
    }
    EXPECT(wf_now() - self->start >= self->lifetime);
}
WF_END;

WF_TASK(an_answer_expires_with_its_ttl_or_the_limit_on_it, { mock *server; }) {
    self->server->ttl = 1;
    WF_TRY(wf_call(expect_expiry, self->server, WF_SECONDS(1)));

    self->server->ttl = 60000;
    self->server->options.longest_ttl = WF_MILLIS(20);
    WF_TRY(wf_dns_configure(&self->server->options));
    WF_TRY(wf_call(expect_expiry, self->server, WF_MILLIS(20)));
}
WF_END;
DNS_TEST(an_answer_expires_with_its_ttl_or_the_limit_on_it)

WF_TASK(a_missing_record_is_found_once_it_exists, { mock *server; }) {
    self->server->has_no_record = true;
    EXPECT_RESULT(WF_NOT_FOUND, wf_call(expect_answer, "new.test", 0));

    self->server->has_no_record = false;
    WF_TRY(wf_call(expect_answer, "new.test", self->server->queries + 1));
}
WF_END;
DNS_TEST(a_missing_record_is_found_once_it_exists)

WF_TASK(lookups_at_the_same_time_share_one_query, { mock *server; }) {
    self->server->ttl = 0;
    for (int count = 0; count < 100; count++)
        wf_spawn(expect_answer, "popular.test", 1);

    WF_TRY(wf_children());
    EXPECT_EQUAL(self->server->queries, 1);
}
WF_END;
DNS_TEST(lookups_at_the_same_time_share_one_query)

WF_TASK(look_up_numbered, {
    int number;
    char name[32];
    wf_addresses found;
}) {
    snprintf(self->name, sizeof self->name, "host%d.test", self->number);
    EXPECT_RESULT(WF_OK, wf_lookup(self->name, WF_FAMILY_IPV4, &self->found));
}
WF_END;

WF_TASK(more_names_than_may_be_asked_at_once_wait_their_turn, { mock *server; }) {
    for (int number = 0; number < 300; number++)
        wf_spawn(look_up_numbered, number);

    WF_TRY(wf_children());
    EXPECT(self->server->queries >= 300);
}
WF_END;
DNS_TEST(more_names_than_may_be_asked_at_once_wait_their_turn)

/* The run then ends with the second query still out. */
WF_TASK(a_waiter_that_gives_up_leaves_the_query_to_the_others, {
    mock *server;
    wf_op quitter, stayer;
}) {
    self->server->is_silent = true;
    self->quitter = wf_start(wf_call(expect_answer, "slow.test", 0));
    self->stayer = wf_start(wf_call(expect_answer, "slow.test", 1));
    while (self->server->queries == 0)
        WF_TRY(wf_sleep(WF_MILLIS(1)));

    wf_cancel(self->quitter);
    EXPECT_RESULT(WF_CANCELLED, self->quitter);
    WF_TRY(
        wf_udp_reply(self->server->end.socket, &self->server->end.got, make_reply(self->server)));
    WF_TRY(self->stayer);

    self->quitter = wf_start(wf_call(expect_answer, "never.test", 0));
    while (self->server->queries == 1)
        WF_TRY(wf_sleep(WF_MILLIS(1)));
}
WF_END;
DNS_TEST(a_waiter_that_gives_up_leaves_the_query_to_the_others)

WF_TASK(a_silent_server_is_a_timeout_and_a_garbled_reply_no_answer, {
    mock *server;
    wf_status status;
}) {
    self->server->is_silent = true;
    self->server->options.timeout = WF_MILLIS(50);
    WF_TRY(wf_dns_configure(&self->server->options));
    EXPECT_RESULT(WF_TIMED_OUT, wf_call(expect_answer, "silent.test", 0));
    EXPECT_CONTAINS(wf_message(WF_TIMED_OUT), "look up silent.test: no name server answered");

    self->server->is_silent = false;
    self->server->garbles = true;
    WF_AWAIT(self->status, wf_call(expect_answer, "garbled.test", 0));
    EXPECT(self->status != WF_OK);
}
WF_END;
DNS_TEST(a_silent_server_is_a_timeout_and_a_garbled_reply_no_answer)

WF_TASK(a_server_that_drops_aaaa_queries_still_gives_ipv4, {
    mock *server;
    wf_addresses found;
}) {
    self->server->options.timeout = WF_SECONDS(5);
    WF_TRY(wf_dns_configure(&self->server->options));

    WF_TRY(wf_lookup("old.test", WF_FAMILY_NONE, &self->found));
    EXPECT(self->found.count == 1 && self->found.items[0].family == WF_FAMILY_IPV4);
}
WF_END;
DNS_TEST(a_server_that_drops_aaaa_queries_still_gives_ipv4)

WF_TASK(a_lack_of_memory_fails_one_lookup_and_no_more, {
    mock *server;
    size_t nth;
    wf_status status;
}) {
    WF_TRY(wf_pause());
    do {
        WF_TRY(wf_dns_configure(&self->server->options));
        wf_fail_allocation(++self->nth);
        WF_AWAIT(self->status, wf_call(expect_answer, "localhost", 1));
        EXPECT(self->status == WF_OK || self->status == WF_NO_MEMORY);
    } while (wf_fail_allocation(0) == 0);

    EXPECT(self->nth > 10);
    WF_TRY(wf_call(expect_answer, "after.test", 1));
}
WF_END;
DNS_TEST(a_lack_of_memory_fails_one_lookup_and_no_more)

WF_TASK(addresses_and_localhost_are_never_asked_for, {
    mock *server;
    wf_addresses found;
}) {
    WF_TRY(wf_call(expect_answer, "192.0.2.77", 77));
    WF_TRY(wf_call(expect_answer, "localhost.", 1));
    WF_TRY(wf_lookup("FE80::1%3", WF_FAMILY_NONE, &self->found));
    EXPECT_EQUAL(self->found.items[0].zone, 3);

    EXPECT_RESULT(WF_NOT_FOUND, wf_lookup("::1", WF_FAMILY_IPV4, &self->found));
    EXPECT_EQUAL(self->server->queries, 0);
    WF_TRY(wf_call(expect_answer, "notlocalhost", 1));
    EXPECT_EQUAL(self->server->queries, 1);
}
WF_END;
DNS_TEST(addresses_and_localhost_are_never_asked_for)

WF_TASK(bad_options_are_refused_and_change_nothing, {
    mock *server;
    size_t index;
}) {
    static const struct {
        wf_dns_options options;
        const char *message;
    } cases[] = {
        {{.servers = "127.0.0.1, dns.test"}, "server \"dns.test\": expected an IP address"},
        {{.servers = "127.0.0.1:0"}, "server \"127.0.0.1:0\""},
        {{.search = "a..test"}, "search domain \"a..test\": the name has an empty label"},
        {{.search = "a b c d e f g"}, "six at most"},
        {{.timeout = -1}, "negative"},
    };

    for (; self->index < WF_COUNT_OF(cases); self->index++) {
        EXPECT_RESULT(WF_INVALID, wf_dns_configure(&cases[self->index].options));
        EXPECT_CONTAINS(wf_message(WF_INVALID), cases[self->index].message);
    }
    WF_TRY(wf_call(expect_answer, "still.test", 1));
}
WF_END;
DNS_TEST(bad_options_are_refused_and_change_nothing)

WF_TASK(a_full_cache_forgets_what_was_used_least_recently, {
    wf_answer_cache cache;
    wf_answer *answer;
}) {
    WF_TRY(wf_answer_make(1, WF_ANSWER_CACHE_BYTES / 50, &self->answer));
    wf_answer_cache_init(&self->cache);

    for (int number = 0; number < 50; number++) {
        char key[16];
        snprintf(key, sizeof key, "%d", number);
        wf_answer_cache_store(&self->cache, key, self->answer, 100);
        wf_answer_release(wf_answer_cache_find(&self->cache, "0", 0));
    }
    EXPECT_EQUAL(self->answer->references, 1 + 49);
    EXPECT(!wf_answer_cache_find(&self->cache, "1", 0));
    EXPECT(!wf_answer_cache_find(&self->cache, "0", 100));
    EXPECT(wf_answer_cache_find(&self->cache, "0", 99) == self->answer);
    wf_answer_release(self->answer);

    wf_answer_cache_clear(&self->cache);
    wf_answer_release(self->answer);
}
WF_END;
TASK_TEST(a_full_cache_forgets_what_was_used_least_recently, 1)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_answer_is_cached_unless_its_ttl_is_zero),
        cmocka_unit_test(test_an_answer_expires_with_its_ttl_or_the_limit_on_it),
        cmocka_unit_test(test_a_missing_record_is_found_once_it_exists),
        cmocka_unit_test(test_lookups_at_the_same_time_share_one_query),
        cmocka_unit_test(test_more_names_than_may_be_asked_at_once_wait_their_turn),
        cmocka_unit_test(test_a_waiter_that_gives_up_leaves_the_query_to_the_others),
        cmocka_unit_test(test_a_silent_server_is_a_timeout_and_a_garbled_reply_no_answer),
        cmocka_unit_test(test_a_server_that_drops_aaaa_queries_still_gives_ipv4),
        cmocka_unit_test(test_a_lack_of_memory_fails_one_lookup_and_no_more),
        cmocka_unit_test(test_addresses_and_localhost_are_never_asked_for),
        cmocka_unit_test(test_bad_options_are_refused_and_change_nothing),
        cmocka_unit_test(test_a_full_cache_forgets_what_was_used_least_recently),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
