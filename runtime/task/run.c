/* A run: starting the threads, and the order in which everything stops.
 *
 * When main has ended, every service scope is cancelled. When they have all ended, so that no task
 * can still send work elsewhere, each worker's root is. The hub stops last. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include <weft/log.h>
#include <weft/memory.h>

#include "io/simulated/driver.h"
#include "os/cores.h"
#include "os/interrupt.h"
#include "os/pages.h"
#include "stream/buffer_cache.h"
#include "sync/thread_pool.h"
#include "task/cancel.h"
#include "task/config.h"
#include "task/failure.h"
#include "task/shutdown.h"
#include "task/simulated/schedule.h"
#include "task/spawn.h"

enum {
    THREAD_STACK_BYTES = 8 << 20,
    WORKER_BYTES = WF_PAGES_ALIGNMENT,

    EXIT_BAD_SETTING = 2,
    EXIT_CANCELLED = 130
};

_Static_assert(sizeof(wf_worker) <= WORKER_BYTES, "a worker fits its pages");

/* These two only hold children, until they are cancelled. */
WF_TASK(root, {}) {
    WF_TRY(wf_never());
}
WF_END;

WF_TASK(service, {}) {
    WF_TRY(wf_never());
}
WF_END;

static void end_service(wf_mail *mail) {
    wf_cancel(WF_CONTAINER_OF(mail, wf_worker, end_service_mail)->service);
}

static void stop(wf_mail *mail) {
    wf_worker *worker = WF_CONTAINER_OF(mail, wf_worker, stop_mail);
    wf_cancel_node(worker, &worker->root->node);
}

static void scope_ended(wf_task_node *task) {
    wf_runtime *runtime = wf_node_worker(&task->node)->runtime;
    if (--runtime->scopes_left > 0) return;

    for (int index = 0; index < runtime->config.workers; index++) {
        wf_mailbox_post(runtime->workers[index], &runtime->workers[index]->stop_mail);
    }
}

static void main_ended(wf_task_node *task) {
    wf_runtime *runtime = wf_this_worker->runtime;
    runtime->main_status = task->status;
    snprintf(runtime->message, sizeof runtime->message, "%s",
             wf_failure_text(task->extra->failure, task->status));

    for (int index = 0; index < runtime->config.workers; index++) {
        wf_mailbox_post(runtime->workers[index], &runtime->workers[index]->end_service_mail);
    }
    scope_ended(task);
}

static wf_worker *make_worker(wf_runtime *runtime, int index) {
    wf_worker *worker = wf_pages_map(WORKER_BYTES);
    if (!worker) return NULL;

    worker->runtime = runtime;
    worker->index = index;
    worker->queue_back = &worker->queue_front;
    worker->end_service_mail.deliver = end_service;
    worker->stop_mail.deliver = stop;
    wf_list_init(&worker->chores);
    wf_list_init(&worker->unpublished);
    wf_list_init(&worker->offers);
    pthread_mutex_init(&worker->offers_lock, NULL);
    wf_timers_init(&worker->timers);
    wf_shutdown_init(worker);
    return worker;
}

/* On the worker's own thread: its driver, and the tasks that it always has. */
static wf_status open_worker(wf_worker *worker) {
    const wf_config *config = &worker->runtime->config;
    bool runs_tasks = worker->index < config->workers;
    bool threaded = runs_tasks && strcmp(config->io, "thread") == 0;

    wf_status status = config->simulation
                           ? wf_simulated_open_for_worker(config->simulation, &worker->driver)
                           : wf_driver_open(config->backend, threaded, &worker->driver);
    if (status != WF_OK) return status;

    wf_this_worker = worker;
    worker->root = wf_task_make(worker, NULL, &root_task, WF_FRAME(root));
    if (!worker->root) return WF_NO_MEMORY;

    worker->root->node.flags |= WF_FLAG_STARTED;
    worker->task = worker->root;
    wf_task_queue(worker, worker->root);
    if (!runs_tasks) return WF_OK;

    wf_task_node *scope = wf_spawn_top(worker, &service_task, WF_FRAME(service), scope_ended);
    if (!scope) return WF_NO_MEMORY;

    worker->service.handle = wf_node_handle(worker, &scope->node);
    return WF_OK;
}

