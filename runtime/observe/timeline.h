/* The ages of tasks, at no cost to a spawn.
 *
 * A node's generation says how many were made before it. The worker notes now and then which
 * generation it has reached, and thins those marks out as they grow old. */
#ifndef WF_OBSERVE_TIMELINE_H
#define WF_OBSERVE_TIMELINE_H

#include <weft/clock.h>

struct wf_task_node;
struct wf_worker;

enum {
    WF_TIMELINE_MARKS = 1024
};

/* The nodes after `generation`, up to the next mark's, were made at `time` or soon after. */
typedef struct wf_timeline_mark {
    wf_time time;
    uint64_t generation; /* unlike a node's, it does not wrap */
} wf_timeline_mark;

typedef struct wf_timeline {
    wf_time due;
    uint64_t swept_generation;
    size_t count;
    wf_timeline_mark marks[WF_TIMELINE_MARKS];
} wf_timeline;

/* Call it before a batch of turns, once the worker's `recent` has reached `due`. */
void wf_timeline_advance(struct wf_worker *worker);

/* When `task` was made. For one with WF_FLAG_ANCIENT, a time at which it existed already. */
wf_time wf_timeline_birth(const struct wf_worker *worker, const struct wf_task_node *task);

#endif
