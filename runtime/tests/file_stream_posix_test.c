/* Files, pipes and the standard streams as streams, and sending a file. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <weft/runtime.h>

#include "allocation_sweep.h"
#include "scratch.h"

enum {
    LARGE = 3 * 1024 * 1024 + 17
};

/* Reads `size` numbered bytes that begin at `offset`, and then the end. */
WF_TASK(expect_numbered, {
    wf_stream stream;
    uint64_t offset, size;
    wf_bytes data;
}) {
    do {
        WF_TRY(wf_read(self->stream, &self->data));
        EXPECT(is_numbered(self->data, self->offset));
        self->offset += self->data.size;
        self->size -= self->data.size;
    } while (self->data.size > 0);
    EXPECT_EQUAL(self->size, 0);
}
WF_END;

WF_TASK(copy_file, {
    const char *to;
    wf_stream input, output;
}) {
    WF_TRY(wf_file_open_stream("file", WF_FILE_READ, &self->input));
    WF_TRY(wf_file_open_stream(self->to, WF_FILE_WRITE, &self->output));
    WF_TRY(wf_copy(self->input, self->output, WF_NO_LIMIT, NULL));
}
WF_END;

WF_TASK(a_copy_is_whole_when_its_task_ends, { wf_stream stream; }) {
    make_numbered_file("file", LARGE, false);
    WF_TRY(wf_call(copy_file, .to = "copy"));

    WF_TRY(wf_file_open_stream("copy", WF_FILE_READ, &self->stream));
    EXPECT_RESULT(WF_CLOSED, wf_write(self->stream, wf_string("x")));
    WF_TRY(wf_call(expect_numbered, .stream = self->stream, .size = LARGE));
}
WF_END;
FILE_TEST(a_copy_is_whole_when_its_task_ends, 0)

WF_TASK(a_named_pipe_waits_for_its_writer, {
    wf_stream stream;
    wf_bytes data;
}) {
    make_numbered_file("file", LARGE, false);
    EXPECT_EQUAL(mkfifo("pipe", 0600), 0);
    WF_TRY(wf_file_open_stream("pipe", WF_FILE_READ, &self->stream));
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(2), wf_read(self->stream, &self->data)));

    WF_TRY(wf_all(wf_call(copy_file, .to = "pipe"),
                  wf_call(expect_numbered, .stream = self->stream, .size = LARGE)));
}
WF_END;
FILE_TEST(a_named_pipe_waits_for_its_writer, 0)

/* ---- Standard streams. Each test puts something else in the place of one, for a while ---- */

typedef struct stand_in {
    int number, original;
} stand_in;

static void restore(void *context) {
    const stand_in *self = context;
    dup2(self->original, self->number);
    close(self->original);
}

/* Takes over `descriptor`. */
static wf_status replace(stand_in *self, int number, int descriptor) {
    *self = (stand_in){number, dup(number)};
    EXPECT_EQUAL(dup2(descriptor, number), number);
    close(descriptor);
    return wf_own(self, restore, NULL);
}

WF_TASK(read_standard_input, {
    int reading_end, writing_end;
    stand_in stand_in;
    wf_stream stream;
    wf_bytes line;
}) {
    WF_TRY(replace(&self->stand_in, STDIN_FILENO, self->reading_end));
    WF_TRY(wf_standard_input(&self->stream));

    EXPECT_EQUAL(write(self->writing_end, "hel", 3), 3);
    EXPECT_RESULT(WF_TIMED_OUT,
                  wf_within(WF_MILLIS(2), wf_read_line(self->stream, 100, &self->line)));
    EXPECT_EQUAL(write(self->writing_end, "lo\n", 3), 3);
    WF_TRY(wf_read_line(self->stream, 100, &self->line));
    EXPECT_CONTAINS(self->line.data, "hello");

    /* It ends while a read is still wanted. */
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(2), wf_read(self->stream, &self->line)));
    EXPECT(!(fcntl(STDIN_FILENO, F_GETFL) & O_NONBLOCK));
}
WF_END;

