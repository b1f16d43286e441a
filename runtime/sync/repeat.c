/* Mapping, retrying and hedging: ordinary tasks that call copies of another one. */
#include <weft/repeat.h>

#include <stdio.h>

#include <weft/memory.h>
#include <weft/random.h>
#include <weft/resource.h>

#include "task/final.h"
#include "task/operation.h"
#include "task/resource.h"

/* Points the recipe at a copy of its frame, which is the running task's until it is given away. */
static bool keep_frame(wf_recipe *recipe, wf_resource *memory) {
    void *copy = wf_arguments_alloc(recipe->type->frame_size, memory);
    if (copy) recipe->frame = memcpy(copy, recipe->frame, recipe->type->frame_size);
    return copy != NULL;
}

static wf_op with_memory(wf_op call, wf_resource memory) {
    wf_give(call, memory);
    return call;
}

/* What the runs gave back goes on to the caller; the copy of their frame does not. A task that was
 * sent to some worker does not own that copy, and may not be its only reader. */
static wf_status conclude(wf_status status, wf_resource memory) {
    if (wf_resource_is_own(memory.handle)) wf_close(memory);
    wf_give_back_all();
    return status;
}

static wf_status refuse(wf_status status, const char *verb, const wf_recipe *recipe,
                        const char *cause) {
    return wf_fail(status, "%s %s: %s", verb, recipe->type->name, cause);
}

static wf_status no_memory(const char *verb, const wf_recipe *recipe) {
    return refuse(WF_NO_MEMORY, verb, recipe, "out of memory");
}

static wf_op call_numbered(const wf_recipe *recipe, size_t index) {
    wf_op call = wf_call_type(recipe->type, recipe->frame);
    if (wf_op_is_constant(call)) return call;

    char *frame = wf_task_frame((wf_task_node *)call.handle.node);
    memcpy(frame + recipe->index_offset, &index, sizeof index);
    return call;
}

/* ---- Mapping: a few lanes, each of which runs one index after another ---- */

typedef struct map_state {
    wf_recipe recipe;
    size_t count, next_index;

    wf_status failure; /* the one with the least index */
    size_t failed_index;
    char message[1024];
} map_state;

static void note_failure(map_state *mapping, size_t index, wf_status status) {
    if (mapping->failure != WF_OK && mapping->failed_index < index) return;

    mapping->failure = status;
    mapping->failed_index = index;
    snprintf(mapping->message, sizeof mapping->message, "%s", wf_message(status));
}

WF_TASK(map_lane, {
    map_state *mapping;
    size_t index;
    wf_status status;
}) {
    while (self->mapping->failure == WF_OK && self->mapping->next_index < self->mapping->count) {
        self->index = self->mapping->next_index++;
        WF_AWAIT(self->status, call_numbered(&self->mapping->recipe, self->index));
        if (self->status == WF_OK) continue;

        note_failure(self->mapping, self->index, self->status);
        WF_RETURN(self->status);
    }
    wf_give_back_all();
}
WF_END;

static wf_op run_lanes(map_state *mapping, size_t count) {
    if (count == 0) return wf_always(WF_OK);

    bool fits = count <= SIZE_MAX / sizeof(wf_op);
    wf_op *lanes = fits ? wf_alloc(count * sizeof *lanes) : NULL;
    if (!lanes) return wf_always(no_memory("map", &mapping->recipe));

    for (size_t index = 0; index < count; index++)
        lanes[index] = wf_call(map_lane, .mapping = mapping);
    wf_op all = wf_all_of(NULL, lanes, count);

    wf_free(lanes, count * sizeof *lanes);
    return all;
}

WF_TASK(map_concurrently, {
    map_state mapping;
    wf_resource memory;
    size_t lane_count;
    wf_status status;
}) {
    WF_AWAIT(self->status, run_lanes(&self->mapping, self->lane_count));
    if (self->mapping.failure == WF_OK) WF_RETURN(conclude(self->status, self->memory));
    WF_RETURN(wf_fail(self->mapping.failure, "%s", self->mapping.message));
}
WF_END;

wf_op wf_map_concurrently_type(size_t count, size_t limit, wf_recipe recipe) {
    wf_resource memory;
    if (limit == 0) return wf_always(refuse(WF_INVALID, "map", &recipe, "the limit is 0"));
    if (!keep_frame(&recipe, &memory)) return wf_always(no_memory("map", &recipe));

    return with_memory(wf_call(map_concurrently, .mapping = {.recipe = recipe, .count = count},
                               .memory = memory, .lane_count = count < limit ? count : limit),
                       memory);
}

/* ---- Retrying ---- */

static bool may_pass(wf_status failure) {
    return failure != WF_INVALID && failure != WF_BAD_SETTING && failure != WF_TOO_LARGE &&
           failure != WF_DENIED && failure != WF_UNSUPPORTED && failure != WF_UNTRUSTED;
}

