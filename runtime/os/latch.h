/* A flag that a thread which is not a worker can sleep on, for a limited time. */
#ifndef WF_OS_LATCH_H
#define WF_OS_LATCH_H

#include <pthread.h>
#include <stdatomic.h>

#include <weft/clock.h>

typedef struct wf_latch {
    pthread_mutex_t lock;
    pthread_cond_t raised;
    _Atomic bool is_set; /* may be read, or cleared while nobody sets it, without the lock */
} wf_latch;

void wf_latch_init(wf_latch *latch);
void wf_latch_destroy(wf_latch *latch);
void wf_latch_set(wf_latch *latch);

/* Sleeps until it is set, or `limit` has passed in real time, and says whether it is set. */
bool wf_latch_wait(wf_latch *latch, wf_duration limit);

#endif
