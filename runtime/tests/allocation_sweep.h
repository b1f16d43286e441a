/* Runs a task again and again, each time with a later allocation of its worker failing. */
#ifndef WF_TESTS_ALLOCATION_SWEEP_H
#define WF_TESTS_ALLOCATION_SWEEP_H

#include "harness.h"

/* Asserts that each run succeeds or gives WF_NO_MEMORY, that it succeeds once no allocation fails,
 * and that nothing leaks. */
#define SWEEP_ALLOCATIONS(workers, name, ...) \
    sweep_allocations(workers, &name##_task, WF_FRAME(name, __VA_ARGS__))

void sweep_allocations(int workers, const wf_task_type *type, const void *frame);

#endif
