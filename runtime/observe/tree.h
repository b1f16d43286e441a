/* Walking a worker's tasks and saying what each is doing. It allocates nothing, for panics' sake.
 */
#ifndef WF_OBSERVE_TREE_H
#define WF_OBSERVE_TREE_H

#include <weft/task_dump.h>

#include "task/worker.h"

/* Tasks below this level are not shown. */
enum {
    WF_TREE_LEVELS = 40
};

typedef struct wf_tree_walk {
    struct wf_node *node;
    int level; /* of the latest task: 0 for a child of the root */
} wf_tree_walk;

/* On the worker, or while it cannot run. The tree must not change during the walk. */
wf_tree_walk wf_tree_walk_of(const wf_worker *worker);

/* The next task, parents first; NULL after the last. */
wf_task_node *wf_tree_next(wf_tree_walk *walk);

/* The line of the wait at `point`; before the first, that of the task's definition. */
unsigned wf_tree_line(const wf_task_type *type, uint32_t point);

/* Writes what `task` is doing, such as "waits for within(read)". */
void wf_tree_describe(const wf_task_node *task, char activity[WF_ACTIVITY_SIZE]);

#endif
