/* A line of waiters that a source serves one at a time, in order of arrival.
 *
 * The queue lives in a shared resource, whose lock guards it. To serve a waiter the source claims
 * it, hands over what it waited for, unlocks, and delivers it. From the claim on the waiter is out
 * of the queue and cannot run, so it belongs to the claimer; and it needs no lock to withdraw. A
 * waiter that is woken in any other way takes the lock to leave, unless the source has closed,
 * which emptied the queue under that lock.
 *
 * Only a task that has nothing armed, or a foreign thread, ever claims. So when both sides of a
 * meeting are races, just one wait has to be won, and nothing is ever claimed and then undone. */
#ifndef WF_SYNC_WAIT_QUEUE_H
#define WF_SYNC_WAIT_QUEUE_H

#include <weft/primitive.h>
#include <weft/resource.h>

#include "os/latch.h"
#include "task/node.h"

typedef struct wf_wait_queue {
    wf_link waiters;
    const wf_resource_kind *kind; /* of the source */
    bool external;                /* a foreign thread may serve it */
} wf_wait_queue;

/* Put one first in a primitive's state. */
typedef struct wf_queued {
    wf_link link;
    wf_handle source;
    const wf_resource_kind *kind; /* NULL unless it joined a queue and has yet to leave */
    wf_latch *latch;              /* what a foreign thread sleeps on; NULL for a primitive */
    bool external;
    bool served;
} wf_queued;

static inline void wf_queued_init(wf_queued *waiter, wf_handle source) {
    wf_handle_store(&waiter->source, source);
    waiter->served = false;
}

/* ---- With the source's lock held ---- */

void wf_wait_queue_init(wf_wait_queue *queue, const wf_resource_kind *kind, bool external);

/* The whole of `arm` for a source that serves one worker. It has no lock, and so
 * wf_waiter_withdraw() is its `withdraw`. */
void wf_wait_queue_join(wf_wait_queue *queue, wf_queued *waiter);

/* Takes out the first waiter that can still be served; NULL if there is none. */
wf_queued *wf_wait_queue_claim_first(wf_wait_queue *queue);

static inline wf_queued *wf_wait_queue_claim(wf_wait_queue *queue) {
    return wf_list_is_empty(&queue->waiters) ? NULL : wf_wait_queue_claim_first(queue);
}

/* Whether the running task, were it to commit now, would find someone to claim. */
bool wf_wait_queue_has_partner(const wf_wait_queue *queue);

/* Empties the queue, and has each waiter look at the source again. */
void wf_wait_queue_wake_all(wf_wait_queue *queue);

/* ---- Releasing the lock ---- */

/* The end of a primitive's `arm`. It joins `queue`; or with none, because the source is ready or
 * closed, it looks again. `source` is the locked state, or NULL if it was closed. */
void wf_queued_arm(wf_queued *waiter, void *source, wf_wait_queue *queue);

/* The whole wait of a foreign thread: until it is served or woken, or `limit` passes. Says whether
 * it was served. */
bool wf_queued_block(wf_queued *waiter, void *source, wf_wait_queue *queue, wf_duration limit);

/* ---- Without the lock ---- */

/* Lets a claimed waiter go on. */
void wf_queued_deliver(wf_queued *waiter);

/* Serves as `withdraw`. */
void wf_queued_withdraw(void *state);

#endif
