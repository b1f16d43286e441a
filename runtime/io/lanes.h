/* The bookkeeping of sockets, lanes and events that every back end shares.
 *
 * `submit` only notes a command in its socket and puts the socket in a queue, which is why it
 * cannot fail. `wait` visits the queue and does the work.
 *
 * Inside a driver the outcome of a call is a *result*: a count or a descriptor, or else an errno
 * value, negated. */
#ifndef WF_IO_LANES_H
#define WF_IO_LANES_H

#include <assert.h>

#include "io/driver.h"

typedef enum wf_direction {
    WF_INBOUND,
    WF_OUTBOUND
} wf_direction;

typedef struct wf_lane {
    uint8_t action; /* a wf_io_action */
    bool busy : 1;
    bool cancelled : 1;
    bool started : 1; /* the driver has handed the command to the kernel */
    uint8_t step : 2; /* for the driver to use; 0 at first */
} wf_lane;

/* Credit is counted coarsely, so that it fits in bytes that a socket has anyway. */
#define WF_CREDIT_UNIT_BYTES 128

/* The start of a back end's view of a socket. */
typedef struct wf_laned_socket {
    wf_io_socket base;
    struct wf_laned_socket *next; /* in the queue */
    union {                       /* what the outbound command named */
        const wf_address *address;
        const wf_buffer *buffers;
    };
    wf_lane lanes[2];
    uint16_t credit;     /* what a receive may still bring, in WF_CREDIT_UNIT_BYTES */
    uint8_t last_action; /* WF_IO_CLOSE or WF_IO_FORGET, once `ending` */
    bool ending : 1;
    bool abort : 1;
    bool accepts_singly : 1; /* a poll, then a plain system call */
    bool queued : 1;
    bool in_bulk : 1; /* its latest receive was long, so the next should have a large buffer */
} wf_laned_socket;

/* The sockets that need a visit, oldest first. The zero value is empty. */
typedef struct wf_socket_queue {
    wf_laned_socket *front, *back;
    size_t length;
} wf_socket_queue;

/* The part of a caller's array of events that is still to be filled. */
typedef struct wf_batch {
    wf_io_event *next, *end;
} wf_batch;

static inline void wf_socket_queue_add(wf_socket_queue *queue, wf_laned_socket *socket) {
    if (socket->queued) return;

    socket->queued = true;
    if (queue->length++ == 0)
        queue->front = socket;
    else
        queue->back->next = socket;
    queue->back = socket;
}

/* The queue must not be empty. */
static inline wf_laned_socket *wf_socket_queue_take(wf_socket_queue *queue) {
    wf_laned_socket *socket = queue->front;
    queue->front = socket->next;
    queue->length--;
    socket->queued = false;
    return socket;
}

static inline bool wf_batch_is_full(const wf_batch *batch) {
    return batch->next == batch->end;
}

/* Adds a successful event to a batch that has room, for the caller to complete. */
static inline wf_io_event *wf_batch_add(wf_batch *batch, wf_laned_socket *socket, uint8_t action,
                                        bool more) {
    assert(!wf_batch_is_full(batch));
    *batch->next = (wf_io_event){.socket = &socket->base, .action = action, .more = more};
    return batch->next++;
}

static inline size_t wf_receive_capacity(const wf_laned_socket *socket) {
    return socket->in_bulk ? WF_BUFFER_BULK_CAPACITY : WF_BUFFER_RECEIVE_CAPACITY;
}

static inline void wf_charge_credit(wf_laned_socket *socket, size_t size) {
    size_t cost = (size + WF_CREDIT_UNIT_BYTES - 1) / WF_CREDIT_UNIT_BYTES;
    socket->credit = cost < socket->credit ? (uint16_t)(socket->credit - cost) : 0;
}

/* Adds the event of `size` bytes that came into `buffer`, and charges them to the credit. */
static inline void wf_batch_add_received(wf_batch *batch, wf_laned_socket *socket,
                                         wf_buffer *buffer, size_t size) {
    wf_charge_credit(socket, size);
    socket->in_bulk = size >= WF_BUFFER_RECEIVE_CAPACITY;

    buffer->size = size;
    wf_batch_add(batch, socket, WF_IO_RECEIVE, true)->buffer = buffer;
}

/* The same for a chain of datagrams. */
static inline void wf_batch_add_datagrams(wf_batch *batch, wf_laned_socket *socket,
                                          wf_buffer *chain) {
    for (const wf_buffer *datagram = chain; datagram; datagram = datagram->next)
        wf_charge_credit(socket, WF_IO_DATAGRAM_OVERHEAD_BYTES + datagram->size);

    wf_batch_add(batch, socket, WF_IO_RECEIVE_DATAGRAMS, true)->buffer = chain;
}

/* `result` is below 0. */
static inline void wf_event_fail(wf_io_event *event, intptr_t result) {
    event->error = (int)-result;
    event->status = (int16_t)wf_status_from_errno(event->error);
}

static inline bool wf_lanes_are_free(const wf_laned_socket *socket) {
    return !socket->lanes[WF_INBOUND].busy && !socket->lanes[WF_OUTBOUND].busy;
}

/* Notes any command but WF_IO_HALF_CLOSE in its socket, and queues the socket. */
void wf_lanes_submit(wf_socket_queue *queue, const wf_io_command *command);

/* Frees a lane, and adds its last event to a batch that has room. */
void wf_lane_end(wf_laned_socket *socket, wf_direction direction, intptr_t result, wf_batch *batch);

#endif
