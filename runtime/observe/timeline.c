/* A worker's record of when it made which generations. */
#include "observe/timeline.h"

#include "observe/tree.h"
#include "task/task.h"

#define RESOLUTION WF_MILLIS(10)

/* Generations wrap at 2^32, after which an old task would pass for a new one. So every half turn, a
 * sweep flags the tasks that are over a quarter turn old. */
#define SWEEP_INTERVAL (UINT32_C(1) << 31)
#define ANCIENT_DISTANCE (UINT32_C(1) << 30)

/* A mark may go if that adds at most this part to any age. Those that must stay lie ever further
 * apart, and a century has fewer than 900 of them. */
enum {
    ERROR_DIVISOR = 16
};

static uint64_t generation_now(const wf_worker *worker) {
    const wf_timeline *timeline = &worker->timeline;
    uint64_t latest = timeline->marks[timeline->count - 1].generation;
    return latest + (uint32_t)(worker->generation - (uint32_t)latest);
}

static void thin_out(wf_timeline *timeline, wf_time now) {
    wf_timeline_mark *marks = timeline->marks;
    size_t kept = 1;

    for (size_t index = 1; index + 1 < timeline->count; index++) {
        wf_time end = marks[index + 1].time;
        if (end - marks[kept - 1].time > (now - end) / ERROR_DIVISOR) marks[kept++] = marks[index];
    }
    marks[kept++] = marks[timeline->count - 1];
    timeline->count = kept;
}

static void flag_ancient_tasks(const wf_worker *worker) {
    wf_tree_walk walk = wf_tree_walk_of(worker);

    for (wf_task_node *task; (task = wf_tree_next(&walk));) {
        uint32_t distance = worker->generation - wf_node_generation(&task->node);
        if (distance >= ANCIENT_DISTANCE) task->node.flags |= WF_FLAG_ANCIENT;
    }
}

void wf_timeline_advance(wf_worker *worker) {
    wf_timeline *timeline = &worker->timeline;
    uint64_t generation = timeline->count > 0 ? generation_now(worker) : 0;

    if (timeline->count == WF_TIMELINE_MARKS) thin_out(timeline, worker->recent);
    timeline->marks[timeline->count++] = (wf_timeline_mark){worker->recent, generation};
    timeline->due = worker->recent + RESOLUTION;

    if (generation - timeline->swept_generation >= SWEEP_INTERVAL) {
        flag_ancient_tasks(worker);
        timeline->swept_generation = generation;
    }
}

/* The index of the last mark before `generation`. */
static size_t mark_before(const wf_timeline *timeline, uint64_t generation) {
    size_t low = 0, high = timeline->count;

    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (timeline->marks[middle].generation < generation) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

wf_time wf_timeline_birth(const wf_worker *worker, const wf_task_node *task) {
    const wf_timeline *timeline = &worker->timeline;
    if (wf_task_has(task, WF_FLAG_ANCIENT)) {
        uint64_t newest = timeline->swept_generation - ANCIENT_DISTANCE;
        return timeline->marks[mark_before(timeline, newest) + 1].time;
    }

    uint32_t distance = worker->generation - wf_node_generation(&task->node);
    return timeline->marks[mark_before(timeline, generation_now(worker) - distance)].time;
}
