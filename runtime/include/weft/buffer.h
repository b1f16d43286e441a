/* Buffers: the pieces that a stream's bytes travel in, between the driver and a task. */
#ifndef WF_BUFFER_H
#define WF_BUFFER_H

#include <weft/base.h>

WF_PUBLIC_BEGIN

/* What a driver receives into: the second while a peer keeps the first full. */
#define WF_BUFFER_RECEIVE_CAPACITY 16384
#define WF_BUFFER_BULK_CAPACITY 65536

/* A run of bytes, and the room after it. */
typedef struct wf_buffer {
    struct wf_buffer *next; /* for whoever holds it */
    char *data;             /* the first byte that is still wanted */
    size_t size;
    char *end; /* of the storage: bytes can be appended up to here */
} wf_buffer;

/* An empty buffer with room for at least `capacity` bytes, or NULL. Each thread keeps a few of the
 * usual sizes, and a buffer may be freed on another thread than made it. */
wf_buffer *wf_buffer_make(size_t capacity);
void wf_buffer_free(wf_buffer *buffer);

/* wf_buffer_free(), as the `release` of a write by reference. */
void wf_buffer_release(void *buffer);

WF_PUBLIC_END

#endif
