/* A parker: lets one thread sleep until another, or a signal handler, wakes it. */
#ifndef WF_OS_PARKER_H
#define WF_OS_PARKER_H

#include <stdatomic.h>

#include <weft/clock.h>

/* The zero value is ready for use. */
typedef struct wf_parker {
    _Atomic uint32_t state;
} wf_parker;

/* Sleeps until `timeout` has passed or wf_parker_wake() is called, unless that was called since the
 * last sleep. It may return early. What the waker did before it woke is visible afterwards. */
void wf_parker_sleep(wf_parker *parker, wf_duration timeout);

/* Makes a system call only if the thread sleeps. Safe in a signal handler. */
void wf_parker_wake(wf_parker *parker);

#endif
