/* The threads behind offloaded work. One lock guards a pool; work runs and ends outside it.
 *
 * Waking a thread costs far more than a short piece of work. So a worker wakes one when its batch
 * of turns ends, and a thread that takes work and leaves some behind wakes the next.
 *
 * In a simulation a pool starts no thread. The worker stands in for one after each batch of turns,
 * so that work ends at the same point of every run. */
#include "sync/thread_pool.h"

#include <stdlib.h>

#include <weft/memory.h>

#include "os/latch.h"
#include "os/thread.h"
#include "task/worker.h"

struct wf_thread_pool {
    wf_executor_options options;
    _Atomic size_t holders;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    wf_link queue;
    size_t unfinished; /* queued or running */
    size_t queued;
    int sleepers;
    bool is_rousing; /* a sleeper has been signalled, and has yet to look */
    bool closed, stopping;
    wf_chore stand_in;
    int thread_count;
    pthread_t threads[];
};

/* Set on a pool's thread: raised when the work that it runs is cancelled. */
static _Thread_local wf_latch *this_cancellation;

/* Set on a worker: the pool that it has given work in this batch, which it holds meanwhile. */
static _Thread_local struct {
    wf_chore chore;
    wf_thread_pool *pool;
} this_batch;

static void rouse_and_unlock(wf_thread_pool *pool) {
    bool is_needed = pool->queued > 0 && pool->sleepers > 0 && !pool->is_rousing;
    pool->is_rousing |= is_needed;
    pthread_mutex_unlock(&pool->lock);

    if (is_needed) pthread_cond_signal(&pool->changed);
}

static void sleep_until_roused(wf_thread_pool *pool) {
    pool->sleepers++;
    pthread_cond_wait(&pool->changed, &pool->lock);
    pool->sleepers--;
    pool->is_rousing = false;
}

static void dequeue(wf_thread_pool *pool, wf_work *work) {
    wf_list_remove(&work->link);
    pool->queued--;
}

/* Entered and left with the lock held. */
static void run_next(wf_thread_pool *pool) {
    wf_work *work = WF_CONTAINER_OF(pool->queue.next, wf_work, link);
    dequeue(pool, work);
    this_cancellation->is_set = false;
    work->cancelled = this_cancellation;
    rouse_and_unlock(pool);

    /* Otherwise a failure without words could be given those of an earlier job. */
    wf_fail(WF_PENDING, "running");
    wf_status status = work->run ? work->run(work) : WF_OK;

    pthread_mutex_lock(&pool->lock);
    work->cancelled = NULL;
    pool->unfinished--;
    pthread_mutex_unlock(&pool->lock);

    work->done(work, status);
    pthread_mutex_lock(&pool->lock);
}

static void run_queue(wf_thread_pool *pool, bool until_stopped) {
    wf_latch cancellation;
    wf_latch_init(&cancellation);
    this_cancellation = &cancellation;

    pthread_mutex_lock(&pool->lock);
    while (pool->queued > 0 || (until_stopped && !pool->stopping)) {
        if (pool->queued > 0)
            run_next(pool);
        else
            sleep_until_roused(pool);
    }
    pthread_mutex_unlock(&pool->lock);

    this_cancellation = NULL;
    wf_latch_destroy(&cancellation);
}

static void *serve(void *pool) {
    run_queue(pool, true);
    return NULL;
}

/* Meanwhile this thread is no worker, so the work can do only what it could in a real run. */
static void stand_in(wf_chore *chore) {
    wf_worker *worker = wf_this_worker;

    wf_list_remove(&chore->link);
    wf_this_worker = NULL;
    run_queue(WF_CONTAINER_OF(chore, wf_thread_pool, stand_in), false);
    wf_this_worker = worker;
}

static bool has_stand_in(void) {
    return wf_this_worker && wf_this_worker->runtime->schedule;
}

wf_thread_pool *wf_thread_pool_make(wf_executor_options options) {
    wf_thread_pool *pool =
        wf_alloc_shared(sizeof *pool + (size_t)options.threads * sizeof(pthread_t));
    if (!pool) return NULL;

    *pool = (wf_thread_pool){.options = options, .holders = 1, .stand_in.run = stand_in};
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    wf_list_init(&pool->queue);
    return pool;
}

