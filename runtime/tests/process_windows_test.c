/* Child processes, standard streams, signals and trusted roots on Windows. With arguments, this
 * program is the child. */
#include <stdio.h>
#include <stdlib.h>

#include <weft/runtime.h>
#include <weft/system_roots.h>

#include "allocation_sweep.h"
#include "children.h"
#include "os/call_windows.h"

/* ---- The child ---- */

static char own_path[MAX_PATH];
#define CHILD(...) WF_STRINGS(own_path, __VA_ARGS__)

WF_TASK(copy_input, { wf_stream input, output; }) {
    WF_TRY(wf_standard_input(&self->input));
    WF_TRY(wf_standard_output(&self->output));
    WF_TRY(wf_copy(self->input, self->output, WF_NO_LIMIT, NULL));
    WF_TRY(wf_print_error("copied"));
}
WF_END;

WF_TASK(show_surroundings, {
    char **arguments;
    const char *directory;
}) {
    for (; *self->arguments; self->arguments++)
        WF_TRY(wf_print("%s", *self->arguments));

    WF_TRY(wf_working_directory(&self->directory));
    WF_TRY(wf_print_error("%s %s %s %d", strrchr(self->directory, '\\'), wf_environment("kept"),
                          wf_environment("CHANGED"), wf_environment("REMOVED") != NULL));
}
WF_END;

static int run_child(char **arguments) {
    if (strcmp(arguments[0], "copy") == 0) return wf_main(NULL, copy_input) == 0 ? 3 : 1;
    return wf_main(NULL, show_surroundings, .arguments = arguments + 1);
}

/* ---- Its parent ---- */

WF_TASK(more_than_a_pipe_holds_goes_through_a_child, {
    wf_process child;
    wf_exit exit;
}) {
    make_file_to_pass();
    WF_TRY(wf_process_start(CHILD("copy"), &all_piped, &self->child));
    WF_TRY(pass_through(self->child));

    WF_TRY(expect_line(self->child.errors, "copied"));
    WF_TRY(wf_process_wait(self->child, &self->exit));
    EXPECT(self->exit.code == 3 && self->exit.signal == 0);
}
WF_END;
FILE_TEST(more_than_a_pipe_holds_goes_through_a_child, 0)

#define AWKWARD "two words", "", "\"", "a\\\\\"b", "C:\\a b\\", "\\\\share\\", "%PATH% & echo"

WF_TASK(a_child_gets_its_arguments_directory_and_environment, {
    wf_process child;
    size_t index;
}) {
    static const char *const expected[] = {AWKWARD, "\\\xd0\xb6 \xc3\xa9 \xd0\xb6=b 0"};

    WF_TRY(wf_make_directory("\xd0\xb6"));
    WF_TRY(wf_process_start(
        CHILD("show", AWKWARD),
        &(wf_process_options){.input = WF_REDIRECT_NOTHING,
                              .output = WF_REDIRECT_PIPE,
                              .errors = WF_REDIRECT_OUTPUT,
                              .directory = "\xd0\xb6",
                              .environment = WF_STRINGS("Changed=\xd0\xb6=b", "removed")},
        &self->child));
    for (; self->index < WF_COUNT_OF(expected); self->index++)
        WF_TRY(expect_line(self->child.output, expected[self->index]));
    WF_TRY(wf_process_wait(self->child, NULL));
}
WF_END;
FILE_TEST(a_child_gets_its_arguments_directory_and_environment, 0)

WF_TASK(only_a_program_that_is_named_or_in_the_path_starts, { wf_process child; }) {
    EXPECT_RESULT(WF_NOT_FOUND, wf_process_start(WF_STRINGS("./absent"), &all_piped, &self->child));
    EXPECT_CONTAINS(wf_message(WF_NOT_FOUND), "start ./absent: no such file or directory");

    WF_TRY(wf_write_file("planted.exe", wf_string("")));
    EXPECT_RESULT(WF_NOT_FOUND, wf_process_start(WF_STRINGS("planted"), &all_piped, &self->child));

    WF_TRY(wf_write_file("script.bat", wf_string("exit 0")));
    EXPECT_RESULT(WF_INVALID,
                  wf_process_start(WF_STRINGS("./script.BAT"), &all_piped, &self->child));

    WF_TRY(wf_process_start(WF_STRINGS("cmd", "/c", "exit"), NULL, &self->child));
    WF_TRY(wf_process_wait(self->child, NULL));
}
WF_END;
FILE_TEST(only_a_program_that_is_named_or_in_the_path_starts, 0)

