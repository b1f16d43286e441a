/* How a task ends: its operations are discarded, its children awaited, its resources unwound, and
 * its result handed to whoever wants it. */
#include "task/ending.h"

#include "sync/owner.h"
#include "task/cancel.h"
#include "task/operation.h"
#include "task/resource.h"
#include "task/spawn.h"
#include "task/wait.h"

/* The first failure stands, and stops the children. */
static void fail(wf_worker *worker, wf_task_node *task, wf_status status) {
    if (status == WF_OK || task->status != WF_OK) return;

    task->status = (int16_t)status;
    if (task->node.children) wf_cancel_node(worker, &task->node);
    task->node.flags |= WF_FLAG_CANCELLED;
}

WF_NOINLINE static void discard_operations(wf_worker *worker, wf_task_node *task) {
    for (wf_node *child = task->node.children; child;) {
        bool ends_by_itself =
            child->role == WF_ROLE_TASK && (child->flags & (WF_FLAG_SPAWNED | WF_FLAG_DOOMED));
        if (ends_by_itself) {
            child = child->next;
            continue;
        }

        /* A release may make or drop other operations, but a task that runs stays where it is. */
        wf_node *settled = child == task->node.children ? NULL : child->previous;
        wf_discard_node(worker, task, child);
        child = settled ? settled->next : task->node.children;
    }
}

/* Steps over a result, by turning the stack so that it lies at the bottom. */
static void pass_over(wf_task_node *task, wf_node *resource) {
    resource->flags |= WF_FLAG_PASSED;
    if (resource == task->resources) return;

    resource->previous->next = NULL;
    resource->next = task->resources;
    task->resources = resource;
}

/* Takes one step with the newest resource, and gives the status of any wait that this took. */
static wf_status unwind(wf_worker *worker, wf_task_node *task, wf_node *resource) {
    bool clean = task->status == WF_OK;

    if ((resource->flags & WF_FLAG_RESULT) && (clean || wf_task_has(task, WF_FLAG_RELAYS))) {
        pass_over(task, resource);
        return WF_OK;
    }

    if (resource->children) {
        wf_node *final = resource->children;
        wf_node_move(&task->node, final);
        return wf_wait_for(worker, task, final);
    }

    if (!clean || (resource->flags & WF_FLAG_CLOSING)) {
        wf_resource_release(worker, resource, clean);
        return WF_OK;
    }

    wf_op finish = wf_resource_finish(worker, resource);
    if (wf_op_is_constant(finish)) return wf_op_constant_status(finish);
    return wf_wait_for(worker, task, wf_op_take(worker, finish));
}

static wf_task_node *finish(wf_worker *worker, wf_task_node *task) {
    task->node.flags |= WF_FLAG_DONE;
    wf_task_node *parent = wf_node_parent(&task->node);
    if (!parent) return NULL;

    /* What releasing the task makes or logs must not land in the task itself. */
    worker->task = parent;

    if (wf_task_has(task, WF_FLAG_SPAWNED)) {
        wf_spawn_reap(worker, parent, task);
    } else if (wf_task_has(task, WF_FLAG_DOOMED)) {
        wf_task_free(worker, task);
        if (--parent->joining == 0) wf_task_wake(worker, parent);
    } else {
        if (wf_task_has(task, WF_FLAG_CANCELLED)) wf_owner_note_stop(&task->node);
        if (wf_task_has(task, WF_FLAG_ARMED) && wf_task_unpark(parent, WF_SIGNAL_AWAKE))
            return parent;
    }
    return NULL;
}

/* `outcome` is that of the latest wait. */
WF_NOINLINE static wf_task_node *wind_down(wf_worker *worker, wf_task_node *task,
                                           wf_status outcome) {
    for (;;) {
        wf_op_drop_spent(worker);
        if (outcome == WF_PENDING) return NULL;
        fail(worker, task, outcome);

        if (task->node.children) {
            if (task->spawned == 0) discard_operations(worker, task);
            if (task->spawned > 0 || task->joining > 0) {
                task->outcome = WF_OK;
                wf_task_park(task);
                return NULL;
            }
        }
        wf_spawn_settle(task);

        wf_node *newest = task->resources ? task->resources->previous : NULL;
        if (!newest || (newest->flags & WF_FLAG_PASSED)) return finish(worker, task);
        outcome = unwind(worker, task, newest);
    }
}

wf_task_node *wf_ending_begin(wf_worker *worker, wf_task_node *task, wf_status status) {
    task->node.flags |= WF_FLAG_ENDING;

    if (!task->node.children && !task->resources && !task->extra &&
        !wf_task_has(task, WF_FLAG_CUT_SHORT)) {
        task->status = (int16_t)status;
        return finish(worker, task);
    }

    fail(worker, task, status);
    discard_operations(worker, task);
    return wind_down(worker, task, WF_OK);
}

wf_task_node *wf_ending_resume(wf_worker *worker, wf_task_node *task) {
    return wind_down(worker, task, wf_wait_resume(worker, task));
}
