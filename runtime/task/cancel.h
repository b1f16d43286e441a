/* Stopping a part of the tree, whatever it is made of. */
#ifndef WF_TASK_CANCEL_H
#define WF_TASK_CANCEL_H

#include "task/task.h"

/* Flags `node` and all below it that is not shielded, and wakes their waiters. Frees nothing. */
void wf_cancel_node(wf_worker *worker, wf_node *node);

/* Gives up an operation that is not armed. Calls in it that run become `task`'s to join. */
void wf_discard_node(wf_worker *worker, wf_task_node *task, wf_node *node);

/* Cancellation is sticky: it reaches what `task` starts afterwards too. */
static inline void wf_inherit_cancellation(wf_worker *worker, const wf_task_node *task,
                                           wf_node *node) {
    if (WF_UNLIKELY(wf_task_has(task, WF_FLAG_CANCELLED)) && !(node->flags & WF_FLAG_SHIELDED)) {
        wf_cancel_node(worker, node);
    }
}

#endif
