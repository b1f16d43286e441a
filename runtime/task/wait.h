/* A task's wait: starting a tree of operations, and committing one primitive or call in it. */
#ifndef WF_TASK_WAIT_H
#define WF_TASK_WAIT_H

#include "task/task.h"

/* Begins the running task's wait for its child `node`. With WF_PENDING, it must give up its turn.
 */
wf_status wf_wait_for(wf_worker *worker, wf_task_node *task, wf_node *node);

/* Goes on with the wait of a task that has been woken. */
wf_status wf_wait_resume(wf_worker *worker, wf_task_node *task);

/* Starts whatever in the tree has not started; calls run `at_once`, or from the queue. */
void wf_wait_start(wf_worker *worker, wf_node *node, bool at_once);

/* Commits and frees `node` and gives its status, or gives WF_PENDING. With `claimed`, a source has
 * chosen the winner, and nothing else may commit. */
wf_status wf_wait_resolve(wf_worker *worker, wf_task_node *task, wf_node *node, bool claimed);

/* Withdraws a task's wait, freeing its leases, and has it look again. */
void wf_wait_interrupt(wf_worker *worker, wf_task_node *task);

#endif
