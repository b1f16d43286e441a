/* Starting and stopping the runtime. */
#ifndef WF_RUN_H
#define WF_RUN_H

#include <weft/worker.h>

WF_PUBLIC_BEGIN

/* The zero value is the default. An environment variable overrides its member. */
typedef struct wf_config {
    /* WEFT_WORKERS, 1 to 1024. By default, the cores that affinity and the CPU quota allow. */
    int workers;

    /* WEFT_BLOCKING, 1 to 1024: the threads of the blocking pool. By default 4. */
    int blocking_threads;

    /* WEFT_BACKEND: "uring", "epoll", "kqueue" or "iocp". By default the best that works here; one
     * that is named and does not work is an error. */
    const char *backend;

    /* WEFT_IO: "thread" pairs each worker with an IO thread; "inline" has it do its own IO between
     * turns. The default, "auto", pairs them where there are two usable cores per worker. */
    const char *io;

    /* Has SIGINT and SIGTERM call wf_shutdown(), and a second signal exit at once. */
    bool handle_signals;

    /* How long after wf_shutdown() the main task is cancelled. By default 30 seconds. */
    wf_duration shutdown_grace;

    /* WEFT_LONG_TURN_MS: a turn that holds its worker for this long is logged, by a thread that
     * watches for it. By default 250 ms. With WF_FOREVER, or "off", there is no such thread. */
    wf_duration long_turn;

    /* If not NULL, the run has a virtual clock and network (see simulation.h), and one worker,
     * whatever the three settings for workers, back end and IO say. */
    const struct wf_simulation *simulation;

    /* If not NULL, receives what was still alive when the run ended. */
    wf_counts *leaks;
} wf_config;

/* Starts the workers, runs the task `name` as the main task on this thread, stops them, and gives
 * its status, for which wf_message() works. `config` may be NULL; a bad value is WF_BAD_SETTING.
 * It can be called again afterwards, but not from a task. */
#define wf_run(config, name, ...) wf_run_type(config, &name##_task, WF_FRAME(name, __VA_ARGS__))

/* wf_run() for a program's main(): it handles signals, prints a failure as one line on standard
 * error, and gives the exit code: 0, 1 for a failure, 2 for a bad setting, 130 if cancelled. */
#define wf_main(config, name, ...) wf_main_type(config, &name##_task, WF_FRAME(name, __VA_ARGS__))

/* Begins a shutdown, from any worker: every wf_shutdown_requested() becomes ready, and the main
 * task is cancelled if it outlasts the grace period. */
void wf_shutdown(void);

/* Ready once a shutdown has begun. */
WF_MUST_USE wf_op wf_shutdown_requested(void);

/* Whether a shutdown has begun. */
bool wf_shutting_down(void);

/* The configuration in force, with every default filled in. */
const wf_config *wf_current_config(void);

/* ---- What the macros expand to ---- */

wf_status wf_run_type(const wf_config *config, const wf_task_type *type, const void *frame);
int wf_main_type(const wf_config *config, const wf_task_type *type, const void *frame);

WF_PUBLIC_END

#endif
