/* Parallel regions: one engine, and what each kind of region does to a run of items.
 *
 * A region has a *lane* for each worker that it may use. Lanes claim chunks in order from one
 * counter, so a busy worker simply claims fewer. A lane works in short slices and pauses between
 * them, which keeps its worker's other tasks running and lets it see a cancellation. */
#include <weft/parallel.h>

#include <stdatomic.h>

#include <weft/primitive.h>
#include <weft/resource.h>
#include <weft/worker.h>

enum {
    DEFAULT_CHUNKS = 64,
    CACHE_LINE_BYTES = 64
};

#define SLICE_DURATION WF_MICROS(500)
#define NOT_FOUND SIZE_MAX

typedef struct region_state region_state;

typedef struct item_span {
    size_t chunk, begin, end;
} item_span;

struct region_state {
    wf_items items;
    void (*work)(region_state *region, item_span span);
    wf_status (*conclude)(region_state *region); /* optional */

    void *context;
    union {
        void (*visit)(void *context, void *item);
        void (*transform)(void *context, const void *item, void *result);
        void (*body)(void *context, wf_window window);
        wf_predicate *passes;
        wf_reducer reducer;
    };
    char *output;
    size_t output_size;
    size_t *answer;
    bool whole_chunks;

    /* Each chunk's own result starts as a copy of `blank`, on cache lines of its own. */
    const void *blank;
    size_t partial_size, partial_stride;
    char *partials;

    _Atomic size_t next_chunk;
    _Atomic size_t found; /* the least index that passed; nothing after it matters */
};

/* ---- The engine ---- */

/* chunk * count / chunks, in two parts so that nothing overflows. */
static size_t border(const wf_items *items, size_t chunk) {
    uint64_t remainder = items->count % items->chunks;
    return chunk * (items->count / items->chunks) + (size_t)(chunk * remainder / items->chunks);
}

static void *partial_of(const region_state *region, size_t chunk) {
    return region->partials + chunk * region->partial_stride;
}

/* An array's item; or a range's, which is put in `number`. */
static void *item_at(const wf_items *items, size_t index, int64_t *number) {
    if (items->data) return (char *)items->data + index * items->item_size;

    *number = (int64_t)((uint64_t)items->first + index);
    return number;
}

/* Makes sure that `rest` is not empty, and says whether there is anything left to do. */
static bool find_work(region_state *region, item_span *rest) {
    if (rest->begin == rest->end) {
        size_t chunk = region->next_chunk++;
        if (chunk >= region->items.chunks) return false;

        *rest =
            (item_span){chunk, border(&region->items, chunk), border(&region->items, chunk + 1)};
        if (region->blank) memcpy(partial_of(region, chunk), region->blank, region->partial_size);
    }
    return rest->begin < region->found;
}

/* Works on up to `length` items of `rest`, and gives the length that suits the next slice. */
static size_t work_slice(region_state *region, item_span *rest, size_t length) {
    bool is_cut = !region->whole_chunks && length < rest->end - rest->begin;
    item_span slice = {rest->chunk, rest->begin, is_cut ? rest->begin + length : rest->end};

    wf_time start = wf_now();
    region->work(region, slice);
    wf_duration taken = wf_now() - start;

    rest->begin = slice.end;
    if (taken > 2 * SLICE_DURATION) return (length + 1) / 2;
    return is_cut && taken < SLICE_DURATION ? 2 * length : length;
}

WF_TASK(parallel_lane, {
    region_state *region;
    item_span rest;
    size_t slice_length;
}) {
    self->slice_length = 1;
    for (;;) {
        WF_TRY(wf_pause());
        if (!find_work(self->region, &self->rest)) break;
        self->slice_length = work_slice(self->region, &self->rest, self->slice_length);
    }
}
WF_END;

static wf_status prepare(region_state *region) {
    wf_items *items = &region->items;
    if (!items->data && items->count > 0 && items->item_size != 0)
        return wf_fail(WF_INVALID, "parallel region: the array of %zu items is NULL", items->count);
    if (items->workers < 0)
        return wf_fail(WF_INVALID, "parallel region: %d workers is negative", items->workers);

    if (!items->data) items->item_size = sizeof(int64_t);
    if (items->chunks == 0) items->chunks = DEFAULT_CHUNKS;
    if (items->chunks > items->count) items->chunks = items->count;
    if (items->chunks > INT32_MAX)
        return wf_fail(WF_TOO_LARGE, "parallel region: %zu chunks is too many", items->chunks);

    if (items->workers == 0 || items->workers > wf_worker_count())
        items->workers = wf_worker_count();
    if ((size_t)items->workers > items->chunks) items->workers = (int)items->chunks;

    region->found = NOT_FOUND;
    if (!region->blank || items->chunks == 0) return WF_OK;

    size_t size;
    region->partial_stride = (region->partial_size / CACHE_LINE_BYTES + 2) * CACHE_LINE_BYTES;
    if (!__builtin_mul_overflow(items->chunks, region->partial_stride, &size))
        region->partials = wf_task_alloc(size, NULL);
    return region->partials ? WF_OK : wf_fail(WF_NO_MEMORY, "parallel region: out of memory");
}

