/* Keeps an io_uring buffer ring stocked. */
#include "io/uring/supply.h"

/* The large buffers start at none, as many programs never need them. */
static const struct {
    unsigned capacity, first_wanted, most_wanted;
} kinds[] = {
    [WF_GROUP_USUAL] = {WF_BUFFER_RECEIVE_CAPACITY, 32, WF_SUPPLY_SLOTS},
    [WF_GROUP_BULK] = {WF_BUFFER_BULK_CAPACITY, 0, 16},
};

#define SHARED_SIZE (WF_SUPPLY_SLOTS * sizeof(struct io_uring_buf))

wf_status wf_supply_open(wf_supply *supply, wf_ring *ring, wf_buffer_group group) {
    *supply = (wf_supply){.group = group};
    wf_status status =
        wf_ring_add_group(ring, group, WF_SUPPLY_SLOTS, SHARED_SIZE, &supply->shared);
    if (status != WF_OK) return status;

    supply->wanted = kinds[group].first_wanted;
    for (unsigned slot = 0; slot < WF_SUPPLY_SLOTS; slot++)
        supply->free_slots[slot] = (uint16_t)slot;
    return WF_OK;
}

void wf_supply_close(wf_supply *supply, wf_ring *ring) {
    if (!supply->shared) return;

    wf_ring_remove_group(ring, supply->group, supply->shared, SHARED_SIZE);
    for (unsigned slot = 0; slot < WF_SUPPLY_SLOTS; slot++)
        wf_buffer_free(supply->slots[slot]);
    *supply = (wf_supply){0};
}

void wf_supply_refill(wf_supply *supply) {
    unsigned capacity = kinds[supply->group].capacity;
    int added = 0;

    while (supply->count < supply->wanted) {
        wf_buffer *buffer = wf_buffer_make(capacity);
        if (!buffer) break;

        uint16_t slot = supply->free_slots[WF_SUPPLY_SLOTS - ++supply->count];
        supply->slots[slot] = buffer;
        io_uring_buf_ring_add(supply->shared, buffer->data, capacity, slot, WF_SUPPLY_SLOTS - 1,
                              added++);
    }
    if (added > 0) io_uring_buf_ring_advance(supply->shared, added);
}

wf_buffer *wf_supply_take(wf_supply *supply, unsigned completion_flags) {
    uint16_t slot = (uint16_t)(completion_flags >> IORING_CQE_BUFFER_SHIFT);
    wf_buffer *buffer = supply->slots[slot];

    supply->slots[slot] = NULL;
    supply->free_slots[WF_SUPPLY_SLOTS - supply->count--] = slot;
    return buffer;
}

void wf_supply_ran_dry(wf_supply *supply) {
    if (supply->wanted < kinds[supply->group].most_wanted) supply->wanted++;
}
