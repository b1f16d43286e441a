/* The waiter's side of the protocol in primitive.h. */
#include "task/wait.h"

#include "sync/group.h"
#include "task/cancel.h"
#include "task/choice.h"
#include "task/failure.h"
#include "task/operation.h"
#include "task/resource.h"

/* A guard that has tripped or been cancelled has nothing more to watch for. */
static bool is_watching(const wf_node *guard) {
    return !(guard->flags & (WF_FLAG_TRIPPED | WF_FLAG_CANCELLED));
}

static inline void start_one(wf_node *node) {
    if (node->flags & (WF_FLAG_STARTED | WF_FLAG_CANCELLED)) return;

    node->flags |= WF_FLAG_STARTED;
    if (node->kind->start) node->kind->start(wf_node_state(node));
}

/* Each walk of the tree takes its primitives inline, and calls itself only for the rest. */
static WF_ALWAYS_INLINE void start(wf_worker *worker, wf_node *node, bool at_once) {
    if (node->role == WF_ROLE_PRIMITIVE) {
        start_one(node);
    } else {
        wf_wait_start(worker, node, at_once);
    }
}

void wf_wait_start(wf_worker *worker, wf_node *node, bool at_once) {
    if (node->role == WF_ROLE_TASK) {
        if (!(node->flags & WF_FLAG_STARTED))
            wf_task_start(worker, wf_node_parent(node), (wf_task_node *)node, at_once);
        return;
    }

    /* Its cancellation has not reached its parts, and it will not look at them. */
    if (WF_UNLIKELY(node->flags & WF_FLAG_CANCELLED) && wf_choice_only_watches(node)) return;

    start_one(node);
    for (wf_node *part = node->children; part; part = part->next)
        start(worker, part, at_once);
}

static inline void count_external(wf_worker *worker, const wf_op_kind *kind, int change) {
    if (!kind->external) return;

    worker->external_waits += (size_t)change;
    if (kind->cancel) worker->joined_waits += (size_t)change;
}

static WF_ALWAYS_INLINE void arm_one(wf_worker *worker, wf_node *node) {
    node->flags |= WF_FLAG_ARMED;
    wf_node_set_signal(node, WF_SIGNAL_OPEN);
    count_external(worker, node->kind, 1);
    if (node->kind->arm) node->kind->arm(wf_node_state(node));
}

static void arm_tree(wf_worker *worker, wf_node *node);

static WF_ALWAYS_INLINE void arm(wf_worker *worker, wf_node *node) {
    if (node->role == WF_ROLE_PRIMITIVE) {
        arm_one(worker, node);
    } else {
        arm_tree(worker, node);
    }
}

static void arm_tree(wf_worker *worker, wf_node *node) {
    if (node->role == WF_ROLE_TASK) {
        node->flags |= WF_FLAG_ARMED;
        return;
    }

    if (is_watching(node)) arm_one(worker, node);
    for (wf_node *part = node->children; part; part = part->next)
        arm(worker, part);
}

static WF_ALWAYS_INLINE void withdraw_one(wf_worker *worker, wf_node *node) {
    if (!(node->flags & WF_FLAG_ARMED)) return;

    node->flags &= ~WF_FLAG_ARMED;
    count_external(worker, node->kind, -1);
    if (node->kind->withdraw) node->kind->withdraw(wf_node_state(node));

    /* No source can reach it now, so a claim has either happened or never will. */
    if (wf_node_signal(node) == WF_SIGNAL_OPEN) wf_node_set_signal(node, WF_SIGNAL_AWAKE);
}

static void withdraw_tree(wf_worker *worker, wf_node *node);

static WF_ALWAYS_INLINE void withdraw(wf_worker *worker, wf_node *node) {
    if (node->role == WF_ROLE_PRIMITIVE) {
        withdraw_one(worker, node);
    } else {
        withdraw_tree(worker, node);
    }
}

static void withdraw_tree(wf_worker *worker, wf_node *node) {
    if (node->role == WF_ROLE_TASK) {
        node->flags &= ~WF_FLAG_ARMED;
        return;
    }

    withdraw_one(worker, node);
    for (wf_node *part = node->children; part; part = part->next)
        withdraw(worker, part);
}

void wf_wait_interrupt(wf_worker *worker, wf_task_node *task) {
    if (task->awaited) withdraw(worker, task->awaited);
    wf_task_wake(worker, task);
}

