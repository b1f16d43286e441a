/* Worker-local values. Each is a resource of the root task, and so outlasts every other task. */
#include <weft/memory.h>

#include "task/resource.h"

typedef struct slot_value {
    const wf_worker_slot *slot;
    void *value;
} slot_value;

static void slot_release(void *state, bool clean) {
    (void)clean;
    const slot_value *self = state;

    if (self->slot->destroy) self->slot->destroy(self->value);
    wf_this_worker->slots[self->slot->index] = NULL;
    wf_free(self->value, self->slot->size);
}

static const wf_resource_kind slot_kind = {.name = "worker-local value", .release = slot_release};

/* Indices start at 1, and hold for every run of the process. */
static unsigned index_of(wf_worker_slot *slot) {
    static _Atomic unsigned indices_given;

    unsigned none = 0;
    if (slot->index == 0) atomic_compare_exchange_strong(&slot->index, &none, ++indices_given);
    return slot->index;
}

static bool make_room(wf_worker *worker, size_t index) {
    if (index < worker->slot_count) return true;

    size_t count = 2 * index;
    void **slots = wf_alloc(count * sizeof *slots);
    if (!slots) return false;

    for (size_t place = 0; place < count; place++) {
        slots[place] = place < worker->slot_count ? worker->slots[place] : NULL;
    }
    wf_free(worker->slots, worker->slot_count * sizeof *slots);
    worker->slots = slots;
    worker->slot_count = count;
    return true;
}

WF_NOINLINE static void *make_value(wf_worker *worker, wf_worker_slot *slot) {
    unsigned index = index_of(slot);
    if (!make_room(worker, index)) return NULL;
    if (worker->slots[index]) return worker->slots[index];

    void *value = wf_alloc(slot->size);
    wf_handle handle;
    slot_value *self = value ? wf_resource_make(&slot_kind, sizeof *self, &handle) : NULL;
    if (!self) {
        wf_free(value, slot->size);
        return NULL;
    }

    *self = (slot_value){slot, memset(value, 0, slot->size)};
    worker->slots[index] = value;
    if (slot->init) slot->init(value);

    /* After `init`, so that the values which it used are destroyed after this one. */
    wf_resource_move(worker->root, handle.node);
    return value;
}

void *wf_worker_local(wf_worker_slot *slot) {
    wf_worker *worker = wf_worker_required();
    unsigned index = atomic_load_explicit(&slot->index, memory_order_relaxed);

    if (WF_LIKELY(index < worker->slot_count && worker->slots[index])) return worker->slots[index];
    return make_value(worker, slot);
}
