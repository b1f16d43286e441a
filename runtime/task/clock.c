/* The clock, and the two operations that wait for it. */
#include "task/worker.h"

typedef struct countdown {
    wf_timer timer;
    wf_duration duration;
} countdown;

static const wf_io_system *system_here(void) {
    const wf_worker *worker = wf_this_worker;
    return worker ? worker->driver->system : &wf_native_system;
}

wf_time wf_now(void) {
    return system_here()->now();
}

wf_time wf_recent(void) {
    return wf_worker_required()->recent;
}

int64_t wf_unix_time(void) {
    return system_here()->unix_time();
}

static void countdown_start(void *state) {
    countdown *self = state;
    wf_timer_start(&self->timer, self->duration);
}

static void countdown_release(void *state) {
    countdown *self = state;
    wf_timer_stop(&self->timer);
}

/* A claim, so that of two timers that are both due, the earlier one wins a race. */
static void sleep_fire(wf_timer *timer) {
    if (wf_op_claim(timer)) wf_op_deliver(timer);
}

static wf_status sleep_commit(void *state) {
    const countdown *self = state;
    return wf_link_is_listed(&self->timer.link) ? WF_PENDING : WF_OK;
}

static const wf_op_kind sleep_kind = {
    .name = "sleep",
    .start = countdown_start,
    .commit = sleep_commit,
    .release = countdown_release,
};

wf_op wf_sleep(wf_duration duration) {
    wf_op op;
    countdown *self = wf_op_make(&sleep_kind, sizeof *self, &op);
    if (self) *self = (countdown){{.fire = sleep_fire}, duration};
    return op;
}

static void within_fire(wf_timer *timer) {
    wf_guard_trip(timer);
}

static wf_status within_commit(void *state) {
    const countdown *self = state;
    if (wf_link_is_listed(&self->timer.link)) return WF_PENDING;

    if (self->duration >= WF_SECONDS(1)) {
        return wf_fail(WF_TIMED_OUT, "timed out after %g s", (double)self->duration / 1e9);
    }
    return wf_fail(WF_TIMED_OUT, "timed out after %g ms", (double)self->duration / 1e6);
}

static const wf_op_kind within_kind = {
    .name = "within",
    .start = countdown_start,
    .commit = within_commit,
    .release = countdown_release,
};

wf_op wf_within(wf_duration limit, wf_op op) {
    if (limit == WF_FOREVER) return op;

    wf_op guarded;
    countdown *self = wf_guard_make(&within_kind, sizeof *self, op, &guarded);
    if (self) *self = (countdown){{.fire = within_fire}, limit};
    return guarded;
}
