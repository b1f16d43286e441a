/* An arena: memory that is taken piece by piece and given back all at once. */
#ifndef WF_MESSAGE_ARENA_H
#define WF_MESSAGE_ARENA_H

#include <weft/buffer.h>

enum {
    WF_ARENA_ALIGNMENT = _Alignof(max_align_t)
};

/* The zero value is an empty arena. */
typedef struct wf_arena {
    char *next;
    size_t room; /* a multiple of the alignment */
    wf_buffer *blocks;
} wf_arena;

/* Makes an arena that uses `storage` before it allocates. */
static inline void wf_arena_init(wf_arena *arena, max_align_t *storage, size_t size) {
    *arena = (wf_arena){.next = (char *)storage, .room = size};
}

void *wf_arena_alloc_in_new_block(wf_arena *arena, size_t size);

/* `size` bytes, not zeroed and aligned as malloc's are; or NULL. */
static inline void *wf_arena_alloc(wf_arena *arena, size_t size) {
    if (size >= arena->room) return wf_arena_alloc_in_new_block(arena, size);

    void *piece = arena->next;
    size_t rounded = (size + WF_ARENA_ALIGNMENT - 1) / WF_ARENA_ALIGNMENT * WF_ARENA_ALIGNMENT;
    arena->next += rounded;
    arena->room -= rounded;
    return piece;
}

/* A new piece of `size` bytes that begins with a copy of the `used` bytes at `old`; or NULL. */
void *wf_arena_grow(wf_arena *arena, const void *old, size_t used, size_t size);

/* A copy of `text` with a zero after it, or NULL. */
char *wf_arena_copy(wf_arena *arena, wf_bytes text);

/* The same for `parts`, which end in NULL, one after another. */
char *wf_arena_join(wf_arena *arena, const char *const *parts);

/* Frees every piece. The arena needs wf_arena_init() before another use. */
static inline void wf_arena_release(wf_arena *arena) {
    while (arena->blocks) {
        wf_buffer *block = arena->blocks;
        arena->blocks = block->next;
        wf_buffer_free(block);
    }
}

#endif
