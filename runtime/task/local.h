/* What a task inherits from its ancestors: its path, and task-local values. */
#ifndef WF_TASK_LOCAL_H
#define WF_TASK_LOCAL_H

#include "task/task.h"

/* A copy of both for `task`, which another worker can read and free(); NULL without memory. */
wf_origin *wf_origin_make(const wf_task_node *task);

/* As wf_task_path(), for any task of this worker. */
size_t wf_path_of(const wf_task_node *task, uint32_t *steps, size_t capacity);

/* As wf_local_set(), for any task of this worker. */
wf_status wf_local_set_for(wf_task_node *task, const void *key, void *value);

void wf_locals_free(wf_local *locals);

#endif