static void await_senders(wf_worker *worker) {
    while (worker->mailbox.senders > 0)
        sched_yield();
}

static void close_worker(wf_worker *worker) {
    if (worker->root && wf_task_has(worker->root, WF_FLAG_DONE)) {
        wf_task_free(worker, worker->root);
        wf_free(worker->slots, worker->slot_count * sizeof *worker->slots);
    }
    wf_this_worker = NULL;

    await_senders(worker);
    if (worker->driver) worker->driver->close(worker->driver);
    wf_buffer_cache_clear();
}

/* Reports for `threads` threads, waits for the others, and says whether all can start. */
static bool agree_to_start(wf_runtime *runtime, int threads, wf_status status) {
    pthread_mutex_lock(&runtime->lock);
    if (status != WF_OK && runtime->start_status == WF_OK) {
        runtime->start_status = status;
        snprintf(runtime->message, sizeof runtime->message, "%s", wf_message(status));
    }

    runtime->threads_reported += threads;
    if (runtime->threads_reported == runtime->thread_count)
        pthread_cond_broadcast(&runtime->changed);
    while (runtime->threads_reported < runtime->thread_count) {
        pthread_cond_wait(&runtime->changed, &runtime->lock);
    }

    bool agreed = runtime->start_status == WF_OK;
    pthread_mutex_unlock(&runtime->lock);
    return agreed;
}

static void *run_thread(void *argument) {
    wf_worker *worker = argument;

    if (agree_to_start(worker->runtime, 1, open_worker(worker))) wf_worker_loop(worker);
    close_worker(worker);
    return NULL;
}

/* Counts in `*started` the threads that run, the calling one included. */
static wf_status start_threads(wf_runtime *runtime, int *started) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);

    int error = 0;
    while (error == 0 && *started < runtime->thread_count) {
        wf_worker *worker = runtime->workers[*started];
        error = pthread_create(&worker->thread, &attributes, run_thread, worker);
        *started += error == 0;
    }

    pthread_attr_destroy(&attributes);
    return error ? wf_fail(WF_FAILED, "start worker %d: %s", *started, strerror(error)) : WF_OK;
}

static wf_status start_main(wf_runtime *runtime, const wf_task_type *type, const void *frame) {
    wf_worker *worker = runtime->workers[0];
    wf_status status = open_worker(worker);
    if (status != WF_OK) return status;

    wf_task_node *task = wf_spawn_top(worker, type, frame, main_ended);
    if (!task) return WF_NO_MEMORY;

    runtime->main.handle = wf_node_handle(worker, &task->node);
    return WF_OK;
}

static void run_threads(wf_runtime *runtime, const wf_task_type *type, const void *frame) {
    int started = 1;
    wf_status status = start_main(runtime, type, frame);
    if (status == WF_OK) status = start_threads(runtime, &started);

    int missing = runtime->thread_count - started;
    if (agree_to_start(runtime, 1 + missing, status)) wf_worker_loop(runtime->workers[0]);
    close_worker(runtime->workers[0]);

    for (int index = 1; index < started; index++) {
        wf_worker *worker = runtime->workers[index];
        if (worker == runtime->hub) wf_mailbox_post(worker, &worker->stop_mail);
        pthread_join(worker->thread, NULL);
    }
}

static void add_counts(wf_counts *sum, const wf_counts *counts) {
    sum->tasks += counts->tasks;
    sum->operations += counts->operations;
    sum->resources += counts->resources;
    sum->leases += counts->leases;
    sum->sockets += counts->sockets;
    sum->heap_blocks += counts->heap_blocks;
}