WF_TASK(terminating_ends_a_child_and_breaks_its_pipe, {
    wf_process child;
    wf_bytes data;
    wf_exit exit;
}) {
    WF_TRY(wf_process_start(CHILD("copy"), &all_piped, &self->child));

    /* The stream closes while a thread waits in its read. */
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(20), wf_read(self->child.errors, &self->data)));
    wf_close(self->child.errors);

    WF_TRY(wf_process_terminate(self->child));
    WF_TRY(wf_process_wait(self->child, &self->exit));
    EXPECT(self->exit.code == -1 && self->exit.signal == SIGTERM);

    WF_TRY(wf_write(self->child.input, wf_string("anybody?")));
    EXPECT_RESULT(WF_RESET, wf_flush(self->child.input));
    wf_abort(self->child.input);
}
WF_END;
FILE_TEST(terminating_ends_a_child_and_breaks_its_pipe, 0)

WF_TASK(await_silent_input, {
    wf_stream input;
    wf_bytes data;
}) {
    WF_TRY(wf_standard_input(&self->input));
    EXPECT_RESULT(WF_TIMED_OUT, wf_within(WF_MILLIS(5), wf_read(self->input, &self->data)));
}
WF_END;

static void test_a_run_ends_while_its_standard_input_is_silent(void **state) {
    (void)state;
    HANDLE original = GetStdHandle(STD_INPUT_HANDLE), reading, writing;
    assert_true(CreatePipe(&reading, &writing, NULL, 0));

    SetStdHandle(STD_INPUT_HANDLE, reading);
    RUN_TASK(0, await_silent_input);
    SetStdHandle(STD_INPUT_HANDLE, original);

    CloseHandle(reading);
    CloseHandle(writing);
}

WF_TASK(use_a_child, { wf_process child; }) {
    WF_TRY(wf_process_start(CHILD("copy"), &(wf_process_options){.input = WF_REDIRECT_PIPE},
                            &self->child));
    WF_TRY(wf_process_kill(self->child));
}
WF_END;

static void test_any_allocation_may_fail(void **state) {
    (void)state;
    enter_scratch();
    SWEEP_ALLOCATIONS(0, use_a_child);
    leave_scratch();
}

/* ---- Signals and roots ---- */

WF_TASK(a_watched_signal_arrives_each_time, { wf_signal watch; }) {
    EXPECT_EQUAL(wf_signal_watch(SIGSEGV, &self->watch), WF_INVALID);
    EXPECT_EQUAL(wf_signal_watch(1000, &self->watch), WF_INVALID);

    WF_TRY(wf_signal_watch(WF_SIGNAL_RELOAD, &self->watch));
    raise(WF_SIGNAL_RELOAD);
    WF_TRY(wf_signal_arrived(self->watch));
    raise(WF_SIGNAL_RELOAD);
    WF_TRY(wf_signal_arrived(self->watch));
}
WF_END;
TASK_TEST(a_watched_signal_arrives_each_time, 0)

static void count_root(void *count, wf_bytes der) {
    enum {
        SEQUENCE = 0x30
    };
    assert_true(der.size > 100 && der.data[0] == SEQUENCE);
    ++*(int *)count;
}

static void test_the_certificate_store_gives_roots(void **state) {
    (void)state;
    int count = 0;
    wf_system_roots(&(wf_root_collector){.add = count_root, .context = &count});
    assert_true(count > 0);
}

int main(int argc, char **argv) {
    if (argc > 1) return run_child(argv + 1);

    GetModuleFileNameA(NULL, own_path, sizeof own_path);
    SetEnvironmentVariableW(L"KEPT", L"\xe9");
    SetEnvironmentVariableW(L"CHANGED", L"before");
    SetEnvironmentVariableW(L"REMOVED", L"before");

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_more_than_a_pipe_holds_goes_through_a_child),
        cmocka_unit_test(test_a_child_gets_its_arguments_directory_and_environment),
        cmocka_unit_test(test_only_a_program_that_is_named_or_in_the_path_starts),
        cmocka_unit_test(test_terminating_ends_a_child_and_breaks_its_pipe),
        cmocka_unit_test(test_a_run_ends_while_its_standard_input_is_silent),
        cmocka_unit_test(test_any_allocation_may_fail),
        cmocka_unit_test(test_a_watched_signal_arrives_each_time),
        cmocka_unit_test(test_the_certificate_store_gives_roots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
