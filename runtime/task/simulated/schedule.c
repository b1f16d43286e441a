/* Chooses each turn of a simulation: by the script, by the seed, or else in order.
 *
 * Whatever it chooses, it keeps the two promises of the real scheduler that programs build on. All
 * that is runnable has its turn before any timer fires, and a pause lets the others go first. */
#include "task/simulated/schedule.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include <weft/log.h>
#include <weft/memory.h>
#include <weft/sweep.h>

#include "task/operation.h"

/* Short turns and short batches make the most orders, so half of them are no longer than this. */
enum {
    SHORT_COUNT = 4
};

/* ---- Replaying ---- */

wf_status wf_replay_variable(const char *variable, uint64_t *number, bool *is_set) {
    const char *text = getenv(variable);
    *is_set = text && *text;
    if (!*is_set) return WF_OK;

    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    bool is_number = errno == 0 && end > text && !strchr(text, '-');
    while (isspace((unsigned char)*end))
        end++;

    if (is_number && !*end) return WF_OK;
    return wf_fail(WF_BAD_SETTING, "%s is \"%s\", but must be a whole number from 0 to %" PRIu64,
                   variable, text, UINT64_MAX);
}

const char *wf_replay_text(const wf_simulation *settings, char text[WF_REPLAY_BYTES]) {
    uint64_t point = settings->cancel_at ? settings->cancel_at : settings->fail_allocation_at;

    snprintf(text, WF_REPLAY_BYTES,
             point ? "WEFT_SEED=%" PRIu64 " WEFT_POINT=%" PRIu64 : "WEFT_SEED=%" PRIu64,
             settings->seed, point);
    return text;
}

/* ---- Opening and closing ---- */

wf_status wf_schedule_open(wf_schedule *schedule, const wf_simulation *settings) {
    *schedule = (wf_schedule){.settings = *settings};

    bool is_set;
    uint64_t traces = 0;
    wf_status status = wf_replay_variable("WEFT_SEED", &schedule->settings.seed, &is_set);
    if (status == WF_OK) status = wf_replay_variable("WEFT_TRACE", &traces, &is_set);
    if (status != WF_OK) return status;

    /* The network's chance comes from splits of the same seed, which this never meets. */
    schedule->chance = wf_random_from_seed(schedule->settings.seed);
    wf_trace_open(&schedule->trace, traces ? stderr : settings->trace);
    return wf_script_open(&schedule->script, settings->script);
}

wf_status wf_schedule_close(wf_schedule *schedule, wf_status status) {
    const wf_simulation *settings = &schedule->settings;
    if (settings->report) {
        *settings->report = (wf_simulation_report){.seed = settings->seed,
                                                   .turns = schedule->turns,
                                                   .trace_hash = schedule->trace.hash,
                                                   .was_disturbed = schedule->has_disturbed};
    }

    status = wf_script_verdict(&schedule->script, status);

    /* A run that was disturbed is meant to fail. */
    char replay[WF_REPLAY_BYTES];
    if (status != WF_OK && status != WF_BAD_SETTING && !schedule->has_disturbed) {
        wf_log(WF_LOG_ERROR, "a simulation failed: replay it with %s",
               wf_replay_text(settings, replay));
    }
    return status;
}

void wf_sweep_aim(wf_task task) {
    wf_schedule *schedule = wf_worker_required()->runtime->schedule;
    if (schedule) schedule->aim = task;
}

/* ---- Choosing ---- */

static size_t choose(wf_schedule *schedule, size_t limit) {
    return (size_t)(wf_random_word(&schedule->chance) % limit);
}

static int perhaps_short(wf_schedule *schedule, int usual) {
    if (!schedule->settings.shuffles_turns || choose(schedule, 2) == 0) return usual;
    return (int)choose(schedule, SHORT_COUNT);
}

static size_t queue_length(const wf_worker *worker) {
    size_t length = 0;
    for (const wf_task_node *task = worker->queue_front; task; task = task->queued_next)
        length++;
    return length;
}

static wf_task_node **queue_link(wf_worker *worker, size_t place) {
    wf_task_node **link = &worker->queue_front;
    while (place-- > 0 && (*link)->queued_next)
        link = &(*link)->queued_next;
    return link;
}

static wf_task_node *dequeue(wf_worker *worker, size_t place) {
    wf_task_node **link = queue_link(worker, place);
    wf_task_node *task = *link;

    *link = task->queued_next;
    if (!*link) worker->queue_back = link;
    return task;
}

/* The root and the service scope only hold children. Their turns are no part of the program. */
static bool is_scaffolding(const wf_worker *worker, const wf_task_node *task) {
    return task == worker->root || &task->node == worker->service.handle.node;
}

static size_t choose_place(wf_schedule *schedule, wf_worker *worker) {
    if (is_scaffolding(worker, worker->queue_front)) return 0;

    if (wf_script_is_playing(&schedule->script)) {
        size_t place = 0;
        if (!wf_script_next(&schedule->script, worker->queue_front, &place))
            wf_cancel(worker->runtime->main);
        return place;
    }
    if (!schedule->settings.shuffles_turns) return 0;

    size_t place = choose(schedule, queue_length(worker));
    const wf_task_node *task = *queue_link(worker, place);
    return !task->awaited && task->outcome == WF_PAUSED ? 0 : place;
}

/* ---- Running ---- */

static void cancel_if_due(wf_schedule *schedule, wf_worker *worker) {
    if (schedule->turns != schedule->settings.cancel_at) return;

    wf_task target = wf_task_is_alive(schedule->aim) ? schedule->aim : worker->runtime->main;
    schedule->has_disturbed |= wf_task_is_alive(target);
    wf_cancel(target);
}

static void run_turn(wf_schedule *schedule, wf_worker *worker, wf_task_node *task) {
    const wf_simulation *settings = &schedule->settings;
    bool counts = !is_scaffolding(worker, task);

    if (counts) {
        if (++schedule->turns == 1) wf_fail_allocation(settings->fail_allocation_at);
        wf_trace_turn(&schedule->trace, task);
    }

    /* Without a budget every wait ends its turn, so that a cancellation can come at any of them. */
    worker->budget = settings->cancel_at ? 0 : perhaps_short(schedule, WF_TURN_BUDGET);
    wf_task_run(worker, task);
    worker->task = worker->root;
    worker->statistics.turns++;

    if (counts) cancel_if_due(schedule, worker);
    if (settings->fail_allocation_at && schedule->turns > 0 && worker->heap.fail_in == 0)
        schedule->has_disturbed = true;
}

void wf_schedule_run_batch(wf_worker *worker, int quota) {
    wf_schedule *schedule = worker->runtime->schedule;
    size_t owed = queue_length(worker); /* these stay at the front of the queue */
    quota = perhaps_short(schedule, quota);

    for (int turns = 0; worker->queue_front && (owed > 0 || turns < quota); turns++) {
        size_t place = choose_place(schedule, worker);
        if (place < owed) owed--;
        run_turn(schedule, worker, dequeue(worker, place));
    }
}
