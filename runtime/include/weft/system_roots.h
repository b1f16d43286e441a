/* Where the system keeps the certificates that it trusts. The TLS layer builds on this. */
#ifndef WF_SYSTEM_ROOTS_H
#define WF_SYSTEM_ROOTS_H

#include <weft/base.h>

WF_PUBLIC_BEGIN

/* Receives the roots, in whichever form the system has them. */
typedef struct wf_root_collector {
    /* A PEM file that may hold them all. It returns true if it does, which ends the search. */
    bool (*try_bundle)(void *context, const char *path);

    /* One root, in DER. */
    void (*add)(void *context, wf_bytes certificate);

    void *context;
} wf_root_collector;

/* It blocks, so call it from a job (offload.h). */
void wf_system_roots(const wf_root_collector *collector);

WF_PUBLIC_END

#endif
