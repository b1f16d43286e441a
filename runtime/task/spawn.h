/* Children that nobody awaits, and what their results do to their parent. */
#ifndef WF_TASK_SPAWN_H
#define WF_TASK_SPAWN_H

#include "task/task.h"

/* Starts `child`, which has not started, as a spawned child of its owner. */
void wf_spawn_start(wf_worker *worker, wf_task_node *child, bool at_once);

/* Starts a child of the root, whose result goes to `ended`. NULL if there is no memory. */
wf_task_node *wf_spawn_top(wf_worker *worker, const wf_task_type *type, const void *frame,
                           void (*ended)(wf_task_node *task));

/* Takes the result of a spawned child that is done, and frees it. */
void wf_spawn_reap(wf_worker *worker, wf_task_node *parent, wf_task_node *child);

/* Lets the fate of an ending task's children decide its status, unless it failed by itself. */
void wf_spawn_settle(wf_task_node *task);

#endif
