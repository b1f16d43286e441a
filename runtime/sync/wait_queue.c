/* The line of waiters that channels, broadcasts, semaphores and pools share. */
#include "sync/wait_queue.h"

#include "task/lock.h"

static wf_queued *waiter_of(wf_link *link) {
    return WF_CONTAINER_OF(link, wf_queued, link);
}

void wf_wait_queue_init(wf_wait_queue *queue, const wf_resource_kind *kind, bool external) {
    wf_list_init(&queue->waiters);
    queue->kind = kind;
    queue->external = external;
}

wf_queued *wf_wait_queue_claim_first(wf_wait_queue *queue) {
    for (wf_link *link; (link = wf_list_pop(&queue->waiters));) {
        wf_queued *waiter = waiter_of(link);

        /* One that cannot be claimed is awake, and joins again if it still has to wait. */
        if (waiter->latch || wf_op_claim(waiter)) {
            waiter->served = true;
            return waiter;
        }
    }
    return NULL;
}

bool wf_wait_queue_has_partner(const wf_wait_queue *queue) {
    for (wf_link *link = queue->waiters.next; link != &queue->waiters; link = link->next) {
        const wf_queued *waiter = waiter_of(link);
        if (waiter->latch || wf_op_is_claimable(waiter)) return true;
    }
    return false;
}

WF_NOINLINE static void wake_thread(wf_queued *waiter) {
    wf_latch_set(waiter->latch);
}

void wf_wait_queue_wake_all(wf_wait_queue *queue) {
    for (wf_link *link; (link = wf_list_pop(&queue->waiters));) {
        wf_queued *waiter = waiter_of(link);
        if (waiter->latch) {
            wake_thread(waiter);
        } else {
            wf_op_wake(waiter);
        }
    }
}

void wf_queued_deliver(wf_queued *waiter) {
    if (waiter->latch) {
        wake_thread(waiter);
    } else {
        wf_op_deliver(waiter);
    }
}

void wf_wait_queue_join(wf_wait_queue *queue, wf_queued *waiter) {
    waiter->kind = queue->kind;
    waiter->latch = NULL;
    wf_list_append(&queue->waiters, &waiter->link);
}

WF_NOINLINE static void leave(wf_queued *waiter) {
    void *source = wf_resource_lock(waiter->source, waiter->kind);
    if (!source) return;

    /* If a claim came first, the link is the claimer's to use. */
    if (!waiter->served) wf_list_remove(&waiter->link);
    wf_resource_unlock(source);
}

void wf_queued_arm(wf_queued *waiter, void *source, wf_wait_queue *queue) {
    if (!queue) {
        if (source) wf_resource_unlock(source);
        waiter->kind = NULL;
        wf_op_wake(waiter);
        return;
    }

    /* Whether a wait is external depends on its source, so the operation's kind cannot say. */
    waiter->external = queue->external;
    if (waiter->external) wf_this_worker->external_waits++;

    wf_wait_queue_join(queue, waiter);
    wf_handle_unlock(waiter->source);
}

void wf_queued_withdraw(void *state) {
    wf_queued *waiter = state;
    if (!waiter->kind) return;

    if (waiter->external) wf_this_worker->external_waits--;
    if (!wf_op_was_claimed(waiter)) leave(waiter);
    waiter->kind = NULL;
}

bool wf_queued_block(wf_queued *waiter, void *source, wf_wait_queue *queue, wf_duration limit) {
    wf_latch latch;
    wf_latch_init(&latch);
    wf_wait_queue_join(queue, waiter);
    waiter->latch = &latch;
    wf_resource_unlock(source);

    if (!wf_latch_wait(&latch, limit)) {
        leave(waiter);

        /* Claimed at the last moment: the claimer has yet to touch the latch. */
        if (waiter->served) wf_latch_wait(&latch, WF_FOREVER);
    }

    wf_latch_destroy(&latch);
    waiter->latch = NULL;
    return waiter->served;
}
