/* first, race and any: the combinators that commit one of their parts. */
#ifndef WF_TASK_CHOICE_H
#define WF_TASK_CHOICE_H

#include "task/task.h"

/* wf_wait_resolve(), for a choice. */
wf_status wf_choice_resolve(wf_worker *worker, wf_task_node *task, wf_node *node, bool claimed);

/* Whether `node` is a `first`. */
bool wf_choice_only_watches(const wf_node *node);

/* The task that a `first`'s stored parts belong to: its waiter, or the one that this relays for. */
wf_task_node *wf_choice_keeper(wf_task_node *waiter);

/* Gives the stored parts of `task`'s `first` back, so that discarding it leaves them alone. */
void wf_choice_let_go(wf_task_node *task, wf_node *node);

#endif
