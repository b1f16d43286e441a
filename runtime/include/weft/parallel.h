/* Computing on every worker: for-each, map, filter, reduce, find and windows.
 *
 * The items are cut into chunks whose borders depend only on their count, and results come in input
 * order. So an answer, even a floating-point sum, is the same to the bit on any number of workers.
 *
 * The functions given here run on several workers at once. They must not wait, and may change only
 * the item or result that they are handed. A region that is cancelled stops early, and still ends
 * only when all its chunks have; the items, results and context must last until then. */
#ifndef WF_PARALLEL_H
#define WF_PARALLEL_H

#include <weft/operation.h>

WF_PUBLIC_BEGIN

/* What a region works on. Make it with wf_array() or wf_range(), and set the rest if need be. */
typedef struct wf_items {
    const void *data; /* NULL for a range */
    size_t item_size;
    size_t count;
    int64_t first; /* of a range */

    /* Chunk i covers [i * count / chunks, (i + 1) * count / chunks). By default 64, and never more
     * than `count`. */
    size_t chunks;

    /* How many chunks may run at once. It moves no border. By default, one on each worker. */
    int workers;
} wf_items;

/* `length` items of the type that `pointer` points at. */
#define wf_array(pointer, length) \
    ((wf_items){.data = (pointer), .item_size = sizeof *(pointer), .count = (length)})

/* The numbers from `first` up to, and without, `end`. Each item is an int64_t. */
wf_items wf_range(int64_t first, int64_t end);

/* Visits every item. */
WF_MUST_USE wf_op wf_parallel_for_each(wf_items items, void (*visit)(void *context, void *item),
                                       void *context);

/* Has `transform` fill in the result at each item's own index. */
WF_MUST_USE wf_op wf_parallel_map(wf_items items,
                                  void (*transform)(void *context, const void *item, void *result),
                                  void *context, void *results, size_t result_size);

/* Whether `item` passes. */
typedef bool wf_predicate(void *context, const void *item);

/* Copies the items that pass to the front of `kept`, which needs room for all of them, and may be
 * the array itself. */
WF_MUST_USE wf_op wf_parallel_filter(wf_items items, wf_predicate *passes, void *context,
                                     void *kept, size_t *kept_count);

/* Gives the index of the first item that passes, or WF_NOT_FOUND. Chunks that can no longer change
 * the answer are stopped, or never started. */
WF_MUST_USE wf_op wf_parallel_find(wf_items items, wf_predicate *passes, void *context,
                                   size_t *index);

/* How wf_parallel_reduce() makes a total. */
typedef struct wf_reducer {
    size_t size; /* of a total */
    void (*add)(void *context, void *total, const void *item);
    void (*merge)(void *context, void *total, const void *later); /* must be associative */
} wf_reducer;

/* On entry `total` holds the total of no items, such as 0 for a sum. Each chunk adds its items to a
 * copy of that, and the copies are merged from left to right into `total`. */
WF_MUST_USE wf_op wf_parallel_reduce(wf_items items, wf_reducer reducer, void *context,
                                     void *total);

/* One chunk, whole. */
typedef struct wf_window {
    size_t index; /* among the windows */
    size_t first; /* the index of its first item */
    size_t count;
    void *data; /* its first item; NULL for a range */
} wf_window;

/* Hands each chunk to `body` in one call, for loops that the compiler should see whole. The windows
 * do not overlap, so `body` may write to its own. */
WF_MUST_USE wf_op wf_parallel_windows(wf_items items, void (*body)(void *context, wf_window window),
                                      void *context);

WF_PUBLIC_END

#endif
