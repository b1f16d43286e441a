/* A broadcast's message: one copy of its bytes, counted across threads. */
#ifndef WF_SYNC_PUBLICATION_H
#define WF_SYNC_PUBLICATION_H

#include <weft/base.h>

typedef struct wf_publication {
    _Atomic size_t references;
    size_t size;
    size_t unread; /* by how many subscribers; under the broadcast's lock */
    struct wf_publication *next_dropped;
    _Alignas(max_align_t) char data[];
} wf_publication;

/* Joins `parts`, which come to `size` bytes, with one reference. NULL if there is no memory. */
wf_publication *wf_publication_make(const wf_bytes *parts, size_t count, size_t size);

void wf_publication_retain(wf_publication *message, size_t count);

/* Both take NULL. A chain runs through `next_dropped`. */
void wf_publication_release(wf_publication *message);
void wf_publication_release_chain(wf_publication *first);

#endif
