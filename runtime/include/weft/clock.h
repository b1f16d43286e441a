/* Time: the clock, sleeping and deadlines.
 *
 * A duration begins to count when the batch of turns in which it started ends, so a timer costs
 * no reading of the clock and never fires early. Timers fire in the order of their deadlines, and
 * equal ones in the order in which they started. */
#ifndef WF_CLOCK_H
#define WF_CLOCK_H

#include <weft/operation.h>

WF_PUBLIC_BEGIN

/* Both in nanoseconds. A wf_time is a reading of the monotonic clock. */
typedef int64_t wf_duration;
typedef int64_t wf_time;

/* Durations. `count` may have a fraction. WF_FOREVER never passes. */
#define WF_MICROS(count) ((wf_duration)((count)*INT64_C(1000)))
#define WF_MILLIS(count) ((wf_duration)((count)*INT64_C(1000000)))
#define WF_SECONDS(count) ((wf_duration)((count)*INT64_C(1000000000)))
#define WF_FOREVER INT64_MAX

/* Reads the monotonic clock. */
wf_time wf_now(void);

/* The monotonic clock as this batch of turns began. It costs nothing, and lags by the work done
 * since. */
wf_time wf_recent(void);

/* Nanoseconds since 1970. This clock can jump. */
int64_t wf_unix_time(void);

/* Ready once `duration` has passed. An idle worker may be some 50 microseconds late. */
WF_MUST_USE wf_op wf_sleep(wf_duration duration);

/* Gives the result of `op`; but if `limit` passes first, cancels it, waits until it has stopped,
 * and gives WF_TIMED_OUT. Work that succeeds all the same reports its success. */
WF_MUST_USE wf_op wf_within(wf_duration limit, wf_op op);

WF_PUBLIC_END

#endif
