/* Computing on two workers. */
#include "benchmark.h"

enum {
    SKEW_TASKS = 64,
    SKEW_LONG_TASKS = 8,
    SKEW_FACTOR = 16,
    SKEW_STEPS = 1000000,
    PARALLEL_ITEMS = 200000,
    PARALLEL_STEPS = 1000
};

/* Xorshift: each step needs the one before, so no compiler can shorten it. */
static uint64_t churn(uint64_t state, long steps) {
    for (long i = 0; i < steps; i++) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
    }
    return state;
}

WF_TASK(compute, {
    long steps;
    uint64_t *result;
}) {
    *self->result = churn((uint64_t)self->steps, self->steps);
}
WF_END;

/* The long tasks come last and at every other place, the worst case for dealing in turn. */
WF_TASK(compute_all, {
    bool portable;
    uint64_t *results;
}) {
    for (int i = 0; i < SKEW_TASKS; i++) {
        bool is_long = i >= SKEW_TASKS - 2 * SKEW_LONG_TASKS && i % 2 == 1;
        wf_op call = wf_call(compute, .steps = is_long ? SKEW_FACTOR * SKEW_STEPS : SKEW_STEPS,
                             .result = &self->results[i]);
        wf_spawn_op(self->portable ? wf_portable(call) : call);
    }
}
WF_END;

WF_TASK(skew, {
    uint64_t alone[SKEW_TASKS], shared[SKEW_TASKS];
    wf_time start;
    double ideal;
}) {
    self->start = wf_now();
    WF_TRY(wf_call(compute_all, .results = self->alone));
    self->ideal = nanoseconds_since(self->start) / wf_worker_count();

    self->start = wf_now();
    WF_TRY(wf_call(compute_all, .results = self->shared, .portable = true));
    figure = nanoseconds_since(self->start) / self->ideal;
    WF_RETURN(check(memcmp(self->alone, self->shared, sizeof self->alone) == 0));
}
WF_END;

static void add_churned(void *context, void *total, const void *item) {
    (void)context;
    *(uint64_t *)total += churn((uint64_t) * (const int64_t *)item, PARALLEL_STEPS);
}

static void add_total(void *context, void *total, const void *later) {
    (void)context;
    *(uint64_t *)total += *(const uint64_t *)later;
}

static wf_op sum_on(int workers, uint64_t *total) {
    wf_items items = wf_range(0, PARALLEL_ITEMS);
    items.workers = workers;
    return wf_parallel_reduce(items, (wf_reducer){sizeof *total, add_churned, add_total}, NULL,
                              total);
}

WF_TASK(parallel, {
    uint64_t alone, shared;
    wf_time start;
    double serial;
}) {
    self->start = wf_now();
    WF_TRY(sum_on(1, &self->alone));
    self->serial = nanoseconds_since(self->start);

    self->start = wf_now();
    WF_TRY(sum_on(wf_worker_count(), &self->shared));
    figure = self->serial / nanoseconds_since(self->start);
    WF_RETURN(check(self->alone == self->shared));
}
WF_END;

const benchmark computing_benchmarks[] = {
    {"skew", "time over the ideal split of uneven tasks on two workers", &skew_task, 2, 0},
    {"parallel", "speed-up of a map and sum on two workers", &parallel_task, 2, 0},
    {0},
};
