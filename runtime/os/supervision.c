/* Notifying a supervisor, and handing the listeners to a successor. */
#include <weft/supervision.h>

#include <stdio.h>
#include <stdlib.h>

#include <weft/log.h>
#include <weft/offload.h>

#include "io/listener.h"
#include "os/command.h"
#include "os/operator_signal.h"
#include "os/supervisor.h"

#define SIGNALLED_RESTART_LIMIT WF_SECONDS(60)

/* ---- Notifications ---- */

wf_status wf_notify(const char *state) {
    const char *name = wf_environment("NOTIFY_SOCKET");
    if (!name || !*name || wf_current_config()->simulation) return WF_OK;

    wf_status status = wf_os_notify(name, state);
    if (status == WF_OK) return WF_OK;

    return wf_fail(status, "send %s to NOTIFY_SOCKET %s: %s", state, name, wf_message(status));
}

static void notify_or_log(const char *state) {
    wf_status status = wf_notify(state);
    if (status != WF_OK) wf_log(WF_LOG_WARNING, "%s", wf_message(status));
}

void wf_notify_ready(void) {
    if (wf_current_config()->simulation) return;

    notify_or_log("READY=1");
    wf_os_release_predecessor();
}

/* ---- Restarting ---- */

bool wf_has_successor(void) {
    return wf_worker_required()->runtime->has_successor;
}

typedef struct listener_set {
    wf_listener items[WF_MOST_HANDED_LISTENERS];
    size_t count;
} listener_set;

static wf_status collect(const wf_listener *listeners, size_t count, listener_set *set) {
    if (count > WF_MOST_HANDED_LISTENERS) {
        return wf_fail(WF_TOO_LARGE, "restart: at most %d listeners can be handed over",
                       WF_MOST_HANDED_LISTENERS);
    }

    for (set->count = 0; set->count < count; set->count++)
        set->items[set->count] = listeners[set->count];
    return WF_OK;
}

/* The descriptors are copies, so that a listener may close while the job runs. */
typedef struct succession {
    const char *const *arguments;
    wf_descriptor descriptors[WF_MOST_HANDED_LISTENERS];
    size_t count;
    int64_t id;
} succession;

static void end_succession(void *pointer) {
    const succession *plan = pointer;
    for (size_t index = 0; index < plan->count; index++)
        wf_native_system.close(plan->descriptors[index]);

    wf_this_worker->runtime->is_restarting = false;
}

static wf_status begin_succession(succession *plan, const listener_set *listeners) {
    if (wf_current_config()->simulation) return wf_fail(WF_UNSUPPORTED, "this is a simulation");
    if (wf_shutting_down() || atomic_exchange(&wf_this_worker->runtime->is_restarting, true)) {
        return wf_fail(WF_BUSY, "a shutdown or another restart is under way");
    }

    wf_status status = wf_own(plan, end_succession, NULL);
    while (status == WF_OK && plan->count < listeners->count) {
        void *lock;
        const wf_listener_state *listener =
            wf_listener_lock(listeners->items[plan->count].handle, &lock);
        if (!listener) return wf_fail(WF_CLOSED, "a listener is closed");

        status = wf_os_copy_listener(listener->io.descriptor, &plan->descriptors[plan->count]);
        wf_resource_unlock(lock);
        plan->count += status == WF_OK;
    }
    return status;
}

static wf_status start_successor(void *context) {
    succession *plan = context;
    return wf_os_start_successor(plan->arguments, plan->descriptors, plan->count, &plan->id);
}

static void give_way(int64_t successor) {
    char state[32];
    snprintf(state, sizeof state, "MAINPID=%lld", (long long)successor);
    notify_or_log(state);
    wf_log(WF_LOG_INFO, "restart: process %lld has taken over", (long long)successor);

    wf_this_worker->runtime->has_successor = true;
    wf_shutdown();
}

WF_TASK(restart, {
    succession plan;
    listener_set listeners;
    wf_status status;
}) {
    self->status = begin_succession(&self->plan, &self->listeners);
    if (self->status == WF_OK) WF_AWAIT(self->status, wf_offload(start_successor, &self->plan));
    if (self->status != WF_OK) {
        WF_RETURN(wf_fail(self->status, "restart as %s: %s", self->plan.arguments[0],
                          wf_message(self->status)));
    }

    give_way(self->plan.id);
}
WF_END;

wf_op wf_restart(const char *const *arguments, const wf_listener *listeners, size_t count) {
    listener_set set = {0};
    wf_os_command *copy;
    wf_resource ownership;

    wf_status status = collect(listeners, count, &set);
    if (status == WF_OK) status = wf_command_make(arguments, &(wf_process_options){0}, &copy);
    if (status == WF_OK) status = wf_own(copy, free, &ownership);
    if (status != WF_OK) return wf_always(status);

    wf_op op =
        wf_call(restart, .plan.arguments = (const char *const *)copy->arguments, .listeners = set);
    wf_give(op, ownership);
    return op;
}

typedef struct standing_order {
    const char *const *arguments;
    listener_set listeners;
} standing_order;

static wf_op answer_signal(const void *context) {
    const standing_order *order = context;
    return wf_within(SIGNALLED_RESTART_LIMIT,
                     wf_restart(order->arguments, order->listeners.items, order->listeners.count));
}

wf_status wf_restart_on_signal(const char *const *arguments, const wf_listener *listeners,
                               size_t count) {
    static wf_worker_slot slot = {.size = sizeof(standing_order)};
    standing_order *order = wf_worker_local(&slot);
    if (!order) return wf_fail(WF_NO_MEMORY, "restart on a signal: out of memory");

    bool is_watching = order->arguments != NULL;
    wf_status status = collect(listeners, count, &order->listeners);
    if (status == WF_OK && !is_watching) {
        status = wf_on_operator_signal(2, "SIGUSR2", answer_signal, order);
    }
    if (status == WF_OK) order->arguments = arguments;
    return status;
}
