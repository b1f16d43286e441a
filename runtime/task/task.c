/* Making a task, and running its turns. */
#include "task/task.h"

#include <weft/memory.h>

#include "sync/group.h"
#include "task/ending.h"
#include "task/failure.h"
#include "task/local.h"
#include "task/operation.h"
#include "task/resource.h"
#include "task/statistics.h"
#include "task/visit.h"
#include "task/wait.h"

enum {
    FRAME_ALIGNMENT = 16,
    MOST_WORDS_COPIED_INLINE = 4,

    /* Deeper calls go through the run queue, so recursion cannot exhaust the thread's stack. */
    MOST_NESTED_CALLS = 32
};

_Static_assert(sizeof(wf_task_node) % FRAME_ALIGNMENT == 8, "the heap aligns what follows this");

/* Most frames are a few words, for which a call of memcpy costs more than the copy. Word by word,
 * it also reads the frame as the caller has just written it, which does not stall. */
static inline void copy_frame(char *to, const char *from, size_t size) {
    if (size > MOST_WORDS_COPIED_INLINE * sizeof(void *) || size % sizeof(void *) != 0) {
        memcpy(to, from, size);
        return;
    }

    for (size_t offset = 0; offset < size; offset += sizeof(void *))
        memcpy(to + offset, from + offset, sizeof(void *));
}

static WF_ALWAYS_INLINE wf_task_node *make(wf_worker *worker, wf_task_node *parent,
                                           const wf_task_type *type, const void *frame) {
    size_t size = sizeof(wf_task_node) + type->frame_size;
    if (WF_UNLIKELY(type->frame_alignment >= FRAME_ALIGNMENT)) {
        if (type->frame_alignment > FRAME_ALIGNMENT) {
            wf_panic("the frame of %s needs more than 16-byte alignment", type->name);
        }
        size += FRAME_ALIGNMENT / 2;
    }

    wf_task_node *task = (wf_task_node *)wf_node_make(worker, WF_ROLE_TASK, size);
    if (WF_UNLIKELY(!task)) return NULL;

    task->node.type = type;
    task->node.owner = NULL;
    memset(&task->resources, 0, sizeof *task - offsetof(wf_task_node, resources));
    copy_frame(wf_task_frame(task), frame, type->frame_size);
    if (parent) wf_node_adopt(&parent->node, &task->node);
    worker->statistics.live.tasks++;
    return task;
}

wf_task_node *wf_task_make(wf_worker *worker, wf_task_node *parent, const wf_task_type *type,
                           const void *frame) {
    return make(worker, parent, type, frame);
}

wf_task_node *wf_task_copy(wf_worker *worker, wf_task_node *parent, const wf_task_type *type,
                           const void *frame, bool is_scope) {
    wf_task_node *task = wf_task_make(worker, parent, type, frame);
    if (!task || !is_scope) return task;

    if (!wf_task_extend(task)) {
        wf_task_free(worker, task);
        return NULL;
    }
    task->extra->is_scope = true;
    return task;
}

WF_NOINLINE static void check_arguments(const wf_worker *worker, const wf_task_type *type,
                                        const char *frame) {
    /* Everyday numbers would pass for the addresses of a stack that lies among them. */
    if (worker->stack_top <= UINT32_MAX || type->frame_alignment < sizeof(void *)) return;

    for (size_t offset = 0; offset < type->frame_size; offset += sizeof(void *)) {
        const void *word;
        memcpy(&word, frame + offset, sizeof word);
        if (WF_UNLIKELY(wf_worker_stack_holds(worker, word))) {
            wf_panic("an argument of %s points at a local, which will not outlast a wait",
                     type->name);
        }
    }
}

wf_op wf_call_type(const wf_task_type *type, const void *frame) {
    wf_worker *worker = wf_worker_required();

    /* Relaxed, and no exchange: workers that count at once only make a few more checks. */
    unsigned checks_left = __atomic_load_n(type->checks_left, __ATOMIC_RELAXED);
    if (WF_UNLIKELY(checks_left > 0)) {
        __atomic_store_n(type->checks_left, checks_left - 1, __ATOMIC_RELAXED);
        check_arguments(worker, type, frame);
    }

    wf_task_node *task = make(worker, worker->task, type, frame);
    return task ? wf_op_of(worker, &task->node) : wf_op_constant(WF_NO_MEMORY);
}

wf_task_node *wf_task_find(const wf_worker *worker, wf_handle handle) {
    wf_node *node = wf_node_find(worker, handle);
    if (!node) return NULL;
    if (node->role != WF_ROLE_TASK) wf_panic("this handle is not of a task or a call");

    return node->flags & WF_FLAG_DONE ? NULL : (wf_task_node *)node;
}

wf_task_extra *wf_task_extend(wf_task_node *task) {
    if (task->extra) return task->extra;

    wf_task_extra *extra = wf_alloc(sizeof *extra);
    if (!extra) return NULL;

    *extra = (wf_task_extra){0};
    wf_list_init(&extra->children_waiters);
    task->extra = extra;
    return extra;
}

