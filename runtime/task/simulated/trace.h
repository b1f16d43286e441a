/* The trace of a simulation: a line for each turn, and a hash of them all. */
#ifndef WF_TASK_SIMULATED_TRACE_H
#define WF_TASK_SIMULATED_TRACE_H

#include <stdio.h>

#include "task/task.h"

typedef struct wf_trace {
    FILE *output; /* may be NULL */
    uint64_t hash;
    bool has_begun;
    wf_time beginning;
} wf_trace;

void wf_trace_open(wf_trace *trace, FILE *output);

/* Records the turn that `task` is about to take. */
void wf_trace_turn(wf_trace *trace, const wf_task_node *task);

/* A task's path as traces and scripts have it, such as "/2/1". A very long one ends in "/...". */
enum {
    WF_PATH_TEXT_STEPS = 64,
    WF_PATH_TEXT_BYTES = (WF_PATH_TEXT_STEPS + 1) * sizeof "/4294967295"
};
const char *wf_path_text(const wf_task_node *task, char text[WF_PATH_TEXT_BYTES]);

#endif
