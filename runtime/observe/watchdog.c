/* The watchdog. It samples each worker as a profiler does, so that turns pay nothing for it.
 *
 * A sample is read with no lock, and may be torn. That is safe because a node's memory stays a
 * node's until the run ends (see heap.h), and no pointer in it is followed until the same
 * generation and type have been seen several times running. It counts its own looks rather than the
 * time, so a process that was stopped or throttled as a whole is not blamed. */
#include "observe/watchdog.h"

#include <stdlib.h>

#include <weft/log.h>

#include "observe/tree.h"
#include "os/thread.h"
#include "task/task.h"

enum {
    LOOKS_PER_LIMIT = 4
};

#define SAMPLE(type, place) (*(type const volatile *)(const void *)&(place))

typedef struct sample {
    wf_time batch;
    const wf_task_node *task; /* NULL between turns */
    const wf_task_type *type;
    uint32_t generation, point;
} sample;

typedef struct wf_sighting {
    sample latest;
    int repeats;
} wf_sighting;

WF_NOINLINE WF_UNSANITIZED static sample take_sample(const wf_worker *worker) {
    sample seen = {.batch = SAMPLE(wf_time, worker->recent)};

    const wf_task_node *task = SAMPLE(wf_task_node *, worker->task);
    if (!task || task == SAMPLE(wf_task_node *, worker->root)) return seen;

    seen.generation = SAMPLE(uint32_t, task->node.generation);
    if (seen.generation == 0 || SAMPLE(uint8_t, task->node.role) != WF_ROLE_TASK) return seen;

    seen.task = task;
    seen.type = SAMPLE(const wf_task_type *, task->node.type);
    seen.point = SAMPLE(uint32_t, task->point);
    return seen;
}

static bool is_same_turn(const sample *one, const sample *other) {
    return one->task && one->task == other->task && one->batch == other->batch &&
           one->generation == other->generation && one->type == other->type;
}

/* Says whether the worker has been awake since the last look. */
static bool look_at(wf_worker *worker, wf_sighting *sighting) {
    sample seen = take_sample(worker);
    bool has_worked = seen.batch != sighting->latest.batch;

    if (!is_same_turn(&seen, &sighting->latest)) {
        sighting->repeats = 0;
    } else if (sighting->repeats < LOOKS_PER_LIMIT && ++sighting->repeats == LOOKS_PER_LIMIT) {
        worker->long_turns++;
        wf_log_limited(WF_LOG_WARNING, "task %s has held worker %d for over %lld ms, after %s:%u",
                       seen.type->name, worker->index,
                       (long long)(worker->runtime->config.long_turn / WF_MILLIS(1)),
                       seen.type->file, wf_tree_line(seen.type, seen.point));
    }

    sighting->latest = seen;
    return has_worked || !worker->mailbox.sleeping;
}

static bool look_at_all(wf_runtime *runtime) {
    bool any_is_awake = false;
    for (int index = 0; index < runtime->config.workers; index++)
        any_is_awake |= look_at(runtime->workers[index], &runtime->watchdog.sightings[index]);
    return any_is_awake;
}

/* So that an idle process wakes for nothing. */
static void doze(wf_runtime *runtime) {
    runtime->watchdog.is_dozing = true;
    if (!look_at_all(runtime)) wf_parker_sleep(&runtime->watchdog.parker, WF_FOREVER);
    runtime->watchdog.is_dozing = false;
}

static void *keep_watch(void *argument) {
    wf_runtime *runtime = argument;
    wf_watchdog *self = &runtime->watchdog;

    for (wf_time due = 0; !self->must_stop;) {
        wf_time now = wf_now();
        if (now < due) {
            wf_parker_sleep(&self->parker, due - now);
            continue;
        }

        if (!look_at_all(runtime)) doze(runtime);
        due = wf_now() + runtime->config.long_turn / LOOKS_PER_LIMIT;
    }
    return NULL;
}

wf_status wf_watchdog_start(wf_runtime *runtime) {
    wf_watchdog *self = &runtime->watchdog;
    if (runtime->config.simulation || runtime->config.long_turn == WF_FOREVER) return WF_OK;

    self->sightings = calloc((size_t)runtime->config.workers, sizeof *self->sightings);
    if (!self->sightings) return wf_fail(WF_NO_MEMORY, "start the watchdog: out of memory");

    int error = wf_thread_start(&self->thread, "weft-watchdog", keep_watch, runtime);
    if (error == 0) return WF_OK;

    free(self->sightings);
    self->sightings = NULL;
    return wf_fail(WF_FAILED, "start the watchdog: %s", strerror(error));
}

void wf_watchdog_stop(wf_watchdog *self) {
    if (!self->sightings) return;

    self->must_stop = true;
    wf_parker_wake(&self->parker);
    pthread_join(self->thread, NULL);
    free(self->sightings);
}
