/* Spawning, pausing, sleeping and cancelling. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "benchmark.h"

enum {
    SPAWN_BATCH = 1000,
    PAUSERS = 100,
    FAN_OUT = 4,
    TO_CANCEL = 100000,
    TO_PARK = 1000000,
    SLEEPS = 1000000,
    SLEEP_SPREAD_MICROS = 20000
};

/* ---- Spawning and pausing ---- */

WF_TASK(count_one, { long *count; }) {
    ++*self->count;
}
WF_END;

WF_TASK(spawn, {
    wf_time start;
    long count;
}) {
    self->start = wf_now();
    while (self->count < ROUNDS) {
        for (int i = 0; i < SPAWN_BATCH; i++)
            wf_spawn(count_one, .count = &self->count);
        WF_TRY(wf_children());
    }
    figure = nanoseconds_since(self->start) / ROUNDS;
}
WF_END;

WF_TASK(pause_often, { int left; }) {
    while (self->left-- > 0)
        WF_TRY(wf_pause());
}
WF_END;

WF_TASK(yield100, { wf_time start; }) {
    self->start = wf_now();
    for (int i = 0; i < PAUSERS; i++)
        wf_spawn(pause_often, .left = ROUNDS / PAUSERS);

    WF_TRY(wf_children());
    figure = nanoseconds_since(self->start) / ROUNDS;
}
WF_END;

WF_TASK(fan_out, {
    wf_time start;
    int calls;
}) {
    self->start = wf_now();
    for (; self->calls < ROUNDS; self->calls += FAN_OUT) {
        WF_TRY(wf_all(wf_call(pause_often, .left = 1), wf_call(pause_often, .left = 1),
                      wf_call(pause_often, .left = 1), wf_call(pause_often, .left = 1)));
    }
    figure = nanoseconds_since(self->start) / ROUNDS;
}
WF_END;

/* ---- Timers ---- */

/* The multiplier is a prime, which scatters the durations. */
WF_TASK(sleep_often, { long turn; }) {
    for (; self->turn < SLEEPS; self->turn += crowd_size)
        WF_TRY(wf_sleep(WF_MICROS(1 + self->turn * 7919 % SLEEP_SPREAD_MICROS)));
}
WF_END;

WF_TASK(timers, { clock_t start; }) {
    self->start = clock();
    for (int i = 0; i < crowd_size; i++)
        wf_spawn(sleep_often, .turn = i);

    WF_TRY(wf_children());
    figure = (double)(clock() - self->start) * 1e9 / CLOCKS_PER_SEC / SLEEPS;
}
WF_END;

/* ---- Parked tasks ---- */

WF_TASK(park, { int *parked; }) {
    ++*self->parked;
    WF_TRY(wf_never());
}
WF_END;

WF_TASK(sleep_long, { int *parked; }) {
    WF_TRY(wf_sleep(WF_SECONDS(60) + WF_MILLIS(++*self->parked)));
}
WF_END;

WF_TASK(park_many, {
    int count;
    bool on_timers;
    int *parked;
}) {
    for (int i = 0; i < self->count; i++) {
        if (self->on_timers) {
            wf_spawn(sleep_long, .parked = self->parked);
        } else {
            wf_spawn(park, .parked = self->parked);
        }
    }
}
WF_END;

static double resident_bytes(void) {
    char text[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file) return 0;

    const char *resident = fgets(text, sizeof text, file) ? strchr(text, ' ') : NULL;
    fclose(file);
    return resident ? strtod(resident, NULL) * (double)sysconf(_SC_PAGESIZE) : 0;
}

/* Gives the bytes that each of `count` parked tasks takes, and the time to cancel and join all. */
WF_TASK(crowd, {
    int count;
    bool on_timers;
    double *bytes_each, *milliseconds;
    wf_task parent;
    int parked;
    double before;
    wf_time start;
}) {
    self->before = resident_bytes();
    self->parent = wf_spawn(park_many, .count = self->count, .on_timers = self->on_timers,
                            .parked = &self->parked);
    while (self->parked < self->count && wf_task_is_alive(self->parent))
        WF_TRY(wf_pause());
    *self->bytes_each = (resident_bytes() - self->before) / self->count;

    self->start = wf_now();
    WF_TRY(wf_cancel(self->parent));
    WF_TRY(wf_children());
    *self->milliseconds = nanoseconds_since(self->start) / 1e6;
    WF_RETURN(check(self->parked == self->count));
}
WF_END;

WF_TASK(cancel, { double bytes; }) {
    WF_TRY(wf_call(crowd, .count = TO_CANCEL, .bytes_each = &self->bytes, .milliseconds = &figure));
}
WF_END;

WF_TASK(weigh, {
    int count;
    bool on_timers;
    double milliseconds;
}) {
    WF_TRY(wf_call(crowd, .count = self->count, .on_timers = self->on_timers, .bytes_each = &figure,
                   .milliseconds = &self->milliseconds));
    if (figure <= 0)
        WF_RETURN(wf_fail(WF_UNSUPPORTED, "measure memory: cannot read /proc/self/statm"));
}
WF_END;

WF_TASK(rss, {}) {
    WF_TRY(wf_call(weigh, .count = TO_PARK));
}
WF_END;

WF_TASK(timers_rss, {}) {
    WF_TRY(wf_call(weigh, .count = crowd_size, .on_timers = true));
}
WF_END;

const benchmark task_benchmarks[] = {
    {"spawn", "ns per spawn and join, in batches of 1,000", &spawn_task, 1, 0},
    {"yield100", "ns per pause among 100 tasks", &yield100_task, 1, 0},
    {"fan_out", "ns per call of four that run together and pause once", &fan_out_task, 1, 0},
    {"timers", "ns of CPU per sleep, among many", &timers_task, 1, 10000},
    {"cancel", "ms to cancel and join 100,000 parked tasks", &cancel_task, 1, 0},
    {"rss", "bytes per parked task, of 1,000,000", &rss_task, 1, 0},
    {"timers_rss", "bytes per sleeping task, among many", &timers_rss_task, 1, 10000},
    {0},
};
