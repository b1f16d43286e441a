/* Offloading: a thread pool's work as an operation, and executors as resources. */
#include <weft/offload.h>

#include "sync/job.h"
#include "task/worker.h"

enum {
    MOST_THREADS = 1024,
    DEFAULT_QUEUE_CAPACITY = 1024
};

static wf_status run_job(wf_work *work) {
    wf_job *job = WF_CONTAINER_OF(work, wf_job, work);
    return job->function(job);
}

static void complete_job(wf_work *work, wf_status status) {
    wf_complete(WF_CONTAINER_OF(work, wf_job, work), status);
}

void wf_job_start(void *record) {
    wf_job *job = record;
    wf_thread_pool_submit(job->pool, &job->work);
}

void wf_job_cancel(void *record) {
    wf_job *job = record;
    wf_thread_pool_cancel(job->pool, &job->work);
}

wf_thread_pool *wf_blocking_pool(void) {
    return wf_worker_required()->runtime->blocking_pool;
}

void *wf_job_make(const wf_adapter *adapter, wf_job_function *function, size_t size, wf_op *op) {
    wf_job *job = wf_adapt(adapter, size, op);
    if (job) *job = (wf_job){{.run = run_job, .done = complete_job}, wf_blocking_pool(), function};
    return job;
}

/* ---- A program's own jobs ---- */

typedef struct offloaded {
    wf_job job;
    wf_job_function *function;
    void *context;
} offloaded;

static wf_status run_offloaded(void *record) {
    offloaded *self = record;
    return self->function(self->context);
}

static void release_offloaded(void *record) {
    offloaded *self = record;
    wf_thread_pool_let_go(self->job.pool);
}

static const wf_adapter offload_adapter = {
    .name = "offload",
    .start = wf_job_start,
    .cancel = wf_job_cancel,
    .release = release_offloaded,
};

/* Takes over a hold on `pool`. So its last holder finds every thread idle, and joins them at once.
 */
static wf_op offload_on(wf_thread_pool *pool, wf_job_function *function, void *context) {
    wf_check_output(context);

    wf_op op;
    offloaded *self = wf_job_make(&offload_adapter, run_offloaded, sizeof *self, &op);
    if (!self) {
        wf_thread_pool_let_go(pool);
        return op;
    }

    self->job.pool = pool;
    self->function = function;
    self->context = context;
    return op;
}

wf_op wf_offload(wf_job_function *job, void *context) {
    wf_thread_pool *pool = wf_blocking_pool();
    wf_thread_pool_hold(pool);
    return offload_on(pool, job, context);
}

/* ---- Executors ---- */

static void release_executor(void *state, bool clean) {
    wf_thread_pool *pool = *(wf_thread_pool **)state;
    wf_thread_pool_close(pool, clean);
    wf_thread_pool_let_go(pool);
}

static const wf_resource_kind executor_kind = {
    .name = "executor",
    .shared = true,
    .release = release_executor,
};

wf_status wf_executor_open(const wf_executor_options *options, wf_executor *executor) {
    wf_executor_options chosen = options ? *options : (wf_executor_options){0};
    if (chosen.threads < 0 || chosen.threads > MOST_THREADS)
        return wf_fail(WF_INVALID, "make an executor: threads must be from 1 to %d, not %d",
                       MOST_THREADS, chosen.threads);

    if (chosen.threads == 0) chosen.threads = 1;
    if (chosen.queue_capacity == 0) chosen.queue_capacity = DEFAULT_QUEUE_CAPACITY;
    if (chosen.queue_capacity > SIZE_MAX / 2) chosen.queue_capacity = SIZE_MAX / 2;

    wf_thread_pool *pool = wf_thread_pool_make(chosen);
    wf_thread_pool **state =
        pool ? wf_resource_make(&executor_kind, sizeof(wf_thread_pool *), &executor->handle) : NULL;
    if (!state) {
        if (pool) wf_thread_pool_let_go(pool);
        return wf_fail(WF_NO_MEMORY, "make an executor: out of memory");
    }

    *state = pool;
    return WF_OK;
}

wf_op wf_offload_to(wf_executor executor, wf_job_function *job, void *context) {
    wf_thread_pool **state = wf_resource_lock(executor.handle, &executor_kind);
    if (!state) return wf_always(wf_fail(WF_CLOSED, "offload: the executor is closed"));

    wf_thread_pool *pool = *state;
    wf_thread_pool_hold(pool);
    wf_resource_unlock(state);

    return offload_on(pool, job, context);
}
