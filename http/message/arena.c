/* An arena's blocks. They are stream buffers, of which each thread keeps a few at hand. */
#include "message/arena.h"

#include "message/text.h"

enum {
    BLOCK_BYTES = WF_BUFFER_RECEIVE_CAPACITY
};

void *wf_arena_alloc_in_new_block(wf_arena *arena, size_t size) {
    if (size > SIZE_MAX / 2) return NULL;

    /* A large piece gets a block to itself, so that the room in the current one is not lost. */
    bool alone = size > BLOCK_BYTES / 2;
    wf_buffer *block = wf_buffer_make(alone ? size + WF_ARENA_ALIGNMENT : BLOCK_BYTES);
    if (!block) return NULL;

    block->next = arena->blocks;
    arena->blocks = block;
    char *piece = block->data + -(uintptr_t)block->data % WF_ARENA_ALIGNMENT;
    if (alone) return piece;

    size_t taken = size + -size % WF_ARENA_ALIGNMENT;
    arena->next = piece + taken;
    arena->room = BLOCK_BYTES - WF_ARENA_ALIGNMENT - taken;
    return piece;
}

void *wf_arena_grow(wf_arena *arena, const void *old, size_t used, size_t size) {
    void *piece = wf_arena_alloc(arena, size);
    if (piece && used > 0) memcpy(piece, old, used);
    return piece;
}

char *wf_arena_copy(wf_arena *arena, wf_bytes text) {
    char *copy = wf_arena_grow(arena, text.data, text.size, text.size + 1);
    if (copy) copy[text.size] = '\0';
    return copy;
}

char *wf_arena_join(wf_arena *arena, const char *const *parts) {
    size_t size = 0;
    for (size_t i = 0; parts[i]; i++)
        size += strlen(parts[i]);

    wf_composer text = {wf_arena_alloc(arena, size + 1), 0};
    if (!text.data) return NULL;

    for (size_t i = 0; parts[i]; i++)
        wf_compose(&text, wf_string(parts[i]));
    text.data[size] = '\0';
    return text.data;
}
