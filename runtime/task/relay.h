/* The relay: a task that awaits one operation on behalf of another task. It gives any operation
 * what only a task has: a wait of its own, and a cancellation that is joined. */
#ifndef WF_TASK_RELAY_H
#define WF_TASK_RELAY_H

#include "task/task.h"

/* An unstarted relay for `node`, which it takes from the running task. `result`, if not NULL,
 * receives the status. Without memory, it discards `node` and gives NULL. */
wf_task_node *wf_relay_make(wf_worker *worker, wf_node *node, wf_status *result);

#endif
