/* Broadcast: one backlog of counted messages, and a position in it for each subscriber.
 *
 * Messages are numbered as they are published. The backlog is those from `oldest` up to `next`, in
 * a ring, under the resource's lock. A subscriber that has caught up waits in line, and is handed
 * the next message directly. One that is behind costs the publisher nothing: it finds its own place
 * by number, or finds that it has lagged.
 *
 * The backlog holds one reference to each message, and each borrower another. Messages are freed
 * outside the lock. */
#include <weft/broadcast.h>

#include <inttypes.h>
#include <stdlib.h>

#include <weft/memory.h>

#include "sync/publication.h"
#include "sync/wait_queue.h"
#include "task/worker.h"

enum {
    DEFAULT_BACKLOG_MESSAGES = 1024,
    DEFAULT_BACKLOG_BYTES = 16 * 1024 * 1024
};

typedef struct broadcast_state {
    wf_publication **ring;
    size_t capacity;
    uint64_t oldest, next;
    size_t bytes, byte_limit;
    size_t subscribers;
    bool finished;
    wf_wait_queue waiters;
} broadcast_state;

typedef struct subscription_state {
    wf_handle broadcast;
    uint64_t position; /* the number of the message that it receives next */
    uint64_t missed;
    wf_publication *lent;
    struct reception *waiter;
} subscription_state;

typedef struct reception {
    wf_queued queued;
    wf_subscription subscription;
    wf_bytes *output;
    wf_publication *handed;
} reception;

/* ---- The backlog ---- */

static wf_publication **slot(const broadcast_state *broadcast, uint64_t number) {
    return &broadcast->ring[number % broadcast->capacity];
}

static void drop_oldest(broadcast_state *broadcast, wf_publication **dropped) {
    wf_publication *oldest = *slot(broadcast, broadcast->oldest++);
    broadcast->bytes -= oldest->size;
    oldest->next_dropped = *dropped;
    *dropped = oldest;
}

/* Drops the messages that everybody has read, and unlocks. */
static void trim_and_unlock(broadcast_state *broadcast, wf_publication *dropped) {
    while (broadcast->oldest < broadcast->next &&
           (*slot(broadcast, broadcast->oldest))->unread == 0)
        drop_oldest(broadcast, &dropped);

    wf_resource_unlock(broadcast);
    wf_publication_release_chain(dropped);
}

static void dismiss_waiters(void *state) {
    broadcast_state *broadcast = state;
    wf_wait_queue_wake_all(&broadcast->waiters);
}

static void end_publishing(broadcast_state *broadcast) {
    broadcast->finished = true;
    dismiss_waiters(broadcast);
}

static void release_broadcast(void *state, bool clean) {
    broadcast_state *broadcast = state;
    (void)clean;

    for (uint64_t number = broadcast->oldest; number < broadcast->next; number++)
        wf_publication_release(*slot(broadcast, number));
    free(broadcast->ring);
}

static const wf_resource_kind broadcast_kind = {
    .name = "broadcast", .shared = true, .dismiss = dismiss_waiters, .release = release_broadcast};

wf_status wf_broadcast_open(const wf_broadcast_options *options, wf_broadcast *broadcast) {
    *broadcast = (wf_broadcast){0};

    wf_broadcast_options chosen = options ? *options : (wf_broadcast_options){0};
    if (chosen.backlog_messages == 0) chosen.backlog_messages = DEFAULT_BACKLOG_MESSAGES;
    if (chosen.backlog_bytes == 0) chosen.backlog_bytes = DEFAULT_BACKLOG_BYTES;
    if (chosen.backlog_messages > PTRDIFF_MAX / sizeof(wf_publication *))
        return wf_fail(WF_TOO_LARGE, "open a broadcast for %zu messages: too large",
                       chosen.backlog_messages);

    wf_publication **ring = wf_alloc_shared(chosen.backlog_messages * sizeof(wf_publication *));
    broadcast_state *state =
        ring ? wf_resource_make(&broadcast_kind, sizeof *state, &broadcast->handle) : NULL;
    if (!state) {
        free(ring);
        return wf_fail(WF_NO_MEMORY, "open a broadcast: out of memory");
    }

    state->ring = ring;
    state->capacity = chosen.backlog_messages;
    state->byte_limit = chosen.backlog_bytes < PTRDIFF_MAX ? chosen.backlog_bytes : PTRDIFF_MAX;
    wf_wait_queue_init(&state->waiters, &broadcast_kind, chosen.foreign_threads);
    return WF_OK;
}

void wf_broadcast_finish(wf_broadcast broadcast) {
    broadcast_state *state = wf_resource_lock(broadcast.handle, &broadcast_kind);
    if (!state) return;

    end_publishing(state);
    wf_resource_unlock(state);
}

