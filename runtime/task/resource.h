/* What the end of a task needs from its resources. */
#ifndef WF_TASK_RESOURCE_H
#define WF_TASK_RESOURCE_H

#include "task/task.h"

/* Makes the handles stale, and gives the operation that ends the resource gracefully. */
wf_op wf_resource_finish(wf_worker *worker, wf_node *resource);

/* Makes the handles stale if they are not yet, and frees the resource. */
void wf_resource_release(wf_worker *worker, wf_node *resource, bool clean);

/* Makes `resource` the newest of `task`. */
void wf_resource_move(wf_task_node *task, wf_node *resource);

/* Whether the running task owns the open resource behind `handle`, which may be of any worker. */
bool wf_resource_is_own(wf_handle handle);

/* Moves all that a finished call still holds, which is its results, to its caller. */
void wf_resources_pass(wf_task_node *call, wf_task_node *caller);

#endif
