/* A poller: the part of the readiness driver that differs between systems. */
#ifndef WF_IO_READINESS_POLLER_H
#define WF_IO_READINESS_POLLER_H

#include "io/attempts.h"

/* The most notices that one wait is asked for. */
#define WF_MOST_NOTICES 256

enum {
    WF_NOTICE_INBOUND = 1 << WF_INBOUND,
    WF_NOTICE_OUTBOUND = 1 << WF_OUTBOUND,

    /* A short read does not prove that nothing is left: the end of the stream or an error may wait
     * behind it, and will bring no notice of its own. */
    WF_NOTICE_READ_ON = 4,
};

typedef struct wf_notice {
    void *subject;
    unsigned flags;

    /* The errno value of the socket's failure, or 0. Where a notice has it, the socket may no
     * longer. */
    int error;
} wf_notice;

typedef struct wf_poller wf_poller;

struct wf_poller {
    const char *name;
    const wf_io_system *system;
    const wf_attempts *attempts;

    /* Asks for a notice whenever the descriptor becomes ready in either direction, and for one now
     * if it already is. The result (see lanes.h) is what to give to `unwatch`. The owner of a
     * `foreign` descriptor may close it, and reuse its number, before then. */
    intptr_t (*watch)(wf_poller *poller, wf_descriptor descriptor, bool foreign, void *subject);
    void (*unwatch)(wf_poller *poller, int watch, bool foreign);

    /* Optional. With it a watch is only for the inbound direction, and this asks for one outbound
     * notice, as soon as the descriptor is ready. Gives a result. */
    intptr_t (*await_room)(wf_poller *poller, int watch, void *subject);

    /* These three are as a driver's. There is room for WF_MOST_NOTICES. */
    size_t (*wait)(wf_poller *poller, wf_duration timeout, wf_notice *notices);
    void (*wake)(wf_poller *poller);
    void (*close)(wf_poller *poller);
};

/* Makes a driver, which takes over `poller` even if this fails. */
wf_status wf_readiness_open(wf_poller *poller, wf_driver **driver);

#endif
