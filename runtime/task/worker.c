/* The worker's loop: IO and mail, a batch of turns, timers, chores, and sleep. */
#include "task/worker.h"

#include "observe/panic.h"
#include "stream/buffer_cache.h"
#include "task/simulated/schedule.h"
#include "task/task.h"
#include "task/visit.h"

enum {
    EVENTS_PER_POLL = 256,
    MOST_TURNS_PER_BATCH = 1024,

    /* In all, about as long as it takes to fall asleep and be woken. The looks are far apart, so
     * that work has gathered by the time one finds any. */
    LINGER_LOOKS = 4,
    SPINS_PER_LOOK = 256
};

/* A batch is sized to last about this long, which bounds the delay that it adds to IO. */
#define BATCH_DURATION WF_MICROS(50)

/* Timers that are closer together than this share a wake, as they do in Linux's own sleeps. */
#define SHORTEST_SLEEP WF_MICROS(50)

_Thread_local wf_worker *wf_this_worker;

int wf_worker_count(void) {
    return wf_this_worker ? wf_this_worker->runtime->config.workers : 0;
}

int wf_worker_index(void) {
    return wf_this_worker ? wf_this_worker->index : -1;
}

wf_task wf_service(void) {
    return wf_worker_required()->service;
}

void wf_chore_request(wf_chore *chore) {
    if (!wf_link_is_listed(&chore->link)) wf_list_append(&wf_this_worker->chores, &chore->link);
}

static void run_chores(wf_worker *worker) {
    for (wf_link *link; (link = wf_list_pop(&worker->chores));) {
        wf_chore *chore = WF_CONTAINER_OF(link, wf_chore, link);
        chore->run(chore);
    }
}

static void run_batch(wf_worker *worker, int quota) {
    if (!worker->queue_front) return;

    if (WF_UNLIKELY(worker->runtime->schedule)) {
        wf_schedule_run_batch(worker, quota);
    } else {
        wf_task_run_queue(worker, quota);
    }
}

static int next_quota(int quota, wf_duration elapsed) {
    if (elapsed > 2 * BATCH_DURATION) return (int)(quota * BATCH_DURATION / elapsed) + 1;
    return elapsed < BATCH_DURATION && quota < MOST_TURNS_PER_BATCH ? 2 * quota : quota;
}

/* A thread is stuck while only mail can wake it. It stays counted until it has the lock again, so
 * whoever finds them all stuck may look at their mailboxes and their trees. */
static void set_stuck(wf_runtime *runtime, bool stuck) {
    pthread_mutex_lock(&runtime->lock);
    runtime->threads_stuck += stuck ? 1 : -1;

    bool deadlocked = runtime->threads_stuck == runtime->thread_count;
    for (int index = 0; deadlocked && index < runtime->thread_count; index++) {
        deadlocked = wf_mailbox_is_empty(&runtime->workers[index]->mailbox);
    }
    if (deadlocked) wf_panic_deadlock(runtime);

    pthread_mutex_unlock(&runtime->lock);
}

static bool may_steal(const wf_worker *worker) {
    return worker->index < worker->runtime->config.workers && worker->runtime->offer_count > 0 &&
           !wf_task_has(worker->root, WF_FLAG_CANCELLED);
}

static size_t sleep_for(wf_worker *worker, wf_duration timeout, wf_io_event *events) {
    worker->mailbox.sleeping = true;
    if (!wf_mailbox_is_empty(&worker->mailbox) || may_steal(worker)) timeout = 0;

    bool stuck = timeout == WF_FOREVER && worker->external_waits == 0 &&
                 !wf_task_has(worker->root, WF_FLAG_DONE);
    if (!worker->runtime->config.simulation)
        timeout = wf_buffer_cache_tend(worker->recent, timeout);

    if (stuck) set_stuck(worker->runtime, true);
    size_t count = worker->driver->wait(worker->driver, timeout, events, EVENTS_PER_POLL);
    if (stuck) set_stuck(worker->runtime, false);

    worker->mailbox.sleeping = false;
    wf_watchdog_rouse(&worker->runtime->watchdog);
    return count;
}

/* A task that another thread has just woken is likely to be woken again at once, as either end of a
 * busy channel is. Watches for that briefly, unless IO or that thread would be kept waiting. */
static bool linger(wf_worker *worker) {
    if (!worker->was_handed_tasks || worker->statistics.live.sockets > 0) return false;
    worker->was_handed_tasks = false;
    if (worker->runtime->cores == 1) return false;

    for (int look = 0; look < LINGER_LOOKS; look++) {
        wf_spin(SPINS_PER_LOOK);
        if (!wf_mailbox_is_empty(&worker->mailbox)) return true;
    }
    return false;
}

/* How long there is nothing to do. */
static wf_duration idle_time(wf_worker *worker, wf_time now) {
    if (worker->queue_front || !wf_mailbox_is_empty(&worker->mailbox)) return 0;
    if (may_steal(worker) && wf_visit_steal(worker)) return 0;

    wf_time next = wf_timers_next(&worker->timers);
    if (next <= now || linger(worker)) return 0;
    if (next == WF_FOREVER) return WF_FOREVER;

    bool is_brief = next - now < SHORTEST_SLEEP && !worker->runtime->config.simulation;
    return is_brief ? SHORTEST_SLEEP : next - now;
}

/* Sleeps if there is nothing to do, and hands out the driver's events. */
static void poll_driver(wf_worker *worker, wf_time now) {
    wf_driver *driver = worker->driver;
    wf_duration timeout = idle_time(worker, now);
    worker->recent = now;

    /* A simulated clock moves only in the driver. */
    if (timeout == 0 && worker->statistics.live.sockets == 0 && !worker->runtime->config.simulation)
        return;

    wf_io_event events[EVENTS_PER_POLL];
    size_t count = timeout > 0 ? sleep_for(worker, timeout, events)
                               : driver->wait(driver, 0, events, EVENTS_PER_POLL);

    worker->recent = driver->system->now();
    for (size_t index = 0; index < count; index++)
        events[index].socket->handle(&events[index]);
}

/* What is done now and then, while there is work anyway. */
static void keep_house(wf_worker *worker) {
    wf_timeline_advance(worker);
    wf_buffer_cache_tend(worker->recent, 0);
}

static bool is_finished(wf_worker *worker) {
    return wf_task_has(worker->root, WF_FLAG_DONE) && worker->statistics.live.sockets == 0 &&
           wf_mailbox_is_empty(&worker->mailbox);
}

/* Not inlined, so that the locals of its callers, which tasks may use, lie above `stack_top`. */
WF_NOINLINE void wf_worker_loop(wf_worker *worker) {
    const wf_io_system *system = worker->driver->system;
    worker->stack_top = (uintptr_t)__builtin_frame_address(0);
    worker->recent = system->now();
    wf_timeline_advance(worker);

    for (int quota = 1;;) {
        if (WF_UNLIKELY(worker->recent >= worker->timeline.due)) keep_house(worker);
        wf_mailbox_drain(worker);
        run_batch(worker, quota);

        /* Only now, and by the time of the poll: what had arrived by a deadline beats it. */
        wf_task_node **back = worker->queue_back;
        wf_timers_fire(&worker->timers, worker->recent);
        if (worker->queue_back != back) run_batch(worker, quota);

        run_chores(worker);
        if (is_finished(worker)) return;

        wf_time now = system->now();
        wf_timers_stamp(&worker->timers, now);
        quota = next_quota(quota, now - worker->recent);
        poll_driver(worker, now);
    }
}
