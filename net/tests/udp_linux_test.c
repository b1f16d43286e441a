/* UDP where it needs Linux's loopback, which has all of 127.0.0.0/8 and carries broadcasts and
 * groups; and the batches of its back ends, whose system call is replaced here to inject faults. */
#include <errno.h>
#include <net/if.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "udp_ends.h"

static _Atomic int calls, runs, full_answers_left;
static _Atomic bool refuses_runs;

int sendmmsg(int descriptor, struct mmsghdr *messages, unsigned count, int flags) {
    bool is_run = messages[0].msg_hdr.msg_iovlen > 1;
    calls++;
    runs += is_run;

    if (full_answers_left > 0 || (is_run && refuses_runs)) {
        errno = full_answers_left-- > 0 ? EAGAIN : EIO;
        return -1;
    }
    return (int)syscall(SYS_sendmmsg, descriptor, messages, count, flags);
}

WF_TASK(exchange_run, {
    udp_end server, client;
    int count;
}) {
    calls = runs = 0;
    WF_TRY(bind_ends(&self->server, &self->client));
    for (self->count = 0; self->count < 20; self->count++) {
        WF_TRY(wf_udp_send_to(self->client.socket, &self->server.address,
                              numbered_bytes(self->count, 1200)));
    }
    WF_TRY(wf_udp_flush(self->client.socket));

    for (self->count = 0; self->count < 20; self->count++) {
        WF_TRY(receive_at(&self->server));
        EXPECT(self->server.got.data.size == 1200 &&
               is_numbered(self->server.got.data, self->count));
    }
}
WF_END;

WF_TASK(the_datagrams_of_a_turn_go_as_one_run, { int unused; }) {
    WF_TRY(wf_call(exchange_run, .count = 0));
    EXPECT(calls == 1 && runs == 1);
}
WF_END;
TASK_TEST(the_datagrams_of_a_turn_go_as_one_run, 0)

WF_TASK(a_run_that_the_device_refuses_is_sent_again_in_pieces, { wf_status status; }) {
    refuses_runs = true;
    WF_AWAIT(self->status, wf_call(exchange_run, .count = 0));
    refuses_runs = false;

    EXPECT(calls == 2 && runs == 1);
    WF_RETURN(self->status);
}
WF_END;
TASK_TEST(a_run_that_the_device_refuses_is_sent_again_in_pieces, 0)

WF_TASK(a_send_waits_while_the_kernel_has_no_room, { int unused; }) {
    full_answers_left = 1;
    WF_TRY(wf_call(exchange_run, .count = 0));
    EXPECT_EQUAL(calls, 2);
}
WF_END;
TASK_TEST(a_send_waits_while_the_kernel_has_no_room, 0)

/* The client is connected, so it hears only a reply from the address that it asked. */
WF_TASK(ask_wildcard, {
    const char *bound, *asked;
    udp_end server, client;
}) {
    WF_TRY(bind_end(&self->server, self->bound, NULL));
    WF_TRY(connect_end(&self->client, self->asked, &self->server));
    WF_TRY(wf_udp_send(self->client.socket, wf_string("ping")));

    WF_TRY(expect_at(&self->server, "ping"));
    EXPECT(wf_address_equal(&self->server.got.peer, &self->client.address));
    EXPECT_CONTAINS(wf_address_format(&self->server.got.local, self->server.text), self->asked);

    WF_TRY(wf_udp_reply(self->server.socket, &self->server.got, wf_string("pong")));
    WF_TRY(expect_at(&self->client, "pong"));
}
WF_END;

WF_TASK(a_wildcard_socket_replies_from_the_address_that_was_asked, {
    udp_end probe;
    wf_status status;
}) {
    WF_TRY(wf_call(ask_wildcard, "0.0.0.0:0", "127.0.0.2"));
    WF_TRY(wf_call(ask_wildcard, ":0", "127.0.0.3"));

    WF_AWAIT(self->status, bind_end(&self->probe, "[::1]:0", NULL));
    if (self->status == WF_OK) WF_TRY(wf_call(ask_wildcard, ":0", "[::1]"));
}
WF_END;
TASK_TEST(a_wildcard_socket_replies_from_the_address_that_was_asked, 0)