static wf_op run_lanes(region_state *region) {
    size_t count = (size_t)region->items.workers;
    wf_op *lanes = wf_task_alloc((count + 1) * sizeof *lanes, NULL);
    if (!lanes) return wf_always(wf_fail(WF_NO_MEMORY, "parallel region: out of memory"));

    /* Not portable: this worker would take every lane back before a sleeping one could wake. Its
     * own lane comes last, so that the others are on their way before it starts to compute. */
    for (size_t index = 0; index < count; index++) {
        int worker = (wf_worker_index() + (int)(count - 1 - index)) % wf_worker_count();
        lanes[index] = wf_on_worker(worker, wf_call(parallel_lane, .region = region));
    }
    return wf_all_of(NULL, lanes, count);
}

WF_TASK(parallel_region, { region_state region; }) {
    WF_TRY(prepare(&self->region));
    WF_TRY(run_lanes(&self->region));
    if (self->region.conclude) WF_RETURN(self->region.conclude(&self->region));
}
WF_END;

#define REGION(...) wf_call(parallel_region, .region = {__VA_ARGS__})

wf_items wf_range(int64_t first, int64_t end) {
    return (wf_items){.first = first, .count = end > first ? (uint64_t)end - (uint64_t)first : 0};
}

/* ---- The kinds of region ---- */

static void visit_each(region_state *region, item_span span) {
    int64_t number;
    for (size_t index = span.begin; index < span.end; index++)
        region->visit(region->context, item_at(&region->items, index, &number));
}

wf_op wf_parallel_for_each(wf_items items, void (*visit)(void *, void *), void *context) {
    return REGION(.items = items, .work = visit_each, .context = context, .visit = visit);
}

static void transform_each(region_state *region, item_span span) {
    int64_t number;
    for (size_t index = span.begin; index < span.end; index++)
        region->transform(region->context, item_at(&region->items, index, &number),
                          region->output + index * region->output_size);
}

wf_op wf_parallel_map(wf_items items, void (*transform)(void *, const void *, void *),
                      void *context, void *results, size_t result_size) {
    return REGION(.items = items, .work = transform_each, .context = context,
                  .transform = transform, .output = results, .output_size = result_size);
}

/* A chunk keeps its items at the front of its own part of the output. */
static void keep_passing(region_state *region, item_span span) {
    size_t size = region->items.item_size;
    size_t *kept_count = partial_of(region, span.chunk);
    char *kept = region->output + border(&region->items, span.chunk) * size;

    int64_t number;
    for (size_t index = span.begin; index < span.end; index++) {
        const void *item = item_at(&region->items, index, &number);
        if (region->passes(region->context, item))
            memmove(kept + (*kept_count)++ * size, item, size);
    }
}

static wf_status close_gaps(region_state *region) {
    size_t size = region->items.item_size;
    size_t total = 0;

    for (size_t chunk = 0; chunk < region->items.chunks; chunk++) {
        size_t count = *(size_t *)partial_of(region, chunk);
        const char *kept = region->output + border(&region->items, chunk) * size;
        memmove(region->output + total * size, kept, count * size);
        total += count;
    }

    *region->answer = total;
    return WF_OK;
}

wf_op wf_parallel_filter(wf_items items, wf_predicate *passes, void *context, void *kept,
                         size_t *kept_count) {
    static const size_t none = 0;
    return REGION(.items = items, .work = keep_passing, .conclude = close_gaps, .context = context,
                  .passes = passes, .output = kept, .answer = kept_count, .blank = &none,
                  .partial_size = sizeof none);
}

static void search(region_state *region, item_span span) {
    int64_t number;
    size_t index = span.begin;
    while (index < span.end &&
           !region->passes(region->context, item_at(&region->items, index, &number)))
        index++;
    if (index == span.end) return;

    size_t least = region->found;
    while (index < least && !atomic_compare_exchange_weak(&region->found, &least, index))
        continue;
}

static wf_status report_found(region_state *region) {
    if (region->found == NOT_FOUND)
        return wf_fail(WF_NOT_FOUND, "parallel find: none of %zu items passes",
                       region->items.count);

    *region->answer = region->found;
    return WF_OK;
}

wf_op wf_parallel_find(wf_items items, wf_predicate *passes, void *context, size_t *index) {
    return REGION(.items = items, .work = search, .conclude = report_found, .context = context,
                  .passes = passes, .answer = index);
}

static void add_each(region_state *region, item_span span) {
    void *total = partial_of(region, span.chunk);

    int64_t number;
    for (size_t index = span.begin; index < span.end; index++)
        region->reducer.add(region->context, total, item_at(&region->items, index, &number));
}

static wf_status merge_totals(region_state *region) {
    for (size_t chunk = 0; chunk < region->items.chunks; chunk++)
        region->reducer.merge(region->context, region->output, partial_of(region, chunk));
    return WF_OK;
}

wf_op wf_parallel_reduce(wf_items items, wf_reducer reducer, void *context, void *total) {
    return REGION(.items = items, .work = add_each, .conclude = merge_totals, .context = context,
                  .reducer = reducer, .output = total, .blank = total,
                  .partial_size = reducer.size);
}

static void show_window(region_state *region, item_span span) {
    char *data = (char *)region->items.data;
    if (data) data += span.begin * region->items.item_size;
    region->body(region->context, (wf_window){span.chunk, span.begin, span.end - span.begin, data});
}

wf_op wf_parallel_windows(wf_items items, void (*body)(void *, wf_window), void *context) {
    return REGION(.items = items, .work = show_window, .context = context, .body = body,
                  .whole_chunks = true);
}
