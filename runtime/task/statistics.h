/* Sampling the time from a spawn to the task's first turn. */
#ifndef WF_TASK_STATISTICS_H
#define WF_TASK_STATISTICS_H

#include "task/task.h"

enum {
    WF_SPAWNS_PER_SAMPLE = 256
};

/* Records that a task which was spawned at `since` begins now. */
void wf_statistics_add_start_delay(wf_worker *worker, wf_time since);

static inline void wf_statistics_note_spawn(wf_worker *worker, wf_task_node *task) {
    if (WF_LIKELY(worker->spawns++ % WF_SPAWNS_PER_SAMPLE != 0) || worker->sampled_task) return;

    worker->sampled_task = task;
    worker->sampled_at = wf_now();
}

static inline void wf_statistics_note_first_run(wf_worker *worker, const wf_task_node *task) {
    if (WF_LIKELY(task != worker->sampled_task)) return;

    worker->sampled_task = NULL;
    wf_statistics_add_start_delay(worker, worker->sampled_at);
}

#endif
