/* Sweeps: one scenario, simulated again and again, to find the run in which it goes wrong.
 *
 *     wf_status status = wf_sweep_cancellations(NULL, upload_a_file, .size = 100000);
 *
 * Each takes settings, which may be NULL, and a task with its arguments, and is called as wf_run()
 * is. It stops at the first run that fails or leaks, with a message that says how to replay it. A
 * leak is WF_FAILED, and is whatever wf_counts counts. */
#ifndef WF_SWEEP_H
#define WF_SWEEP_H

#include <weft/simulation.h>
#include <weft/task.h>

WF_PUBLIC_BEGIN

/* Runs `count` seeds, from the settings' own upwards; or only WEFT_SEED, if that is set. */
#define wf_sweep_seeds(settings, count, name, ...) \
    wf_sweep_seeds_type(settings, count, &name##_task, WF_FRAME(name, __VA_ARGS__))

/* Cancels the scenario at the first wait of any of its tasks, then in a new run at the second, and
 * so on until one ends uncancelled; or only at WEFT_POINT, if that is set. A run that was cancelled
 * may succeed, or give WF_CANCELLED. */
#define wf_sweep_cancellations(settings, name, ...) \
    wf_sweep_cancellations_type(settings, &name##_task, WF_FRAME(name, __VA_ARGS__))

/* The same, but has each allocation fail in turn, as wf_fail_allocation() does. Such a run may end
 * with any status but WF_FAILED, which is left for the scenario's own checks. */
#define wf_sweep_allocations(settings, name, ...) \
    wf_sweep_allocations_type(settings, &name##_task, WF_FRAME(name, __VA_ARGS__))

/* In a scenario: has the cancellation hit `task`, while that lasts, rather than the main task. The
 * rest goes on, and can check what was left behind. Outside a simulation it does nothing. */
void wf_sweep_aim(wf_task task);

/* ---- What the macros expand to ---- */

WF_MUST_USE wf_status wf_sweep_seeds_type(const wf_simulation *settings, uint64_t count,
                                          const wf_task_type *type, const void *frame);
WF_MUST_USE wf_status wf_sweep_cancellations_type(const wf_simulation *settings,
                                                  const wf_task_type *type, const void *frame);
WF_MUST_USE wf_status wf_sweep_allocations_type(const wf_simulation *settings,
                                                const wf_task_type *type, const void *frame);

WF_PUBLIC_END

#endif
