/* What tasks share: a mutex, a pool, the blocking threads, work in flight, and a group. */
#include <stdio.h>

#include "benchmark.h"

enum {
    JOBS = 200000,
    JOBS_AT_ONCE = 16,
    POOL_CAPACITY = 16
};

WF_TASK(take_turns, {
    wf_mutex mutex;
    long *count;
    wf_permit lock;
    int left;
}) {
    for (self->left = ROUNDS / crowd_size; self->left > 0; self->left--) {
        WF_TRY(wf_mutex_lock(self->mutex, &self->lock));
        WF_TRY(wf_pause());
        ++*self->count;
        wf_close(self->lock);
    }
}
WF_END;

WF_TASK(mutex, {
    wf_mutex mutex;
    long count;
    wf_time start;
}) {
    WF_TRY(wf_mutex_open(&self->mutex));

    self->start = wf_now();
    for (int i = 0; i < crowd_size; i++)
        wf_spawn(take_turns, .mutex = self->mutex, .count = &self->count);

    WF_TRY(wf_children());
    figure = nanoseconds_since(self->start) / (double)self->count;
}
WF_END;

/* ---- A pool ---- */

static wf_op make_item(void *made, wf_resource *item) {
    ++*(int *)made;
    return wf_always(wf_task_alloc(1, item) ? WF_OK : WF_NO_MEMORY);
}

WF_TASK(borrow_often, {
    wf_pool pool;
    wf_loan loan;
    int left;
}) {
    for (self->left = ROUNDS / crowd_size; self->left > 0; self->left--) {
        WF_TRY(wf_pool_acquire(self->pool, &self->loan));
        WF_TRY(wf_pause());
        wf_close(self->loan);
    }
}
WF_END;

WF_TASK(pool, {
    wf_pool pool;
    int made;
    wf_time start;
}) {
    WF_TRY(wf_pool_open(
        &(wf_pool_options){.capacity = POOL_CAPACITY, .make = make_item, .context = &self->made},
        &self->pool));

    self->start = wf_now();
    for (int i = 0; i < crowd_size; i++)
        wf_spawn(borrow_often, .pool = self->pool);

    WF_TRY(wf_children());
    figure = nanoseconds_since(self->start) / ROUNDS;
    WF_RETURN(check(self->made == POOL_CAPACITY));
}
WF_END;

/* ---- Blocking jobs ---- */

static wf_status count_job(void *count) {
    ++*(int *)count;
    return WF_OK;
}

WF_TASK(offload_often, { int done; }) {
    while (self->done < JOBS / JOBS_AT_ONCE)
        WF_TRY(wf_offload(count_job, &self->done));
}
WF_END;

WF_TASK(offload, { wf_time start; }) {
    self->start = wf_now();
    for (int i = 0; i < JOBS_AT_ONCE; i++)
        wf_spawn(offload_often);

    WF_TRY(wf_children());
    figure = nanoseconds_since(self->start) / JOBS;
}
WF_END;

/* ---- Single-flight and groups ---- */

static wf_op take_a_moment(void *context, const char *key, void *result) {
    (void)context, (void)key, (void)result;
    return wf_pause();
}

WF_TASK(ask_often, {
    wf_single_flight flights;
    int number, turn;
    char key[24];
}) {
    snprintf(self->key, sizeof self->key, "/users/%d", self->number);
    for (; self->turn < ROUNDS / crowd_size; self->turn++)
        WF_TRY(wf_single_flight_join(self->flights, self->key, NULL));
}
WF_END;

WF_TASK(single_flight, {
    wf_single_flight flights;
    wf_time start;
}) {
    WF_TRY(
        wf_single_flight_open(&(wf_single_flight_options){.work = take_a_moment}, &self->flights));

    self->start = wf_now();
    for (int i = 0; i < crowd_size; i++)
        wf_spawn(ask_often, .flights = self->flights, .number = i / 2);

    WF_TRY(wf_children());
    figure = nanoseconds_since(self->start) / ROUNDS;
}
WF_END;

WF_TASK(group, {
    wf_group group;
    long members;
    wf_time start;
}) {
    WF_TRY(wf_group_open(WF_NO_ROOT, &self->group));

    self->start = wf_now();
    for (; self->members < ROUNDS; self->members += crowd_size) {
        for (int i = 0; i < crowd_size; i++)
            wf_spawn_op(wf_in_group(self->group, wf_never()));

        WF_TRY(wf_pause());
        WF_TRY(check(wf_group_count(self->group) == (size_t)crowd_size));
        WF_TRY(wf_group_cancel_and_join(self->group));
    }
    figure = nanoseconds_since(self->start) / (double)self->members;
}
WF_END;

const benchmark sharing_benchmarks[] = {
    {"mutex", "ns per turn at a mutex that is held across a pause", &mutex_task, 1, 100},
    {"pool", "ns per loan that is held across a pause", &pool_task, 1, 100},
    {"offload", "ns per blocking job, 16 at once", &offload_task, 1, 0},
    {"single_flight", "ns per join, two to a key", &single_flight_task, 1, 1000},
    {"group", "ns per member to join a group and be cancelled", &group_task, 1, 1000},
    {0},
};
