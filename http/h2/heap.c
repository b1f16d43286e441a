/* nghttp2 frees a block without saying how large it is, so the size stands before each. */
#include "h2/heap.h"

#include <weft/memory.h>

typedef struct block {
    size_t size;
    _Alignas(max_align_t) char bytes[];
} block;

static void *allocate(size_t size, void *unused) {
    (void)unused;
    block *made = size <= SIZE_MAX - sizeof *made ? wf_alloc(sizeof *made + size) : NULL;
    if (!made) return NULL;

    made->size = size;
    return made->bytes;
}

static void release(void *bytes, void *unused) {
    (void)unused;
    if (!bytes) return;

    block *made = WF_CONTAINER_OF(bytes, block, bytes);
    wf_free(made, sizeof *made + made->size);
}

static void *allocate_zeroed(size_t count, size_t each, void *unused) {
    size_t size;
    void *bytes = __builtin_mul_overflow(count, each, &size) ? NULL : allocate(size, unused);
    return bytes ? memset(bytes, 0, size) : NULL;
}

static void *resize(void *old, size_t size, void *unused) {
    void *bytes = allocate(size, unused);
    if (!bytes || !old) return bytes;

    size_t old_size = WF_CONTAINER_OF(old, block, bytes)->size;
    memcpy(bytes, old, old_size < size ? old_size : size);
    release(old, unused);
    return bytes;
}

nghttp2_mem wf_h2_heap(void) {
    return (nghttp2_mem){
        .malloc = allocate, .free = release, .calloc = allocate_zeroed, .realloc = resize};
}
