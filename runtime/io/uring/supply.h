/* A supply of empty buffers from which the kernel picks one when bytes arrive.
 *
 * A buffer that was filled leaves the supply for good and a fresh one takes its place, so a reader
 * that stalls holds back nothing that others need. The kernel uses them in turn; to keep them in
 * the processor's cache the supply starts small, and grows only when it has run dry. */
#ifndef WF_IO_URING_SUPPLY_H
#define WF_IO_URING_SUPPLY_H

#include "io/uring/ring.h"

/* As many as one page describes. */
#define WF_SUPPLY_SLOTS 256

typedef struct wf_supply {
    struct io_uring_buf_ring *shared;
    wf_buffer_group group;
    unsigned wanted;
    unsigned count;
    wf_buffer *slots[WF_SUPPLY_SLOTS];

    /* The slots that hold no buffer: the first WF_SUPPLY_SLOTS - count of these. */
    uint16_t free_slots[WF_SUPPLY_SLOTS];
} wf_supply;

/* `group` is WF_GROUP_USUAL or WF_GROUP_BULK. */
wf_status wf_supply_open(wf_supply *supply, wf_ring *ring, wf_buffer_group group);

/* No receive may be running. Takes a supply that is all zero. */
void wf_supply_close(wf_supply *supply, wf_ring *ring);

/* Replaces the buffers that were taken, as far as there is memory. */
void wf_supply_refill(wf_supply *supply);

/* The buffer that a completion with IORING_CQE_F_BUFFER names. */
wf_buffer *wf_supply_take(wf_supply *supply, unsigned completion_flags);

/* Notes that a receive found no buffer. */
void wf_supply_ran_dry(wf_supply *supply);

#endif
