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

/* The rings of buffers that requests pick from. */
typedef enum wf_buffer_group {
    WF_GROUP_USUAL,
    WF_GROUP_BULK,
    WF_GROUP_DATAGRAMS
} wf_buffer_group;

typedef struct wf_ring {
    struct io_uring queues;
    unsigned enter_flags;

    /* Linux 6.1 or later: the kernel has multishot requests and buffer rings, and does its share of
     * the work only when it is entered. */
    bool modern;

    /* Linux 6.17 or later: it can end a multishot receive after so many bytes. */
    bool limits_receives;

    unsigned arguments_used;
    wf_ring_argument arguments[64];
} wf_ring;

/* Binds the ring to this thread. Without `modern` it uses nothing that Linux 5.15 lacks. */
wf_status wf_ring_open(wf_ring *ring, unsigned entries, bool modern);
void wf_ring_close(wf_ring *ring);

/* Maps `size` bytes that begin with a ring of `entries` buffers, and tells the kernel of that. No
 * request may be using a group that is removed. */
wf_status wf_ring_add_group(wf_ring *ring, wf_buffer_group group, unsigned entries, size_t size,
                            struct io_uring_buf_ring **shared);
void wf_ring_remove_group(wf_ring *ring, wf_buffer_group group, struct io_uring_buf_ring *shared,
                          size_t size);

/* A multishot receive that ends once it has brought `limit` bytes. Unless the kernel
 * `limits_receives`, it goes on until it is cancelled, and may take all of the group first. */
void wf_ring_prepare_receive(const wf_ring *ring, struct io_uring_sqe *request, int descriptor,
                             wf_buffer_group group, unsigned limit);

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
