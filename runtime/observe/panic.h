/* Showing the task tree when the program cannot go on. */
#ifndef WF_OBSERVE_PANIC_H
#define WF_OBSERVE_PANIC_H

#include "task/worker.h"

/* A panic that shows every worker's tasks. All of them must be asleep. */
_Noreturn void wf_panic_deadlock(const wf_runtime *runtime);

#endif
