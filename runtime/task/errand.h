/* Requests about a task or resource of another worker, which that worker carries out. Nothing comes
 * back, so the only failure is WF_NO_MEMORY. */
#ifndef WF_TASK_ERRAND_H
#define WF_TASK_ERRAND_H

#include "task/task.h"

/* Has act(target) called on the target's worker. */
wf_status wf_errand_send(wf_worker *worker, wf_handle target, void (*act)(wf_handle target));

/* Consumes `call`, and has a copy of it spawned in `parent`. */
wf_status wf_errand_spawn(wf_worker *worker, wf_task parent, wf_op call);

#endif
