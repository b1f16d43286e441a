/* From an operation's handle to its node.
 *
 * A constant (always, never, pause, or the want of memory) has no node: its handle carries a
 * status. It gets a node only if something needs one. */
#ifndef WF_TASK_OPERATION_H
#define WF_TASK_OPERATION_H

#include "task/task.h"

enum {
    WF_CONSTANT_WORKER = -2,

    /* Beside WF_PENDING, which is how "never" is written: the status of a pause. */
    WF_PAUSED = WF_PENDING - 1
};

static inline wf_op wf_op_constant(wf_status status) {
    return (wf_op){{NULL, (uint32_t)status, WF_CONSTANT_WORKER}};
}

static inline bool wf_op_is_constant(wf_op op) {
    return op.handle.worker == WF_CONSTANT_WORKER;
}

static inline wf_status wf_op_constant_status(wf_op op) {
    return (wf_status)(int32_t)op.handle.generation;
}

static inline wf_op wf_op_of(const wf_worker *worker, wf_node *node) {
    return (wf_op){wf_node_handle(worker, node)};
}

wf_node *wf_op_take_slowly(wf_worker *worker, wf_op op);
void wf_op_free_spent(wf_worker *worker);

/* Whether `op` is the usual case: a live child of the running task. */
static inline bool wf_op_is_own(const wf_worker *worker, wf_op op) {
    const wf_node *node = op.handle.node;
    return node && wf_node_matches(node, op.handle) && node->owner == &worker->task->node;
}

/* The node of `op`, made a child of the running task. A panic if it is stale or in use. NULL only
 * for a constant, if there is no memory. */
static inline wf_node *wf_op_take(wf_worker *worker, wf_op op) {
    bool is_at_hand =
        wf_op_is_own(worker, op) && !(op.handle.node->flags & (WF_FLAG_SPAWNED | WF_FLAG_DOOMED));
    return WF_LIKELY(is_at_hand) ? op.handle.node : wf_op_take_slowly(worker, op);
}

/* The same where `function` needs a call that has not started. NULL if `op` is a failure that
 * stands for one, which the caller passes on. */
wf_task_node *wf_op_take_call(wf_worker *worker, wf_op op, const char *function);

/* Discards `op`, and gives an operation that fails with WF_NO_MEMORY. */
wf_op wf_op_out_of_memory(wf_op op);

/* Frees a primitive, guard or choice that has no children left. */
static WF_ALWAYS_INLINE void wf_op_free(wf_worker *worker, wf_node *node) {
    wf_node_disown(node);
    if (node->kind->release) node->kind->release(wf_node_state(node));
    wf_node_free(node);
    worker->statistics.live.operations--;
}

/* A stale child of the running task with `size` bytes of state, or NULL. */
static WF_ALWAYS_INLINE wf_node *wf_op_node_take(wf_worker *worker, size_t size) {
    wf_node *node = wf_node_take(worker, sizeof *node + size);
    if (WF_UNLIKELY(!node)) return NULL;

    wf_node_adopt(&worker->task->node, node);
    worker->statistics.live.operations++;
    return node;
}

/* A live one, or NULL. */
static WF_ALWAYS_INLINE wf_node *wf_op_node_make(wf_worker *worker, wf_role role,
                                                 const wf_op_kind *kind, size_t size) {
    wf_node *node = wf_op_node_take(worker, size);
    if (WF_UNLIKELY(!node)) return NULL;

    wf_node_renew(worker, node, role, 0);
    node->kind = kind;
    return node;
}

/* ---- The spent node ----
 *
 * A task that passes one ready wait after another would free a node only to make the same again.
 * So a primitive that it has awaited stays among its children, stale, until it makes the next or
 * its turn ends. */

static inline void wf_op_drop_spent(wf_worker *worker) {
    if (worker->spent) wf_op_free_spent(worker);
}

/* Keeps a primitive that the running task has awaited by itself. If this gives false, free it. */
static inline bool wf_op_keep_spent(wf_worker *worker, wf_node *node) {
    if (node->kind->release || worker->spent) return false;

    /* The next primitive may use more of the block than this one did. */
    WF_UNPOISON(node, wf_heap_chunk_of(node)->block_size);
    wf_node_make_stale(node);
    worker->spent = node;
    return true;
}

/* Whether the spent node is the one that a primitive with `size` bytes of state would get. */
static inline bool wf_op_has_spent(const wf_worker *worker, size_t size) {
    return worker->spent && wf_heap_block_suits(worker->spent, sizeof(wf_node) + size);
}

/* Makes that so, unless there is no memory. wf_op_revive() must follow. */
static WF_ALWAYS_INLINE bool wf_op_provide_spent(wf_worker *worker, size_t size) {
    wf_op_drop_spent(worker);
    worker->spent = wf_op_node_take(worker, size);
    return worker->spent != NULL;
}

/* Makes the spent node a primitive of a kind without `cancel`, and returns its state. */
static WF_ALWAYS_INLINE void *wf_op_revive(wf_worker *worker, const wf_op_kind *kind, wf_op *op) {
    wf_node *node = worker->spent;
    worker->spent = NULL;

    wf_node_renew(worker, node, WF_ROLE_PRIMITIVE, kind->start ? 0 : WF_FLAG_PLAIN);
    node->kind = kind;
    wf_handle_store(&op->handle, (wf_handle){node, worker->generation, worker->index});
    return wf_node_state(node);
}

#endif