static WF_ALWAYS_INLINE wf_status resolve_primitive(wf_worker *worker, wf_node *node,
                                                    bool claimed) {
    if (WF_UNLIKELY(claimed || (node->flags & WF_FLAG_CANCELLED)) &&
        wf_node_signal(node) != WF_SIGNAL_CLAIMED) {
        if (claimed) return WF_PENDING;

        bool must_be_joined = node->kind->cancel && (node->flags & WF_FLAG_STARTED);
        if (!must_be_joined) {
            wf_op_free(worker, node);
            return WF_CANCELLED;
        }
    }

    wf_status status = node->kind->commit(wf_node_state(node));
    if (status != WF_PENDING) wf_op_free(worker, node);
    return status;
}

/* The inner operation is asked first, so that work which is ready beats a guard that is due. */
static WF_ALWAYS_INLINE wf_status resolve_guard(wf_worker *worker, wf_task_node *task,
                                                wf_node *guard, bool claimed) {
    void *state = wf_node_state(guard);
    wf_node *inner = guard->children;
    wf_status status = inner->role == WF_ROLE_PRIMITIVE
                           ? resolve_primitive(worker, inner, claimed)
                           : wf_wait_resolve(worker, task, inner, claimed);

    if (status == WF_PENDING) {
        if (claimed || !is_watching(guard) || guard->kind->commit(state) == WF_PENDING) {
            return WF_PENDING;
        }
        wf_guard_trip(state);
        status = wf_wait_resolve(worker, task, inner, false);
        if (status == WF_PENDING) return WF_PENDING;
    }

    unsigned causes = guard->flags & (WF_FLAG_TRIPPED | WF_FLAG_CANCELLED);
    if (status == WF_CANCELLED && causes == WF_FLAG_TRIPPED) {
        wf_status reason = guard->kind->commit(state);
        if (reason != WF_PENDING) status = reason;
    }

    wf_op_free(worker, guard);
    return status;
}

static wf_status resolve_call(wf_worker *worker, wf_task_node *task, wf_task_node *call,
                              bool claimed) {
    if (claimed || !wf_task_has(call, WF_FLAG_DONE)) return WF_PENDING;

    wf_status status = call->status;
    if (status != WF_OK && status != WF_CANCELLED) wf_failure_put(task, wf_failure_take(call));
    if (call->resources && (status == WF_OK || wf_task_has(call, WF_FLAG_RELAYS))) {
        wf_resources_pass(call, task);
    }

    wf_task_free(worker, call);
    return status;
}

wf_status wf_wait_resolve(wf_worker *worker, wf_task_node *task, wf_node *node, bool claimed) {
    switch (node->role) {
    case WF_ROLE_PRIMITIVE:
        return resolve_primitive(worker, node, claimed);
    case WF_ROLE_GUARD:
        return resolve_guard(worker, task, node, claimed);
    case WF_ROLE_CHOICE:
        return wf_choice_resolve(worker, task, node, claimed);
    default:
        return resolve_call(worker, task, (wf_task_node *)node, claimed);
    }
}

/* The outcome is held back until the losers have stopped. */
static inline wf_status conclude(wf_task_node *task, wf_status outcome) {
    if (WF_LIKELY(task->joining == 0)) return outcome;

    task->outcome = (int16_t)outcome;
    return wf_task_park(task);
}

WF_NOINLINE static wf_status suspend(wf_worker *worker, wf_node *node) {
    worker->task->awaited = node;
    wf_task_park(worker->task);
    arm(worker, node);
    return WF_PENDING;
}

WF_NOINLINE static wf_status free_and_conclude(wf_worker *worker, wf_node *node, wf_status status) {
    wf_op_free(worker, node);
    return conclude(worker->task, status);
}

/* Whether a wait is one primitive that nothing has cancelled, whose commit therefore decides. */
static inline bool is_alone(const wf_node *node) {
    return node->role == WF_ROLE_PRIMITIVE && !(node->flags & WF_FLAG_CANCELLED);
}

static WF_ALWAYS_INLINE wf_status commit_alone(wf_node *node) {
    wf_status status = node->kind->commit(wf_node_state(node));

    wf_worker *worker = wf_this_worker;
    if (status == WF_PENDING) return suspend(worker, node);
    if (!wf_op_keep_spent(worker, node)) return free_and_conclude(worker, node, status);
    return conclude(worker->task, status);
}

/* `task->awaited` is cleared during a commit, whose effects may cancel the task, because the tree
 * is then half taken apart. */
