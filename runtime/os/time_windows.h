/* Durations and times as Windows counts them. */
#ifndef WF_OS_TIME_WINDOWS_H
#define WF_OS_TIME_WINDOWS_H

#include <weft/clock.h>

#include "os/call_windows.h"

/* Rounds up, since a wait that ended before its timer is due would spin. */
static inline DWORD wf_timeout_milliseconds(wf_duration timeout) {
    if (timeout <= 0) return 0;
    if (timeout == WF_FOREVER) return INFINITE;

    wf_duration milliseconds = (timeout - 1) / WF_MILLIS(1) + 1;
    return milliseconds < INT32_MAX ? (DWORD)milliseconds : INT32_MAX;
}

/* From the ticks of 100 ns since 1601. A file can have a time that nanoseconds cannot reach. */
static inline int64_t wf_unix_time_of(int64_t ticks) {
    const int64_t ticks_until_1970 = 116444736000000000, nanoseconds_per_tick = 100;

    int64_t time;
    if (!__builtin_mul_overflow(ticks - ticks_until_1970, nanoseconds_per_tick, &time)) return time;
    return ticks < ticks_until_1970 ? INT64_MIN : INT64_MAX;
}

#endif
