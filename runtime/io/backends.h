/* The back ends that this platform has, and the IO thread that can stand in front of any. */
#ifndef WF_IO_BACKENDS_H
#define WF_IO_BACKENDS_H

#include "io/driver.h"

typedef struct wf_backend {
    const char *name;

    /* Opens a driver for the calling thread. A failure has the bare cause as its wf_message(). */
    wf_status (*open)(wf_driver **driver);
} wf_backend;

/* Best first. The list ends with an entry that has no name. */
extern const wf_backend wf_backends[];

/* Starts an IO thread, opens `backend` there, and gives a driver that stands for it here. */
wf_status wf_io_thread_open(const wf_backend *backend, wf_driver **driver);

#endif
