/* A monotonic clock that moves only when it is told to, for Weft and c-ares alike. With it a run on
 * real sockets meets its deadlines exactly, at once, and however loaded the machine is. */
#ifndef WF_TESTS_FROZEN_CLOCK_H
#define WF_TESTS_FROZEN_CLOCK_H

#include <weft/runtime.h>

/* For the rest of the process. */
void freeze_clock(void);

/* Ready once the other tasks have got as far as they can without time or input. */
WF_MUST_USE wf_op settle(void);

/* Moves the clock on, and is ready once the timers that this made due have fired. */
WF_MUST_USE wf_op pass_time(wf_duration duration);

#endif
