/* The bytes of a body that wait for a reader, or for the peer's window. */
#ifndef WF_H2_QUEUE_H
#define WF_H2_QUEUE_H

#include <weft/buffer.h>
#include <weft/status.h>

/* The zero value is an empty queue. */
typedef struct wf_h2_queue {
    size_t size;

    /* These come first, and stay where their owner keeps them. */
    wf_bytes borrowed;
    void (*release)(void *context);
    void *context;

    wf_buffer *first, *last;
} wf_h2_queue;

/* Adds a copy of `data`, all or nothing. False if there is no memory. */
bool wf_h2_queue_append(wf_h2_queue *queue, wf_bytes data);

/* Puts `data`, which is not empty, in an empty queue by reference. `release` may be NULL. */
void wf_h2_queue_borrow(wf_h2_queue *queue, wf_bytes data, void (*release)(void *), void *context);

/* The first run of bytes, of a queue that is not empty. */
static inline wf_bytes wf_h2_queue_front(const wf_h2_queue *queue) {
    if (queue->borrowed.size > 0) return queue->borrowed;
    return (wf_bytes){queue->first->data, queue->first->size};
}

/* Drops the first `size` bytes of that run. */
void wf_h2_queue_drop(wf_h2_queue *queue, size_t size);

/* Hands over the first buffer of a queue that has only copies, and is not empty. */
wf_buffer *wf_h2_queue_pop(wf_h2_queue *queue);

static inline void wf_h2_queue_clear(wf_h2_queue *queue) {
    while (queue->size > 0)
        wf_h2_queue_drop(queue, wf_h2_queue_front(queue).size);
}

#endif
