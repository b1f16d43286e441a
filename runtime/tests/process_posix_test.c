/* Child processes and entropy. */
#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <weft/runtime.h>

#include "allocation_sweep.h"
#include "children.h"

#define SHELL(script) WF_STRINGS("sh", "-c", script)

static bool has_no_children(void) {
    return waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD;
}

WF_TASK(a_child_talks_through_pipes_and_gives_its_code, {
    wf_process child;
    wf_exit exit;
}) {
    WF_TRY(wf_process_start(SHELL("cat; echo trouble >&2; exit 3"), &all_piped, &self->child));
    WF_TRY(wf_write(self->child.input, wf_string("hello\n")));
    WF_TRY(expect_line(self->child.output, "hello"));
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(1), wf_process_wait(self->child, NULL)));

    wf_close(self->child.input);
    WF_TRY(expect_line(self->child.errors, "trouble"));
    WF_TRY(wf_process_wait(self->child, &self->exit));
    EXPECT(self->exit.code == 3 && self->exit.signal == 0);

    EXPECT_RESULT(WF_FAILED, wf_process_wait(self->child, NULL));
    EXPECT_CONTAINS(wf_message(WF_FAILED), "sh exited with code 3");
    EXPECT_RESULT(WF_OK, wf_process_kill(self->child));
}
WF_END;
FILE_TEST(a_child_talks_through_pipes_and_gives_its_code, 0)

WF_TASK(pass_through_cat, { wf_process child; }) {
    WF_TRY(wf_process_start(WF_STRINGS("cat"), &all_piped, &self->child));
    WF_TRY(wf_all(pass_through(self->child), wf_process_wait(self->child, NULL)));
}
WF_END;

WF_TASK(more_than_a_pipe_holds_goes_through_on_every_worker, {}) {
    make_file_to_pass();
    WF_TRY(wf_on_every_worker(wf_call(pass_through_cat)));
}
WF_END;
FILE_TEST(more_than_a_pipe_holds_goes_through_on_every_worker, 4)

WF_TASK(a_child_gets_its_arguments_directory_and_environment, { wf_process child; }) {
    WF_TRY(wf_make_directory("inner"));
    WF_TRY(wf_write_file("inner/marker", (wf_bytes){0}));
    WF_TRY(wf_process_start(
        WF_STRINGS("sh", "-c", "cat; echo * \"$0\" $KEPT $CHANGED ${REMOVED-gone} >&2", "a; $b"),
        &(wf_process_options){.input = WF_REDIRECT_NOTHING,
                              .output = WF_REDIRECT_PIPE,
                              .errors = WF_REDIRECT_OUTPUT,
                              .directory = "inner",
                              .environment = WF_STRINGS("CHANGED=once", "REMOVED", "CHANGED=a=b")},
        &self->child));
    WF_TRY(expect_line(self->child.output, "marker a; $b kept a=b gone"));

    WF_TRY(wf_process_start(WF_STRINGS("env"),
                            &(wf_process_options){.output = WF_REDIRECT_PIPE,
                                                  .environment = WF_STRINGS("ONLY=this"),
                                                  .clear_environment = true},
                            &self->child));
    WF_TRY(expect_line(self->child.output, "ONLY=this"));
    EXPECT_CONTAINS(wf_environment("CHANGED"), "before");
}
WF_END;

static void test_a_child_gets_its_arguments_directory_and_environment(void **state) {
    (void)state;
    setenv("KEPT", "kept", true);
    setenv("CHANGED", "before", true);
    setenv("REMOVED", "before", true);

    enter_scratch();
    RUN_TASK(0, a_child_gets_its_arguments_directory_and_environment);
    leave_scratch();
}

WF_TASK(a_child_inherits_no_socket, {
    int ends[2];
    wf_stream near, far;
    wf_process child;
    wf_bytes data;
}) {
    EXPECT_EQUAL(socketpair(AF_UNIX, SOCK_STREAM, 0, self->ends), 0);
    WF_TRY(wf_stream_adopt(self->ends[0], &self->near));
    WF_TRY(wf_stream_adopt(self->ends[1], &self->far));
    WF_TRY(wf_process_start(WF_STRINGS("cat"), &all_piped, &self->child));

    wf_close(self->near);
    WF_TRY(wf_within(WF_SECONDS(60), wf_read(self->far, &self->data)));
    EXPECT_EQUAL(self->data.size, 0);
}
WF_END;
FILE_TEST(a_child_inherits_no_socket, 0)

