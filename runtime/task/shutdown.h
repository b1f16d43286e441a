/* Shutdown: a notification, a grace period, and then the cancellation of main. */
#ifndef WF_TASK_SHUTDOWN_H
#define WF_TASK_SHUTDOWN_H

#include "task/worker.h"

void wf_shutdown_init(wf_worker *worker);

/* wf_shutdown() for a wf_runtime, from any thread or a signal handler. */
void wf_shutdown_begin(void *runtime);

#endif
