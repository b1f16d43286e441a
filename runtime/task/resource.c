/* Resources: their handles, their owners, and closing them. */
#include "task/resource.h"

#include "task/cancel.h"
#include "task/errand.h"
#include "task/lock.h"
#include "task/operation.h"
#include "task/visit.h"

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

    wf_handle_store(handle, wf_node_handle(worker, node));
    return memset(wf_node_state(node), 0, size);
}

void *wf_resource_state(wf_handle handle, const wf_resource_kind *kind) {
    wf_node *node = wf_node_find(wf_worker_required(), handle);
    if (!node) return NULL;

    if (WF_UNLIKELY(node->resource_kind != kind)) wf_panic_wrong_kind(kind);
    return wf_node_state(node);
}

wf_handle wf_resource_handle(const void *state) {
    wf_node *node = wf_node_of(state);
    return wf_node_handle(wf_node_worker(node), node);
}

static void dismiss_users(wf_node *resource) {
    const wf_resource_kind *kind = resource->resource_kind;

    if (kind->dismiss) kind->dismiss(wf_node_state(resource));
    if (kind->revoke && (resource->flags & WF_FLAG_CLOSING)) kind->revoke(wf_node_state(resource));
}

/* Makes every handle stale. A shared resource keeps its generation until its users are dismissed: a
 * waiter that finds it closed is free to go, and must be out of its lists. */
static void renew(wf_worker *worker, wf_node *resource) {
    bool shared = resource->resource_kind->shared;
    if (shared) wf_node_lock(resource, wf_node_generation(resource));
    if (shared) dismiss_users(resource);

    wf_node_unlock(resource, wf_next_generation(worker));
    if (!shared) dismiss_users(resource);
}

static void begin_closing(wf_worker *worker, wf_node *resource) {
    if (resource->flags & WF_FLAG_CLOSING) return;

    resource->flags = WF_FLAG_CLOSING;
    renew(worker, resource);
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

bool wf_resource_is_own(wf_handle handle) {
    const wf_worker *worker = wf_worker_required();
    const wf_node *resource = handle.worker == worker->index ? find_open(worker, handle) : NULL;
    return resource && resource->owner == &worker->task->node;
}

/* Leaves the closing of another worker's shared resource to that worker, and says whether it did.
 * Without the memory to ask, the resource stays open until its owner ends. */
static bool close_elsewhere(wf_worker *worker, wf_handle handle, void (*close)(wf_handle)) {
    if (!handle.node || handle.worker == worker->index) return false;
    if (!wf_node_lock(handle.node, handle.generation)) return true;

    bool shared = handle.node->role == WF_ROLE_RESOURCE && handle.node->resource_kind->shared;
    wf_node_unlock(handle.node, handle.generation);
    if (shared) wf_errand_send(worker, handle, close);
    return shared;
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
    if (close_elsewhere(worker, handle, wf_resource_close)) return;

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
    if (close_elsewhere(worker, handle, wf_resource_abort)) return;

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

void wf_give_back_all(void) {
    for (wf_node *resource = wf_worker_required()->task->resources; resource;
         resource = resource->next) {
        bool is_final = resource->children != NULL;
        if (!is_final && !(resource->flags & WF_FLAG_CLOSING)) resource->flags |= WF_FLAG_RESULT;
    }
}

wf_handle wf_resource_detach(wf_handle handle) {
    wf_worker *worker = wf_worker_required();
    wf_node *resource = find_open(worker, handle);
    if (!resource) return (wf_handle){0};

    detach(resource);
    renew(worker, resource);
    return wf_node_handle(worker, resource);
}
