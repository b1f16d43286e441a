/* Watching signals. The handler posts mail to each watch's worker.
 *
 * A handler can take no lock, so it walks the list of watches through atomic pointers. A watch that
 * has been taken out is freed only once no handler is running, and its mail has been delivered. */
#include <weft/signal.h>

#include <errno.h>
#include <sched.h>

#include <weft/memory.h>

#include "os/handler.h"
#include "task/worker.h"

typedef struct signal_watch {
    _Atomic(struct signal_watch *) next;
    int number;
    wf_worker *worker;
    wf_mail mail;
    _Atomic bool is_posted;

    /* Its worker's alone. */
    bool has_arrived, is_closed;
    wf_link waiters;
} signal_watch;

static _Atomic(signal_watch *) watches;
static _Atomic int running_handlers;
static pthread_mutex_t changes_lock = PTHREAD_MUTEX_INITIALIZER;

static void on_signal(int number) {
    int error = errno;
    running_handlers++;

    for (signal_watch *each = watches; each; each = each->next)
        if (each->number == number && !atomic_exchange(&each->is_posted, true))
            wf_mailbox_post(each->worker, &each->mail);

    running_handlers--;
    errno = error;
}

static void hear(wf_mail *mail) {
    signal_watch *self = WF_CONTAINER_OF(mail, signal_watch, mail);
    if (self->is_closed) {
        wf_free(self, sizeof *self);
        return;
    }

    self->is_posted = false;
    self->has_arrived = true;
    wf_waiters_wake(&self->waiters);
}

static bool is_watched(int number) {
    const signal_watch *each = watches;
    while (each && each->number != number)
        each = each->next;
    return each != NULL;
}

/* It is listed first, so that the handler finds it from the start. */
static wf_status add(signal_watch *self) {
    pthread_mutex_lock(&changes_lock);
    bool is_first = !is_watched(self->number);
    self->next = watches;
    watches = self;

    wf_status status = is_first ? wf_handler_install(self->number, on_signal) : WF_OK;
    if (status != WF_OK) watches = self->next;
    pthread_mutex_unlock(&changes_lock);
    return status;
}

static void take_out(signal_watch *self) {
    pthread_mutex_lock(&changes_lock);
    _Atomic(signal_watch *) *place = &watches;
    while (*place && *place != self)
        place = &(*place)->next;

    if (*place) {
        *place = self->next;
        if (!is_watched(self->number)) wf_handler_remove(self->number);
    }
    pthread_mutex_unlock(&changes_lock);
}

static void release_watch(void *state, bool clean) {
    (void)clean;
    signal_watch *self = *(signal_watch **)state;

    take_out(self);
    while (running_handlers > 0)
        sched_yield();

    self->is_closed = true;
    wf_waiters_wake(&self->waiters);
    if (!self->is_posted) wf_free(self, sizeof *self);
}

static const wf_resource_kind watch_kind = {.name = "signal watch", .release = release_watch};

wf_status wf_signal_watch(int number, wf_signal *handle) {
    if ((number == SIGINT || number == SIGTERM) && wf_current_config()->handle_signals)
        return wf_fail(WF_BUSY, "watch signal %d: it begins this run's shutdown", number);

    wf_signal made;
    signal_watch *self = wf_alloc(sizeof *self);
    signal_watch **state =
        self ? wf_resource_make(&watch_kind, sizeof(signal_watch *), &made.handle) : NULL;
    if (!state) {
        wf_free(self, sizeof *self);
        return wf_fail(WF_NO_MEMORY, "watch signal %d: out of memory", number);
    }

    *self = (signal_watch){.number = number, .worker = wf_this_worker, .mail.deliver = hear};
    wf_list_init(&self->waiters);
    *state = self;

    wf_status status = add(self);
    if (status != WF_OK) {
        wf_abort(made);
        return wf_fail(status, "watch signal %d: %s", number, wf_message(status));
    }

    *handle = made;
    return WF_OK;
}

typedef struct arrival_wait {
    wf_waiter waiter;
    wf_signal watch;
} arrival_wait;

static signal_watch *watch_of(const arrival_wait *arrival) {
    signal_watch **state = wf_resource_state(arrival->watch.handle, &watch_kind);
    return state ? *state : NULL;
}

static wf_status commit_arrival(void *state) {
    signal_watch *watched = watch_of(state);
    if (!watched) return wf_fail(WF_CLOSED, "wait for a signal: its watch is closed");
    if (!watched->has_arrived) return WF_PENDING;

    watched->has_arrived = false;
    return WF_OK;
}

static void arm_arrival(void *state) {
    arrival_wait *self = state;
    wf_list_append(&watch_of(self)->waiters, &self->waiter.link);
}

wf_op wf_signal_arrived(wf_signal watch) {
    static const wf_op_kind kind = {
        .name = "signal",
        .external = true,
        .commit = commit_arrival,
        .arm = arm_arrival,
        .withdraw = wf_waiter_withdraw,
    };

    wf_op op;
    arrival_wait *self = wf_op_make(&kind, sizeof *self, &op);
    if (self) *self = (arrival_wait){.watch = watch};
    return op;
}