WF_TASK(a_failure_to_start_names_the_program, { wf_process child; }) {
    EXPECT_RESULT(WF_NOT_FOUND, wf_process_start(WF_STRINGS("./absent"), &all_piped, &self->child));
    EXPECT_CONTAINS(wf_message(WF_NOT_FOUND), "start ./absent: no such file or directory");
    EXPECT_RESULT(
        WF_NOT_FOUND,
        wf_process_start(SHELL(":"), &(wf_process_options){.directory = "absent"}, &self->child));
    EXPECT_CONTAINS(wf_message(WF_NOT_FOUND), "start sh in absent");

    EXPECT_RESULT(WF_INVALID, wf_process_start(WF_STRINGS(""), NULL, &self->child));
    EXPECT_RESULT(WF_INVALID,
                  wf_process_start(SHELL(":"), &(wf_process_options){.input = WF_REDIRECT_OUTPUT},
                                   &self->child));
    EXPECT_RESULT(WF_INVALID,
                  wf_process_start(SHELL(":"),
                                   &(wf_process_options){.environment = WF_STRINGS("=x")},
                                   &self->child));
}
WF_END;
FILE_TEST(a_failure_to_start_names_the_program, 0)

WF_TASK(terminating_ends_a_child_and_breaks_its_pipe, {
    wf_process child;
    wf_exit exit;
}) {
    WF_TRY(wf_process_start(WF_STRINGS("cat"), &all_piped, &self->child));
    WF_TRY(wf_process_terminate(self->child));
    WF_TRY(wf_process_wait(self->child, &self->exit));
    EXPECT(self->exit.code == -1 && self->exit.signal == SIGTERM);

    WF_TRY(wf_write(self->child.input, wf_string("anybody?")));
    EXPECT_RESULT(WF_RESET, wf_flush(self->child.input));

    wf_close(self->child);
    EXPECT_RESULT(WF_CLOSED, wf_process_wait(self->child, NULL));
}
WF_END;
FILE_TEST(terminating_ends_a_child_and_breaks_its_pipe, 0)

WF_TASK(leave_a_stubborn_child, {
    wf_status status;
    wf_process child;
}) {
    WF_TRY(wf_process_start(
        SHELL("trap '' TERM; echo ready; exec sleep 100"),
        &(wf_process_options){.output = WF_REDIRECT_PIPE, .grace = WF_MILLIS(2)}, &self->child));
    WF_TRY(expect_line(self->child.output, "ready"));
    WF_RETURN(self->status);
}
WF_END;

WF_TASK(abandon_children, { wf_process child; }) {
    WF_TRY(wf_call(leave_a_stubborn_child, .status = WF_OK));
    EXPECT(has_no_children());

    EXPECT_RESULT(WF_FAILED, wf_call(leave_a_stubborn_child, .status = WF_FAILED));
    WF_TRY(wf_race(NULL, wf_always(WF_OK),
                   wf_process_start(WF_STRINGS("sleep", "100"), &all_piped, &self->child)));
}
WF_END;

static void test_a_child_is_reaped_however_its_owner_ends(void **state) {
    (void)state;
    enter_scratch();
    RUN_TASK(0, abandon_children);
    leave_scratch();
    assert_true(has_no_children());
}

WF_TASK(use_a_child, {
    wf_signal watch;
    wf_process child;
}) {
    WF_TRY(wf_signal_watch(SIGUSR1, &self->watch));
    WF_TRY(wf_process_start(SHELL("echo hello"), &all_piped, &self->child));
    WF_TRY(expect_line(self->child.output, "hello"));
    WF_TRY(wf_process_wait(self->child, NULL));
}
WF_END;

static void test_any_allocation_may_fail(void **state) {
    (void)state;
    enter_scratch();
    SWEEP_ALLOCATIONS(0, use_a_child);
    leave_scratch();
    assert_true(has_no_children());
}

WF_TASK(entropy_fills_all_that_it_is_given, { char one[1000], other[1000]; }) {
    WF_TRY(wf_entropy(self->one, sizeof self->one));
    WF_TRY(wf_entropy(self->other, sizeof self->other));
    EXPECT(memcmp(self->one + 984, self->other + 984, 16) != 0);
}
WF_END;
TASK_TEST(entropy_fills_all_that_it_is_given, 0)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_child_talks_through_pipes_and_gives_its_code),
        cmocka_unit_test(test_more_than_a_pipe_holds_goes_through_on_every_worker),
        cmocka_unit_test(test_a_child_gets_its_arguments_directory_and_environment),
        cmocka_unit_test(test_a_child_inherits_no_socket),
        cmocka_unit_test(test_a_failure_to_start_names_the_program),
        cmocka_unit_test(test_terminating_ends_a_child_and_breaks_its_pipe),
        cmocka_unit_test(test_a_child_is_reaped_however_its_owner_ends),
        cmocka_unit_test(test_any_allocation_may_fail),
        cmocka_unit_test(test_entropy_fills_all_that_it_is_given),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
