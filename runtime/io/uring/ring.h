/* An io_uring instance: setting it up for this kernel, and entering it. */
#ifndef WF_IO_URING_RING_H
#define WF_IO_URING_RING_H

#include <liburing.h>

#include "io/linux.h"

/* Linux 6.15 added these, after the oldest liburing that is supported. That liburing also has no
 * way to pass the flag, which is why the ring is entered here rather than by its functions. */
#ifndef IORING_FEAT_NO_IOWAIT
#define IORING_FEAT_NO_IOWAIT (1U << 17)
#endif
#ifndef IORING_ENTER_NO_IOWAIT
#define IORING_ENTER_NO_IOWAIT (1U << 7)
#endif

/* What a request's entry points to, and the kernel copies when it takes the entry. */
typedef union wf_ring_argument {
    wf_sockaddr address;
    struct {
        struct msghdr message;
        struct iovec parts[WF_MOST_GATHERED];
    };
} wf_ring_argument;

typedef struct wf_ring {
    struct io_uring queues;
    unsigned enter_flags;

    /* Linux 6.1 or later: the kernel has multishot requests and buffer rings, and does its share of
     * the work only when it is entered. */
    bool modern;

    unsigned arguments_used;
    wf_ring_argument arguments[64];
} wf_ring;

/* Binds the ring to this thread. Without `modern` it uses nothing that Linux 5.15 lacks. */
wf_status wf_ring_open(wf_ring *ring, unsigned entries, bool modern);
void wf_ring_close(wf_ring *ring);

/* Makes room for `count` entries and one argument, by submitting if need be. False if the kernel
 * takes no more until completions have been reaped. */
bool wf_ring_reserve(wf_ring *ring, unsigned count);

/* Memory that lasts until the next entry has been submitted. */
static inline wf_ring_argument *wf_ring_argument_take(wf_ring *ring) {
    return &ring->arguments[ring->arguments_used++];
}

/* Submits, and waits up to `timeout` for a completion, in at most one system call. */
void wf_ring_enter(wf_ring *ring, wf_duration timeout);

#endif
