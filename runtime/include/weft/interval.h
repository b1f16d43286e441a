/* A timer that ticks at a steady rate. It serves one worker. */
#ifndef WF_INTERVAL_H
#define WF_INTERVAL_H

#include <weft/clock.h>
#include <weft/resource.h>

WF_PUBLIC_BEGIN

/* A resource of the task that opened it. Closing it fails every wait with WF_CLOSED. */
typedef struct wf_interval {
    wf_handle handle;
} wf_interval;

/* Ticks fall at whole multiples of `period` from now, however long the work between them takes.
 * WF_INVALID unless `period` is positive. */
wf_status wf_interval_open(wf_duration period, wf_interval *interval);

/* Waits for the next tick, or takes one that is due. Ticks that passed while nobody waited come as
 * one, never as a burst; `skipped`, if not NULL, receives how many were left out. */
WF_MUST_USE wf_op wf_interval_tick(wf_interval interval, uint64_t *skipped);

WF_PUBLIC_END

#endif
