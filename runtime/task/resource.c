/* Resources: their handles, their owners, and closing them. */
#include "task/resource.h"

#include <sched.h>

#include "task/cancel.h"
#include "task/operation.h"
#include "task/visit.h"

enum {
    SPINS_BEFORE_YIELD = 200
};

static void attach(wf_task_node *task, wf_node *resource, bool is_result) {
    resource->owner = &task->node;
    resource->flags &= ~(WF_FLAG_RESULT | WF_FLAG_PASSED);
    if (is_result) resource->flags |= WF_FLAG_RESULT;
    wf_siblings_append(&task->resources, resource);
}

static void detach(wf_node *resource) {
    if (!resource->owner) return;

    wf_siblings_remove(&((wf_task_node *)resource->owner)->resources, resource);
    resource->owner = NULL;
}

void wf_resource_move(wf_task_node *task, wf_node *resource) {
    detach(resource);
    attach(task, resource, false);
}

void wf_resources_pass(wf_task_node *call, wf_task_node *caller) {
    while (call->resources) {
        wf_node *resource = call->resources;
        detach(resource);
        attach(caller, resource, wf_task_has(caller, WF_FLAG_RELAYS));
    }
}

void *wf_resource_make(const wf_resource_kind *kind, size_t size, wf_handle *handle) {
    wf_worker *worker = wf_worker_required();
    wf_node *node = wf_node_make(worker, WF_ROLE_RESOURCE, sizeof *node + size);
    if (!node) return NULL;

    node->resource_kind = kind;
    attach(worker->task, node, wf_task_has(worker->task, WF_FLAG_RELAYS));
    worker->statistics.live.resources++;

    *handle = wf_node_handle(worker, node);
    return memset(wf_node_state(node), 0, size);
}

static void check_kind(const wf_node *node, const wf_resource_kind *kind) {
    if (WF_UNLIKELY(node->resource_kind != kind))
        wf_panic("this handle is not of a %s", kind->name);
}

void *wf_resource_state(wf_handle handle, const wf_resource_kind *kind) {
    wf_node *node = wf_node_find(wf_worker_required(), handle);
    if (!node) return NULL;

    check_kind(node, kind);
    return wf_node_state(node);
}

wf_handle wf_resource_handle(const void *state) {
    wf_node *node = wf_node_of(state);
    return wf_node_handle(wf_node_worker(node), node);
}

/* The lock is a bit of the generation, so one exchange both checks the handle and takes the lock,
 * and a stale handle never writes to a block that has been reused. */
static bool lock(wf_node *node, uint32_t generation) {
    for (int spins = 0;; spins++) {
        /* Acquire: whoever finds the handle stale sees all that `revoke` did. */
        uint32_t seen = atomic_load_explicit(&node->generation, memory_order_acquire);
        if ((seen & ~WF_GENERATION_LOCK) != generation) return false;

        /* Acquire: the holder sees what the last one wrote. */
        if (seen == generation && atomic_compare_exchange_weak_explicit(
                                      &node->generation, &seen, generation | WF_GENERATION_LOCK,
                                      memory_order_acquire, memory_order_relaxed)) {
            return true;
        }
        if (spins >= SPINS_BEFORE_YIELD) sched_yield();
    }
}

static void unlock(wf_node *node) {
    /* Release: pairs with the next holder's acquire. */
    atomic_store_explicit(&node->generation, wf_node_generation(node), memory_order_release);
}

void *wf_resource_lock(wf_handle handle, const wf_resource_kind *kind) {
    if (!handle.node || !lock(handle.node, handle.generation)) return NULL;

    check_kind(handle.node, kind);
    return wf_node_state(handle.node);
}

void wf_resource_unlock(void *state) {
    unlock(wf_node_of(state));
}

/* Makes every handle stale, and calls `revoke`, if any, before another thread can tell. */
static void renew(wf_worker *worker, wf_node *resource, void (*revoke)(void *)) {
    bool shared = resource->resource_kind->shared;
    if (shared) lock(resource, wf_node_generation(resource));
    if (shared && revoke) revoke(wf_node_state(resource));

    /* Release: this also unlocks. A waiter that then finds the handle stale may free itself. */
    atomic_store_explicit(&resource->generation, wf_next_generation(worker), memory_order_release);
    if (!shared && revoke) revoke(wf_node_state(resource));
}

