/* A worker's timers: a hierarchical wheel with exact deadlines.
 *
 * A timer's level is the highest six-bit digit in which its deadline differs from the wheel's
 * cursor, and its slot is that digit. Starting and stopping take constant time; a timer moves down
 * only when the cursor enters its slot, which most deadlines never live to see. */
#ifndef WF_TASK_TIMER_H
#define WF_TASK_TIMER_H

#include <weft/primitive.h>

enum {
    WF_TIMER_DIGIT_BITS = 6,
    WF_TIMER_SLOTS = 1 << WF_TIMER_DIGIT_BITS,
    WF_TIMER_LEVELS = 11
};

typedef struct wf_timer_slot {
    wf_link timers;
    wf_time earliest; /* a lower bound: stopping a timer does not raise it */
} wf_timer_slot;

typedef struct wf_timers {
    wf_link fresh; /* started in this batch: `deadline` still holds the duration */
    wf_time cursor;
    uint32_t used_levels;
    uint64_t used_slots[WF_TIMER_LEVELS];
    wf_timer_slot slots[WF_TIMER_LEVELS][WF_TIMER_SLOTS];
} wf_timers;

void wf_timers_init(wf_timers *timers);

/* Gives the fresh timers their deadlines, counted from `now`. */
void wf_timers_stamp(wf_timers *timers, wf_time now);

/* No stamped timer is due before this; WF_FOREVER if there is none. */
wf_time wf_timers_next(wf_timers *timers);

/* Fires the stamped timers that are due at `now`, in order. */
void wf_timers_fire(wf_timers *timers, wf_time now);

#endif