static void free_extra(wf_task_extra *extra) {
    wf_failure_free(extra->failure);
    wf_failure_free(extra->child_failure);
    wf_locals_free(extra->locals);
    wf_waiters_wake(&extra->children_waiters);
    if (extra->visit) wf_visit_release(extra->visit);
    wf_free(extra, sizeof *extra);
}

WF_NOINLINE void wf_task_free_belongings(wf_worker *worker, wf_task_node *task) {
    while (task->resources)
        wf_resource_release(worker, task->resources->previous, false);
    if (task->extra) free_extra(task->extra);
}

/* So that a local that was wrongly kept across a wait shows as garbage at once. */
WF_NOINLINE static void scribble_on_stack(void) {
    char below[1024];
    memset(below, 0xa5, sizeof below);
    __asm__ volatile("" : : "r"(below) : "memory");
}

/* A relay runs even if it was cancelled first, since what it stands for may be shielded. */
static bool has_parts(const wf_task_node *task) {
    return wf_task_has(task, WF_FLAG_RELAYS) && task->node.children;
}

/* Runs the body up to its next suspension, and gives WF_PENDING; or to its end. */
static WF_ALWAYS_INLINE wf_status run_body(wf_worker *worker, wf_task_node *task) {
    wf_status outcome = WF_OK;

    if (task->point != 0) {
        outcome = wf_wait_resume(worker, task);
        if (outcome == WF_PENDING) return WF_PENDING;
    } else {
        wf_statistics_note_first_run(worker, task);
        if (WF_UNLIKELY(wf_task_has(task, WF_FLAG_PROXY)) && !wf_visit_take_back(task)) {
            return wf_visit_follow(task);
        }
        if (wf_task_has(task, WF_FLAG_CANCELLED) && !has_parts(task)) return WF_CANCELLED;
    }

#ifndef NDEBUG
    scribble_on_stack();
#else
    (void)scribble_on_stack;
#endif
    return task->node.type->resume(wf_task_frame(task), &task->point, outcome).status;
}

/* Gives the caller that the task's end has unparked, if any. The task may be gone afterwards. */
static WF_ALWAYS_INLINE wf_task_node *take_turn(wf_worker *worker, wf_task_node *task) {
    worker->task = task;
    if (WF_UNLIKELY(wf_task_has(task, WF_FLAG_ENDING))) return wf_ending_resume(worker, task);

    wf_status status = run_body(worker, task);
    wf_op_drop_spent(worker);
    return status == WF_PENDING ? NULL : wf_ending_begin(worker, task, status);
}

static WF_ALWAYS_INLINE void run(wf_worker *worker, wf_task_node *task) {
    do {
        task = take_turn(worker, task);
    } while (task);

    if (WF_UNLIKELY(!wf_list_is_empty(&worker->unpublished))) wf_visit_publish(worker);
}

void wf_task_run(wf_worker *worker, wf_task_node *task) {
    run(worker, task);
}

void wf_task_run_queue(wf_worker *worker, int quota) {
    wf_task_node **last = worker->queue_back;
    int turns = 0;

    for (wf_task_node *task; (task = worker->queue_front) && (last || turns < quota); turns++) {
        if (&task->queued_next == last) last = NULL;
        worker->queue_front = task->queued_next;
        if (!worker->queue_front) worker->queue_back = &worker->queue_front;

        worker->budget = WF_TURN_BUDGET;
        run(worker, task);
    }

    worker->task = worker->root;
    worker->statistics.turns += (uint64_t)turns;
}

WF_NOINLINE static void run_nested(wf_worker *worker, wf_task_node *task) {
    wf_task_node *caller = worker->task;
    wf_op_drop_spent(worker);
    worker->depth++;
    wf_task_node *woken = take_turn(worker, task);
    worker->depth--;
    worker->task = caller;
    if (woken) wf_task_queue(worker, woken);
}

void wf_task_start_slowly(wf_worker *worker, wf_task_node *parent, wf_task_node *task,
                          bool at_once) {
    if (WF_UNLIKELY(wf_task_has(parent, WF_FLAG_GROUPED))) wf_group_inherit(task);

    if (WF_UNLIKELY(wf_task_has(task, WF_FLAG_PROXY))) {
        wf_visit_start(worker, task);
        at_once = false;
    }
    if (!at_once || worker->depth == MOST_NESTED_CALLS) {
        wf_task_queue(worker, task);
    } else {
        run_nested(worker, task);
    }
}

wf_task wf_self(void) {
    wf_worker *worker = wf_worker_required();
    return (wf_task){wf_node_handle(worker, &worker->task->node)};
}

bool wf_cancelled(void) {
    return wf_task_has(wf_worker_required()->task, WF_FLAG_CANCELLED);
}

bool wf_task_is_alive(wf_task task) {
    return wf_task_find(wf_worker_required(), task.handle) != NULL;
}
