/* Cancelling and discarding. */
#include "task/cancel.h"

#include "task/choice.h"
#include "task/errand.h"
#include "task/operation.h"
#include "task/visit.h"
#include "task/wait.h"

/* Flags one node, and says whether its children are to be visited. */
static bool flag(wf_worker *worker, wf_node *node) {
    if (node->flags & WF_FLAG_CANCELLED) return false;
    node->flags |= WF_FLAG_CANCELLED;

    if (node->role == WF_ROLE_TASK) {
        if (node->flags & WF_FLAG_PROXY) wf_visit_take_back((wf_task_node *)node);
        wf_wait_interrupt(worker, (wf_task_node *)node);
        return true;
    }

    if (node->kind->cancel && (node->flags & WF_FLAG_STARTED)) {
        node->kind->cancel(wf_node_state(node));
    }

    /* A `first` only watches its parts. They belong to the task, and stop when it does. */
    return !wf_choice_only_watches(node) ||
           wf_task_has(wf_choice_keeper(wf_node_parent(node)), WF_FLAG_CANCELLED);
}

/* What a task has made but not started is left for the wait that starts it, which may shield it. */
static bool is_reached(const wf_node *node) {
    if (node->flags & WF_FLAG_SHIELDED) return false;
    return (node->flags & WF_FLAG_STARTED) || node->owner->role != WF_ROLE_TASK;
}

static void interrupt_waiter(wf_worker *worker, wf_node *node) {
    while (node->owner && node->owner->role != WF_ROLE_TASK)
        node = node->owner;

    wf_task_node *task = (wf_task_node *)node->owner;
    if (task && task->awaited == node) wf_wait_interrupt(worker, task);
}

/* Without recursion, since calls may nest to any depth. */
void wf_cancel_node(wf_worker *worker, wf_node *top) {
    if (top->role != WF_ROLE_TASK) interrupt_waiter(worker, top);
    if (!flag(worker, top) || !top->children) return;

    for (wf_node *node = top->children;;) {
        if (is_reached(node) && flag(worker, node) && node->children) {
            node = node->children;
            continue;
        }

        while (!node->next) {
            node = node->owner;
            if (node == top) return;
        }
        node = node->next;
    }
}

static void cancel_here(wf_handle handle) {
    wf_worker *worker = wf_worker_required();
    wf_node *node = wf_node_find(worker, handle);
    if (node) wf_cancel_node(worker, node);
}

void wf_cancel_op(wf_op op) {
    cancel_here(op.handle);
}

wf_status wf_cancel_task(wf_task task) {
    wf_worker *worker = wf_worker_required();
    if (task.handle.node && task.handle.worker != worker->index) {
        return wf_errand_send(worker, task.handle, cancel_here);
    }

    cancel_here(task.handle);
    return WF_OK;
}

void wf_guard_trip(void *state) {
    wf_node *guard = wf_node_of(state);
    if (guard->flags & (WF_FLAG_TRIPPED | WF_FLAG_CANCELLED)) return;

    guard->flags |= WF_FLAG_TRIPPED;
    wf_node *inner = guard->children;
    if (inner && !(inner->flags & WF_FLAG_SHIELDED)) wf_cancel_node(wf_this_worker, inner);
}

static void discard(wf_worker *worker, wf_task_node *task, wf_node *node, bool shielded) {
    shielded |= (node->flags & WF_FLAG_SHIELDED) != 0;

    unsigned stage = node->flags & (WF_FLAG_STARTED | WF_FLAG_DONE);
    if (node->role == WF_ROLE_TASK && stage == WF_FLAG_STARTED) {
        wf_node_move(&task->node, node);
        node->flags |= WF_FLAG_DOOMED | (shielded ? WF_FLAG_SHIELDED : 0);
        task->joining++;
        if (!shielded) wf_cancel_node(worker, node);
        return;
    }

    if (node->role == WF_ROLE_CHOICE) wf_choice_let_go(task, node);
    while (node->children)
        discard(worker, task, node->children, shielded);

    if (node->role == WF_ROLE_TASK) {
        wf_task_free(worker, (wf_task_node *)node);
    } else {
        wf_op_free(worker, node);
    }
}

void wf_discard_node(wf_worker *worker, wf_task_node *task, wf_node *node) {
    discard(worker, task, node, false);
}

void wf_discard(wf_op op) {
    if (wf_op_is_constant(op)) return;

    wf_worker *worker = wf_worker_required();
    discard(worker, worker->task, wf_op_take(worker, op), false);
}
