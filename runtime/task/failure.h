/* The message that goes with a failed status, from task to task. */
#ifndef WF_TASK_FAILURE_H
#define WF_TASK_FAILURE_H

#include "task/task.h"

/* A failure may be NULL everywhere here: its status then speaks for itself. */

/* Takes away a task's latest message. */
wf_failure *wf_failure_take(wf_task_node *task);

/* Makes `failure` the task's latest, and takes it over. */
void wf_failure_put(wf_task_node *task, wf_failure *failure);

/* The message, if it is about `status`; otherwise wf_status_text(). */
const char *wf_failure_text(const wf_failure *failure, wf_status status);

void wf_failure_free(wf_failure *failure);

#endif
