/* The back ends of Linux. */
#include "io/backends.h"
#include "io/linux.h"

const wf_backend wf_backends[] = {
    {"uring", wf_uring_open},
    {"epoll", wf_epoll_open},
#ifdef WF_LIBKQUEUE
    {"kqueue", wf_kqueue_open},
#endif
    {0},
};
