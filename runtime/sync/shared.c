/* Shared values and refs: a copy of a value, in a resource that any worker may use. */
#include <weft/shared.h>

#include <stdlib.h>

#include <weft/memory.h>

/* The value has memory of its own, so that it is aligned for any type. */
typedef struct cell {
    void *value;
    size_t size;
    void (*destroy)(void *value);
} cell;

static void release_cell(void *state, bool clean) {
    cell *held = state;
    (void)clean;

    if (held->destroy) held->destroy(held->value);
    free(held->value);
}

static const wf_resource_kind shared_kind = {
    .name = "shared value", .shared = true, .release = release_cell};

static const wf_resource_kind ref_kind = {.name = "ref", .shared = true, .release = release_cell};

static wf_status open_cell(const wf_resource_kind *kind, const void *value, size_t size,
                           void (*destroy)(void *value), wf_handle *handle) {
    *handle = (wf_handle){0};
    if (size == 0) return wf_fail(WF_INVALID, "open a %s: its size is 0", kind->name);

    void *copy = wf_alloc_shared(size);
    cell *held = copy ? wf_resource_make(kind, sizeof *held, handle) : NULL;
    if (!held) {
        free(copy);
        return wf_fail(WF_NO_MEMORY, "open a %s: out of memory", kind->name);
    }

    *held = (cell){memcpy(copy, value, size), size, destroy};
    return WF_OK;
}

wf_status wf_shared_open(const void *value, size_t size, void (*destroy)(void *value),
                         wf_shared *shared) {
    return open_cell(&shared_kind, value, size, destroy, &shared->handle);
}

const void *wf_shared_get(wf_shared shared) {
    cell *held = wf_resource_lock(shared.handle, &shared_kind);
    if (!held) return NULL;

    const void *value = held->value;
    wf_resource_unlock(held);
    return value;
}

wf_status wf_ref_open(const void *value, size_t size, void (*destroy)(void *value), wf_ref *ref) {
    return open_cell(&ref_kind, value, size, destroy, &ref->handle);
}

wf_status wf_ref_update(wf_ref ref, void (*change)(void *value, void *context), void *context) {
    cell *held = wf_resource_lock(ref.handle, &ref_kind);
    if (!held) return wf_fail(WF_CLOSED, "update a ref: closed");

    change(held->value, context);
    wf_resource_unlock(held);
    return WF_OK;
}

static void swap_bytes(char *left, char *right, size_t size) {
    for (size_t i = 0; i < size; i++) {
        char kept = left[i];
        left[i] = right[i];
        right[i] = kept;
    }
}

static wf_status read_ref(wf_ref ref, void *value, size_t size, bool replace) {
    cell *held = wf_resource_lock(ref.handle, &ref_kind);
    if (!held) return wf_fail(WF_CLOSED, "read a ref: closed");

    size_t held_size = held->size;
    if (size == held_size && replace) swap_bytes(value, held->value, size);
    if (size == held_size && !replace) memcpy(value, held->value, size);
    wf_resource_unlock(held);

    if (size == held_size) return WF_OK;
    return wf_fail(WF_INVALID, "read a ref: its value has %zu bytes, not %zu", held_size, size);
}

wf_status wf_ref_get_sized(wf_ref ref, void *value, size_t size) {
    return read_ref(ref, value, size, false);
}

wf_status wf_ref_swap_sized(wf_ref ref, void *value, size_t size) {
    return read_ref(ref, value, size, true);
}
