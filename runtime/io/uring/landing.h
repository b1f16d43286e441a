/* Where the kernel puts the datagrams of multishot requests.
 *
 * Any datagram may be of the largest size, so the slots are large, and most of their pages are
 * never touched. A datagram is copied out as its completion is reaped, and its slot is free again
 * at once: a reader that stalls holds back nothing. */
#ifndef WF_IO_URING_LANDING_H
#define WF_IO_URING_LANDING_H

#include "io/uring/ring.h"

/* The zero value is not yet open. */
typedef struct wf_landing {
    struct io_uring_buf_ring *shared; /* the slots follow it */
    bool refused;
} wf_landing;

/* Opens it at the first call. False if this kernel or its limits do not allow that. */
bool wf_landing_is_usable(wf_landing *landing, wf_ring *ring);

/* No receive may be running. */
void wf_landing_close(wf_landing *landing, wf_ring *ring);

void wf_landing_prepare_receive(struct io_uring_sqe *request, int descriptor);

/* A copy of the datagram that a completion with IORING_CQE_F_BUFFER names. NULL if it has none, or
 * if there is no memory. */
wf_buffer *wf_landing_take(wf_landing *landing, const struct io_uring_cqe *completion);

#endif
