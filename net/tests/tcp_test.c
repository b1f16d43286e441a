/* Listening on addresses given as text, and connecting. */
#include <stdio.h>

#include <weft/net.h>

#include "streams.h"

typedef struct server {
    wf_listener listener;
    wf_address address;
    char text[WF_ADDRESS_TEXT_SIZE];
} server;

WF_TASK(open_server, {
    const char *text;
    server *server;
}) {
    WF_TRY(wf_listen(self->text, NULL, &self->server->listener));
    WF_TRY(wf_listener_address(self->server->listener, &self->server->address));
    wf_address_format(&self->server->address, self->server->text);
    wf_give_back(self->server->listener);
}
WF_END;

/* Connects to `server` at `ip`, and expects it to see a client at `ip`. */
WF_TASK(visit, {
    const server *server;
    const char *ip;
    wf_address address, seen;
    wf_stream client, peer;
}) {
    wf_ip_parse(wf_string(self->ip), &self->address);
    self->address.port = self->server->address.port;
    WF_TRY(wf_connect_to(&self->address, NULL, &self->client));
    WF_TRY(wf_accept(self->server->listener, &self->peer));

    WF_TRY(wf_local_address(self->peer, &self->seen));
    EXPECT(wf_address_equal(&self->seen, &self->address));
    WF_TRY(wf_local_address(self->client, &self->address));
    WF_TRY(wf_peer_address(self->peer, &self->seen));
    EXPECT(wf_address_equal(&self->seen, &self->address));
}
WF_END;

WF_TASK(localhost_is_loopback_in_any_case, { server server; }) {
    WF_TRY(wf_call(open_server, "LocalHost:0", &self->server));
    EXPECT_CONTAINS(self->server.text, "127.0.0.1:");
    WF_TRY(wf_call(visit, &self->server, "127.0.0.1"));
}
WF_END;

WF_TASK(no_host_serves_every_family_that_the_system_has, {
    server any, ipv6;
    wf_status status;
}) {
    WF_TRY(wf_call(open_server, ":0", &self->any));
    WF_TRY(wf_call(visit, &self->any, "127.0.0.1"));

    WF_AWAIT(self->status, wf_call(open_server, "[::1]:0", &self->ipv6));
    if (self->status != WF_OK) {
        EXPECT_CONTAINS(wf_message(self->status), "listen on [::1]:0: ");
        WF_RETURN(WF_OK);
    }
    WF_TRY(wf_call(visit, &self->ipv6, "::1"));
    WF_TRY(wf_call(visit, &self->any, "::1"));
}
WF_END;

WF_TASK(an_address_that_is_held_is_refused, { server first, second; }) {
    WF_TRY(wf_call(open_server, "127.0.0.1:0", &self->first));
    EXPECT_RESULT(WF_ADDRESS_IN_USE, wf_call(open_server, self->first.text, &self->second));
    EXPECT_CONTAINS(wf_message(WF_ADDRESS_IN_USE), self->first.text);
}
WF_END;

WF_TASK(an_address_that_was_just_closed_can_be_taken, {
    server server;
    int round;
}) {
    WF_TRY(wf_call(open_server, "127.0.0.1:0", &self->server));

    for (; self->round < 5; self->round++) {
        WF_TRY(wf_call(visit, &self->server, "127.0.0.1"));
        wf_close(self->server.listener);
        WF_TRY(wf_call(open_server, self->server.text, &self->server));
    }
}
WF_END;

WF_TASK(a_failed_connect_names_the_address_and_the_cause, {
    server server;
    wf_stream client, other;
    wf_status status;
}) {
    /* The accepted end keeps the port from others, once the listener has finished closing. */
    WF_TRY(connect_over_loopback(NULL, &self->client, &self->other));
    WF_TRY(wf_peer_address(self->client, &self->server.address));
    do {
        WF_AWAIT(self->status, wf_connect_to(&self->server.address, NULL, &self->other));
    } while (self->status == WF_OK || self->status == WF_RESET);

    EXPECT_EQUAL(self->status, WF_REFUSED);
    EXPECT_CONTAINS(wf_message(WF_REFUSED), "connect to 127.0.0.1:");
    EXPECT_CONTAINS(wf_message(WF_REFUSED), ": connection refused");
}
WF_END;

WF_TASK(a_unix_socket_carries_a_stream_and_is_removed_at_its_close, {
    server server;
    wf_stream client, peer;
    char text[64];
}) {
    snprintf(self->text, sizeof self->text, "unix:/tmp/weft-test-%lld", (long long)wf_now());
    WF_TRY(wf_call(open_server, self->text, &self->server));
    EXPECT(strcmp(self->server.text, self->text) == 0);

    WF_TRY(wf_connect_to(&self->server.address, NULL, &self->client));
    WF_TRY(wf_accept(self->server.listener, &self->peer));
    WF_TRY(write_numbered(self->client, 1000));
    wf_close(self->client);
    WF_TRY(read_numbered(self->peer, 1000));

    wf_close(self->server.listener);
    EXPECT_RESULT(WF_NOT_FOUND, wf_connect_to(&self->server.address, NULL, &self->client));
}
WF_END;

TASK_TEST(localhost_is_loopback_in_any_case, 0)
TASK_TEST(no_host_serves_every_family_that_the_system_has, 0)
TASK_TEST(an_address_that_is_held_is_refused, 0)
TASK_TEST(an_address_that_was_just_closed_can_be_taken, 0)
TASK_TEST(a_failed_connect_names_the_address_and_the_cause, 0)

static void test_a_unix_socket_carries_a_stream_and_is_removed_at_its_close(void **state) {
    (void)state;
    if (is_windows()) skip_because("Weft has no Unix sockets on Windows");
    RUN_TASK(0, a_unix_socket_carries_a_stream_and_is_removed_at_its_close);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_localhost_is_loopback_in_any_case),
        cmocka_unit_test(test_no_host_serves_every_family_that_the_system_has),
        cmocka_unit_test(test_an_address_that_is_held_is_refused),
        cmocka_unit_test(test_an_address_that_was_just_closed_can_be_taken),
        cmocka_unit_test(test_a_failed_connect_names_the_address_and_the_cause),
        cmocka_unit_test(test_a_unix_socket_carries_a_stream_and_is_removed_at_its_close),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
