/* For tests that spread their tasks over however many workers the run has. */
#ifndef WF_TESTS_SPREAD_H
#define WF_TESTS_SPREAD_H

#include <weft/runtime.h>

#include "harness.h"

/* A call of the task `name`, on the `number`th worker, counting round and round. */
#define CALL_ON(number, name, ...) \
    wf_on_worker((int)(number) % wf_worker_count(), wf_call(name, __VA_ARGS__))

/* Defines `test_NAME`, on one worker, and `test_NAME_across_workers`, on four. */
#define TASK_TEST_ON_ONE_AND_FOUR(name)                      \
    TASK_TEST(name, 1)                                       \
    static void test_##name##_across_workers(void **state) { \
        (void)state;                                         \
        RUN_TASK(4, name);                                   \
    }

#endif
