/* Running one task many times: over a list of inputs, again after a failure, or against a slow copy
 * of itself.
 *
 * Each macro takes a task's name and arguments, as wf_call() does, and every run starts from a
 * fresh copy of them. What a successful run gives back passes on to the waiter. */
#ifndef WF_REPEAT_H
#define WF_REPEAT_H

#include <weft/clock.h>
#include <weft/task.h>

WF_PUBLIC_BEGIN

/* Runs `name` `count` times on this worker, in order, and at most `limit` at once. Its frame must
 * have a `size_t index`, which numbers the runs from 0. The first failure cancels the rest; once
 * they have stopped, the failure with the least index is the result. */
#define wf_map_concurrently(count, limit, name, ...) \
    wf_map_concurrently_type(count, limit, WF_NUMBERED_RECIPE(name, __VA_ARGS__))

/* The zero value is the default. */
typedef struct wf_retry_options {
    int attempts; /* in all; by default 3 */

    /* The backoff starts at the first, by default 100 ms, and doubles up to the second, by default
     * 10 seconds. Each delay is drawn from between half of the backoff and all of it, so that
     * clients which failed together do not return together. */
    wf_duration first_delay;
    wf_duration longest_delay;

    /* How long each attempt may take before it fails with WF_TIMED_OUT. By default no limit. */
    wf_duration attempt_timeout;

    /* By default, every failure but those that would only recur: WF_INVALID, WF_BAD_SETTING,
     * WF_TOO_LARGE, WF_DENIED, WF_UNSUPPORTED and WF_UNTRUSTED. */
    bool (*is_worth_retrying)(wf_status failure);
} wf_retry_options;

/* Runs `name` until it succeeds, or gives its last failure. `options` is copied, and may be NULL.
 */
#define wf_retry(options, name, ...) wf_retry_type(options, WF_RECIPE(0, name, __VA_ARGS__))

/* Runs `name`, and starts a further copy, up to `copies` (1 to 16) in all, whenever one fails or
 * `delay` passes without a success. The first success cancels the others; if all fail, it gives the
 * last failure. The frame must have a `size_t index`: each copy writes to outputs of its own, and
 * `winner`, if not NULL, receives the index of those to use. */
#define wf_hedge(winner, copies, delay, name, ...) \
    wf_hedge_type(winner, copies, delay, WF_NUMBERED_RECIPE(name, __VA_ARGS__))

/* ---- What the macros expand to ---- */

typedef struct wf_recipe {
    const wf_task_type *type;
    const void *frame;
    size_t index_offset;
} wf_recipe;

#define WF_RECIPE(offset, name, ...) \
    ((wf_recipe){&name##_task, WF_FRAME(name, __VA_ARGS__), offset})
#define WF_NUMBERED_RECIPE(name, ...)                     \
    WF_RECIPE(_Generic(((name##_frame *)0)->index, size_t \
                       : offsetof(name##_frame, index)),  \
              name, __VA_ARGS__)

WF_MUST_USE wf_op wf_map_concurrently_type(size_t count, size_t limit, wf_recipe recipe);
WF_MUST_USE wf_op wf_retry_type(const wf_retry_options *options, wf_recipe recipe);
WF_MUST_USE wf_op wf_hedge_type(size_t *winner, size_t copies, wf_duration delay, wf_recipe recipe);

WF_PUBLIC_END

#endif
