/* The counted messages of a broadcast. */
#include "sync/publication.h"

#include <stdatomic.h>
#include <stdlib.h>

#include <weft/broadcast.h>
#include <weft/memory.h>

wf_publication *wf_publication_make(const wf_bytes *parts, size_t count, size_t size) {
    wf_publication *message = wf_alloc_shared(sizeof *message + size + 1);
    if (!message) return NULL;

    atomic_init(&message->references, 1);
    message->size = 0;
    for (size_t i = 0; i < count; i++) {
        if (parts[i].size > 0) memcpy(message->data + message->size, parts[i].data, parts[i].size);
        message->size += parts[i].size;
    }
    message->data[size] = '\0';
    return message;
}

void wf_publication_retain(wf_publication *message, size_t count) {
    atomic_fetch_add_explicit(&message->references, count, memory_order_relaxed);
}

/* Acquire and release, so that every reader has finished before the last one frees it. */
void wf_publication_release(wf_publication *message) {
    if (message && atomic_fetch_sub_explicit(&message->references, 1, memory_order_acq_rel) == 1)
        free(message);
}

void wf_publication_release_chain(wf_publication *first) {
    for (wf_publication *next; first; first = next) {
        next = first->next_dropped;
        wf_publication_release(first);
    }
}

void wf_broadcast_retain(const void *data) {
    wf_publication_retain(WF_CONTAINER_OF(data, wf_publication, data), 1);
}

void wf_broadcast_release(void *data) {
    wf_publication_release(WF_CONTAINER_OF(data, wf_publication, data));
}
