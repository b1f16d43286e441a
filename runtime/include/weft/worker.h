/* Workers: the threads that run tasks, and ways to put work on them.
 *
 * Each has its own heap, run queue and timers. A task that has started never moves, and a plain
 * spawn stays on its worker, so ordinary code needs no locks. A call that runs elsewhere is still
 * its parent's child: it is cancelled with it and ends before it. What it points to must be
 * read-only, or its alone, until it ends; and it can give no resource back. */
#ifndef WF_WORKER_H
#define WF_WORKER_H

#include <weft/clock.h>
#include <weft/task.h>

WF_PUBLIC_BEGIN

/* How many workers this run has, and which of them this is, from 0. On any other thread they give
 * 0 and -1. */
int wf_worker_count(void);
int wf_worker_index(void);

/* Lets an idle worker take `call`, from the end of the turn that starts it until it first runs,
 * and returns it. Giving it a resource that is not shared keeps it here. */
WF_MUST_USE wf_op wf_portable(wf_op call);

/* wf_spawn(), for a portable task. */
#define wf_spawn_portable(name, ...) wf_spawn_op(wf_portable(wf_call(name, __VA_ARGS__)))

/* Has `call` run on the worker `index`, and returns it. WF_INVALID if there is no such worker. */
WF_MUST_USE wf_op wf_on_worker(int index, wf_op call);

/* Runs a copy of `call` on every worker, as wf_all() would. The shared resources that it was given
 * last until every copy has ended. */
WF_MUST_USE wf_op wf_on_every_worker(wf_op call);

/* A value that each worker has its own copy of. Define one as a static, with `size` and, if it
 * needs them, the two functions. */
typedef struct wf_worker_slot {
    size_t size;
    void (*init)(void *value);    /* at a worker's first use; the value starts zeroed */
    void (*destroy)(void *value); /* after every task has ended */
    _Atomic unsigned index;       /* the runtime's own */
} wf_worker_slot;

/* This worker's value, or NULL if there is no memory to make it. */
void *wf_worker_local(wf_worker_slot *slot);

/* What is alive. After a run, all are zero unless something leaked. */
typedef struct wf_counts {
    size_t tasks;
    size_t operations;
    size_t resources;
    size_t leases;
    size_t sockets;
    size_t heap_blocks;
} wf_counts;

/* What wf_statistics() gives. */
typedef struct wf_worker_statistics {
    wf_counts live;
    uint64_t turns;
    uint64_t steals;     /* portable tasks that this worker took from others */
    size_t queue_length; /* tasks that are runnable now */

    /* The time from spawn to first run, sampled from one spawn in 256 and from every steal. */
    uint64_t start_delay_samples;
    wf_duration start_delay_total;
    wf_duration start_delay_longest;
} wf_worker_statistics;

/* This worker's figures. For the others', call it under wf_on_every_worker(). */
wf_worker_statistics wf_statistics(void);

WF_PUBLIC_END

#endif
