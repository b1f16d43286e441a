/* Running code that blocks, on threads that are not workers.
 *
 * Jobs start in the order in which they were offloaded, and threads on first need. A job that is
 * cancelled while it is queued never runs. One that has started is joined: the wait lasts until it
 * returns, so its context may point into the waiting task's frame. */
#ifndef WF_OFFLOAD_H
#define WF_OFFLOAD_H

#include <weft/clock.h>
#include <weft/resource.h>

WF_PUBLIC_BEGIN

/* Its status, and the message of its wf_fail(), reach the waiter. It cannot wait for operations or
 * use a worker's resources. */
typedef wf_status wf_job_function(void *context);

/* Runs job(context) on the blocking pool, which files use too. */
WF_MUST_USE wf_op wf_offload(wf_job_function *job, void *context);

/* In a job: whether its waiter has been cancelled. If so, it should soon return WF_CANCELLED. */
bool wf_job_cancelled(void);

/* In a job: sleeps until its waiter is cancelled, for at most `limit`, and says whether it was. */
bool wf_job_wait_cancelled(wf_duration limit);

/* ---- Executors ---- */

/* Threads for one purpose, so that a slow database cannot starve file IO. It is a resource that
 * every worker may use. Closing it lets the jobs in its queue run, and gives WF_CLOSED to the rest;
 * aborting it spares only those that have started. Its threads end with its last job. */
typedef struct wf_executor {
    wf_handle handle;
} wf_executor;

/* The zero value is the default. */
typedef struct wf_executor_options {
    /* 1 to 1024. By default 1, so that its jobs never overlap and always see the same thread. */
    int threads;

    /* How many jobs may be queued for a thread. By default 1024. Further ones wait for room. */
    size_t queue_capacity;

    /* Has a job give WF_BUSY at once, rather than wait for room. */
    bool refuse_when_full;
} wf_executor_options;

/* Opens an executor that this task owns. `options` may be NULL. */
wf_status wf_executor_open(const wf_executor_options *options, wf_executor *executor);

/* wf_offload(), on `executor`. */
WF_MUST_USE wf_op wf_offload_to(wf_executor executor, wf_job_function *job, void *context);

WF_PUBLIC_END

#endif
