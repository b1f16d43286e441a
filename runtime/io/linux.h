/* The back ends of Linux, and what they share. */
#ifndef WF_IO_LINUX_H
#define WF_IO_LINUX_H

#include <errno.h>
#include <sys/eventfd.h>

#include "io/posix.h"

/* A failure has the bare cause as its wf_message(). */
wf_status wf_epoll_open(wf_driver **driver);
wf_status wf_uring_open(wf_driver **driver);

/* The io_uring driver as it runs on kernels before 6.1, on any kernel. */
wf_status wf_uring_open_single_shot(wf_driver **driver);

/* Wakes whoever watches an eventfd; safe in a signal handler. The watch is edge-triggered and each
 * write is an edge, so nobody needs to read the count. */
static inline void wf_eventfd_ring(int bell) {
    int interrupted_error = errno;
    (void)eventfd_write(bell, 1);
    errno = interrupted_error;
}

#endif
