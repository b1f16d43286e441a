/* Spreads a listener's connections over the workers. */
#include "io/listener_queue.h"

#include <stdlib.h>

#include <weft/memory.h>

enum {
    FIRST_CAPACITY = 64
};

bool wf_listener_queue_init(wf_listener_queue *queue, const wf_runtime *runtime) {
    int count = runtime->config.workers;

    *queue = (wf_listener_queue){.desks = wf_alloc_shared((size_t)count * sizeof *queue->desks)};
    if (!queue->desks) return false;

    queue->desk_count = count;
    for (int i = 0; i < count; i++) {
        queue->desks[i] = (wf_listener_desk){.load = &runtime->workers[i]->load};
        wf_list_init(&queue->desks[i].waiters);
    }
    return true;
}

static wf_descriptor *slot(const wf_listener_queue *queue, size_t index) {
    return &queue->ring[(queue->front + index) & (queue->capacity - 1)];
}

static bool grow(wf_listener_queue *queue) {
    size_t capacity = queue->capacity ? 2 * queue->capacity : FIRST_CAPACITY;
    wf_descriptor *ring = wf_alloc_shared(capacity * sizeof *ring);
    if (!ring) return false;

    for (size_t i = 0; i < queue->count; i++)
        ring[i] = *slot(queue, i);

    free(queue->ring);
    queue->ring = ring;
    queue->capacity = capacity;
    queue->front = 0;
    return true;
}

static bool is_available(const wf_listener_desk *desk, wf_time now) {
    return !wf_list_is_empty(&desk->waiters) || now < desk->expected_until;
}

/* The index of the available desk with the least to do, or -1. */
static int least_loaded(const wf_listener_queue *queue, wf_time now) {
    int best = -1;
    size_t best_load = SIZE_MAX;

    for (int step = 1; step <= queue->desk_count; step++) {
        int index = (queue->latest + step) % queue->desk_count;
        const wf_listener_desk *desk = &queue->desks[index];
        if (!is_available(desk, now)) continue;

        size_t load = atomic_load_explicit(desk->load, memory_order_relaxed) + desk->tickets;
        if (load < best_load) {
            best = index;
            best_load = load;
        }
    }
    return best;
}

static void issue_tickets(wf_listener_queue *queue) {
    wf_time now = wf_recent();

    while (queue->tickets < queue->count) {
        int index = least_loaded(queue, now);
        if (index < 0) return;

        wf_listener_desk *desk = &queue->desks[index];
        queue->latest = index;
        queue->tickets++;
        desk->tickets++;

        if (wf_list_is_empty(&desk->waiters)) continue;
        desk->expected_until = now + WF_LISTENER_PATIENCE;
        wf_waiters_wake(&desk->waiters);
    }
}

bool wf_listener_queue_push(wf_listener_queue *queue, wf_descriptor connection) {
    if (queue->count == queue->capacity && !grow(queue)) return false;

    *slot(queue, queue->count++) = connection;
    issue_tickets(queue);
    return true;
}

bool wf_listener_queue_take(wf_listener_queue *queue, int worker, wf_descriptor *connection) {
    wf_listener_desk *desk = &queue->desks[worker];

    desk->expected_until = wf_recent() + WF_LISTENER_PATIENCE;
    issue_tickets(queue);
    if (desk->tickets == 0) return false;

    *connection = *slot(queue, 0);
    queue->front++;
    queue->count--;
    queue->tickets--;
    desk->tickets--;
    return true;
}

void wf_listener_queue_wait(wf_listener_queue *queue, int worker, wf_waiter *waiter) {
    wf_listener_desk *desk = &queue->desks[worker];

    wf_list_append(&desk->waiters, &waiter->link);
    issue_tickets(queue);
    if (desk->tickets > 0) wf_waiters_wake(&desk->waiters);
}

void wf_listener_queue_reassign(wf_listener_queue *queue) {
    wf_time now = wf_recent();

    for (int i = 0; i < queue->desk_count; i++) {
        wf_listener_desk *desk = &queue->desks[i];
        if (is_available(desk, now)) continue;

        queue->tickets -= desk->tickets;
        desk->tickets = 0;
    }
    issue_tickets(queue);
}

void wf_listener_queue_wake_all(wf_listener_queue *queue) {
    for (int i = 0; i < queue->desk_count; i++)
        wf_waiters_wake(&queue->desks[i].waiters);
}

void wf_listener_queue_destroy(wf_listener_queue *queue, const wf_io_system *system) {
    for (size_t i = 0; i < queue->count; i++)
        system->close(*slot(queue, i));

    free(queue->ring);
    free(queue->desks);
}
