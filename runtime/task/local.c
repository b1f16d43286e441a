/* Paths and task-local values. Both are found by walking up the tree, so that a task which uses
 * neither pays nothing. At a guest the tree ends, and its origin stands for the rest. */
#include "task/local.h"

#include <weft/memory.h>

struct wf_local {
    wf_local *next;
    const void *key;
    void *value;
};

struct wf_origin {
    wf_local *locals; /* the nearest first */
    uint32_t *path;
    size_t path_length;
};

static const wf_origin *origin_of(const wf_task_node *task) {
    return task->extra ? task->extra->origin : NULL;
}

/* A task's own values. Only the top of a chain has an origin, which is visited after it. */
static wf_local *locals_of(const wf_task_node *task) {
    return task->extra ? task->extra->locals : NULL;
}

/* Calls `visit` with each value that `task` can see, the nearest first, until it gives true. */
static const wf_local *search(const wf_task_node *task, bool (*visit)(const wf_local *, void *),
                              void *context) {
    for (; task; task = wf_node_parent(&task->node)) {
        const wf_origin *origin = origin_of(task);
        const wf_local *lists[] = {locals_of(task), origin ? origin->locals : NULL};

        for (size_t index = 0; index < WF_COUNT_OF(lists); index++) {
            for (const wf_local *local = lists[index]; local; local = local->next) {
                if (visit(local, context)) return local;
            }
        }
    }
    return NULL;
}

static bool has_key(const wf_local *local, void *key) {
    return local->key == key;
}

void *wf_local_get(const void *key) {
    const wf_local *local = search(wf_worker_required()->task, has_key, (void *)key);
    return local ? local->value : NULL;
}

wf_status wf_local_set(const void *key, void *value) {
    return wf_local_set_for(wf_worker_required()->task, key, value);
}

wf_status wf_local_set_for(wf_task_node *task, const void *key, void *value) {
    wf_task_extra *extra = wf_task_extend(task);
    if (!extra) return WF_NO_MEMORY;

    wf_local *local = extra->locals;
    while (local && local->key != key)
        local = local->next;

    if (!local) {
        local = wf_alloc(sizeof *local);
        if (!local) return WF_NO_MEMORY;
        *local = (wf_local){.next = extra->locals, .key = key};
        extra->locals = local;
    }
    local->value = value;
    return WF_OK;
}

void wf_locals_free(wf_local *locals) {
    for (wf_local *next; locals; locals = next) {
        next = locals->next;
        wf_free(locals, sizeof *locals);
    }
}

size_t wf_path_of(const wf_task_node *task, uint32_t *steps, size_t capacity) {
    const wf_worker *worker = wf_node_worker(&task->node);

    size_t depth = 0;
    const wf_task_node *top = task;
    for (; top->node.owner && top->node.owner != &worker->root->node; depth++) {
        top = wf_node_parent(&top->node);
    }

    /* A service scope's path is 0 and its worker's index, which none of main's can be. */
    const uint32_t service_path[] = {0, (uint32_t)worker->index};
    const wf_origin *origin = origin_of(top);
    const uint32_t *prefix = origin ? origin->path : service_path;
    size_t prefix_length = origin                                      ? origin->path_length
                           : &top->node == worker->service.handle.node ? WF_COUNT_OF(service_path)
                                                                       : 0;

    for (size_t place = prefix_length + depth; place-- > 0;) {
        uint32_t step = place < prefix_length ? prefix[place] : task->index;
        if (place >= prefix_length) task = wf_node_parent(&task->node);
        if (place < capacity) steps[place] = step;
    }
    return prefix_length + depth;
}

size_t wf_task_path(uint32_t *steps, size_t capacity) {
    return wf_path_of(wf_worker_required()->task, steps, capacity);
}

static bool count_local(const wf_local *local, void *count) {
    (void)local;
    ++*(size_t *)count;
    return false;
}

static bool copy_local(const wf_local *local, void *cursor) {
    wf_local **copy = cursor;
    **copy = (wf_local){*copy + 1, local->key, local->value};
    ++*copy;
    return false;
}

wf_origin *wf_origin_make(const wf_task_node *task) {
    size_t count = 0;
    search(task, count_local, &count);
    size_t length = wf_path_of(task, NULL, 0);

    wf_origin *origin =
        wf_alloc_shared(sizeof *origin + count * sizeof(wf_local) + length * sizeof(uint32_t));
    if (!origin) return NULL;

    wf_local *first = (wf_local *)(origin + 1);
    wf_local *end = first;
    search(task, copy_local, &end);
    if (count > 0) end[-1].next = NULL;

    *origin = (wf_origin){count > 0 ? first : NULL, (uint32_t *)end, length};
    wf_path_of(task, origin->path, length);
    return origin;
}
