/* The source's side of the protocol in primitive.h. All but the waiter lists work on any thread. */
#include "task/task.h"

static inline void schedule(wf_task_node *task) {
    wf_worker *home = wf_node_worker(&task->node);

    if (home == wf_this_worker) {
        wf_task_queue(home, task);
    } else {
        wf_mailbox_post_task(home, task);
    }
}

/* NULL unless the primitive is armed. */
static wf_task_node *waiter_of(const void *state) {
    const wf_node *node = wf_node_of(state);
    return wf_node_signal(node) == WF_SIGNAL_OPEN ? wf_node_parent(node) : NULL;
}

void wf_op_wake(void *state) {
    wf_task_node *task = waiter_of(state);
    if (task && wf_task_unpark(task, WF_SIGNAL_AWAKE)) schedule(task);
}

bool wf_op_claim(void *state) {
    wf_task_node *task = waiter_of(state);
    if (!task || !wf_task_unpark(task, WF_SIGNAL_CLAIMED)) return false;

    wf_node_set_signal(wf_node_of(state), WF_SIGNAL_CLAIMED);
    return true;
}

void wf_op_deliver(void *state) {
    schedule(wf_node_parent(wf_node_of(state)));
}

bool wf_op_is_claimable(const void *state) {
    const wf_task_node *task = waiter_of(state);
    const wf_worker *worker = wf_this_worker;

    return task && !(worker && worker->task == task) &&
           wf_node_signal(&task->node) == WF_SIGNAL_OPEN;
}

bool wf_op_was_claimed(const void *state) {
    return wf_node_signal(wf_node_of(state)) == WF_SIGNAL_CLAIMED;
}

void wf_waiter_withdraw(void *state) {
    wf_waiter *waiter = state;
    wf_list_remove(&waiter->link);
}

void wf_waiters_wake(wf_link *waiters) {
    for (wf_link *link; (link = wf_list_pop(waiters));) {
        wf_op_wake(WF_CONTAINER_OF(link, wf_waiter, link));
    }
}
