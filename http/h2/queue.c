/* A queue of buffers. Each is filled before the next, so tiny frames cost no more than large. */
#include "h2/queue.h"

#include "message/syntax.h"

static void fill(wf_buffer *buffer, wf_bytes data) {
    memcpy(buffer->data + buffer->size, data.data, data.size);
    buffer->size += data.size;
}

bool wf_h2_queue_append(wf_h2_queue *queue, wf_bytes data) {
    wf_buffer *last = queue->last;
    size_t room = last ? (size_t)(last->end - last->data) - last->size : 0;
    size_t fitting = data.size < room ? data.size : room;

    if (fitting < data.size) {
        wf_buffer *rest = wf_buffer_make(data.size - fitting);
        if (!rest) return false;

        fill(rest, wf_skip(data, fitting));
        *(last ? &last->next : &queue->first) = rest;
        queue->last = rest;
    }
    if (last && fitting > 0) fill(last, (wf_bytes){data.data, fitting});

    queue->size += data.size;
    return true;
}

void wf_h2_queue_borrow(wf_h2_queue *queue, wf_bytes data, void (*release)(void *), void *context) {
    *queue =
        (wf_h2_queue){.size = data.size, .borrowed = data, .release = release, .context = context};
}

wf_buffer *wf_h2_queue_pop(wf_h2_queue *queue) {
    wf_buffer *buffer = queue->first;
    queue->first = buffer->next;
    if (!queue->first) queue->last = NULL;

    queue->size -= buffer->size;
    return buffer;
}

void wf_h2_queue_drop(wf_h2_queue *queue, size_t size) {
    queue->size -= size;

    if (queue->borrowed.size > 0) {
        queue->borrowed = wf_skip(queue->borrowed, size);
        if (queue->borrowed.size == 0 && queue->release) queue->release(queue->context);
        return;
    }

    queue->first->data += size;
    queue->first->size -= size;
    if (queue->first->size == 0) wf_buffer_free(wf_h2_queue_pop(queue));
}
