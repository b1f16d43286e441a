/* A task's header, and its life from making to reaping. */
#ifndef WF_TASK_TASK_H
#define WF_TASK_TASK_H

#include "task/node.h"

typedef struct wf_failure wf_failure;
typedef struct wf_local wf_local;
typedef struct wf_origin wf_origin;
typedef struct wf_visit wf_visit;

/* What few tasks need, made on demand. */
typedef struct wf_task_extra {
    wf_failure *failure; /* the latest message */
    wf_local *locals;
    wf_link children_waiters;

    /* A scope's earliest failed child. */
    bool is_scope;
    wf_status child_status;
    uint32_t child_index;
    wf_failure *child_failure;

    wf_visit *visit;         /* of a proxy, or of a guest */
    const wf_origin *origin; /* a guest's ancestry */

    /* For a child of the root: takes its result, which is then not logged. */
    void (*ended)(wf_task_node *task);
} wf_task_extra;

/* The frame follows. */
struct wf_task_node {
    wf_node node;
    wf_node *resources; /* and finals, oldest first */
    wf_node *awaited;
    wf_task_node *queued_next;
    wf_task_extra *extra;
    uint32_t point;   /* where the body resumes; 0 before its first wait */
    uint32_t index;   /* the last step of its path */
    uint32_t started; /* children ever */
    uint32_t spawned; /* spawned children alive */
    uint32_t joining; /* doomed children alive: no wait returns before they have ended */
    int16_t outcome;  /* of the current wait, once `awaited` is gone */
    int16_t status;   /* of the task, once it is ending */
};

static inline void *wf_task_frame(wf_task_node *task) {
    return task + 1;
}

static inline bool wf_task_has(const wf_task_node *task, unsigned flags) {
    return (task->node.flags & flags) != 0;
}

static inline bool wf_task_is_scope(const wf_task_node *task) {
    return task->extra && task->extra->is_scope;
}

static inline void wf_task_queue(wf_worker *worker, wf_task_node *task) {
    task->queued_next = NULL;
    *worker->queue_back = task;
    worker->queue_back = &task->queued_next;
}

/* Lets wakers at the task. It must then give up its turn. */
static inline wf_status wf_task_park(wf_task_node *task) {
    wf_node_set_signal(&task->node, WF_SIGNAL_OPEN);
    return WF_PENDING;
}

/* Moves a parked task to `signal`. If this gives true, the caller must see that it runs. */
static inline bool wf_task_unpark(wf_task_node *task, uint8_t signal) {
    uint8_t open = WF_SIGNAL_OPEN;
    return wf_node_signal(&task->node) == open &&
           atomic_compare_exchange_strong(&task->node.signal, &open, signal);
}

/* Queues a task of this worker, if it is parked. Any wait can take a needless wake. */
static inline void wf_task_wake(wf_worker *worker, wf_task_node *task) {
    if (wf_task_unpark(task, WF_SIGNAL_AWAKE)) wf_task_queue(worker, task);
}

/* An unstarted child of `parent` with a copy of `frame`, or NULL. */
wf_task_node *wf_task_make(wf_worker *worker, wf_task_node *parent, const wf_task_type *type,
                           const void *frame);

/* The same, and a scope if `is_scope`. */
wf_task_node *wf_task_copy(wf_worker *worker, wf_task_node *parent, const wf_task_type *type,
                           const void *frame, bool is_scope);

/* The task behind a handle, or NULL if it has ended. */
wf_task_node *wf_task_find(const wf_worker *worker, wf_handle handle);

/* Makes `extra` if need be; NULL if there is no memory. */
wf_task_extra *wf_task_extend(wf_task_node *task);

/* Gives a task a turn, and then the caller that its end wakes, and so on up. */
void wf_task_run(wf_worker *worker, wf_task_node *task);

/* Runs every task that is runnable now, and then those that they wake, up to `quota` turns. */
void wf_task_run_queue(wf_worker *worker, int quota);

/* The slow paths of the two functions below. */
void wf_task_start_slowly(wf_worker *worker, wf_task_node *parent, wf_task_node *task,
                          bool at_once);
void wf_task_free_belongings(wf_worker *worker, wf_task_node *task);

/* Starts a task: at the back of the queue, or `at_once`, inside the running turn. */
static inline void wf_task_start(wf_worker *worker, wf_task_node *parent, wf_task_node *task,
                                 bool at_once) {
    bool is_usual =
        !at_once && !wf_task_has(parent, WF_FLAG_GROUPED) && !wf_task_has(task, WF_FLAG_PROXY);
    task->node.flags |= WF_FLAG_STARTED;
    task->index = ++parent->started;

    if (is_usual) {
        wf_task_queue(worker, task);
    } else {
        wf_task_start_slowly(worker, parent, task, at_once);
    }
}

/* Frees a task that has ended or never started, and aborts the resources that it still has. */
static WF_ALWAYS_INLINE void wf_task_free(wf_worker *worker, wf_task_node *task) {
    if (task->resources || task->extra) wf_task_free_belongings(worker, task);

    if (task->node.owner) wf_node_disown(&task->node);
    wf_node_free(&task->node);
    worker->statistics.live.tasks--;
}

#endif
