/* Keeps an io_uring buffer ring stocked. */
#include "io/uring/supply.h"

#include <sys/mman.h>

enum {
    FIRST_WANTED = 32,
    SHARED_SIZE = WF_SUPPLY_SLOTS * sizeof(struct io_uring_buf)
};

void wf_supply_prepare_receive(const wf_supply *supply, struct io_uring_sqe *request,
                               int descriptor, unsigned limit) {
    io_uring_prep_recv_multishot(request, descriptor, NULL, 0, 0);
    request->flags |= IOSQE_BUFFER_SELECT;
    request->buf_group = WF_SUPPLY_GROUP;

    /* Newer headers also call this field `optlen`. */
    if (supply->takes_limit) request->file_index = limit;
}

/* No feature flag tells. A kernel that knows no limit refuses the request as invalid, before it
 * comes to the descriptor. */
static bool kernel_takes_limit(wf_ring *ring) {
    wf_supply_prepare_receive(&(wf_supply){.takes_limit = true}, io_uring_get_sqe(&ring->queues),
                              -1, 1);
    while (io_uring_cq_ready(&ring->queues) == 0)
        wf_ring_enter(ring, WF_FOREVER);

    struct io_uring_cqe *completion;
    bool takes = io_uring_peek_cqe(&ring->queues, &completion) == 0 && completion->res == -EBADF;
    io_uring_cq_advance(&ring->queues, 1);
    return takes;
}

wf_status wf_supply_open(wf_supply *supply, wf_ring *ring) {
    void *shared =
        mmap(NULL, SHARED_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) return wf_fail_call("mmap", errno);

    struct io_uring_buf_reg registration = {
        .ring_addr = (uintptr_t)shared, .ring_entries = WF_SUPPLY_SLOTS, .bgid = WF_SUPPLY_GROUP};
    int result = io_uring_register_buf_ring(&ring->queues, &registration, 0);
    if (result < 0) {
        munmap(shared, SHARED_SIZE);
        return wf_fail_call("io_uring_register", -result);
    }

    *supply = (wf_supply){
        .shared = shared, .takes_limit = kernel_takes_limit(ring), .wanted = FIRST_WANTED};
    for (unsigned slot = 0; slot < WF_SUPPLY_SLOTS; slot++)
        supply->free_slots[slot] = (uint16_t)slot;
    return WF_OK;
}

void wf_supply_close(wf_supply *supply, wf_ring *ring) {
    if (!supply->shared) return;

    (void)io_uring_unregister_buf_ring(&ring->queues, WF_SUPPLY_GROUP);
    munmap(supply->shared, SHARED_SIZE);
    for (unsigned slot = 0; slot < WF_SUPPLY_SLOTS; slot++)
        wf_buffer_free(supply->slots[slot]);
}

void wf_supply_refill(wf_supply *supply) {
    int added = 0;

    while (supply->count < supply->wanted) {
        wf_buffer *buffer = wf_buffer_make(WF_BUFFER_RECEIVE_CAPACITY);
        if (!buffer) break;

        uint16_t slot = supply->free_slots[WF_SUPPLY_SLOTS - ++supply->count];
        supply->slots[slot] = buffer;
        io_uring_buf_ring_add(supply->shared, buffer->data, WF_BUFFER_RECEIVE_CAPACITY, slot,
                              WF_SUPPLY_SLOTS - 1, added++);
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
    if (supply->wanted < WF_SUPPLY_SLOTS) supply->wanted++;
}
