/* The owner node: what every task, operation and resource begins with.
 *
 * Nodes form one tree per worker. A task's children are its operations and spawned tasks; a
 * combinator's are its parts. Cancelling and discarding walk that tree, whatever it is made of; a
 * node's role and flags are the policy. A node's state follows it in the same block.
 *
 * Only its worker touches a node, with two exceptions. Any thread may compare the generation, and
 * lock a shared resource through it. And while a primitive is armed, its source may use `signal`
 * and follow `owner` up to the waiting task: that part of the tree does not change meanwhile. */
#ifndef WF_TASK_NODE_H
#define WF_TASK_NODE_H

#include <weft/resource.h>

#include "task/worker.h"

typedef enum wf_role {
    WF_ROLE_PRIMITIVE,
    WF_ROLE_GUARD,  /* a primitive that stands over one child */
    WF_ROLE_CHOICE, /* first, race or any */
    WF_ROLE_TASK,
    WF_ROLE_RESOURCE
} wf_role;

enum {
    /* Any operation. */
    WF_FLAG_STARTED = 1 << 0,
    WF_FLAG_CANCELLED = 1 << 1,
    WF_FLAG_SHIELDED = 1 << 2,
    WF_FLAG_ARMED = 1 << 3,
    WF_FLAG_TEMPORARY = 1 << 4, /* made in the argument list of the `first` that holds it */
    WF_FLAG_KEPT = 1 << 5,      /* outlasted a `first`, and so is no temporary */

    /* Tasks. */
    WF_FLAG_SPAWNED = 1 << 6,   /* nobody awaits it */
    WF_FLAG_DOOMED = 1 << 7,    /* discarded while it ran: its owner is joining it */
    WF_FLAG_CUT_SHORT = 1 << 8, /* its cancellation stopped a spawned child */
    WF_FLAG_RELAYS = 1 << 9,    /* the resources that it gains are its caller's */
    WF_FLAG_ENDING = 1 << 10,   /* its body is over */
    WF_FLAG_DONE = 1 << 11,
    WF_FLAG_PROXY = 1 << 12,   /* its body may run on another worker */
    WF_FLAG_GROUPED = 1 << 13, /* its waits are members of a group */
    WF_FLAG_ANCIENT = 1 << 14, /* its generation no longer tells its age */

    /* Primitives. */
    WF_FLAG_PLAIN = 1 << 15, /* it has no `start`; with no other flag, it needs only its commit */

    /* Guards and resources use the bits of tasks. */
    WF_FLAG_TRIPPED = 1 << 6,
    WF_FLAG_RESULT = 1 << 6,  /* passes to the caller */
    WF_FLAG_PASSED = 1 << 7,  /* a result that the unwinding has stepped over */
    WF_FLAG_CLOSING = 1 << 8, /* its handles are stale; only its release is left */
};

/* The `signal` of a task, and of a primitive. A waker moves a task out of OPEN by compare-and-swap,
 * and whoever succeeds must queue it. */
enum {
    WF_SIGNAL_AWAKE,
    WF_SIGNAL_OPEN,
    WF_SIGNAL_CLAIMED
};

/* Generations are even and never 0. The low bit is a shared resource's lock. */
enum {
    WF_GENERATION_LOCK = 1,
    WF_GENERATION_STEP = 2
};

typedef struct wf_node wf_node;

struct wf_node {
    _Atomic uint32_t generation;
    _Atomic uint8_t signal;
    uint8_t role;
    uint16_t flags;
    union {
        const wf_op_kind *kind;
        const wf_task_type *type;
        const wf_resource_kind *resource_kind;
    };
    wf_node *owner;
    wf_node *next, *previous; /* the first sibling's `previous` is the last */
    wf_node *children;
};

static inline void *wf_node_state(wf_node *node) {
    return node + 1;
}

static inline wf_node *wf_node_of(const void *state) {
    return (wf_node *)state - 1;
}

static inline wf_worker *wf_node_worker(const wf_node *node) {
    return wf_heap_chunk_of(node)->worker;
}

static inline uint32_t wf_node_generation(const wf_node *node) {
    return atomic_load_explicit(&node->generation, memory_order_relaxed) & ~WF_GENERATION_LOCK;
}

static inline uint8_t wf_node_signal(const wf_node *node) {
    return atomic_load_explicit(&node->signal, memory_order_relaxed);
}

