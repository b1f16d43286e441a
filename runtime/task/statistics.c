/* A worker's figures. */
#include "task/statistics.h"

void wf_statistics_add_start_delay(wf_worker *worker, wf_time since) {
    wf_worker_statistics *statistics = &worker->statistics;
    wf_duration delay = wf_now() - since;

    statistics->start_delay_samples++;
    statistics->start_delay_total += delay;
    if (delay > statistics->start_delay_longest) statistics->start_delay_longest = delay;
}

wf_worker_statistics wf_statistics(void) {
    const wf_worker *worker = wf_worker_required();
    wf_worker_statistics statistics = worker->statistics;
    statistics.live.operations -= worker->spent != NULL;

    for (const wf_task_node *task = worker->queue_front; task; task = task->queued_next) {
        statistics.queue_length++;
    }
    return statistics;
}
