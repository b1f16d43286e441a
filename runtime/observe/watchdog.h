/* The thread that reports a turn which holds its worker too long, while that turn still runs. */
#ifndef WF_OBSERVE_WATCHDOG_H
#define WF_OBSERVE_WATCHDOG_H

#include <pthread.h>

#include "os/parker.h"

struct wf_runtime;

/* The zero value is one that does not run. */
typedef struct wf_watchdog {
    _Atomic bool is_dozing, must_stop;
    wf_parker parker;
    pthread_t thread;
    struct wf_sighting *sightings; /* one for each worker */
} wf_watchdog;

/* Once the workers exist. It does nothing in a simulation, or if there is no limit. */
wf_status wf_watchdog_start(struct wf_runtime *runtime);

/* Before the workers are freed. */
void wf_watchdog_stop(wf_watchdog *watchdog);

/* For a worker that has just cleared its `sleeping`. The watchdog sets `is_dozing` before it looks
 * at that, so one of the two sees the other. */
static inline void wf_watchdog_rouse(wf_watchdog *watchdog) {
    if (watchdog->is_dozing) wf_parker_wake(&watchdog->parker);
}

#endif
