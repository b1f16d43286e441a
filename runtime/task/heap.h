/* A worker's heap: free lists by size, carved from aligned chunks.
 *
 * Nodes have chunks of their own, which hold nothing else until the run ends. So the first word of
 * a block that was once a node is always a node's generation, and a stale handle can read it. */
#ifndef WF_TASK_HEAP_H
#define WF_TASK_HEAP_H

#include <weft/base.h>

enum {
    WF_HEAP_CHUNK_BYTES = 64 * 1024,

    /* Sizes up to the first go in steps of the second; larger ones go by quarters of a doubling. */
    WF_HEAP_FINE_BYTES = 512,
    WF_HEAP_STEP_BYTES = 8,
    WF_HEAP_CLASSES = WF_HEAP_FINE_BYTES / WF_HEAP_STEP_BYTES + 1 + 4 * 22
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
    struct wf_heap_mapping *mappings;
    char *spare, *spare_end; /* the chunks of the newest mapping that no pool has yet */
} wf_heap;

static inline wf_heap_chunk *wf_heap_chunk_of(const void *block) {
    return (wf_heap_chunk *)((char *)block - (uintptr_t)block % WF_HEAP_CHUNK_BYTES);
}

/* Memory for a node, or NULL. If `size` is a multiple of 16, its address is 8 past one. */
void *wf_heap_take_node(wf_heap *heap, size_t size);
void wf_heap_return(void *block);

/* Gives all its memory back to the system. */
void wf_heap_destroy(wf_heap *heap);

#endif
