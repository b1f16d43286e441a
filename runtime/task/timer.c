/* The timer wheel. */
#include "task/timer.h"

#include "task/worker.h"

void wf_timers_init(wf_timers *timers) {
    wf_list_init(&timers->fresh);
}

void wf_timer_start(wf_timer *timer, wf_duration duration) {
    wf_list_remove(&timer->link);
    timer->deadline = duration > 0 ? duration : 0;
    wf_list_append(&wf_worker_required()->timers.fresh, &timer->link);
}

void wf_timer_stop(wf_timer *timer) {
    wf_list_remove(&timer->link);
}

static void place(wf_timers *timers, wf_timer *timer) {
    uint64_t difference = (uint64_t)(timer->deadline ^ timers->cursor) | 1;
    int level = (63 - __builtin_clzll(difference)) / WF_TIMER_DIGIT_BITS;
    int digit = (int)((timer->deadline >> (level * WF_TIMER_DIGIT_BITS)) % WF_TIMER_SLOTS);
    wf_timer_slot *slot = &timers->slots[level][digit];

    if (!(timers->used_slots[level] >> digit & 1)) {
        timers->used_slots[level] |= UINT64_C(1) << digit;
        timers->used_levels |= 1U << level;
        wf_list_init(&slot->timers);
    }
    if (wf_list_is_empty(&slot->timers) || timer->deadline < slot->earliest) {
        slot->earliest = timer->deadline;
    }
    wf_list_append(&slot->timers, &timer->link);
}

static wf_timer *pop(wf_link *list) {
    wf_link *link = wf_list_pop(list);
    return link ? WF_CONTAINER_OF(link, wf_timer, link) : NULL;
}

void wf_timers_stamp(wf_timers *timers, wf_time now) {
    for (wf_timer *timer; (timer = pop(&timers->fresh));) {
        timer->deadline = timer->deadline < WF_FOREVER - now ? now + timer->deadline : WF_FOREVER;
        place(timers, timer);
    }
}

/* The lowest slot of the lowest level holds the earliest timers. Slots that were emptied by
 * stopping their timers are struck off here. */
static wf_timer_slot *earliest_slot(wf_timers *timers) {
    while (timers->used_levels) {
        int level = __builtin_ctz(timers->used_levels);
        uint64_t *used = &timers->used_slots[level];
        wf_timer_slot *slot = &timers->slots[level][__builtin_ctzll(*used)];
        if (!wf_list_is_empty(&slot->timers)) return slot;

        *used &= *used - 1;
        if (!*used) timers->used_levels &= ~(1U << level);
    }
    return NULL;
}

wf_time wf_timers_next(wf_timers *timers) {
    wf_timer_slot *slot = earliest_slot(timers);
    return slot ? slot->earliest : WF_FOREVER;
}

void wf_timers_fire(wf_timers *timers, wf_time now) {
    for (wf_timer_slot *slot; (slot = earliest_slot(timers)) && slot->earliest <= now;) {
        timers->cursor = slot->earliest;

        for (wf_timer *timer; (timer = pop(&slot->timers));) {
            if (timer->deadline == timers->cursor) {
                timer->fire(timer);
            } else {
                place(timers, timer);
            }
        }
    }
}
