/* How the tasks within a group make their waits members. Such a task has WF_FLAG_GROUPED, and the
 * task runtime calls these only for it. */
#ifndef WF_SYNC_GROUP_H
#define WF_SYNC_GROUP_H

#include "task/task.h"

/* As a child of such a task starts: passes the flag on, unless a shield stands between them. */
void wf_group_inherit(wf_task_node *child);

/* As it begins a wait: gives the operation to wait for in place of `op`. */
wf_op wf_group_enrol_wait(wf_worker *worker, wf_op op);

#endif