void wf_thread_pool_hold(wf_thread_pool *pool) {
    pool->holders++;
}

void wf_thread_pool_let_go(wf_thread_pool *pool) {
    if (--pool->holders > 0) return;
    if (wf_link_is_listed(&pool->stand_in.link)) stand_in(&pool->stand_in);

    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);

    for (int index = 0; index < pool->thread_count; index++)
        pthread_join(pool->threads[index], NULL);

    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

/* How much unfinished work is within the bound: a piece for each thread, and a full queue. */
static size_t room_of(const wf_thread_pool *pool) {
    return (size_t)pool->options.threads + pool->options.queue_capacity;
}

static wf_status refuse_as_closed(void) {
    return wf_fail(WF_CLOSED, "offload: the executor is closed");
}

static wf_status admit(wf_thread_pool *pool) {
    if (pool->closed) return refuse_as_closed();
    if (pool->options.refuse_when_full && pool->unfinished >= room_of(pool))
        return wf_fail(WF_BUSY, "offload: the executor's queue is full, with %zu jobs",
                       pool->options.queue_capacity);

    if (has_stand_in()) {
        wf_chore_request(&pool->stand_in);
        return WF_OK;
    }

    bool one_is_idle = pool->unfinished < (size_t)pool->thread_count;
    if (one_is_idle || pool->thread_count == pool->options.threads) return WF_OK;

    /* Short of threads, the pool makes do with those that it has. */
    int error = wf_thread_start(&pool->threads[pool->thread_count], "weft-blocking", serve, pool);
    if (error == 0) pool->thread_count++;
    if (pool->thread_count > 0) return WF_OK;
    return wf_fail(WF_NO_MEMORY, "offload: cannot start a thread: %s", strerror(error));
}

static void end_batch(wf_chore *chore) {
    wf_thread_pool *pool = this_batch.pool;
    this_batch.pool = NULL;
    wf_list_remove(&chore->link);

    pthread_mutex_lock(&pool->lock);
    rouse_and_unlock(pool);
    wf_thread_pool_let_go(pool);
}

static void rouse_after_batch(wf_thread_pool *pool) {
    if (this_batch.pool == pool) return;
    if (this_batch.pool) end_batch(&this_batch.chore);

    wf_thread_pool_hold(pool);
    this_batch.pool = pool;
    this_batch.chore.run = end_batch;
    wf_chore_request(&this_batch.chore);
}

void wf_thread_pool_submit(wf_thread_pool *pool, wf_work *work) {
    pthread_mutex_lock(&pool->lock);
    wf_status status = admit(pool);
    if (status == WF_OK) {
        wf_list_append(&pool->queue, &work->link);
        pool->queued++;
        pool->unfinished++;
    }
    pthread_mutex_unlock(&pool->lock);

    if (status == WF_OK)
        rouse_after_batch(pool);
    else
        work->done(work, status);
}

static void take_back(wf_thread_pool *pool, wf_work *work) {
    dequeue(pool, work);
    pool->unfinished--;
}

void wf_thread_pool_cancel(wf_thread_pool *pool, wf_work *work) {
    pthread_mutex_lock(&pool->lock);
    bool queued = wf_link_is_listed(&work->link);
    if (queued) take_back(pool, work);
    if (work->cancelled) wf_latch_set(work->cancelled);
    pthread_mutex_unlock(&pool->lock);

    if (queued) work->done(work, WF_CANCELLED);
}

void wf_thread_pool_close(wf_thread_pool *pool, bool drain) {
    size_t spared = drain ? room_of(pool) : 0;

    pthread_mutex_lock(&pool->lock);
    pool->closed = true;
    while (pool->queued > 0 && pool->unfinished > spared) {
        wf_work *work = WF_CONTAINER_OF(pool->queue.previous, wf_work, link);
        take_back(pool, work);

        pthread_mutex_unlock(&pool->lock);
        work->done(work, refuse_as_closed());
        pthread_mutex_lock(&pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
}

bool wf_job_cancelled(void) {
    return this_cancellation && this_cancellation->is_set;
}

bool wf_job_wait_cancelled(wf_duration limit) {
    if (!this_cancellation) wf_panic("wf_job_wait_cancelled() works only inside an offloaded job");
    return wf_latch_wait(this_cancellation, limit);
}
