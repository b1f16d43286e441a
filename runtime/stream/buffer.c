/* Buffers, and each thread's cache of them.
 *
 * A buffer is one allocation: the header, then the storage. The cache is a stack for each of a few
 * sizes, so the buffer that is used next is the one most likely to be in the processor's cache.
 *
 * The latest few of any larger size are kept too. malloc() gives their pages back to the system,
 * and faulting those in again costs more than the copy that fills them.
 *
 * A trim frees what has lain unused since the one before, so a cache follows the present need
 * rather than the highest there has been. */
#include <stdlib.h>

#include <weft/memory.h>

#include "os/compiler.h"
#include "os/sanitizer.h"
#include "stream/buffer_cache.h"

static const struct {
    size_t capacity;
    size_t most_kept;
} sizes[] = {
    {512, 256}, {4096, 256}, {WF_BUFFER_RECEIVE_CAPACITY, 256}, {WF_BUFFER_BULK_CAPACITY, 64}};

enum {
    SIZE_COUNT = WF_COUNT_OF(sizes),

    MOST_LARGE_KEPT = 32,
    MOST_LARGE_BYTES = 32 * 1024 * 1024
};

#define TRIM_INTERVAL WF_SECONDS(1)

static _Thread_local wf_time next_trim;

static _Thread_local struct shelf {
    wf_buffer *top;
    size_t count;
    size_t unused; /* the least count since the last trim */
} shelves[SIZE_COUNT];

static _Thread_local struct {
    size_t count, bytes;
    size_t unused; /* those at the front that were there at the last trim */
    struct large_place {
        wf_buffer *buffer;
        size_t capacity;
    } places[MOST_LARGE_KEPT]; /* the oldest first */
} large;

/* The smallest size that holds `capacity`, or SIZE_COUNT. */
static size_t size_index(size_t capacity) {
    size_t index = 0;
    while (index < SIZE_COUNT && sizes[index].capacity < capacity)
        index++;
    return index;
}

static wf_buffer *make_empty(wf_buffer *buffer, size_t capacity) {
    char *storage = (char *)(buffer + 1);
    *buffer = (wf_buffer){.data = storage, .end = storage + capacity};
    return buffer;
}

/* ---- Large buffers ---- */

static wf_buffer *take_large_at(size_t index) {
    struct large_place place = large.places[index];
    large.count--;
    large.unused -= index < large.unused;
    large.bytes -= place.capacity;
    memmove(&large.places[index], &large.places[index + 1], (large.count - index) * sizeof place);

    WF_UNPOISON(place.buffer, sizeof(wf_buffer) + place.capacity);
    return make_empty(place.buffer, place.capacity);
}

/* The latest that is large enough, and wastes no more than half of itself; or NULL. */
static wf_buffer *take_large(size_t capacity) {
    for (size_t index = large.count; index-- > 0;) {
        size_t kept = large.places[index].capacity;
        if (kept >= capacity && kept / 2 <= capacity) return take_large_at(index);
    }
    return NULL;
}

static WF_NOINLINE void keep_large(wf_buffer *buffer, size_t capacity) {
    if (capacity > MOST_LARGE_BYTES) {
        free(buffer);
        return;
    }

    while (large.count == MOST_LARGE_KEPT || large.bytes + capacity > MOST_LARGE_BYTES)
        free(take_large_at(0));

    large.places[large.count++] = (struct large_place){buffer, capacity};
    large.bytes += capacity;
    WF_POISON(buffer, sizeof *buffer + capacity);
}

/* ---- Any buffer ---- */

static wf_buffer *take(size_t index) {
    struct shelf *shelf = &shelves[index];
    wf_buffer *buffer = shelf->top;
    if (!buffer) return NULL;

    WF_UNPOISON(buffer, sizeof *buffer + sizes[index].capacity);
    shelf->top = buffer->next;
    if (--shelf->count < shelf->unused) shelf->unused = shelf->count;
    return make_empty(buffer, sizes[index].capacity);
}

wf_buffer *wf_buffer_cache_take(size_t capacity) {
    size_t index = size_index(capacity);
    return index < SIZE_COUNT ? take(index) : NULL;
}

wf_buffer *wf_buffer_make(size_t capacity) {
    size_t index = size_index(capacity);
    wf_buffer *kept = index < SIZE_COUNT ? take(index) : take_large(capacity);
    if (kept) return kept;

    if (index < SIZE_COUNT) capacity = sizes[index].capacity;
    if (capacity > PTRDIFF_MAX - sizeof(wf_buffer)) return NULL;

    wf_buffer *buffer = wf_alloc_shared(sizeof *buffer + capacity);
    return buffer ? make_empty(buffer, capacity) : NULL;
}

void wf_buffer_free(wf_buffer *buffer) {
    if (!buffer) return;

    size_t capacity = (size_t)(buffer->end - (char *)(buffer + 1));
    size_t index = size_index(capacity);
    if (index == SIZE_COUNT) {
        keep_large(buffer, capacity);
        return;
    }
    if (shelves[index].count == sizes[index].most_kept) {
        free(buffer);
        return;
    }

    buffer->next = shelves[index].top;
    shelves[index].top = buffer;
    shelves[index].count++;

    /* The link stays readable, because the leak checker follows no poisoned pointer. */
    WF_POISON(&buffer->data, sizeof *buffer - offsetof(wf_buffer, data) + capacity);
}

void wf_buffer_release(void *buffer) {
    wf_buffer_free(buffer);
}

/* ---- Giving back ---- */

static void trim(void) {
    for (size_t index = 0; index < SIZE_COUNT; index++) {
        struct shelf *shelf = &shelves[index];
        for (size_t spare = shelf->unused; spare > 0; spare--)
            free(take(index));
        shelf->unused = shelf->count;
    }

    while (large.unused > 0)
        free(take_large_at(0));
    large.unused = large.count;
}

static bool is_empty(void) {
    for (size_t index = 0; index < SIZE_COUNT; index++) {
        if (shelves[index].count > 0) return false;
    }
    return large.count == 0;
}

wf_duration wf_buffer_cache_tend(wf_time now, wf_duration timeout) {
    if (WF_UNLIKELY(now >= next_trim)) {
        trim();
        next_trim = now + TRIM_INTERVAL;
    }
    return timeout <= next_trim - now || is_empty() ? timeout : next_trim - now;
}

/* Nothing is used between the two, so the second frees all that the first left. */
void wf_buffer_cache_clear(void) {
    trim();
    trim();
    next_trim = 0;
}
