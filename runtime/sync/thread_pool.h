/* A queue of work and the threads that serve it: what the blocking pool and executors are made of.
 *
 * Work is queued through a link of its own, so one list serves as both the bounded queue (its first
 * `queue_capacity` entries) and the line of those that wait for room. */
#ifndef WF_SYNC_THREAD_POOL_H
#define WF_SYNC_THREAD_POOL_H

#include <weft/list.h>
#include <weft/offload.h>

typedef struct wf_thread_pool wf_thread_pool;

/* Zero it, and set the functions. Cleaning up, which must happen even if the pool can start no
 * thread, needs only `done`. */
typedef struct wf_work {
    wf_link link;
    struct wf_latch *cancelled; /* its thread's, while it runs */
    wf_status (*run)(struct wf_work *work);

    /* Called exactly once for submitted work, whether or not it ran, on any thread and with no
     * lock held. The pool does not touch the work afterwards. */
    void (*done)(struct wf_work *work, wf_status status);
} wf_work;

/* A pool with one holder and no threads yet, or NULL. `threads` must be set. */
wf_thread_pool *wf_thread_pool_make(wf_executor_options options);

/* The last holder to let go runs what is still queued, joins the threads and frees the pool. */
void wf_thread_pool_hold(wf_thread_pool *pool);
void wf_thread_pool_let_go(wf_thread_pool *pool);

/* Queues `work`. If the pool refuses it, or has no thread and can start none, it is done at once.
 */
void wf_thread_pool_submit(wf_thread_pool *pool, wf_work *work);

/* Queued work is done at once, with WF_CANCELLED; running work is only told. */
void wf_thread_pool_cancel(wf_thread_pool *pool, wf_work *work);

/* Refuses new work, and what waits for room. Without `drain`, also what is queued. */
void wf_thread_pool_close(wf_thread_pool *pool, bool drain);

#endif
