/* The spin lock of a shared resource.
 *
 * It is a bit of the node's generation, so one exchange both checks a handle and takes the lock,
 * and a stale handle never writes to a block that has been reused. */
#ifndef WF_TASK_LOCK_H
#define WF_TASK_LOCK_H

#include "task/node.h"

/* Fails if the generation has passed. Acquire: the holder sees what the last one wrote. */
static inline bool wf_node_try_lock(wf_node *node, uint32_t generation) {
    return WF_LIKELY(atomic_load_explicit(&node->generation, memory_order_relaxed) == generation) &&
           atomic_compare_exchange_strong_explicit(&node->generation, &generation,
                                                   generation | WF_GENERATION_LOCK,
                                                   memory_order_acquire, memory_order_relaxed);
}

/* Waits for the lock. False if the generation has passed. */
bool wf_node_lock(wf_node *node, uint32_t generation);

/* Release: pairs with the next holder's acquire. */
static inline void wf_node_unlock(wf_node *node, uint32_t generation) {
    atomic_store_explicit(&node->generation, generation, memory_order_release);
}

_Noreturn void wf_panic_wrong_kind(const wf_resource_kind *expected);

static inline void *wf_locked_state(wf_node *node, const wf_resource_kind *kind) {
    if (WF_UNLIKELY(node->resource_kind != kind)) wf_panic_wrong_kind(kind);
    return wf_node_state(node);
}

/* NULL if the resource is closed, or another thread has the lock. */
static inline void *wf_handle_try_lock(wf_handle handle, const wf_resource_kind *kind) {
    bool is_taken = handle.node && wf_node_try_lock(handle.node, handle.generation);
    return WF_LIKELY(is_taken) ? wf_locked_state(handle.node, kind) : NULL;
}

/* wf_resource_lock(), inline. */
static inline void *wf_handle_lock(wf_handle handle, const wf_resource_kind *kind) {
    void *state = wf_handle_try_lock(handle, kind);
    if (WF_LIKELY(state) || !handle.node) return state;

    return wf_node_lock(handle.node, handle.generation) ? wf_locked_state(handle.node, kind) : NULL;
}

static inline void wf_handle_unlock(wf_handle handle) {
    wf_node_unlock(handle.node, handle.generation);
}

#endif