size_t wf_broadcast_subscribers(wf_broadcast broadcast) {
    broadcast_state *state = wf_resource_lock(broadcast.handle, &broadcast_kind);
    if (!state) return 0;

    size_t subscribers = state->subscribers;
    wf_resource_unlock(state);
    return subscribers;
}

/* ---- Publishing ---- */

/* Locks a broadcast that will take `size` bytes from this thread, or says why it will not. */
static wf_status lock_to_publish(wf_broadcast handle, size_t size, broadcast_state **locked) {
    broadcast_state *broadcast = *locked = wf_resource_lock(handle.handle, &broadcast_kind);
    bool is_open = broadcast && !broadcast->finished;
    bool is_welcome = is_open && (wf_this_worker || broadcast->waiters.external);
    size_t limit = is_open ? broadcast->byte_limit : 0;
    if (is_welcome && size <= limit) return WF_OK;

    if (broadcast) wf_resource_unlock(broadcast);
    *locked = NULL;
    if (!is_open) return wf_fail(WF_CLOSED, "publish to a broadcast: closed");
    if (!is_welcome)
        return wf_fail(WF_INVALID, "publish to a broadcast: not opened for foreign threads");
    return wf_fail(WF_TOO_LARGE, "publish %zu bytes to a broadcast: the limit is %zu", size, limit);
}

/* Gives `news` to each subscriber that waits, moves them to `served`, and counts them. */
static size_t hand_to_waiters(broadcast_state *broadcast, wf_publication *news, wf_link *served) {
    size_t count = 0;
    for (wf_queued *waiter; (waiter = wf_wait_queue_claim(&broadcast->waiters)); count++) {
        ((reception *)waiter)->handed = news;
        wf_list_append(served, &waiter->link);
    }

    wf_publication_retain(news, count);
    return count;
}

static void append_and_unlock(broadcast_state *broadcast, wf_publication *news) {
    wf_publication *dropped = NULL;
    while (broadcast->next - broadcast->oldest == broadcast->capacity ||
           news->size > broadcast->byte_limit - broadcast->bytes)
        drop_oldest(broadcast, &dropped);

    wf_link served;
    wf_list_init(&served);
    news->unread = broadcast->subscribers - hand_to_waiters(broadcast, news, &served);
    *slot(broadcast, broadcast->next++) = news;
    broadcast->bytes += news->size;
    trim_and_unlock(broadcast, dropped);

    for (wf_link *link; (link = wf_list_pop(&served));)
        wf_queued_deliver(WF_CONTAINER_OF(link, wf_queued, link));
}

wf_status wf_broadcast_publish_parts(wf_broadcast broadcast, const wf_bytes *parts, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        if (__builtin_add_overflow(size, parts[i].size, &size)) size = SIZE_MAX;

    /* Ask first, so that nothing is copied to be refused or to go unheard. */
    broadcast_state *state;
    wf_status status = lock_to_publish(broadcast, size, &state);
    if (!state) return status;

    bool is_heard = state->subscribers > 0;
    wf_resource_unlock(state);
    if (!is_heard) return WF_OK;

    wf_publication *news = wf_publication_make(parts, count, size);
    if (!news)
        return wf_fail(WF_NO_MEMORY, "publish %zu bytes to a broadcast: out of memory", size);

    status = lock_to_publish(broadcast, size, &state);
    if (state) {
        append_and_unlock(state, news);
    } else {
        wf_publication_release(news);
    }
    return status;
}

wf_status wf_broadcast_publish(wf_broadcast broadcast, wf_bytes message) {
    return wf_broadcast_publish_parts(broadcast, &message, 1);
}

/* ---- Subscribing ---- */

/* The waiter leaves the line before the subscriber count falls, so that a publisher never hands a
 * message to more subscribers than there are. */
static void dismiss_subscriber(void *state) {
    subscription_state *subscription = state;
    reception *waiter = subscription->waiter;
    if (!waiter) return;

    wf_op_wake(waiter);
    subscription->waiter = NULL;
    broadcast_state *broadcast = wf_resource_lock(subscription->broadcast, &broadcast_kind);
    if (!broadcast) return;

    /* A message that it was handed goes with it. */
    subscription->position += waiter->queued.served;
    subscription->missed += waiter->queued.served;
    wf_resource_unlock(broadcast);
}

static void revoke_subscription(void *state) {
    subscription_state *subscription = state;
    broadcast_state *broadcast = wf_resource_lock(subscription->broadcast, &broadcast_kind);
    if (!broadcast) return;

    uint64_t number = subscription->position;
    if (number < broadcast->oldest) number = broadcast->oldest;
    for (; number < broadcast->next; number++)
        (*slot(broadcast, number))->unread--;

    broadcast->subscribers--;
    trim_and_unlock(broadcast, NULL);
}

