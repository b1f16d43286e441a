/* The scheduler of a simulation, which takes the place of the worker's own for each batch. */
#ifndef WF_TASK_SIMULATED_SCHEDULE_H
#define WF_TASK_SIMULATED_SCHEDULE_H

#include <weft/random.h>
#include <weft/simulation.h>

#include "task/simulated/script.h"
#include "task/simulated/trace.h"

typedef struct wf_schedule {
    wf_simulation settings; /* with the seed that is in force */
    wf_random chance;
    wf_script script;
    wf_trace trace;
    wf_task aim; /* what `cancel_at` cancels while it lasts */
    uint64_t turns;
    bool has_disturbed;
} wf_schedule;

/* Reads the settings and the environment. WF_BAD_SETTING if one is bad. */
wf_status wf_schedule_open(wf_schedule *schedule, const wf_simulation *settings);

/* Runs every task that is runnable now, and perhaps some that they wake, up to `quota` turns. */
void wf_schedule_run_batch(wf_worker *worker, int quota);

/* Reports on a run that has ended with `status`, and gives the status that it has after all. */
wf_status wf_schedule_close(wf_schedule *schedule, wf_status status);

/* The variables that make this run again, as a shell takes them. */
enum {
    WF_REPLAY_BYTES = 80
};
const char *wf_replay_text(const wf_simulation *settings, char text[WF_REPLAY_BYTES]);

/* Sets `*number` if the variable is set, and says so in `*is_set`. WF_BAD_SETTING if it is bad. */
wf_status wf_replay_variable(const char *variable, uint64_t *number, bool *is_set);

#endif
