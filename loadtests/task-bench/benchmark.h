/* What the workloads of task-bench share. Each file lists its own. */
#ifndef BENCHMARK_H
#define BENCHMARK_H

#include <weft/runtime.h>

enum {
    ROUNDS = 2000000 /* spawns, pauses, round trips and the like */
};

/* The task starts with its frame zeroed. A list ends with one that has no name. */
typedef struct benchmark {
    const char *name;
    const char *unit;
    const wf_task_type *task;
    int workers;
    int usual_size; /* if it can run at others */
} benchmark;

extern const benchmark task_benchmarks[], message_benchmarks[], sharing_benchmarks[],
    computing_benchmarks[];

/* How many tasks, timers or keys the benchmark is to have at once. */
extern int crowd_size;

/* What it found, in its own unit. */
extern double figure;

static inline double nanoseconds_since(wf_time start) {
    return (double)(wf_now() - start);
}

static inline wf_status check(bool holds) {
    return holds ? WF_OK : wf_fail(WF_FAILED, "the benchmark computed a wrong answer");
}

#endif