static wf_op attempt(const wf_recipe *recipe, wf_duration limit) {
    wf_op call = wf_call_type(recipe->type, recipe->frame);
    return limit > 0 ? wf_within(limit, call) : call;
}

/* Draws the next delay, and doubles `first_delay`, which serves as the backoff. */
static wf_duration back_off(wf_retry_options *options) {
    wf_duration longest = options->longest_delay;
    wf_duration backoff = options->first_delay < longest ? options->first_delay : longest;
    options->first_delay = backoff < longest / 2 ? 2 * backoff : longest;

    /* The clock differs between processes and between tasks, and repeats under simulation. */
    wf_random random = wf_random_from_seed((uint64_t)wf_now() + wf_op_mark());
    return backoff - (wf_duration)(wf_random_fraction(&random) * (double)backoff / 2);
}

WF_TASK(retry, {
    wf_recipe recipe;
    wf_resource memory;
    wf_retry_options options;
    wf_status status;
}) {
    for (;;) {
        WF_AWAIT(self->status, attempt(&self->recipe, self->options.attempt_timeout));
        if (self->status == WF_OK || --self->options.attempts == 0 ||
            !self->options.is_worth_retrying(self->status))
            WF_RETURN(conclude(self->status, self->memory));

        WF_TRY(wf_sleep(back_off(&self->options)));
    }
}
WF_END;

wf_op wf_retry_type(const wf_retry_options *options, wf_recipe recipe) {
    wf_retry_options chosen = options ? *options : (wf_retry_options){0};
    if (chosen.attempts < 0 || chosen.first_delay < 0 || chosen.longest_delay < 0 ||
        chosen.attempt_timeout < 0)
        return wf_always(refuse(WF_INVALID, "retry", &recipe, "an option is negative"));

    if (chosen.attempts == 0) chosen.attempts = 3;
    if (chosen.first_delay == 0) chosen.first_delay = WF_MILLIS(100);
    if (chosen.longest_delay == 0)
        chosen.longest_delay =
            chosen.first_delay > WF_SECONDS(10) ? chosen.first_delay : WF_SECONDS(10);
    if (!chosen.is_worth_retrying) chosen.is_worth_retrying = may_pass;

    wf_resource memory;
    if (!keep_frame(&recipe, &memory)) return wf_always(no_memory("retry", &recipe));
    return with_memory(wf_call(retry, .recipe = recipe, .memory = memory, .options = chosen),
                       memory);
}

/* ---- Hedging ---- */

enum {
    MOST_COPIES = 16
};

typedef struct hedging {
    wf_recipe recipe;
    size_t copies, started;
    wf_duration delay;

    /* The copies that run, and after them the timer. */
    size_t running;
    wf_op parts[MOST_COPIES + 1];
    size_t indexes[MOST_COPIES];
    int ready_part;
} hedging;

/* Starts a further copy if there may be one, and waits for any of them, or for the next's time. */
static wf_op watch_copies(hedging *self) {
    if (self->started < self->copies) {
        self->indexes[self->running] = self->started;
        self->parts[self->running++] = call_numbered(&self->recipe, self->started++);
    }

    uint32_t mark = wf_op_mark();
    size_t count = self->running;
    if (self->started < self->copies) self->parts[count++] = wf_sleep(self->delay);

    self->ready_part = -1;
    return wf_first_of(&self->ready_part, mark, self->parts, count);
}

static void forget_copy(hedging *self, size_t part) {
    for (self->running--; part < self->running; part++) {
        self->parts[part] = self->parts[part + 1];
        self->indexes[part] = self->indexes[part + 1];
    }
}

WF_TASK(hedge, {
    hedging hedging;
    wf_resource memory;
    size_t *winner;
    wf_status status;
}) {
    do {
        WF_AWAIT(self->status, watch_copies(&self->hedging));

        size_t part = (size_t)self->hedging.ready_part;
        if (part >= self->hedging.running) {
            /* The timer, unless there was no memory to wait. */
            if (self->status != WF_OK) break;
        } else if (self->status == WF_OK) {
            if (self->winner) *self->winner = self->hedging.indexes[part];
            break;
        } else {
            forget_copy(&self->hedging, part);
        }
    } while (self->hedging.running > 0 || self->hedging.started < self->hedging.copies);

    WF_RETURN(conclude(self->status, self->memory));
}
WF_END;

wf_op wf_hedge_type(size_t *winner, size_t copies, wf_duration delay, wf_recipe recipe) {
    if (copies < 1 || copies > MOST_COPIES)
        return wf_always(refuse(WF_INVALID, "hedge", &recipe, "there must be 1 to 16 copies"));

    wf_resource memory;
    if (!keep_frame(&recipe, &memory)) return wf_always(no_memory("hedge", &recipe));

    return with_memory(wf_call(hedge,
                               .hedging = {.recipe = recipe, .copies = copies, .delay = delay},
                               .memory = memory, .winner = winner),
                       memory);
}
