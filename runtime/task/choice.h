/* first, race and any: the combinators that commit one of their parts. */
#ifndef WF_TASK_CHOICE_H
#define WF_TASK_CHOICE_H

#include "task/task.h"

/* wf_wait_resolve(), for a choice. */
wf_status wf_choice_resolve(wf_worker *worker, wf_task_node *task, wf_node *node, bool claimed);

/* Whether `node` is a `first`. */
bool wf_choice_only_watches(const wf_node *node);

/* Gives a `first`'s stored parts back to `task`, so that discarding it leaves them alone. */
void wf_choice_let_go(wf_task_node *task, wf_node *node);

#endif