static void test_input_from_a_pipe_or_a_terminal_stays_blocking(void **state) {
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    RUN_TASK(0, read_standard_input, .reading_end = ends[0], .writing_end = ends[1]);
    close(ends[1]);

    int keyboard = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(keyboard >= 0 && grantpt(keyboard) == 0 && unlockpt(keyboard) == 0);
    int terminal = open(ptsname(keyboard), O_RDWR | O_NOCTTY);
    RUN_TASK(0, read_standard_input, .reading_end = terminal, .writing_end = keyboard);
    close(keyboard);
}

WF_TASK(printing_to_a_file_adds_lines, {
    stand_in stand_in;
    wf_contents contents;
}) {
    WF_TRY(replace(&self->stand_in, STDOUT_FILENO, open("out", O_WRONLY | O_CREAT, 0600)));
    WF_TRY(wf_print("%d", 1));
    WF_TRY(wf_print("%s", "two"));

    WF_TRY(wf_read_file("out", 100, &self->contents));
    EXPECT_CONTAINS(self->contents.bytes.data, "1\ntwo\n");
}
WF_END;
FILE_TEST(printing_to_a_file_adds_lines, 0)

WF_TASK(a_full_output_pipe_holds_no_thread_and_a_broken_one_is_an_error, {
    stand_in stand_in;
    int ends[2];
}) {
    EXPECT_EQUAL(pipe(self->ends), 0);
    WF_TRY(replace(&self->stand_in, STDOUT_FILENO, self->ends[1]));
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(10), wf_print("%*s", LARGE, "")));
    EXPECT(!(fcntl(STDOUT_FILENO, F_GETFL) & O_NONBLOCK));

    close(self->ends[0]);
    EXPECT_RESULT(WF_RESET, wf_print("anybody?"));
    EXPECT_CONTAINS(wf_message(WF_RESET), "write to standard output: broken pipe");
}
WF_END;
FILE_TEST(a_full_output_pipe_holds_no_thread_and_a_broken_one_is_an_error, 0)

/* ---- Sending a file ---- */

typedef struct connection {
    wf_stream near, far;
    wf_file file;
} connection;