static void begin_closing(wf_worker *worker, wf_node *resource) {
    if (resource->flags & WF_FLAG_CLOSING) return;

    resource->flags = WF_FLAG_CLOSING;
    renew(worker, resource, resource->resource_kind->revoke);
}

wf_op wf_resource_finish(wf_worker *worker, wf_node *resource) {
    begin_closing(worker, resource);

    const wf_resource_kind *kind = resource->resource_kind;
    if (!kind->finish) return wf_op_constant(WF_OK);
    return kind->finish(wf_node_state(resource), wf_node_handle(worker, resource));
}

void wf_resource_release(wf_worker *worker, wf_node *resource, bool clean) {
    begin_closing(worker, resource);
    detach(resource);

    if (resource->children) wf_discard_node(worker, worker->task, resource->children);
    if (resource->resource_kind->release) {
        resource->resource_kind->release(wf_node_state(resource), clean);
    }

    wf_node_free(resource);
    worker->statistics.live.resources--;
}

/* NULL if it is closed or closing. */
static wf_node *find_open(const wf_worker *worker, wf_handle handle) {
    wf_node *node = wf_node_find(worker, handle);
    if (node && node->role != WF_ROLE_RESOURCE) wf_panic("this handle is not of a resource");

    return node && !(node->flags & WF_FLAG_CLOSING) ? node : NULL;
}

/* The owner can have a child only while it runs. */
static wf_task_node *closing_parent(wf_worker *worker, const wf_node *resource) {
    wf_task_node *owner = (wf_task_node *)resource->owner;
    bool runs = owner && (owner->node.flags & (WF_FLAG_STARTED | WF_FLAG_DONE | WF_FLAG_PROXY)) ==
                             WF_FLAG_STARTED;
    return runs ? owner : worker->task;
}

/* A graceful end that must wait does so in a shielded child, which holds the resource meanwhile. */
void wf_resource_close(wf_handle handle) {
    wf_worker *worker = wf_worker_required();
    wf_node *resource = find_open(worker, handle);
    if (!resource) return;

    wf_op finish = wf_resource_finish(worker, resource);
    if (wf_op_is_constant(finish)) {
        wf_resource_release(worker, resource, wf_op_constant_status(finish) == WF_OK);
        return;
    }

    wf_task closer =
        wf_spawn_in((wf_task){wf_node_handle(worker, &closing_parent(worker, resource)->node)},
                    wf_shield(finish));
    if (closer.handle.node) {
        wf_resource_move((wf_task_node *)closer.handle.node, resource);
    } else {
        wf_resource_release(worker, resource, false);
    }
}

void wf_resource_abort(wf_handle handle) {
    wf_worker *worker = wf_worker_required();
    wf_node *resource = find_open(worker, handle);
    if (resource) wf_resource_release(worker, resource, false);
}

wf_status wf_resource_give(wf_handle receiver, wf_handle handle) {
    wf_worker *worker = wf_worker_required();
    wf_node *resource = find_open(worker, handle);
    if (!resource) return wf_fail(WF_CLOSED, "give: the resource is closed");

    wf_node *node = wf_node_find(worker, receiver);
    while (node && node->role == WF_ROLE_GUARD)
        node = node->children;
    if (!node || node->role != WF_ROLE_TASK || (node->flags & WF_FLAG_DONE)) {
        const char *name = resource->resource_kind->name;
        wf_resource_release(worker, resource, false);
        return wf_fail(WF_CLOSED, "give %s: the receiver is not a task that is alive", name);
    }

    if ((node->flags & WF_FLAG_PROXY) && !resource->resource_kind->shared &&
        !wf_visit_take_back((wf_task_node *)node)) {
        wf_panic("a %s cannot be given to a task on another worker", resource->resource_kind->name);
    }
    wf_resource_move((wf_task_node *)node, resource);
    return WF_OK;
}

void wf_resource_give_back(wf_handle handle) {
    wf_worker *worker = wf_worker_required();
    wf_node *resource = find_open(worker, handle);
    if (!resource) return;

    if (resource->owner != &worker->task->node) wf_resource_move(worker->task, resource);
    resource->flags |= WF_FLAG_RESULT;
}

wf_handle wf_resource_detach(wf_handle handle) {
    wf_worker *worker = wf_worker_required();
    wf_node *resource = find_open(worker, handle);
    if (!resource) return (wf_handle){0};

    detach(resource);
    renew(worker, resource, NULL);
    return wf_node_handle(worker, resource);
}