static void free_workers(wf_runtime *runtime) {
    wf_counts leaks = {0};

    for (int index = 0; index < runtime->thread_count && runtime->workers[index]; index++) {
        wf_worker *worker = runtime->workers[index];
        await_senders(worker);
        add_counts(&leaks, &worker->statistics.live);

        wf_heap_destroy(&worker->heap);
        pthread_mutex_destroy(&worker->offers_lock);
        wf_pages_unmap(worker, WORKER_BYTES);
    }

    if (runtime->config.leaks && runtime->start_status == WF_OK) *runtime->config.leaks = leaks;
    free(runtime->workers);
}

static wf_status run(wf_runtime *runtime, const wf_task_type *type, const void *frame) {
    for (int index = 0; index < runtime->thread_count; index++) {
        runtime->workers[index] = make_worker(runtime, index);
        if (!runtime->workers[index]) return wf_fail(WF_NO_MEMORY, "start workers: out of memory");
    }
    runtime->hub = runtime->workers[runtime->thread_count - 1];

    runtime->blocking_pool =
        wf_thread_pool_make((wf_executor_options){.threads = runtime->config.blocking_threads});
    if (!runtime->blocking_pool) return wf_fail(WF_NO_MEMORY, "start workers: out of memory");

    bool catches = runtime->config.handle_signals;
    if (catches && !wf_interrupt_catch(wf_shutdown_begin, runtime)) {
        return wf_fail(WF_BUSY, "handle signals: another run in this process handles them");
    }

    wf_status status = wf_watchdog_start(runtime);
    if (status == WF_OK) run_threads(runtime, type, frame);
    wf_watchdog_stop(&runtime->watchdog);
    if (catches) wf_interrupt_release();
    if (status != WF_OK) return status;

    status = runtime->start_status != WF_OK ? runtime->start_status : runtime->main_status;
    return status == WF_OK ? WF_OK : wf_fail(status, "%s", runtime->message);
}

static wf_status run_with(wf_config config, wf_schedule *schedule, const wf_task_type *type,
                          const void *frame) {
    wf_runtime runtime = {.config = config, .cores = wf_usable_cores(), .schedule = schedule};
    wf_status status = wf_config_resolve(&runtime.config, runtime.cores);
    if (status != WF_OK) return status;

    int workers = runtime.config.workers;
    runtime.thread_count = workers > 1 ? workers + 1 : 1;
    runtime.scopes_left = workers + 1;
    runtime.workers = calloc((size_t)runtime.thread_count, sizeof(wf_worker *));
    if (!runtime.workers) return WF_NO_MEMORY;

    pthread_mutex_init(&runtime.lock, NULL);
    pthread_cond_init(&runtime.changed, NULL);
    status = run(&runtime, type, frame);

    if (runtime.blocking_pool) wf_thread_pool_let_go(runtime.blocking_pool);
    free_workers(&runtime);
    pthread_cond_destroy(&runtime.changed);
    pthread_mutex_destroy(&runtime.lock);
    return status;
}

wf_status wf_run_type(const wf_config *config, const wf_task_type *type, const void *frame) {
    if (wf_this_worker) wf_panic("a task cannot start a run: use a scope");

    wf_config chosen = config ? *config : (wf_config){0};
    if (!chosen.simulation) return run_with(chosen, NULL, type, frame);

    wf_schedule schedule;
    wf_status status = wf_schedule_open(&schedule, chosen.simulation);
    if (status != WF_OK) return status;

    chosen.simulation = &schedule.settings;
    return wf_schedule_close(&schedule, run_with(chosen, &schedule, type, frame));
}

int wf_main_type(const wf_config *config, const wf_task_type *type, const void *frame) {
    wf_config with_signals = config ? *config : (wf_config){0};
    with_signals.handle_signals = true;

    wf_status status = wf_run_type(&with_signals, type, frame);
    if (status == WF_OK) return EXIT_SUCCESS;

    wf_log(WF_LOG_ERROR, "%s", wf_message(status));
    if (status == WF_BAD_SETTING) return EXIT_BAD_SETTING;
    return status == WF_CANCELLED ? EXIT_CANCELLED : EXIT_FAILURE;
}

const wf_config *wf_current_config(void) {
    return &wf_worker_required()->runtime->config;
}
