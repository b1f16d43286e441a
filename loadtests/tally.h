/* How a load that counts for itself reports to the harness: see bench/tally.py. */
#ifndef LOADTESTS_TALLY_H
#define LOADTESTS_TALLY_H

#include <stdio.h>

#include <weft/runtime.h>

#define TALLY_WARM_UP WF_MILLIS(400)

typedef struct tally {
    wf_duration duration;
    long count;
    bool is_over;
} tally;

static inline void report_count(long count) {
    printf("%ld\n", count);
    (void)fflush(stdout);
}

WF_TASK(take_tally, {
    tally *tally;
    long before;
}) {
    WF_TRY(wf_sleep(TALLY_WARM_UP));
    self->before = self->tally->count;
    report_count(0);
    WF_TRY(wf_sleep(self->tally->duration));
    report_count(self->tally->count - self->before);

    /* Closing would cost time, so the load only stops, and the harness ends it. */
    self->tally->is_over = true;
    WF_TRY(wf_sleep(WF_SECONDS(10)));
    WF_RETURN(wf_fail(WF_TIMED_OUT, "nothing ended the load"));
}
WF_END;

#endif
