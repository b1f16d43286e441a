/* The resources that only serve cleanup: owned pointers, task memory, finals and regions. */
#include "task/final.h"

#include <weft/memory.h>

#include "task/cancel.h"
#include "task/operation.h"
#include "task/resource.h"

typedef struct owned {
    void *pointer;
    union {
        void (*destroy)(void *);
        size_t size;
    };
} owned;

static void owned_release(void *state, bool clean) {
    (void)clean;
    const owned *self = state;
    self->destroy(self->pointer);
}

static void memory_release(void *state, bool clean) {
    (void)clean;
    const owned *self = state;
    wf_free(self->pointer, self->size);
}

static const wf_resource_kind owned_kind = {.name = "pointer", .release = owned_release};
static const wf_resource_kind memory_kind = {.name = "block of memory", .release = memory_release};
static const wf_resource_kind arguments_kind = {
    .name = "block of arguments", .shared = true, .release = memory_release};
static const wf_resource_kind final_kind = {.name = "final"};
static const wf_resource_kind region_kind = {.name = "region"};

static wf_status own(const wf_resource_kind *kind, owned value, wf_resource *resource) {
    wf_handle handle;
    owned *self = wf_resource_make(kind, sizeof *self, &handle);
    if (!self) {
        kind->release(&value, false);
        return WF_NO_MEMORY;
    }

    *self = value;
    if (resource) resource->handle = handle;
    return WF_OK;
}

wf_status wf_own(void *pointer, void (*destroy)(void *), wf_resource *resource) {
    return own(&owned_kind, (owned){pointer, .destroy = destroy}, resource);
}

static void *own_memory(const wf_resource_kind *kind, size_t size, wf_resource *resource) {
    void *memory = wf_alloc(size);
    if (!memory || own(kind, (owned){memory, .size = size}, resource) != WF_OK) return NULL;
    return memset(memory, 0, size);
}

void *wf_task_alloc(size_t size, wf_resource *resource) {
    return own_memory(&memory_kind, size, resource);
}

void *wf_arguments_alloc(size_t size, wf_resource *resource) {
    return own_memory(&arguments_kind, size, resource);
}

/* A final is a resource whose child is the operation to await. */
wf_status wf_finally(wf_op op) {
    if (wf_op_is_constant(op) && wf_op_constant_status(op) == WF_NO_MEMORY) return WF_NO_MEMORY;

    wf_worker *worker = wf_worker_required();
    wf_node *node = wf_op_take(worker, op);
    if (!node) return WF_NO_MEMORY;
    if (node->flags & WF_FLAG_STARTED)
        wf_panic("wf_finally takes an operation that has not started");

    wf_handle handle;
    if (!wf_resource_make(&final_kind, 0, &handle)) {
        wf_discard_node(worker, worker->task, node);
        return WF_NO_MEMORY;
    }

    node->flags |= WF_FLAG_SHIELDED;
    wf_node_move(handle.node, node);
    return WF_OK;
}

wf_status wf_region_open(wf_resource *region) {
    return wf_resource_make(&region_kind, 0, &region->handle) ? WF_OK : WF_NO_MEMORY;
}

/* Moves the marker, and all after it but results, to the running task. */
static wf_status take_region(wf_resource region) {
    void *marker = wf_resource_state(region.handle, &region_kind);
    if (!marker) return wf_fail(WF_CLOSED, "close region: it is closed already");

    for (wf_node *resource = wf_node_of(marker), *next; resource; resource = next) {
        next = resource->next;
        if (!(resource->flags & WF_FLAG_RESULT)) wf_resource_move(wf_this_worker->task, resource);
    }
    return WF_OK;
}

WF_TASK(close_region, { wf_resource region; }) {
    WF_RETURN(take_region(self->region));
}
WF_END;

wf_op wf_region_close(wf_resource region) {
    return wf_call(close_region, .region = region);
}
