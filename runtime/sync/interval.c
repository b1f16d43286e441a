/* The interval timer. Its timer runs only while a task waits for a tick. */
#include <weft/interval.h>

#include <weft/primitive.h>

typedef struct interval_state {
    wf_duration period;
    wf_time latest; /* the tick that was taken last, or the opening */
    wf_timer timer;
    wf_link waiters;
} interval_state;

typedef struct tick {
    wf_waiter waiter;
    wf_interval interval;
    uint64_t *skipped;
} tick;

static void wake_waiters(void *state) {
    interval_state *interval = state;
    wf_timer_stop(&interval->timer);
    wf_waiters_wake(&interval->waiters);
}

static void fire(wf_timer *timer) {
    wake_waiters(WF_CONTAINER_OF(timer, interval_state, timer));
}

static const wf_resource_kind interval_kind = {.name = "interval", .dismiss = wake_waiters};

wf_status wf_interval_open(wf_duration period, wf_interval *interval) {
    *interval = (wf_interval){0};
    if (period <= 0) return wf_fail(WF_INVALID, "open an interval: its period must be positive");

    interval_state *state = wf_resource_make(&interval_kind, sizeof *state, &interval->handle);
    if (!state) return wf_fail(WF_NO_MEMORY, "open an interval: out of memory");

    state->period = period;
    state->latest = wf_now();
    state->timer.fire = fire;
    wf_list_init(&state->waiters);
    return WF_OK;
}

static interval_state *interval_of(const tick *wait) {
    return wf_resource_state(wait->interval.handle, &interval_kind);
}

static wf_status commit_tick(void *state) {
    tick *wait = state;
    interval_state *interval = interval_of(wait);
    if (!interval) return wf_fail(WF_CLOSED, "wait for a tick: the interval is closed");

    int64_t due = (wf_now() - interval->latest) / interval->period;
    if (due == 0) return WF_PENDING;

    interval->latest += due * interval->period;
    if (wait->skipped) *wait->skipped = (uint64_t)due - 1;
    return WF_OK;
}

static void arm_tick(void *state) {
    tick *wait = state;
    interval_state *interval = interval_of(wait);

    wf_list_append(&interval->waiters, &wait->waiter.link);
    wf_timer_start(&interval->timer, interval->period - (wf_now() - interval->latest));
}

static void withdraw_tick(void *state) {
    wf_waiter_withdraw(state);

    interval_state *interval = interval_of(state);
    if (interval && wf_list_is_empty(&interval->waiters)) wf_timer_stop(&interval->timer);
}

static const wf_op_kind tick_kind = {
    .name = "interval tick", .commit = commit_tick, .arm = arm_tick, .withdraw = withdraw_tick};

wf_op wf_interval_tick(wf_interval interval, uint64_t *skipped) {
    wf_check_output(skipped);

    wf_op op;
    tick *wait = wf_op_make(&tick_kind, sizeof *wait, &op);
    if (wait) *wait = (tick){.interval = interval, .skipped = skipped};
    return op;
}