static wf_op prepare(connection *self, bool over_socket) {
    int ends[2];
    if (over_socket) {
        EXPECT_EQUAL(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
        EXPECT_EQUAL(wf_stream_adopt(ends[0], &self->far), WF_OK);
        EXPECT_EQUAL(wf_stream_adopt(ends[1], &self->near), WF_OK);
    } else {
        wf_status status = wf_stream_pair(&self->far, &self->near);
        if (status != WF_OK) return wf_always(status);
    }
    return wf_file_open("file", WF_FILE_READ, &self->file);
}

/* Sends the bytes from 1 up to `end`: the outer two by writes, and the rest from the file. */
WF_TASK(send_between_writes, {
    connection connection;
    uint64_t end;
}) {
    WF_TRY(wf_write(self->connection.near, (wf_bytes){(char[]){numbered_byte(1)}, 1}));
    WF_TRY(wf_send_file(self->connection.near, self->connection.file, 2, self->end - 3));
    WF_TRY(wf_write(self->connection.near, (wf_bytes){(char[]){numbered_byte(self->end - 1)}, 1}));
    WF_TRY(wf_half_close(self->connection.near));
}
WF_END;

WF_TASK(send_part, {
    bool over_socket;
    uint64_t end;
    connection connection;
}) {
    WF_TRY(prepare(&self->connection, self->over_socket));
    WF_TRY(wf_all(wf_call(send_between_writes, .connection = self->connection, .end = self->end),
                  wf_call(expect_numbered, .stream = self->connection.far, .offset = 1,
                          .size = self->end - 1)));
}
WF_END;

WF_TASK(a_part_arrives_in_order_whether_cold_cached_or_copied, {}) {
    make_numbered_file("file", LARGE, true);
    WF_TRY(wf_call(send_part, .over_socket = true, .end = LARGE - 5));
    WF_TRY(wf_call(send_part, .over_socket = true, .end = LARGE - 5));
    WF_TRY(wf_call(send_part, .over_socket = true, .end = 100));
    WF_TRY(wf_call(send_part, .over_socket = true, .end = 3));
    WF_TRY(wf_call(send_part, .over_socket = false, .end = LARGE));
}
WF_END;
FILE_TEST(a_part_arrives_in_order_whether_cold_cached_or_copied, 0)

WF_TASK(drain, {
    wf_stream stream;
    wf_bytes data;
}) {
    for (;;)
        WF_TRY(wf_read(self->stream, &self->data));
}
WF_END;

/* The send cannot finish before the trouble comes, since nothing reads. */
WF_TASK(with_stalled_send, {
    enum {
        TRUNCATE,
        HANG_UP,
        STALL
    } trouble;
    wf_status expected;
    connection connection;
    wf_op send;
}) {
    make_numbered_file("file", LARGE, false);
    WF_TRY(prepare(&self->connection, true));
    self->send = wf_start(wf_send_file(self->connection.near, self->connection.file, 0, LARGE));
    WF_TRY(wf_sleep(WF_MILLIS(1)));

    if (self->trouble == HANG_UP) wf_abort(self->connection.far);
    if (self->trouble == STALL)
        WF_TRY(wf_stream_set_stall_timeout(self->connection.near, WF_MILLIS(2)));
    if (self->trouble == TRUNCATE) {
        EXPECT_EQUAL(truncate("file", 1024), 0);
        self->send = wf_race(NULL, self->send, wf_call(drain, .stream = self->connection.far));
    }

    EXPECT_RESULT(self->expected, self->send);
    wf_abort(self->connection.near);
}
WF_END;

WF_TASK(a_shrunken_file_and_a_departed_or_stalled_peer_are_errors, {}) {
    WF_TRY(wf_call(with_stalled_send, .trouble = TRUNCATE, .expected = WF_TRUNCATED));
    WF_TRY(wf_call(with_stalled_send, .trouble = HANG_UP, .expected = WF_RESET));
    WF_TRY(wf_call(with_stalled_send, .trouble = STALL, .expected = WF_TIMED_OUT));
}
WF_END;
FILE_TEST(a_shrunken_file_and_a_departed_or_stalled_peer_are_errors, 0)

WF_TASK(sending_to_a_peer_that_has_gone_raises_no_signal, {
    connection connection;
    wf_bytes data;
}) {
    make_numbered_file("file", LARGE, false);
    WF_TRY(prepare(&self->connection, true));
    wf_close(self->connection.far);
    WF_TRY(wf_read(self->connection.near, &self->data));

    EXPECT_RESULT(WF_RESET, wf_send_file(self->connection.near, self->connection.file, 0, LARGE));
    wf_abort(self->connection.near);
}
WF_END;
FILE_TEST(sending_to_a_peer_that_has_gone_raises_no_signal, 0)

WF_TASK(use_streams, { connection connection; }) {
    WF_TRY(wf_call(copy_file, .to = "copy"));
    WF_TRY(prepare(&self->connection, false));
    WF_TRY(wf_send_file(self->connection.near, self->connection.file, 0, 100));
    WF_TRY(wf_flush(self->connection.near));
}
WF_END;

static void test_any_allocation_may_fail(void **state) {
    (void)state;
    enter_scratch();
    make_numbered_file("file", 100, false);
    SWEEP_ALLOCATIONS(0, use_streams);
    leave_scratch();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_copy_is_whole_when_its_task_ends),
        cmocka_unit_test(test_a_named_pipe_waits_for_its_writer),
        cmocka_unit_test(test_input_from_a_pipe_or_a_terminal_stays_blocking),
        cmocka_unit_test(test_printing_to_a_file_adds_lines),
        cmocka_unit_test(test_a_full_output_pipe_holds_no_thread_and_a_broken_one_is_an_error),
        cmocka_unit_test(test_a_part_arrives_in_order_whether_cold_cached_or_copied),
        cmocka_unit_test(test_a_shrunken_file_and_a_departed_or_stalled_peer_are_errors),
        cmocka_unit_test(test_sending_to_a_peer_that_has_gone_raises_no_signal),
        cmocka_unit_test(test_any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
