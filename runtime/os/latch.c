/* A latch, on a condition variable that a jump of the wall clock does not disturb. */
#include "os/latch.h"

#include <time.h>

/* These have a wait for a duration, in place of a choice of clock. */
#if defined(__APPLE__) || defined(_WIN32)
#define WAITS_FOR_DURATION 1
#endif

/* A longer limit is waited out in pieces, so that no deadline overflows. */
#define LONGEST_SLEEP WF_SECONDS(3600)

static wf_time real_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return WF_SECONDS(now.tv_sec) + now.tv_nsec;
}

static struct timespec to_timespec(int64_t nanoseconds) {
    return (struct timespec){(time_t)(nanoseconds / WF_SECONDS(1)),
                             (long)(nanoseconds % WF_SECONDS(1))};
}

static void sleep_for(wf_latch *latch, wf_duration duration) {
#ifdef WAITS_FOR_DURATION
    struct timespec limit = to_timespec(duration);
    pthread_cond_timedwait_relative_np(&latch->raised, &latch->lock, &limit);
#else
    struct timespec deadline = to_timespec(real_now() + duration);
    pthread_cond_timedwait(&latch->raised, &latch->lock, &deadline);
#endif
}

void wf_latch_init(wf_latch *latch) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
#ifndef WAITS_FOR_DURATION
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
#endif
    pthread_cond_init(&latch->raised, &attributes);
    pthread_condattr_destroy(&attributes);

    pthread_mutex_init(&latch->lock, NULL);
    atomic_init(&latch->is_set, false);
}

void wf_latch_destroy(wf_latch *latch) {
    pthread_cond_destroy(&latch->raised);
    pthread_mutex_destroy(&latch->lock);
}

void wf_latch_set(wf_latch *latch) {
    pthread_mutex_lock(&latch->lock);
    latch->is_set = true;
    pthread_cond_broadcast(&latch->raised);
    pthread_mutex_unlock(&latch->lock);
}

bool wf_latch_wait(wf_latch *latch, wf_duration limit) {
    wf_time start = real_now();

    pthread_mutex_lock(&latch->lock);
    for (wf_duration left = limit; left > 0 && !latch->is_set; left = limit - (real_now() - start))
        sleep_for(latch, left < LONGEST_SLEEP ? left : LONGEST_SLEEP);
    bool is_set = latch->is_set;
    pthread_mutex_unlock(&latch->lock);

    return is_set;
}
