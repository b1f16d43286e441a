/* Stands in for the C library's clock_gettime(). */
#include "frozen_clock.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <time.h>

enum {
    SETTLING_ROUNDS = 16
};

static _Atomic wf_time frozen_at; /* 0 while the clock runs */

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): those are reserved. */
__attribute__((visibility("default"))) int clock_gettime(clockid_t clock, struct timespec *time) {
    wf_time now = frozen_at;
    if (now == 0 || clock != CLOCK_MONOTONIC) {
        __typeof__(clock_gettime) *original = dlsym(RTLD_NEXT, "clock_gettime");
        return original(clock, time);
    }

    *time = (struct timespec){now / WF_SECONDS(1), now % WF_SECONDS(1)};
    return 0;
}

void freeze_clock(void) {
    frozen_at = WF_SECONDS(1);
}

static wf_status do_nothing(void *context) {
    (void)context;
    return WF_OK;
}

/* Tasks take turns in order, and so do the jobs of the one blocking thread. So in each round every
 * task that can go on gets at least a step further. */
WF_TASK(settling, { int round; }) {
    for (; self->round < SETTLING_ROUNDS; self->round++)
        WF_TRY(wf_offload(do_nothing, NULL));
}
WF_END;

wf_op settle(void) {
    return wf_call(settling);
}

WF_TASK(passing, {
    wf_duration duration;
    wf_op alarm;
}) {
    /* A timer begins to count only as its batch of turns ends, which a job outlasts. */
    self->alarm = wf_start(wf_sleep(self->duration));
    WF_TRY(settle());

    frozen_at += self->duration;
    WF_TRY(settle());
    WF_TRY(self->alarm);
}
WF_END;

wf_op pass_time(wf_duration duration) {
    return wf_call(passing, .duration = duration);
}
