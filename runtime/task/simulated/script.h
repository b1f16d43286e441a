/* A script of task paths, which names the task of each turn. */
#ifndef WF_TASK_SIMULATED_SCRIPT_H
#define WF_TASK_SIMULATED_SCRIPT_H

#include "task/task.h"

typedef struct wf_script {
    const char *rest;
    size_t steps_taken;
    char failure[WF_MESSAGE_SIZE]; /* empty while all is well */
} wf_script;

/* `text` may be NULL. WF_BAD_SETTING if it is anything but paths. */
wf_status wf_script_open(wf_script *script, const char *text);

bool wf_script_is_playing(const wf_script *script);

/* Takes the next path, and finds its place in `queue`. If it is not there the script has failed,
 * and is over. */
bool wf_script_next(wf_script *script, const wf_task_node *queue, size_t *place);

/* The result of a run whose main task gave `status`. */
wf_status wf_script_verdict(const wf_script *script, wf_status status);

#endif
