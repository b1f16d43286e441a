/* Descriptors from elsewhere, which are waited on or adopted; and options, as the kernel has them.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "io/socket.h"
#include "streams.h"

static void open_pair(int *ends) {
    EXPECT_EQUAL(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
}

static void close_pair(const int *ends) {
    EXPECT_EQUAL(close(ends[0]), 0);
    EXPECT_EQUAL(close(ends[1]), 0);
}

WF_TASK(readiness_is_level_triggered, {
    int ends[2];
    char byte;
}) {
    EXPECT_EQUAL(pipe(self->ends), 0);
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(2), wf_descriptor_readable(self->ends[0])));
    WF_TRY(wf_descriptor_writable(self->ends[1]));

    EXPECT_EQUAL(write(self->ends[1], "x", 1), 1);
    WF_TRY(wf_descriptor_readable(self->ends[0]));
    WF_TRY(wf_descriptor_readable(self->ends[0]));
    EXPECT_EQUAL(read(self->ends[0], &self->byte, 1), 1);
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(2), wf_descriptor_readable(self->ends[0])));

    close(self->ends[1]);
    WF_TRY(wf_descriptor_readable(self->ends[0]));
    close(self->ends[0]);
}
WF_END;

WF_TASK(each_direction_has_one_waiter, {
    int ends[2];
    wf_op reading;
}) {
    open_pair(self->ends);
    self->reading = wf_start(wf_all(wf_descriptor_readable(self->ends[0])));
    while (wf_statistics().live.sockets == 0)
        WF_TRY(wf_pause());

    EXPECT_RESULT(WF_BUSY, wf_descriptor_readable(self->ends[0]));
    WF_TRY(wf_descriptor_writable(self->ends[0]));
    EXPECT_EQUAL(write(self->ends[1], "x", 1), 1);
    WF_TRY(self->reading);
    close_pair(self->ends);
}
WF_END;

WF_TASK(a_number_may_be_reused_right_after_a_wait, {
    int ends[2];
    int round;
}) {
    for (; self->round < 50; self->round++) {
        open_pair(self->ends);
        EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MICROS(10 * self->round),
                                              wf_descriptor_readable(self->ends[0])));
        close_pair(self->ends);

        open_pair(self->ends);
        EXPECT_EQUAL(write(self->ends[1], "x", 1), 1);
        WF_TRY(wf_descriptor_readable(self->ends[0]));
        close_pair(self->ends);
    }
}
WF_END;

WF_TASK(a_busy_sibling_does_not_starve_a_wait, {
    int ends[2];
    int winner;
}) {
    open_pair(self->ends);
    EXPECT_EQUAL(write(self->ends[1], "x", 1), 1);
    do {
        WF_TRY(wf_first(&self->winner, wf_descriptor_readable(self->ends[0]), wf_sleep(1)));
    } while (self->winner != 0);
    close_pair(self->ends);
}
WF_END;

WF_TASK(a_bad_descriptor_is_an_error, { wf_status status; }) {
    EXPECT_RESULT(WF_INVALID, wf_descriptor_readable(-1));
    WF_AWAIT(self->status, wf_descriptor_readable(999999));
    EXPECT_CONTAINS(wf_message(self->status), "wait on descriptor 999999: bad file descriptor");
}
WF_END;

WF_TASK(an_adopted_socket_is_a_stream, {
    int ends[2];
    wf_stream one, other;
    wf_listener listener;
}) {
    open_pair(self->ends);
    EXPECT_EQUAL(wf_listener_adopt(self->ends[0], &self->listener), WF_INVALID);
    WF_TRY(wf_stream_adopt(self->ends[0], &self->one));
    WF_TRY(wf_stream_adopt(self->ends[1], &self->other));
    EXPECT(fcntl(self->ends[0], F_GETFD) & FD_CLOEXEC);

    WF_TRY(write_numbered(self->one, 1000));
    wf_close(self->one);
    WF_TRY(read_numbered(self->other, 1000));
}
WF_END;

WF_TASK(a_refused_adoption_leaves_the_descriptor_open, {
    int ends[2];
    wf_stream stream;
}) {
    EXPECT_EQUAL(pipe(self->ends), 0);
    EXPECT_EQUAL(wf_stream_adopt(self->ends[0], &self->stream), WF_INVALID);
    EXPECT_CONTAINS(wf_message(WF_INVALID), "adopt descriptor");
    close_pair(self->ends);
}
WF_END;

static int option_of(wf_stream stream, int level, int name) {
    int value = 0;
    socklen_t size = sizeof value;
    getsockopt((int)wf_socket_under(stream)->io.descriptor, level, name, &value, &size);
    return value;
}

WF_TASK(small_writes_are_not_delayed_on_either_side, { wf_stream client, server; }) {
    WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));
    EXPECT(option_of(self->client, IPPROTO_TCP, TCP_NODELAY));
    EXPECT(option_of(self->server, IPPROTO_TCP, TCP_NODELAY));
    EXPECT(!option_of(self->server, SOL_SOCKET, SO_KEEPALIVE));
}
WF_END;

WF_TASK(options_are_inherited_and_can_be_changed, {
    wf_stream client, server;
    wf_socket_options options;
}) {
    self->options = (wf_socket_options){.nagle = true, .keep_alive = WF_MILLIS(500)};
    WF_TRY(connect_over_loopback(&self->options, &self->client, &self->server));
    EXPECT(!option_of(self->server, IPPROTO_TCP, TCP_NODELAY));
    EXPECT(option_of(self->server, SOL_SOCKET, SO_KEEPALIVE));

    WF_TRY(wf_stream_set_options(self->server, NULL));
    EXPECT(option_of(self->server, IPPROTO_TCP, TCP_NODELAY));
    self->options.send_buffer_bytes = -1;
    EXPECT_EQUAL(wf_stream_set_options(self->server, &self->options), WF_INVALID);
}
WF_END;

TASK_TEST(readiness_is_level_triggered, 0)
TASK_TEST(each_direction_has_one_waiter, 0)
TASK_TEST(a_number_may_be_reused_right_after_a_wait, 0)
TASK_TEST(a_busy_sibling_does_not_starve_a_wait, 0)
TASK_TEST(a_bad_descriptor_is_an_error, 0)
TASK_TEST(an_adopted_socket_is_a_stream, 0)
TASK_TEST(a_refused_adoption_leaves_the_descriptor_open, 0)
TASK_TEST(small_writes_are_not_delayed_on_either_side, 0)
TASK_TEST(options_are_inherited_and_can_be_changed, 0)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_readiness_is_level_triggered),
        cmocka_unit_test(test_each_direction_has_one_waiter),
        cmocka_unit_test(test_a_number_may_be_reused_right_after_a_wait),
        cmocka_unit_test(test_a_busy_sibling_does_not_starve_a_wait),
        cmocka_unit_test(test_a_bad_descriptor_is_an_error),
        cmocka_unit_test(test_an_adopted_socket_is_a_stream),
        cmocka_unit_test(test_a_refused_adoption_leaves_the_descriptor_open),
        cmocka_unit_test(test_small_writes_are_not_delayed_on_either_side),
        cmocka_unit_test(test_options_are_inherited_and_can_be_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
