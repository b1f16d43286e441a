/* Requests about a task of another worker, which that worker carries out. Nothing comes back, so
 * the only failure is WF_NO_MEMORY. */
#ifndef WF_TASK_ERRAND_H
#define WF_TASK_ERRAND_H

#include "task/task.h"

wf_status wf_errand_cancel(wf_worker *worker, wf_task task);

/* Consumes `call`, and has a copy of it spawned in `parent`. */
wf_status wf_errand_spawn(wf_worker *worker, wf_task parent, wf_op call);

#endif
