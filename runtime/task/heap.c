/* The worker's heap: growing it, and the public allocator. */
#include "task/heap.h"

#include <stdlib.h>

#include <weft/memory.h>

#include "os/pages.h"
#include "task/worker.h"

enum {
    MAPPING_BYTES = 16 * WF_HEAP_CHUNK_BYTES,
    FINE_BITS = 9,
    BLOCK_ALIGNMENT = 16,

    /* Where a chunk's first block starts. A node is placed so that a task's frame is aligned. */
    FIRST_NODE_OFFSET = 56,
    FIRST_BLOCK_OFFSET = 64,

    /* A processor tells loads from earlier stores, and picks a cache set, by the place in a page.
     */
    ALIASING_BYTES = 4096,
    STAGGER_BYTES = 25 * 64,

    /* Larger blocks come from malloc(), which can give them back to the system. */
    LARGEST_POOLED_BLOCK = 8192
};

_Static_assert(WF_HEAP_FINE_BYTES == 1 << FINE_BITS, "the classes meet");
_Static_assert((int)WF_HEAP_CHUNK_BYTES == (int)WF_PAGES_ALIGNMENT, "pages start chunks");

typedef struct wf_heap_mapping {
    struct wf_heap_mapping *next;
    void *pages;
    size_t size;
} wf_heap_mapping;

static size_t round_up(size_t size, size_t step) {
    return (size + step - 1) / step * step;
}

static int top_bit(size_t size) {
    return 63 - __builtin_clzll(size);
}

size_t wf_heap_coarse_class(size_t size) {
    int bit = top_bit(size - 1);
    size_t quarter = (size - 1) >> (bit - 2) & 3;
    return WF_HEAP_FINE_BYTES / WF_HEAP_STEP_BYTES + 1 + 4 * (size_t)(bit - FINE_BITS) + quarter;
}

static size_t block_size_for(size_t size) {
    if (size <= WF_HEAP_FINE_BYTES) return round_up(size, WF_HEAP_STEP_BYTES);
    return round_up(size, (size_t)1 << (top_bit(size - 1) - 2));
}

static char *map(wf_heap *heap, size_t size) {
    wf_heap_mapping *mapping = malloc(sizeof *mapping);
    void *pages = mapping ? wf_pages_map(size) : NULL;
    if (!pages) {
        free(mapping);
        return NULL;
    }

    *mapping = (wf_heap_mapping){heap->mappings, pages, size};
    heap->mappings = mapping;
    WF_POISON(pages, size);
    return pages;
}

/* A block too large for one chunk has a longer one to itself. */
static char *take_chunk(wf_heap *heap, size_t size) {
    if (size > WF_HEAP_CHUNK_BYTES) return map(heap, size);

    if (heap->spare == heap->spare_end) {
        char *pages = map(heap, MAPPING_BYTES);
        if (!pages) return NULL;
        heap->spare = pages;
        heap->spare_end = pages + MAPPING_BYTES;
    }

    heap->spare += size;
    return heap->spare - size;
}

/* The first blocks of each pool are its busiest. At one offset they would be mistaken for each
 * other, so each pool starts at its own. */
static size_t first_offset(wf_heap *heap, const wf_heap_pool *pool) {
    size_t offset = pool < heap->nodes + WF_HEAP_CLASSES ? FIRST_NODE_OFFSET : FIRST_BLOCK_OFFSET;
    return pool->unused ? offset : offset + heap->pools_begun++ * STAGGER_BYTES % ALIASING_BYTES;
}

static bool grow(wf_heap *heap, wf_heap_pool *pool, size_t block_size) {
    size_t offset = first_offset(heap, pool);
    size_t size = round_up(offset + block_size, WF_HEAP_CHUNK_BYTES);
    char *memory = take_chunk(heap, size);
    if (!memory) return false;

    WF_UNPOISON(memory, sizeof(wf_heap_chunk));
    *wf_heap_chunk_of(memory) =
        (wf_heap_chunk){WF_CONTAINER_OF(heap, wf_worker, heap), pool, block_size};
    pool->unused = memory + offset;
    pool->unused_end = memory + size;
    return true;
}

void *wf_heap_carve(wf_heap *heap, wf_heap_pool *pool, size_t size) {
    size_t block_size = block_size_for(size);
    if ((size_t)(pool->unused_end - pool->unused) < block_size && !grow(heap, pool, block_size)) {
        return NULL;
    }

    void *block = pool->unused;
    pool->unused += block_size;
    WF_UNPOISON(block, size);
    return block;
}

void wf_heap_destroy(wf_heap *heap) {
    while (heap->mappings) {
        wf_heap_mapping *mapping = heap->mappings;
        heap->mappings = mapping->next;

        WF_UNPOISON(mapping->pages, mapping->size);
        wf_pages_unmap(mapping->pages, mapping->size);
        free(mapping);
    }
}

void *wf_alloc(size_t size) {
    wf_worker *worker = wf_worker_required();
    wf_heap *heap = &worker->heap;

    void *block =
        size > LARGEST_POOLED_BLOCK
            ? wf_alloc_shared(size)
            : wf_heap_take(heap, heap->blocks, round_up(size ? size : 1, BLOCK_ALIGNMENT));
    worker->statistics.live.heap_blocks += block != NULL;
    return block;
}

void wf_free(void *block, size_t size) {
    if (!block) return;

    wf_worker *worker = wf_worker_required();
    worker->statistics.live.heap_blocks--;
    if (size > LARGEST_POOLED_BLOCK) {
        free(block);
    } else if (WF_LIKELY(wf_heap_chunk_of(block)->worker == worker)) {
        wf_heap_return(block);
    } else {
        wf_panic("wf_free: the block belongs to another worker");
    }
}

void *wf_alloc_shared(size_t size) {
    wf_worker *worker = wf_this_worker;
    return worker && wf_heap_must_fail(&worker->heap) ? NULL : malloc(size);
}

size_t wf_fail_allocation(size_t nth) {
    wf_heap *heap = &wf_worker_required()->heap;
    size_t left = heap->fail_in;
    heap->fail_in = nth;
    return left;
}
