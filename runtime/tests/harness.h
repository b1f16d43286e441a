/* Runs tasks as cmocka tests, for every layer.
 *
 *     WF_TASK(sleep_wakes_after_its_duration, { wf_time start; }) { ... EXPECT(...); } WF_END;
 *     TASK_TEST(sleep_wakes_after_its_duration, 1)
 *     ... cmocka_unit_test(test_sleep_wakes_after_its_duration) ...
 *
 * cmocka's own assertions jump out of the test, which a task cannot survive and another thread may
 * not do. Inside a run use EXPECT, which notes the failure and goes on. */
#ifndef WF_TESTS_HARNESS_H
#define WF_TESTS_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <weft/run.h>

#define EXPECT(condition) expect_true(condition, #condition, __FILE__, __LINE__)
#define EXPECT_EQUAL(actual, expected) \
    expect_equal((intmax_t)(actual), (intmax_t)(expected), #actual, __FILE__, __LINE__)
#define EXPECT_CONTAINS(text, part) expect_contains(text, part, __FILE__, __LINE__)

/* Awaits an operation and checks its status. */
#define EXPECT_RESULT(expected, ...)                                  \
    do {                                                              \
        wf_status expected_result;                                    \
        WF_RESULT(expected_result, __VA_ARGS__);                      \
        expect_status(expected_result, expected, __FILE__, __LINE__); \
    } while (0)

/* Runs a task as main, and asserts that it succeeds, that every EXPECT held, and that nothing is
 * left alive. With 0 `workers`, WEFT_WORKERS decides, or else there is one; any other count
 * overrides it. */
#define RUN_TASK(workers, name, ...) run_task(workers, &name##_task, WF_FRAME(name, __VA_ARGS__))

/* Defines the cmocka test `test_NAME`, which runs the task `name`. */
#define TASK_TEST(name, workers)            \
    static void test_##name(void **state) { \
        (void)state;                        \
        RUN_TASK(workers, name);            \
    }

/* The same in a simulation with the default settings. It needs <weft/simulation.h>. */
#define SIMULATED_TEST(name)                                                          \
    static void test_##name(void **state) {                                           \
        (void)state;                                                                  \
        const wf_config config = {.workers = 1, .simulation = &(wf_simulation){0}};   \
        assert_int_equal(run_task_with(config, &name##_task, WF_FRAME(name)), WF_OK); \
    }

/* cmocka's skip(), with a reason for the test runner to show. Not for use inside a run. */
#define skip_because(reason) (print_message("Skipped: %s\n", reason), skip())

bool is_windows(void);
bool is_under_wine(void);

/* TASK_TEST, for behaviour in which wine is unlike Windows. */
#define TASK_TEST_UNLESS_UNDER_WINE(name, workers, reason) \
    static void test_##name(void **state) {                \
        (void)state;                                       \
        if (is_under_wine()) skip_because(reason);         \
        RUN_TASK(workers, name);                           \
    }

void run_task(int workers, const wf_task_type *type, const void *frame);

/* The same with a whole configuration, giving the task's status rather than asserting it. */
wf_status run_task_with(wf_config config, const wf_task_type *type, const void *frame);

/* What the latest run has logged so far, a line each. */
const char *logged_text(void);

bool expect_true(bool holds, const char *text, const char *file, int line);
bool expect_equal(intmax_t actual, intmax_t expected, const char *text, const char *file, int line);
bool expect_status(wf_status actual, wf_status expected, const char *file, int line);
bool expect_contains(const char *text, const char *part, const char *file, int line);

#endif
