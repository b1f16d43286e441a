/* Channels: a ring of items and two lines of waiters, under the resource's lock.
 *
 * Receivers wait only while the ring is empty, and senders only while it is full. Whoever finds the
 * other side waiting does that side's work too, so a served waiter never touches the channel again,
 * and a newcomer cannot overtake it. */
#include <weft/channel.h>

#include <stdlib.h>

#include <weft/memory.h>

#include "sync/wait_queue.h"
#include "task/lock.h"
#include "task/operation.h"

enum {
    PREFETCH_BYTES = 256
};

typedef struct channel_state {
    size_t item_size;
    size_t length, capacity;
    char *oldest, *vacant;
    char *ring, *ring_end;
    bool finished;
    wf_wait_queue senders, receivers;
    void (*destroy)(void *item);
} channel_state;

/* A send or a receive that may wait. */
typedef struct transfer {
    wf_queued queued;
    size_t size;
    void *item;   /* what a partner copies from or to: `held`, or a blocked thread's own memory */
    void *output; /* of a receive */
    char held[];
} transfer;

typedef enum direction {
    SEND,
    RECEIVE
} direction;

/* ---- The ring ---- */

/* Most items are a pointer or a number, for which a call of memcpy would cost more than the rest of
 * the send. */
static WF_ALWAYS_INLINE void copy_item(void *to, const void *from, size_t size) {
    if (WF_LIKELY(size == sizeof(uint64_t)))
        memcpy(to, from, sizeof(uint64_t));
    else if (size == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else if (size > 0)
        memcpy(to, from, size);
}

static inline char *step(const channel_state *channel, char **cursor) {
    char *slot = *cursor, *next = slot + channel->item_size;
    *cursor = next == channel->ring_end ? channel->ring : next;
    return slot;
}

/* The other end may have had the coming slots in its cache, and the next lock would wait for them.
 * A prefetch past the end of the ring is harmless. */
static inline char *push(channel_state *channel) {
    wf_prefetch_for_write(channel->vacant + PREFETCH_BYTES);
    channel->length++;
    return step(channel, &channel->vacant);
}

static inline char *pop(channel_state *channel) {
    __builtin_prefetch(channel->oldest + PREFETCH_BYTES);
    channel->length--;
    return step(channel, &channel->oldest);
}

/* ---- The resource ---- */

static void dismiss_waiters(void *state) {
    channel_state *channel = state;
    wf_wait_queue_wake_all(&channel->senders);
    wf_wait_queue_wake_all(&channel->receivers);
}

static void end_sending(channel_state *channel) {
    channel->finished = true;
    dismiss_waiters(channel);
}

static void release_channel(void *state, bool clean) {
    channel_state *channel = state;
    (void)clean;

    while (channel->destroy && channel->length > 0)
        channel->destroy(pop(channel));
    free(channel->ring);
}

static const wf_resource_kind channel_kind = {
    .name = "channel", .shared = true, .dismiss = dismiss_waiters, .release = release_channel};

wf_status wf_channel_open(const wf_channel_options *options, wf_channel *channel) {
    *channel = (wf_channel){0};

    size_t ring_size;
    if (__builtin_mul_overflow(options->item_size, options->capacity, &ring_size) ||
        ring_size > PTRDIFF_MAX)
        return wf_fail(WF_TOO_LARGE, "open a channel for %zu items of %zu bytes: too large",
                       options->capacity, options->item_size);

    char *ring = wf_alloc_shared(ring_size ? ring_size : 1);
    channel_state *state =
        ring ? wf_resource_make(&channel_kind, sizeof *state, &channel->handle) : NULL;
    if (!state) {
        free(ring);
        return wf_fail(WF_NO_MEMORY, "open a channel: out of memory");
    }

    state->item_size = options->item_size;
    state->capacity = options->capacity;
    state->ring = state->oldest = state->vacant = ring;
    state->ring_end = ring + ring_size;
    state->destroy = options->destroy;
    wf_wait_queue_init(&state->senders, &channel_kind, options->foreign_threads);
    wf_wait_queue_init(&state->receivers, &channel_kind, options->foreign_threads);
    return WF_OK;
}

void wf_channel_finish(wf_channel channel) {
    channel_state *state = wf_resource_lock(channel.handle, &channel_kind);
    if (!state) return;

    end_sending(state);
    wf_resource_unlock(state);
}

size_t wf_channel_length(wf_channel channel) {
    channel_state *state = wf_resource_lock(channel.handle, &channel_kind);
    if (!state) return 0;

    size_t length = state->length;
    wf_resource_unlock(state);
    return length;
}

/* ---- Moving one item ---- */

static const char *const actions[] = {"send to a channel", "receive from a channel"};

WF_NOINLINE static wf_status refuse(direction way, wf_status status, const char *cause) {
    return wf_fail(status, "%s: %s", actions[way], cause);
}

/* Unlocks a channel that `size` or the calling thread does not suit, and says which it was. */
WF_NOINLINE static wf_status refuse_misuse(channel_state *channel, direction way, size_t size) {
    size_t item_size = channel->item_size;
    wf_resource_unlock(channel);

    if (size == item_size) return refuse(way, WF_INVALID, "not opened for foreign threads");
    return wf_fail(WF_INVALID, "%s: its items have %zu bytes, not %zu", actions[way], item_size,
                   size);
}

static WF_ALWAYS_INLINE wf_status put(channel_state *channel, const void *item,
                                      transfer **receiver) {
    if (channel->finished) return WF_CLOSED;

    *receiver = (transfer *)wf_wait_queue_claim(&channel->receivers);
    if (!*receiver && channel->length == channel->capacity) return WF_PENDING;

    copy_item(*receiver ? (*receiver)->item : push(channel), item, channel->item_size);
    return WF_OK;
}

static WF_ALWAYS_INLINE wf_status take(channel_state *channel, void *item, transfer **sender) {
    size_t size = channel->item_size;
    *sender = (transfer *)wf_wait_queue_claim(&channel->senders);

    if (channel->length > 0) {
        copy_item(item, pop(channel), size);
        if (*sender) copy_item(push(channel), (*sender)->item, size);
    } else if (*sender) {
        copy_item(item, (*sender)->item, size);
    } else {
        return channel->finished ? WF_CLOSED : WF_PENDING;
    }
    return WF_OK;
}

/* Sends or receives if that needs no wait, or else gives WF_PENDING; and unlocks. */
static WF_ALWAYS_INLINE wf_status exchange(channel_state *channel, direction way, void *item,
                                           size_t size) {
    if (WF_UNLIKELY(size != channel->item_size || (!wf_this_worker && !channel->senders.external)))
        return refuse_misuse(channel, way, size);

    transfer *partner = NULL;
    wf_status status = way == SEND ? put(channel, item, &partner) : take(channel, item, &partner);
    wf_resource_unlock(channel);

    if (partner) wf_queued_deliver(&partner->queued);
    return status == WF_CLOSED ? refuse(way, WF_CLOSED, "closed") : status;
}

WF_NOINLINE static wf_status exchange_send(channel_state *channel, void *item, size_t size) {
    return exchange(channel, SEND, item, size);
}

WF_NOINLINE static wf_status exchange_receive(channel_state *channel, void *item, size_t size) {
    return exchange(channel, RECEIVE, item, size);
}

WF_NOINLINE static wf_status attempt(wf_handle handle, direction way, void *item, size_t size) {
    channel_state *channel = wf_handle_lock(handle, &channel_kind);
    return channel ? exchange(channel, way, item, size) : refuse(way, WF_CLOSED, "closed");
}

static inline bool has_slot(const channel_state *channel, direction way) {
    return way == SEND ? channel->length < channel->capacity : channel->length > 0;
}

static inline wf_wait_queue *partners(channel_state *channel, direction way) {
    return way == SEND ? &channel->receivers : &channel->senders;
}

/* attempt() on a worker. A busy channel mostly moves a word to or from its ring, while nobody
 * waits; that way calls nothing, and so saves no registers. */
static WF_ALWAYS_INLINE wf_status attempt_quickly(wf_handle handle, direction way, void *item,
                                                  size_t size) {
    channel_state *channel = wf_handle_try_lock(handle, &channel_kind);
    if (WF_UNLIKELY(!channel)) return attempt(handle, way, item, size);

    if (size != sizeof(uint64_t) || channel->item_size != sizeof(uint64_t) ||
        !has_slot(channel, way) || !wf_list_is_empty(&partners(channel, way)->waiters) ||
        (way == SEND && channel->finished))
        return (way == SEND ? exchange_send : exchange_receive)(channel, item, size);

    if (way == SEND) {
        memcpy(push(channel), item, sizeof(uint64_t));
    } else {
        memcpy(item, pop(channel), sizeof(uint64_t));
    }
    wf_handle_unlock(handle);
    return WF_OK;
}

/* The line to wait in; or NULL if an attempt would no longer be pending. */
static inline wf_wait_queue *line_to_join(channel_state *channel, direction way) {
    if (!channel || channel->finished) return NULL;

    if (has_slot(channel, way) || wf_wait_queue_has_partner(partners(channel, way))) return NULL;
    return way == SEND ? &channel->senders : &channel->receivers;
}

/* ---- Tasks ---- */

static WF_ALWAYS_INLINE void arm(transfer *waiter, direction way) {
    channel_state *channel = wf_handle_lock(waiter->queued.source, &channel_kind);
    waiter->item = waiter->held;
    wf_queued_arm(&waiter->queued, channel, line_to_join(channel, way));
}

static void arm_send(void *state) {
    arm(state, SEND);
}

static void arm_receive(void *state) {
    arm(state, RECEIVE);
}

static wf_status commit_send(void *state) {
    transfer *send = state;
    if (send->queued.served) return WF_OK;

    return attempt_quickly(send->queued.source, SEND, send->held, send->size);
}

static wf_status commit_receive(void *state) {
    transfer *receive = state;
    if (!receive->queued.served)
        return attempt_quickly(receive->queued.source, RECEIVE, receive->output, receive->size);

    copy_item(receive->output, receive->held, receive->size);
    return WF_OK;
}

static const wf_op_kind send_kind = {
    .name = "channel send", .commit = commit_send, .arm = arm_send, .withdraw = wf_queued_withdraw};

static const wf_op_kind receive_kind = {.name = "channel receive",
                                        .commit = commit_receive,
                                        .arm = arm_receive,
                                        .withdraw = wf_queued_withdraw};

static WF_ALWAYS_INLINE wf_op fill_transfer(wf_worker *worker, wf_channel channel, direction way,
                                            void *item, size_t size) {
    wf_op op;
    transfer *made = wf_op_revive(worker, way == SEND ? &send_kind : &receive_kind, &op);
    wf_queued_init(&made->queued, channel.handle);
    made->size = size;

    if (way == SEND) {
        copy_item(made->held, item, size);
    } else {
        made->output = item;
    }
    return op;
}

WF_NOINLINE static wf_op make_afresh(wf_channel channel, void *item, size_t size, direction way) {
    wf_worker *worker = wf_worker_required();
    if (!wf_op_provide_spent(worker, sizeof(transfer) + size)) return wf_op_constant(WF_NO_MEMORY);
    return fill_transfer(worker, channel, way, item, size);
}

/* The usual way calls nothing, and so saves no registers. */
static WF_ALWAYS_INLINE wf_op make_transfer(wf_channel channel, direction way, void *item,
                                            size_t size) {
    wf_worker *worker = wf_this_worker;
    if (WF_UNLIKELY(!worker || !wf_op_has_spent(worker, sizeof(transfer) + size)))
        return make_afresh(channel, item, size, way);
    return fill_transfer(worker, channel, way, item, size);
}

wf_op wf_channel_send_sized(wf_channel channel, const void *item, size_t size) {
    return make_transfer(channel, SEND, (void *)item, size);
}

wf_op wf_channel_receive_sized(wf_channel channel, void *item, size_t size) {
    wf_check_output(item);
    return make_transfer(channel, RECEIVE, item, size);
}

/* ---- Any thread ---- */

static wf_status try_transfer(wf_channel channel, direction way, void *item, size_t size) {
    wf_status status = attempt(channel.handle, way, item, size);
    return status == WF_PENDING ? WF_WOULD_BLOCK : status;
}

wf_status wf_channel_try_send_sized(wf_channel channel, const void *item, size_t size) {
    return try_transfer(channel, SEND, (void *)item, size);
}

wf_status wf_channel_try_receive_sized(wf_channel channel, void *item, size_t size) {
    return try_transfer(channel, RECEIVE, item, size);
}

static wf_status block(wf_channel channel, direction way, void *item, size_t size,
                       wf_duration limit) {
    if (wf_this_worker) return refuse(way, WF_INVALID, "a worker must not block");

    transfer waiter = {.queued.source = channel.handle, .item = item};
    for (bool waited = false;;) {
        wf_status status = try_transfer(channel, way, item, size);
        if (status != WF_WOULD_BLOCK) return status;

        /* A thread is woken unserved only for the channel's end, which that attempt would see. */
        if (waited) return refuse(way, WF_TIMED_OUT, "timed out");

        channel_state *state = wf_resource_lock(channel.handle, &channel_kind);
        wf_wait_queue *line = line_to_join(state, way);
        if (line) {
            if (wf_queued_block(&waiter.queued, state, line, limit)) return WF_OK;
            waited = true;
        } else if (state) {
            wf_resource_unlock(state);
        }
    }
}

wf_status wf_channel_blocking_send_sized(wf_channel channel, const void *item, size_t size,
                                         wf_duration limit) {
    return block(channel, SEND, (void *)item, size, limit);
}

wf_status wf_channel_blocking_receive_sized(wf_channel channel, void *item, size_t size,
                                            wf_duration limit) {
    return block(channel, RECEIVE, item, size, limit);
}
