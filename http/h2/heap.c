/* nghttp2 frees a block without saying how large it is, so the size stands before each. */
#include "h2/heap.h"

#include <weft/memory.h>

typedef struct block {
    wf_link link;
    size_t size;
    _Alignas(max_align_t) char bytes[];
} block;

static void *allocate(size_t size, void *blocks) {
    block *made = size <= SIZE_MAX - sizeof *made ? wf_alloc(sizeof *made + size) : NULL;
    if (!made) return NULL;

    made->size = size;
    wf_list_append(blocks, &made->link);
    return made->bytes;
}

static void release(void *bytes, void *blocks) {
    (void)blocks;
    if (!bytes) return;

    block *made = WF_CONTAINER_OF(bytes, block, bytes);
    wf_list_remove(&made->link);
    wf_free(made, sizeof *made + made->size);
}

static void *allocate_zeroed(size_t count, size_t each, void *blocks) {
    size_t size;
    void *bytes = __builtin_mul_overflow(count, each, &size) ? NULL : allocate(size, blocks);
    return bytes ? memset(bytes, 0, size) : NULL;
}

static void *resize(void *old, size_t size, void *blocks) {
    void *bytes = allocate(size, blocks);
    if (!bytes || !old) return bytes;

    size_t old_size = WF_CONTAINER_OF(old, block, bytes)->size;
    memcpy(bytes, old, old_size < size ? old_size : size);
    release(old, blocks);
    return bytes;
}

nghttp2_mem wf_h2_heap_open(wf_link *blocks) {
    wf_list_init(blocks);
    return (nghttp2_mem){.mem_user_data = blocks,
                         .malloc = allocate,
                         .free = release,
                         .calloc = allocate_zeroed,
                         .realloc = resize};
}

void wf_h2_heap_close(wf_link *blocks) {
    WF_LIST_EACH (link, blocks)
        release(WF_CONTAINER_OF(link, block, link)->bytes, blocks);
}
