/* task-bench NAME: measures one cost of the task runtime through its public API, and prints one
 * number. The programs in peers/tokio and peers/go do the same work, in the same amounts. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <weft/runtime.h>

enum {
    ROUNDS = 2000000, /* spawns, pauses or round trips */
    MESSAGES = 10000000,
    SPAWN_BATCH = 1000,
    PAUSERS = 100,
    CAPACITY = 1024,
    TO_CANCEL = 100000,
    TO_PARK = 1000000
};

/* What the benchmark found, in its own unit. */
static double figure;

static double nanoseconds_since(wf_time start) {
    return (double)(wf_now() - start);
}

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

/* ---- Channels ---- */

static wf_status open_numbers(size_t capacity, wf_channel *channel) {
    return wf_channel_open(&(wf_channel_options){.item_size = sizeof(long), .capacity = capacity},
                           channel);
}

static wf_status check(bool holds) {
    return holds ? WF_OK : wf_fail(WF_FAILED, "the benchmark computed a wrong answer");
}

/* Returns the ball, one higher, ROUNDS times. With `limit`, each wait for it has a deadline. */
WF_TASK(player, {
    wf_channel in, out;
    bool serves;
    wf_duration limit;
    long ball;
    int round;
}) {
    if (self->serves) WF_TRY(wf_channel_send(self->out, &self->ball));

    for (; self->round < ROUNDS; self->round++) {
        WF_TRY(self->limit ? wf_within(self->limit, wf_channel_receive(self->in, &self->ball))
                           : wf_channel_receive(self->in, &self->ball));
        self->ball++;
        WF_TRY(wf_channel_send(self->out, &self->ball));
    }
    WF_RETURN(check(self->ball == 2L * ROUNDS - !self->serves));
}
WF_END;

WF_TASK(pingpong, {
    wf_duration limit;
    wf_channel there, back;
    wf_time start;
}) {
    WF_TRY(open_numbers(1, &self->there));
    WF_TRY(open_numbers(1, &self->back));

    self->start = wf_now();
    WF_TRY(wf_all(
        wf_call(player, .in = self->back, .out = self->there, .limit = self->limit, .serves = true),
        wf_call(player, .in = self->there, .out = self->back, .limit = self->limit)));
    figure = nanoseconds_since(self->start) / (2.0 * ROUNDS);
}
WF_END;

WF_TASK(timeout, { double plain; }) {
    WF_TRY(wf_call(pingpong, .limit = 0));
    self->plain = figure;

    WF_TRY(wf_call(pingpong, .limit = WF_SECONDS(30)));
    figure -= self->plain;
}
WF_END;

WF_TASK(produce, {
    wf_channel channel;
    long next;
}) {
    for (; self->next < MESSAGES; self->next++)
        WF_TRY(wf_channel_send(self->channel, &self->next));
}
WF_END;

WF_TASK(consume, {
    wf_channel channel;
    long count, item, sum;
}) {
    for (; self->count < MESSAGES; self->count++) {
        WF_TRY(wf_channel_receive(self->channel, &self->item));
        self->sum += self->item;
    }
    WF_RETURN(check(self->sum == (long)MESSAGES * (MESSAGES - 1) / 2));
}
WF_END;

/* The producer is on the last worker, and the consumer on the first. */
WF_TASK(chan, {
    wf_channel channel;
    wf_time start;
}) {
    WF_TRY(open_numbers(CAPACITY, &self->channel));

    self->start = wf_now();
    WF_TRY(wf_all(wf_on_worker(wf_worker_count() - 1, wf_call(produce, .channel = self->channel)),
                  wf_call(consume, .channel = self->channel)));
    figure = nanoseconds_since(self->start) / MESSAGES;
}
WF_END;

/* ---- Parked tasks ---- */

WF_TASK(park, { int *parked; }) {
    ++*self->parked;
    WF_TRY(wf_never());
}
WF_END;

WF_TASK(park_many, {
    int count;
    int *parked;
}) {
    for (int i = 0; i < self->count; i++)
        wf_spawn(park, .parked = self->parked);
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
    double *bytes_each, *milliseconds;
    wf_task parent;
    int parked;
    double before;
    wf_time start;
}) {
    self->before = resident_bytes();
    self->parent = wf_spawn(park_many, .count = self->count, .parked = &self->parked);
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

WF_TASK(rss, { double milliseconds; }) {
    WF_TRY(wf_call(crowd, .count = TO_PARK, .bytes_each = &figure,
                   .milliseconds = &self->milliseconds));
    if (figure <= 0)
        WF_RETURN(wf_fail(WF_UNSUPPORTED, "measure memory: cannot read /proc/self/statm"));
}
WF_END;

/* ---- Computing on two workers ---- */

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

/* ---- Choosing one ---- */

typedef struct benchmark {
    const char *name;
    const char *unit;
    const wf_task_type *task;
    int workers;
} benchmark;

static const benchmark benchmarks[] = {
    {"spawn", "ns per spawn and join, in batches of 1,000", &spawn_task, 1},
    {"yield100", "ns per pause among 100 tasks", &yield100_task, 1},
    {"pingpong", "ns per message between two tasks", &pingpong_task, 1},
    {"chan", "ns per message through a channel of 1,024", &chan_task, 1},
    {"chan_threads", "the same across two workers", &chan_task, 2},
    {"timeout", "ns that a deadline adds to a wait that suspends", &timeout_task, 1},
    {"cancel", "ms to cancel and join 100,000 parked tasks", &cancel_task, 1},
    {"rss", "bytes per parked task, of 1,000,000", &rss_task, 1},
    {"skew", "time over the ideal split of uneven tasks on two workers", &skew_task, 2},
    {"parallel", "speed-up of a map and sum on two workers", &parallel_task, 2},
};

/* Every benchmark starts with its frame zeroed, and this is the largest. */
static const skew_frame blank_frame;

int main(int argc, char **argv) {
    for (size_t i = 0; argc == 2 && i < WF_COUNT_OF(benchmarks); i++) {
        if (strcmp(argv[1], benchmarks[i].name) != 0) continue;

        int code = wf_main_type(&(wf_config){.workers = benchmarks[i].workers}, benchmarks[i].task,
                                &blank_frame);
        if (code == 0) printf("%.3f\n", figure);
        return code;
    }

    bool was_asked = argc == 2 && strcmp(argv[1], "--help") == 0;
    FILE *out = was_asked ? stdout : stderr;
    fputs("usage: task-bench NAME\n", out);
    for (size_t i = 0; i < WF_COUNT_OF(benchmarks); i++)
        fprintf(out, "  %-13s %s\n", benchmarks[i].name, benchmarks[i].unit);
    return was_asked ? 0 : 2;
}