static void release_subscription(void *state, bool clean) {
    subscription_state *subscription = state;
    (void)clean;
    wf_publication_release(subscription->lent);
}

static const wf_resource_kind subscription_kind = {
    .name = "subscription",
    .dismiss = dismiss_subscriber,
    .revoke = revoke_subscription,
    .release = release_subscription,
};

wf_status wf_broadcast_subscribe(wf_broadcast broadcast, wf_subscription *subscription) {
    *subscription = (wf_subscription){0};

    subscription_state *state =
        wf_resource_make(&subscription_kind, sizeof *state, &subscription->handle);
    if (!state) return wf_fail(WF_NO_MEMORY, "subscribe to a broadcast: out of memory");

    broadcast_state *source = wf_resource_lock(broadcast.handle, &broadcast_kind);
    if (!source) {
        wf_close(*subscription);
        return wf_fail(WF_CLOSED, "subscribe to a broadcast: closed");
    }

    state->broadcast = broadcast.handle;
    state->position = source->next;
    source->subscribers++;
    wf_resource_unlock(source);
    return WF_OK;
}

static subscription_state *subscription_of(wf_subscription subscription) {
    return wf_resource_state(subscription.handle, &subscription_kind);
}

uint64_t wf_subscription_missed(wf_subscription subscription) {
    subscription_state *state = subscription_of(subscription);
    return state ? state->missed : 0;
}

/* ---- Receiving ---- */

static wf_status report_closed(void) {
    return wf_fail(WF_CLOSED, "receive from a broadcast: closed");
}

static wf_status take_from_backlog(subscription_state *subscription, wf_publication **taken) {
    broadcast_state *broadcast = wf_resource_lock(subscription->broadcast, &broadcast_kind);
    if (!broadcast) return report_closed();

    if (subscription->position < broadcast->oldest) {
        uint64_t missed = broadcast->oldest - subscription->position;
        wf_resource_unlock(broadcast);

        subscription->position += missed;
        subscription->missed += missed;
        return wf_fail(WF_LAGGED, "receive from a broadcast: fell behind, and missed %" PRIu64,
                       missed);
    }

    if (subscription->position == broadcast->next) {
        bool finished = broadcast->finished;
        wf_resource_unlock(broadcast);
        return finished ? report_closed() : WF_PENDING;
    }

    *taken = *slot(broadcast, subscription->position);
    (*taken)->unread--;
    wf_publication_retain(*taken, 1);
    trim_and_unlock(broadcast, NULL);
    return WF_OK;
}

static wf_status commit_receive(void *state) {
    reception *receive = state;
    wf_publication *taken = receive->handed;

    subscription_state *subscription = subscription_of(receive->subscription);
    if (!subscription) {
        wf_publication_release(taken);
        return report_closed();
    }

    if (!taken) {
        if (subscription->waiter)
            return wf_fail(WF_BUSY, "receive from a broadcast: another task waits on it");

        wf_status status = take_from_backlog(subscription, &taken);
        if (!taken) return status;
    }

    wf_publication_release(subscription->lent);
    subscription->lent = taken;
    subscription->waiter = NULL;
    subscription->position++;
    *receive->output = (wf_bytes){taken->data, taken->size};
    return WF_OK;
}

static void arm_receive(void *state) {
    reception *receive = state;
    subscription_state *subscription = subscription_of(receive->subscription);

    /* Another part of this same wait stands in line already. */
    if (subscription->waiter) return;

    subscription->waiter = receive;
    wf_queued_init(&receive->queued, subscription->broadcast);

    broadcast_state *broadcast = wf_resource_lock(subscription->broadcast, &broadcast_kind);
    bool must_wait = broadcast && !broadcast->finished && subscription->position == broadcast->next;
    wf_queued_arm(&receive->queued, broadcast, must_wait ? &broadcast->waiters : NULL);
}

static void withdraw_receive(void *state) {
    reception *receive = state;
    wf_queued_withdraw(receive);

    /* One that was served keeps the subscription until its commit has moved the position. */
    if (wf_op_was_claimed(receive)) return;

    subscription_state *subscription = subscription_of(receive->subscription);
    if (subscription && subscription->waiter == receive) subscription->waiter = NULL;
}

static const wf_op_kind receive_kind = {.name = "broadcast receive",
                                        .commit = commit_receive,
                                        .arm = arm_receive,
                                        .withdraw = withdraw_receive};

wf_op wf_subscription_receive(wf_subscription subscription, wf_bytes *message) {
    wf_check_output(message);

    wf_op op;
    reception *receive = wf_op_make(&receive_kind, sizeof *receive, &op);
    if (receive) *receive = (reception){.subscription = subscription, .output = message};
    return op;
}
