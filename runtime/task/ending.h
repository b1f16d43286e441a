/* How a task ends, once its body is over.
 *
 * Both functions go as far as they can without waiting. If the task is then done and a caller was
 * parked on it, they give that caller, which must be run. */
#ifndef WF_TASK_ENDING_H
#define WF_TASK_ENDING_H

#include "task/task.h"

wf_task_node *wf_ending_begin(wf_worker *worker, wf_task_node *task, wf_status status);
wf_task_node *wf_ending_resume(wf_worker *worker, wf_task_node *task);

#endif
