/* Spawned children, and scopes. */
#include "task/spawn.h"

#include <weft/log.h>

#include "task/cancel.h"
#include "task/errand.h"
#include "task/failure.h"
#include "task/operation.h"
#include "task/relay.h"
#include "task/resource.h"
#include "task/statistics.h"

static WF_ALWAYS_INLINE void start(wf_worker *worker, wf_task_node *parent, wf_task_node *child,
                                   bool at_once) {
    parent->spawned++;
    child->node.flags |= WF_FLAG_SPAWNED;
    wf_inherit_cancellation(worker, parent, &child->node);
    wf_statistics_note_spawn(worker, child);
    wf_task_start(worker, parent, child, at_once);
}

void wf_spawn_start(wf_worker *worker, wf_task_node *child, bool at_once) {
    start(worker, (wf_task_node *)child->node.owner, child, at_once);
}

wf_task_node *wf_spawn_top(wf_worker *worker, const wf_task_type *type, const void *frame,
                           void (*ended)(wf_task_node *task)) {
    wf_task_node *task = wf_task_make(worker, worker->root, type, frame);
    if (!task) return NULL;
    if (!wf_task_extend(task)) {
        wf_task_free(worker, task);
        return NULL;
    }

    task->extra->ended = ended;
    wf_spawn_start(worker, task, false);
    task->index = 0;
    return task;
}

/* Takes over `failure`, which may be NULL. */
WF_NOINLINE static void report(wf_worker *worker, wf_task_node *parent, const char *name,
                               uint32_t index, wf_status status, wf_failure *failure) {
    if (!wf_task_is_scope(parent)) {
        /* A peer that goes away or falls silent is routine for a server. */
        bool routine = status == WF_RESET || status == WF_TIMED_OUT;
        wf_log_limited(routine ? WF_LOG_INFO : WF_LOG_ERROR, "task %s failed: %s", name,
                       wf_failure_text(failure, status));
        wf_failure_free(failure);
        return;
    }

    wf_task_extra *scope = parent->extra;
    if (scope->child_status != WF_OK && scope->child_index < index) {
        wf_failure_free(failure);
        return;
    }

    wf_failure_free(scope->child_failure);
    scope->child_status = status;
    scope->child_index = index;
    scope->child_failure = failure;
    wf_cancel_node(worker, &parent->node);
}

void wf_spawn_reap(wf_worker *worker, wf_task_node *parent, wf_task_node *child) {
    wf_status status = child->status;

    if (WF_UNLIKELY(child->extra && child->extra->ended)) {
        child->extra->ended(child);
    } else if (status == WF_CANCELLED) {
        /* A relay stands for its waiter, which the cancellation of what it awaits cancels too. */
        if (wf_task_has(parent, WF_FLAG_RELAYS)) wf_cancel_node(worker, &parent->node);
        if (wf_task_has(parent, WF_FLAG_CANCELLED)) parent->node.flags |= WF_FLAG_CUT_SHORT;
    } else if (status != WF_OK) {
        report(worker, parent, child->node.type->name, child->index, status,
               wf_failure_take(child));
    }

    if (child->resources && wf_task_has(parent, WF_FLAG_RELAYS)) wf_resources_pass(child, parent);
    wf_task_free(worker, child);

    if (--parent->spawned > 0) return;
    if (parent->extra) wf_waiters_wake(&parent->extra->children_waiters);
    if (wf_task_has(parent, WF_FLAG_ENDING)) wf_task_wake(worker, parent);
}

void wf_spawn_settle(wf_task_node *task) {
    if (task->status != WF_OK && task->status != WF_CANCELLED) return;

    wf_task_extra *scope = task->extra;
    if (scope && scope->child_status != WF_OK) {
        wf_failure_free(scope->failure);
        scope->failure = scope->child_failure;
        scope->child_failure = NULL;
        task->status = (int16_t)scope->child_status;
    } else if (wf_task_has(task, WF_FLAG_CUT_SHORT)) {
        task->status = WF_CANCELLED;
    }
}

/* A task that has not started is spawned as it is; anything else, inside a relay. */
static inline wf_task_node *as_task(wf_worker *worker, wf_op op) {
    if (!op.handle.node && wf_op_constant_status(op) == WF_NO_MEMORY) return NULL;

    wf_node *node = wf_op_take(worker, op);
    if (!node) return NULL;
    if (node->role == WF_ROLE_TASK && !(node->flags & (WF_FLAG_STARTED | WF_FLAG_RELAYS))) {
        return (wf_task_node *)node;
    }

    wf_task_node *relay = wf_relay_make(worker, node, NULL);
    if (relay) relay->node.flags &= ~WF_FLAG_RELAYS;
    return relay;
}

static WF_ALWAYS_INLINE wf_task spawn(wf_worker *worker, wf_task_node *parent, wf_op op) {
    wf_task_node *child = as_task(worker, op);
    if (WF_UNLIKELY(!child)) {
        report(worker, parent, "creation", ++parent->started, WF_NO_MEMORY, NULL);
        return (wf_task){0};
    }

    if (parent != worker->task) wf_node_move(&parent->node, &child->node);
    start(worker, parent, child, false);
    return (wf_task){wf_node_handle(worker, &child->node)};
}

wf_task wf_spawn_op(wf_op op) {
    wf_worker *worker = wf_worker_required();
    return spawn(worker, worker->task, op);
}

wf_task wf_spawn_in(wf_task parent, wf_op op) {
    wf_worker *worker = wf_worker_required();

    if (parent.handle.node && parent.handle.worker != worker->index) {
        if (wf_errand_spawn(worker, parent, op) != WF_OK) {
            report(worker, worker->task, "creation", ++worker->task->started, WF_NO_MEMORY, NULL);
        }
        return (wf_task){0};
    }

    wf_task_node *found = wf_task_find(worker, parent.handle);
    if (found) return spawn(worker, found, op);

    wf_log_limited(WF_LOG_ERROR, "spawn: the parent has ended, so the child does not run");
    wf_discard(op);
    return (wf_task){0};
}

wf_op wf_scope(wf_op call) {
    wf_worker *worker = wf_worker_required();
    wf_task_node *task = wf_op_take_call(worker, call, "wf_scope");
    if (!task) return call;

    if (!wf_task_extend(task)) return wf_op_out_of_memory(call);
    task->extra->is_scope = true;
    return call;
}

typedef struct children_wait {
    wf_waiter waiter;
    wf_task parent;
} children_wait;

static wf_status children_commit(void *state) {
    const children_wait *wait = state;
    const wf_task_node *parent = wf_task_find(wf_this_worker, wait->parent.handle);
    return parent && parent->spawned > 0 ? WF_PENDING : WF_OK;
}

static void children_arm(void *state) {
    children_wait *wait = state;
    wf_task_node *parent = (wf_task_node *)wait->parent.handle.node;
    wf_list_append(&parent->extra->children_waiters, &wait->waiter.link);
}

static const wf_op_kind children_kind = {
    .name = "children",
    .commit = children_commit,
    .arm = children_arm,
    .withdraw = wf_waiter_withdraw,
};

wf_op wf_children(void) {
    if (!wf_task_extend(wf_worker_required()->task)) return wf_op_constant(WF_NO_MEMORY);

    wf_op op;
    children_wait *wait = wf_op_make(&children_kind, sizeof *wait, &op);
    if (wait) *wait = (children_wait){.parent = wf_self()};
    return op;
}