WF_TASK(a_broadcast_needs_its_option_and_can_be_answered, {
    udp_end server, client;
    wf_address all;
}) {
    WF_TRY(bind_end(&self->server, ":0", NULL));
    wf_ip_parse(wf_string("127.255.255.255"), &self->all);
    self->all.port = self->server.address.port;

    WF_TRY(bind_end(&self->client, "127.0.0.1:0", NULL));
    WF_TRY(wf_udp_send_to(self->client.socket, &self->all, wf_string("denied")));
    EXPECT_RESULT(WF_DENIED, wf_udp_flush(self->client.socket));
    EXPECT_CONTAINS(wf_message(WF_DENIED), "send a datagram to 127.255.255.255:");
    EXPECT_CONTAINS(logged_text(), "a datagram is lost");
    WF_TRY(wf_udp_flush(self->client.socket));

    WF_TRY(bind_end(&self->client, "127.0.0.1:0", &(wf_udp_options){.broadcast = true}));
    WF_TRY(wf_udp_send_to(self->client.socket, &self->all, wf_string("everyone")));
    WF_TRY(expect_at(&self->server, "everyone"));
    WF_TRY(wf_udp_reply(self->server.socket, &self->server.got, wf_string("here")));
    WF_TRY(expect_at(&self->client, "here"));
}
WF_END;
TASK_TEST(a_broadcast_needs_its_option_and_can_be_answered, 0)

WF_TASK(a_group_reaches_its_members_until_they_leave, {
    udp_end one, other, sender;
    wf_udp_options options;
    wf_address group;
}) {
    self->options.reuse_address = true;
    self->options.multicast_interface = (int)if_nametoindex("lo");
    WF_TRY(bind_end(&self->one, "0.0.0.0:0", &self->options));
    WF_TRY(bind_end(&self->other, self->one.text, &self->options));
    WF_TRY(bind_end(&self->sender, "127.0.0.1:0", &self->options));

    wf_ip_parse(wf_string("239.255.0.1"), &self->group);
    self->group.port = self->one.address.port;
    WF_TRY(wf_udp_join(self->one.socket, &self->group, self->options.multicast_interface));
    WF_TRY(wf_udp_join(self->other.socket, &self->group, self->options.multicast_interface));
    WF_TRY(wf_udp_send_to(self->sender.socket, &self->group, wf_string("both")));
    WF_TRY(wf_all(expect_at(&self->one, "both"), expect_at(&self->other, "both")));

    WF_TRY(wf_udp_leave(self->one.socket, &self->group, self->options.multicast_interface));
    WF_TRY(wf_udp_send_to(self->sender.socket, &self->group, wf_string("missed")));
    WF_TRY(expect_at(&self->other, "missed"));

    WF_TRY(wf_udp_join(self->one.socket, &self->group, self->options.multicast_interface));
    WF_TRY(wf_udp_send_to(self->sender.socket, &self->group, wf_string("back")));
    WF_TRY(expect_at(&self->one, "back"));

    EXPECT_RESULT(WF_INVALID, wf_udp_join(self->one.socket, &self->sender.address, 0));
    EXPECT_CONTAINS(wf_message(WF_INVALID), "join the group 127.0.0.1: ");
}
WF_END;
TASK_TEST(a_group_reaches_its_members_until_they_leave, 0)

WF_TASK(tell_worker, { udp_end end; }) {
    for (;;) {
        WF_TRY(receive_at(&self->end));
        self->end.buffer[0] = (char)wf_worker_index();
        WF_TRY(wf_udp_reply(self->end.socket, &self->end.got, (wf_bytes){self->end.buffer, 1}));
    }
}
WF_END;

static wf_op tell_worker(wf_udp socket, void *context) {
    (void)context;
    return wf_call(tell_worker, .end.socket = socket);
}

WF_TASK(every_worker_serves_one_port, {
    udp_end server, client;
    wf_op serving;
    unsigned heard_from;
}) {
    WF_TRY(bind_end(&self->server, "127.0.0.1:0", NULL));
    self->serving = wf_start(wf_udp_serve(self->server.socket, tell_worker, NULL));

    while (self->heard_from != 7) {
        WF_TRY(connect_end(&self->client, "127.0.0.1", &self->server));
        WF_TRY(wf_udp_send(self->client.socket, wf_string("who?")));
        WF_TRY(receive_at(&self->client));
        self->heard_from |= 1U << self->client.buffer[0];
        wf_close(self->client.socket);
    }
    EXPECT_EQUAL(wf_op_state_of(self->serving), WF_OP_WAITING);
}
WF_END;
TASK_TEST(every_worker_serves_one_port, 3)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_datagrams_of_a_turn_go_as_one_run),
        cmocka_unit_test(test_a_run_that_the_device_refuses_is_sent_again_in_pieces),
        cmocka_unit_test(test_a_send_waits_while_the_kernel_has_no_room),
        cmocka_unit_test(test_a_wildcard_socket_replies_from_the_address_that_was_asked),
        cmocka_unit_test(test_a_broadcast_needs_its_option_and_can_be_answered),
        cmocka_unit_test(test_a_group_reaches_its_members_until_they_leave),
        cmocka_unit_test(test_every_worker_serves_one_port),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
