/* Making operations, and what can be done with one besides awaiting it. */
#include "task/operation.h"

#include "task/cancel.h"
#include "task/failure.h"
#include "task/relay.h"
#include "task/wait.h"

/* A constant that has a node. */
typedef struct constant {
    wf_status status;
    char message[];
} constant;

static wf_status constant_commit(void *state) {
    const constant *self = state;

    if ((int)self->status == WF_PAUSED) return WF_PENDING;
    return self->message[0] ? wf_fail(self->status, "%s", self->message) : self->status;
}

static void constant_arm(void *state) {
    constant *self = state;
    if ((int)self->status != WF_PAUSED) return;

    self->status = WF_OK;
    wf_op_wake(self);
}

static const wf_op_kind constant_kind = {
    .name = "constant",
    .commit = constant_commit,
    .arm = constant_arm,
};

static wf_node *make_constant(wf_worker *worker, wf_status status, const char *message) {
    size_t size = strlen(message) + 1;
    wf_node *node =
        wf_op_node_make(worker, WF_ROLE_PRIMITIVE, &constant_kind, sizeof(constant) + size);
    if (!node) return NULL;

    constant *self = wf_node_state(node);
    self->status = status;
    memcpy(self->message, message, size);
    return node;
}

wf_op wf_always(wf_status status) {
    if (status == WF_OK || status == WF_NO_MEMORY) return wf_op_constant(status);

    wf_worker *worker = wf_worker_required();
    const char *message = wf_message(status);
    wf_node *node =
        message == wf_status_text(status) ? NULL : make_constant(worker, status, message);
    return node ? wf_op_of(worker, node) : wf_op_constant(status);
}

wf_op wf_never(void) {
    return wf_op_constant(WF_PENDING);
}

wf_op wf_pause(void) {
    return wf_op_constant((wf_status)WF_PAUSED);
}

static bool is_in_use(const wf_node *node) {
    if (node->role == WF_ROLE_TASK && (node->flags & (WF_FLAG_SPAWNED | WF_FLAG_DOOMED)))
        return true;
    return node->owner->role != WF_ROLE_TASK || ((wf_task_node *)node->owner)->awaited == node;
}

wf_node *wf_op_take_slowly(wf_worker *worker, wf_op op) {
    if (wf_op_is_constant(op)) return make_constant(worker, wf_op_constant_status(op), "");
    if (!op.handle.node) wf_panic("this operation was never made");

    wf_node *node = wf_node_find(worker, op.handle);
    if (!node) wf_panic("this operation is stale: it has been consumed, or its task has ended");

    const wf_task_node *owner = (wf_task_node *)node->owner;
    if (is_in_use(node) || (owner != worker->task && wf_task_has(owner, WF_FLAG_RELAYS))) {
        wf_panic("this operation has a waiter already");
    }
    if (node->flags & WF_FLAG_STARTED) {
        const wf_node *above = &worker->task->node;
        while (above != node && above->owner)
            above = above->owner;
        if (above == node) wf_panic("a task cannot wait for itself");
    }

    wf_node_move(&worker->task->node, node);
    return node;
}

wf_task_node *wf_op_take_call(wf_worker *worker, wf_op op, const char *function) {
    if (wf_op_is_constant(op)) return NULL;

    wf_node *node = wf_op_take(worker, op);
    if (node->kind == &constant_kind) return NULL;
    if (node->role != WF_ROLE_TASK || node->children || (node->flags & WF_FLAG_STARTED)) {
        wf_panic("%s takes a plain call that has not started", function);
    }
    return (wf_task_node *)node;
}

wf_op wf_op_out_of_memory(wf_op op) {
    wf_discard(op);
    return wf_op_constant(WF_NO_MEMORY);
}

/* The relay comes first, so that a failure leaves no primitive whose state is not filled in. */
WF_NOINLINE static void *make_joined(wf_worker *worker, const wf_op_kind *kind, size_t size,
                                     wf_op *op) {
    wf_node *node = wf_op_node_make(worker, WF_ROLE_PRIMITIVE, &constant_kind, size);
    wf_task_node *relay = node ? wf_relay_make(worker, node, NULL) : NULL;
    if (!relay) {
        *op = wf_op_constant(WF_NO_MEMORY);
        return NULL;
    }

    node->kind = kind;
    *op = wf_op_of(worker, &relay->node);
    return wf_node_state(node);
}

void *wf_op_make(const wf_op_kind *kind, size_t size, wf_op *op) {
    wf_worker *worker = wf_worker_required();
    if (kind->cancel) return make_joined(worker, kind, size, op);

    if (wf_op_has_spent(worker, size) || wf_op_provide_spent(worker, size))
        return wf_op_revive(worker, kind, op);

    *op = wf_op_constant(WF_NO_MEMORY);
    return NULL;
}

WF_NOINLINE void wf_op_free_spent(wf_worker *worker) {
    wf_op_free(worker, worker->spent);
    worker->spent = NULL;
}

void *wf_guard_make(const wf_op_kind *kind, size_t size, wf_op inner, wf_op *op) {
    wf_worker *worker = wf_worker_required();
    wf_node *child = wf_op_take(worker, inner);
    wf_node *node = child ? wf_op_node_make(worker, WF_ROLE_GUARD, kind, size) : NULL;

    if (WF_UNLIKELY(!node)) {
        if (child) wf_discard_node(worker, worker->task, child);
        *op = wf_op_constant(WF_NO_MEMORY);
        return NULL;
    }

    wf_node_move(node, child);
    wf_handle_store(&op->handle, wf_node_handle(worker, node));
    return wf_node_state(node);
}

wf_op wf_op_handle(const void *state) {
    wf_node *node = wf_node_of(state);
    return wf_op_of(wf_node_worker(node), node);
}

wf_op wf_start(wf_op op) {
    wf_worker *worker = wf_worker_required();
    wf_node *node = wf_op_take(worker, op);
    if (!node) return wf_op_constant(WF_NO_MEMORY);

    wf_inherit_cancellation(worker, worker->task, node);
    wf_wait_start(worker, node, false);
    return wf_op_of(worker, node);
}

wf_op wf_shield(wf_op op) {
    wf_worker *worker = wf_worker_required();
    wf_node *node = wf_op_take(worker, op);
    if (!node) return wf_op_constant(WF_NO_MEMORY);

    node->flags |= WF_FLAG_SHIELDED;
    return wf_op_of(worker, node);
}

wf_op_state wf_op_state_of(wf_op op) {
    if (wf_op_is_constant(op)) return WF_OP_MADE;

    const wf_node *node = wf_node_find(wf_worker_required(), op.handle);
    if (!node) return WF_OP_TAKEN;

    if (node->role == WF_ROLE_TASK && (node->flags & WF_FLAG_DONE)) {
        return ((const wf_task_node *)node)->status == WF_CANCELLED ? WF_OP_CANCELLED : WF_OP_READY;
    }
    if (node->flags & WF_FLAG_CANCELLED) return WF_OP_CANCELLED;
    return node->flags & WF_FLAG_STARTED ? WF_OP_WAITING : WF_OP_MADE;
}

bool wf_is_local(const void *pointer) {
    return wf_worker_stack_holds(wf_worker_required(), pointer);
}

void wf_check_output(const void *output) {
    if (WF_UNLIKELY(wf_is_local(output))) {
        wf_panic("an operation's output points at a local, which will not outlast a wait");
    }
}
