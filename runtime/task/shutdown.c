/* Shutdown. It begins for all workers at once, and mail wakes those that wait for it. */
#include "task/shutdown.h"

#include <weft/log.h>
#include <weft/supervision.h>

static void grace_is_over(wf_timer *timer) {
    wf_runtime *runtime = WF_CONTAINER_OF(timer, wf_runtime, grace);
    if (!wf_task_is_alive(runtime->main)) return;

    wf_log(WF_LOG_WARNING, "shutdown: the grace period is over, so the main task is cancelled");
    wf_cancel(runtime->main);
}

static void hear_of_shutdown(wf_mail *mail) {
    wf_worker *worker = WF_CONTAINER_OF(mail, wf_worker, shutdown_mail);
    wf_runtime *runtime = worker->runtime;

    wf_waiters_wake(&worker->shutdown_waiters);

    if (worker->index == 0) {
        runtime->grace.fire = grace_is_over;
        wf_timer_start(&runtime->grace, runtime->config.shutdown_grace);
        if (runtime->config.handle_signals && !runtime->has_successor) wf_notify("STOPPING=1");
    }
}

void wf_shutdown_init(wf_worker *worker) {
    wf_list_init(&worker->shutdown_waiters);
    worker->shutdown_mail.deliver = hear_of_shutdown;
}

void wf_shutdown_begin(void *context) {
    wf_runtime *runtime = context;
    if (atomic_exchange(&runtime->shutdown_begun, true)) return;

    for (int index = 0; index < runtime->config.workers; index++) {
        wf_worker *worker = runtime->workers[index];
        wf_mailbox_post(worker, &worker->shutdown_mail);
    }
}

void wf_shutdown(void) {
    wf_shutdown_begin(wf_worker_required()->runtime);
}

bool wf_shutting_down(void) {
    return wf_worker_required()->runtime->shutdown_begun;
}

static wf_status request_commit(void *state) {
    (void)state;
    return wf_shutting_down() ? WF_OK : WF_PENDING;
}

static void request_arm(void *state) {
    wf_waiter *waiter = state;
    wf_list_append(&wf_this_worker->shutdown_waiters, &waiter->link);
}

/* Where no signal is caught, only a task can ask for a shutdown, and the wait can deadlock. */
#define REQUEST_KIND(signals)                                                                    \
    {                                                                                            \
        .name = "shutdown", .external = (signals), .commit = request_commit, .arm = request_arm, \
        .withdraw = wf_waiter_withdraw                                                           \
    }

wf_op wf_shutdown_requested(void) {
    static const wf_op_kind kinds[] = {REQUEST_KIND(false), REQUEST_KIND(true)};

    wf_op op;
    wf_op_make(&kinds[wf_current_config()->handle_signals], sizeof(wf_waiter), &op);
    return op;
}
