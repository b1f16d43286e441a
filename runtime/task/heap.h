/* A worker's heap: free lists by size, carved from aligned chunks.
 *
 * Nodes have chunks of their own, which hold nothing else until the run ends. So the first word of
 * a block that was once a node is always a node's generation, and a stale handle can read it. */
#ifndef WF_TASK_HEAP_H
#define WF_TASK_HEAP_H

#include <weft/base.h>

#include "os/compiler.h"
#include "os/sanitizer.h"

enum {
    WF_HEAP_CHUNK_BYTES = 64 * 1024,

    /* Sizes up to the first go in steps of the second; larger ones go by quarters of a doubling. */
    WF_HEAP_FINE_BYTES = 512,
    WF_HEAP_STEP_BYTES = 8,
    WF_HEAP_LARGEST_BYTES = WF_HEAP_FINE_BYTES << 21,
    WF_HEAP_CLASSES = WF_HEAP_FINE_BYTES / WF_HEAP_STEP_BYTES + 1 + 4 * 21
};

/* The first word is left alone, for the sake of nodes. */
typedef struct wf_heap_block {
    uint64_t kept;
    struct wf_heap_block *next;
} wf_heap_block;

typedef struct wf_heap_pool {
    wf_heap_block *free;
    char *unused, *unused_end; /* the part of the newest chunk that was never handed out */
} wf_heap_pool;

/* At the start of every chunk, so that a block's address tells where it belongs. */
typedef struct wf_heap_chunk {
    struct wf_worker *worker;
    wf_heap_pool *pool;
    size_t block_size;
} wf_heap_chunk;

typedef struct wf_heap {
    size_t fail_in; /* see wf_fail_allocation() */
    wf_heap_pool nodes[WF_HEAP_CLASSES];
    wf_heap_pool blocks[WF_HEAP_CLASSES];
    size_t pools_begun;
    struct wf_heap_mapping *mappings;
    char *spare, *spare_end; /* the chunks of the newest mapping that no pool has yet */
} wf_heap;

static inline wf_heap_chunk *wf_heap_chunk_of(const void *block) {
    return (wf_heap_chunk *)((char *)block - (uintptr_t)block % WF_HEAP_CHUNK_BYTES);
}

/* The slow paths of the functions below. */
size_t wf_heap_coarse_class(size_t size);
void *wf_heap_carve(wf_heap *heap, wf_heap_pool *pool, size_t size);

static inline bool wf_heap_must_fail(wf_heap *heap) {
    return WF_UNLIKELY(heap->fail_in) && --heap->fail_in == 0;
}

/* A block from `pools`, which is the heap's `nodes` or `blocks`; or NULL. A node whose size is a
 * multiple of 16 starts 8 bytes past one. */
static inline void *wf_heap_take(wf_heap *heap, wf_heap_pool *pools, size_t size) {
    if (wf_heap_must_fail(heap) || WF_UNLIKELY(size > WF_HEAP_LARGEST_BYTES)) return NULL;

    wf_heap_pool *pool = pools + (WF_LIKELY(size <= WF_HEAP_FINE_BYTES)
                                      ? (size + WF_HEAP_STEP_BYTES - 1) / WF_HEAP_STEP_BYTES
                                      : wf_heap_coarse_class(size));
    wf_heap_block *block = pool->free;
    if (WF_UNLIKELY(!block)) return wf_heap_carve(heap, pool, size);

    WF_UNPOISON(block, size);
    pool->free = block->next;
    return block;
}

/* Whether `block` is of the fine class that `size` belongs to. */
static inline bool wf_heap_block_suits(const void *block, size_t size) {
    size_t rounded = (size + WF_HEAP_STEP_BYTES - 1) & ~(size_t)(WF_HEAP_STEP_BYTES - 1);
    return wf_heap_chunk_of(block)->block_size == rounded;
}

static inline void wf_heap_return(void *memory) {
    wf_heap_block *block = memory;
    const wf_heap_chunk *chunk = wf_heap_chunk_of(block);

    block->next = chunk->pool->free;
    chunk->pool->free = block;
    WF_POISON(&block->next, chunk->block_size - sizeof block->kept);
}

/* Gives all its memory back to the system. */
void wf_heap_destroy(wf_heap *heap);

#endif