/* Relaxed: the lock that `arm` takes is what publishes it to other threads. */
static inline void wf_node_set_signal(wf_node *node, uint8_t signal) {
    atomic_store_explicit(&node->signal, signal, memory_order_relaxed);
}

static inline wf_handle wf_node_handle(const wf_worker *worker, wf_node *node) {
    return (wf_handle){node, wf_node_generation(node), worker->index};
}

/* A handle is passed as two words. If the second were stored in halves, the load that follows would
 * stall until both had reached the cache, which costs as much as making an operation. */
static inline void wf_handle_store(wf_handle *to, wf_handle handle) {
    uint64_t halves;
    memcpy(&halves, (char *)&handle + offsetof(wf_handle, generation), sizeof halves);
    __asm__("" : "+r"(halves));

    to->node = handle.node;
    memcpy((char *)to + offsetof(wf_handle, generation), &halves, sizeof halves);
}

/* For a node that is no resource, and so is never locked. */
static inline bool wf_node_matches(const wf_node *node, wf_handle handle) {
    return atomic_load_explicit(&node->generation, memory_order_relaxed) == handle.generation;
}

/* The node behind a handle, or NULL if it is stale. One of another worker is a panic. */
static inline wf_node *wf_node_find(const wf_worker *worker, wf_handle handle) {
    if (!handle.node || wf_node_generation(handle.node) != handle.generation) return NULL;
    if (WF_UNLIKELY(handle.worker != worker->index)) {
        wf_panic("worker %d used a handle that belongs to worker %d", worker->index, handle.worker);
    }
    return handle.node;
}

static inline uint32_t wf_next_generation(wf_worker *worker) {
    uint32_t generation = worker->generation + WF_GENERATION_STEP;
    return worker->generation = generation ? generation : WF_GENERATION_STEP;
}

/* Gives a node that nothing refers to a new life. One store sets the three small members. */
static inline void wf_node_renew(wf_worker *worker, wf_node *node, wf_role role, uint16_t flags) {
    const struct {
        uint8_t signal, role;
        uint16_t flags;
    } header = {WF_SIGNAL_AWAKE, role, flags};

    memcpy((char *)node + offsetof(wf_node, signal), &header, sizeof header);
    atomic_store_explicit(&node->generation, wf_next_generation(worker), memory_order_relaxed);
}

/* A stale node of `size` bytes in all, with no children; or NULL. */
static inline wf_node *wf_node_take(wf_worker *worker, size_t size) {
    wf_node *node = wf_heap_take(&worker->heap, worker->heap.nodes, size);
    if (WF_LIKELY(node)) node->children = NULL;
    return node;
}

/* A live one, with no kind and no owner yet; or NULL. */
static inline wf_node *wf_node_make(wf_worker *worker, wf_role role, size_t size) {
    wf_node *node = wf_node_take(worker, size);
    if (WF_LIKELY(node)) wf_node_renew(worker, node, role, 0);
    return node;
}

static inline void wf_node_make_stale(wf_node *node) {
    atomic_store_explicit(&node->generation, 0, memory_order_relaxed);
}

static inline void wf_node_free(wf_node *node) {
    wf_node_make_stale(node);
    wf_heap_return(node);
}

static inline void wf_siblings_append(wf_node **first, wf_node *node) {
    node->next = NULL;
    if (*first) {
        node->previous = (*first)->previous;
        node->previous->next = node;
        (*first)->previous = node;
    } else {
        node->previous = node;
        *first = node;
    }
}

static inline void wf_siblings_remove(wf_node **first, wf_node *node) {
    if (node == *first) {
        *first = node->next;
        if (node->next) node->next->previous = node->previous;
    } else {
        node->previous->next = node->next;
        (node->next ? node->next : *first)->previous = node->previous;
    }
}

static inline void wf_node_adopt(wf_node *owner, wf_node *node) {
    node->owner = owner;
    wf_siblings_append(&owner->children, node);
}

static inline void wf_node_disown(wf_node *node) {
    wf_siblings_remove(&node->owner->children, node);
}

static inline void wf_node_move(wf_node *owner, wf_node *node) {
    wf_node_disown(node);
    wf_node_adopt(owner, node);
}

/* The nearest task above `node`; NULL for the root. */
static inline wf_task_node *wf_node_parent(const wf_node *node) {
    wf_node *owner = node->owner;
    while (owner && owner->role != WF_ROLE_TASK)
        owner = owner->owner;
    return (wf_task_node *)owner;
}

#endif
