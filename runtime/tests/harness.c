/* Runs tasks as cmocka tests. */
#include "harness.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include <weft/log.h>
#include <weft/simulation.h>

static _Atomic int failures;

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static char log_text[1 << 16];

static void keep_line(void *context, wf_log_level level, const char *line) {
    (void)context;
    (void)level;

    pthread_mutex_lock(&log_lock);
    size_t used = strlen(log_text);
    snprintf(log_text + used, sizeof log_text - used, "%s\n", line);
    pthread_mutex_unlock(&log_lock);
}

const char *logged_text(void) {
    static _Thread_local char copy[sizeof log_text];

    pthread_mutex_lock(&log_lock);
    memcpy(copy, log_text, strlen(log_text) + 1);
    pthread_mutex_unlock(&log_lock);
    return copy;
}

WF_PRINTF(4) static bool check(bool holds, const char *file, int line, const char *format, ...) {
    if (holds) return true;

    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    fprintf(stderr, "%s:%d: %s\n", file, line, text);
    if (wf_worker_count() > 0 && wf_current_config()->simulation) {
        fprintf(stderr, "  with WEFT_SEED=%llu\n",
                (unsigned long long)wf_current_config()->simulation->seed);
    }
    failures++;
    return false;
}

bool expect_true(bool holds, const char *text, const char *file, int line) {
    return check(holds, file, line, "expected %s", text);
}

bool expect_equal(intmax_t actual, intmax_t expected, const char *text, const char *file,
                  int line) {
    return check(actual == expected, file, line, "%s is %lld, not %lld", text, (long long)actual,
                 (long long)expected);
}

bool expect_status(wf_status actual, wf_status expected, const char *file, int line) {
    return check(actual == expected, file, line, "expected \"%s\", got %d \"%s\"",
                 wf_status_text(expected), actual, wf_message(actual));
}

bool expect_contains(const char *text, const char *part, const char *file, int line) {
    return check(text && strstr(text, part), file, line, "expected \"%s\" in \"%s\"", part,
                 text ? text : "(null)");
}

/* An empty variable counts as unset, and putenv() is there on every platform. */
static void set_workers_variable(const char *value) {
    static char assignment[64];
    snprintf(assignment, sizeof assignment, "WEFT_WORKERS=%s", value);
    putenv(assignment);
}

wf_status run_task_with(wf_config config, const wf_task_type *type, const void *frame) {
    char from_environment[32];
    const char *variable = getenv("WEFT_WORKERS");
    snprintf(from_environment, sizeof from_environment, "%s", variable ? variable : "");

    if (config.workers > 0) set_workers_variable("");
    if (config.workers == 0) config.workers = 1;

    /* On a loaded machine any turn can be long, and tests read the log. */
    if (config.long_turn == 0) config.long_turn = WF_FOREVER;

    wf_counts leaks = {0};
    config.leaks = &leaks;
    log_text[0] = '\0';
    wf_log_set_sink(keep_line, NULL);

    wf_status status = wf_run_type(&config, type, frame);

    wf_log_set_sink(NULL, NULL);
    set_workers_variable(from_environment);

    int failed = atomic_exchange(&failures, 0);
    if (failed > 0) fputs(log_text, stderr);
    assert_int_equal(failed, 0);
    assert_int_equal(leaks.tasks, 0);
    assert_int_equal(leaks.operations, 0);
    assert_int_equal(leaks.resources, 0);
    assert_int_equal(leaks.leases, 0);
    assert_int_equal(leaks.sockets, 0);
    assert_int_equal(leaks.heap_blocks, 0);
    return status;
}

void run_task(int workers, const wf_task_type *type, const void *frame) {
    wf_status status = run_task_with((wf_config){.workers = workers}, type, frame);
    if (status != WF_OK) fail_msg("%s failed: %s\n%s", type->name, wf_message(status), log_text);
}
