/* Runs a scenario many times, each with another seed or a later disturbance, and judges the runs.
 */
#include <weft/log.h>
#include <weft/run.h>
#include <weft/sweep.h>

#include "task/simulated/schedule.h"

typedef struct sweep {
    wf_simulation settings;
    const wf_task_type *type;
    const void *frame;
    wf_simulation_report latest;
} sweep;

static sweep sweep_of(const wf_simulation *settings, const wf_task_type *type, const void *frame) {
    return (sweep){settings ? *settings : (wf_simulation){0}, type, frame, {0}};
}

static wf_status check_leaks(const wf_counts *leaks) {
    if (memcmp(leaks, &(wf_counts){0}, sizeof *leaks) == 0) return WF_OK;

    return wf_fail(WF_FAILED,
                   "leaked %zu tasks, %zu operations, %zu resources, %zu leases, %zu sockets and "
                   "%zu heap blocks",
                   leaks->tasks, leaks->operations, leaks->resources, leaks->leases, leaks->sockets,
                   leaks->heap_blocks);
}

/* A want of memory shows in many ways, as when the other end sees a reset. */
static bool is_excused(const sweep *self, wf_status status) {
    if (!self->latest.was_disturbed) return false;
    return self->settings.fail_allocation_at ? status != WF_FAILED : status == WF_CANCELLED;
}

static wf_status run_once(sweep *self) {
    wf_counts leaks = {0};
    wf_simulation settings = self->settings;
    settings.report = &self->latest;
    self->latest = (wf_simulation_report){.seed = settings.seed};

    wf_status status = wf_run_type(&(wf_config){.simulation = &settings, .leaks = &leaks},
                                   self->type, self->frame);
    if (self->settings.report) *self->settings.report = self->latest;

    bool is_logged = status != WF_OK && !self->latest.was_disturbed;
    if (status == WF_OK || is_excused(self, status)) status = check_leaks(&leaks);
    if (status == WF_OK) return WF_OK;

    char replay[WF_REPLAY_BYTES];
    settings.seed = self->latest.seed;
    wf_replay_text(&settings, replay);
    if (!is_logged) wf_log(WF_LOG_ERROR, "a sweep failed: replay it with %s", replay);
    return wf_fail(status, "%s with %s: %s", self->type->name, replay, wf_message(status));
}

wf_status wf_sweep_seeds_type(const wf_simulation *settings, uint64_t count,
                              const wf_task_type *type, const void *frame) {
    sweep self = sweep_of(settings, type, frame);

    bool replays;
    wf_status status = wf_replay_variable("WEFT_SEED", &self.settings.seed, &replays);
    for (uint64_t left = replays ? 1 : count; status == WF_OK && left > 0; left--) {
        status = run_once(&self);
        self.settings.seed++;
    }
    return status;
}

/* Moves `*point` on, until a run ends before reaching it. */
static wf_status sweep_points(sweep *self, uint64_t *point) {
    bool replays;
    wf_status status = wf_replay_variable("WEFT_POINT", point, &replays);
    if (replays) return status == WF_OK ? run_once(self) : status;

    *point = 0;
    do {
        ++*point;
        status = run_once(self);
    } while (status == WF_OK && self->latest.was_disturbed);
    return status;
}

wf_status wf_sweep_cancellations_type(const wf_simulation *settings, const wf_task_type *type,
                                      const void *frame) {
    sweep self = sweep_of(settings, type, frame);
    self.settings.fail_allocation_at = 0;
    return sweep_points(&self, &self.settings.cancel_at);
}

wf_status wf_sweep_allocations_type(const wf_simulation *settings, const wf_task_type *type,
                                    const void *frame) {
    sweep self = sweep_of(settings, type, frame);
    self.settings.cancel_at = 0;
    return sweep_points(&self, &self.settings.fail_allocation_at);
}