static WF_ALWAYS_INLINE wf_status attempt(wf_worker *worker, wf_task_node *task, wf_node *node,
                                          bool claimed) {
    task->awaited = NULL;
    if (is_alone(node)) return commit_alone(node);

    wf_status status = node->role == WF_ROLE_GUARD ? resolve_guard(worker, task, node, claimed)
                                                   : wf_wait_resolve(worker, task, node, claimed);

    /* The claimed part of an `any` has failed, and the others have their chance again. */
    if (WF_UNLIKELY(claimed && status == WF_PENDING)) {
        status = wf_wait_resolve(worker, task, node, false);
    }
    return status == WF_PENDING ? suspend(worker, node) : conclude(task, status);
}

static inline wf_status resume_constant(wf_task_node *task) {
    int outcome = task->outcome;
    if (outcome != WF_PAUSED && outcome != WF_PENDING) return conclude(task, (wf_status)outcome);

    if (wf_task_has(task, WF_FLAG_CANCELLED)) return conclude(task, WF_CANCELLED);
    return outcome == WF_PAUSED ? conclude(task, WF_OK) : wf_task_park(task);
}

WF_NOINLINE static wf_status resume_tree(wf_worker *worker, wf_task_node *task, wf_node *node) {
    bool claimed = wf_node_signal(&task->node) == WF_SIGNAL_CLAIMED;
    wf_node_set_signal(&task->node, WF_SIGNAL_AWAKE);
    withdraw(worker, node);
    return attempt(worker, task, node, claimed);
}

WF_NOINLINE static wf_status resume_primitive(wf_worker *worker, wf_task_node *task,
                                              wf_node *node) {
    wf_node_set_signal(&task->node, WF_SIGNAL_AWAKE);
    withdraw_one(worker, node);
    task->awaited = NULL;
    return commit_alone(node);
}

wf_status wf_wait_resume(wf_worker *worker, wf_task_node *task) {
    wf_node *node = task->awaited;
    if (!node) return resume_constant(task);

    return is_alone(node) ? resume_primitive(worker, task, node) : resume_tree(worker, task, node);
}

static inline wf_status yield(wf_worker *worker, wf_task_node *task) {
    wf_task_queue(worker, task);
    return WF_PENDING;
}

static WF_ALWAYS_INLINE wf_status wait_for(wf_worker *worker, wf_task_node *task, wf_node *node) {
    task->awaited = node;
    wf_inherit_cancellation(worker, task, node);
    start(worker, node, true);

    if (WF_UNLIKELY(--worker->budget < 0)) return yield(worker, task);
    return attempt(worker, task, node, false);
}

wf_status wf_wait_for(wf_worker *worker, wf_task_node *task, wf_node *node) {
    return wait_for(worker, task, node);
}

static inline wf_status wait_for_constant(wf_worker *worker, wf_task_node *task, wf_status status) {
    task->outcome = (int16_t)(wf_task_has(task, WF_FLAG_CANCELLED) ? WF_CANCELLED : status);

    if (task->outcome == WF_PAUSED || --worker->budget < 0) return yield(worker, task);
    return resume_constant(task);
}

WF_NOINLINE static wf_status wait_for_any_kind(wf_op op, wf_worker *worker) {
    if (WF_UNLIKELY(wf_task_has(worker->task, WF_FLAG_GROUPED)))
        op = wf_group_enrol_wait(worker, op);

    if (wf_op_is_constant(op)) {
        return wait_for_constant(worker, worker->task, wf_op_constant_status(op));
    }
    return wait_for(worker, worker->task, wf_op_take(worker, op));
}

WF_NOINLINE static wf_status wait_for_plain(wf_node *node) {
    node->flags = WF_FLAG_STARTED;
    return commit_alone(node);
}

/* Most waits are for a primitive that was made just now, which needs nothing but its commit. Every
 * way out is a jump, so that no path saves registers for another. */
wf_status wf_wait(wf_op op) {
    wf_worker *worker = wf_this_worker;
    wf_task_node *task = worker->task;

    if (WF_LIKELY(!wf_task_has(task, WF_FLAG_CANCELLED | WF_FLAG_GROUPED))) {
        if (wf_op_is_own(worker, op) && op.handle.node->flags == WF_FLAG_PLAIN &&
            --worker->budget >= 0)
            return wait_for_plain(op.handle.node);
        if (wf_op_is_constant(op))
            return wait_for_constant(worker, task, wf_op_constant_status(op));
    }
    return wait_for_any_kind(op, worker);
}
