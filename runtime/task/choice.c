/* first, race and any. */
#include "task/choice.h"

#include "task/cancel.h"
#include "task/operation.h"
#include "task/wait.h"

typedef struct choice {
    int *winner;
    size_t count;
    wf_node *parts[]; /* by index; NULL once consumed */
} choice;

/* A choice's kind is only its name and its policy. */
static const wf_op_kind first_kind = {.name = "first"};
static const wf_op_kind fair_kind = {.name = "first"};
static const wf_op_kind race_kind = {.name = "race"};
static const wf_op_kind any_kind = {.name = "any"};

bool wf_choice_only_watches(const wf_node *node) {
    return node->kind == &first_kind || node->kind == &fair_kind;
}

wf_task_node *wf_choice_keeper(wf_task_node *waiter) {
    while (wf_task_has(waiter, WF_FLAG_RELAYS))
        waiter = wf_node_parent(&waiter->node);
    return waiter;
}

static void keep(wf_task_node *task, wf_node *part) {
    part->flags = (part->flags & ~WF_FLAG_TEMPORARY) | WF_FLAG_KEPT;
    wf_node_move(&task->node, part);
    wf_inherit_cancellation(wf_this_worker, task, part);
}

void wf_choice_let_go(wf_task_node *task, wf_node *node) {
    if (!wf_choice_only_watches(node)) return;

    for (wf_node *part = node->children, *next; part; part = next) {
        next = part->next;
        if (!(part->flags & WF_FLAG_TEMPORARY)) keep(wf_choice_keeper(task), part);
    }
}

/* What an inner `first` only watches does not count. */
static bool holds_a_call(const wf_node *node) {
    if (node->role == WF_ROLE_TASK) return true;
    if (wf_choice_only_watches(node)) return false;

    for (const wf_node *part = node->children; part; part = part->next) {
        if (holds_a_call(part)) return true;
    }
    return false;
}

/* Takes the calls out of the temporaries under `node`, so that they go on running. */
static void spare_calls(wf_task_node *task, wf_node *node) {
    for (wf_node *part = node->children, *next; part; part = next) {
        next = part->next;
        if (part->role == WF_ROLE_PRIMITIVE) continue;
        if (wf_choice_only_watches(node) && !(part->flags & WF_FLAG_TEMPORARY)) continue;

        if (holds_a_call(part)) {
            keep(task, part);
        } else if (part->children) {
            spare_calls(task, part);
        }
    }
}

/* A cancelled race hears out all its parts, in case one succeeds all the same. */
static bool decides(const wf_node *node, wf_status status) {
    if (status == WF_OK || !node->children) return true;
    if (node->kind == &any_kind) return false;
    return status != WF_CANCELLED || !(node->flags & WF_FLAG_CANCELLED);
}

static size_t search_start(const wf_node *node, const choice *self) {
    if (node->kind != &fair_kind || !self->winner) return 0;

    size_t next = (size_t)*self->winner + 1;
    return next < self->count ? next : 0;
}

wf_status wf_choice_resolve(wf_worker *worker, wf_task_node *task, wf_node *node, bool claimed) {
    choice *self = wf_node_state(node);

    if ((node->flags & WF_FLAG_CANCELLED) && !claimed &&
        (wf_choice_only_watches(node) || self->count == 0)) {
        wf_discard_node(worker, task, node);
        return WF_CANCELLED;
    }

    size_t index = search_start(node, self);
    for (size_t left = self->count; left > 0;
         left--, index = index + 1 < self->count ? index + 1 : 0) {
        if (!self->parts[index]) continue;

        wf_status status = wf_wait_resolve(worker, task, self->parts[index], claimed);
        if (status == WF_PENDING) continue;

        self->parts[index] = NULL;
        if (!decides(node, status)) continue;

        if (self->winner) *self->winner = (int)index;
        if (status != WF_OK && node->kind == &any_kind && (node->flags & WF_FLAG_CANCELLED)) {
            status = WF_CANCELLED;
        }
        if (wf_choice_only_watches(node)) spare_calls(task, node);
        wf_discard_node(worker, task, node);
        return status;
    }
    return WF_PENDING;
}

/* Generations wrap, so an old operation could pass for a new one; hence WF_FLAG_KEPT. */
static bool was_made_since(const wf_worker *worker, const wf_node *node, uint32_t mark) {
    return !(node->flags & WF_FLAG_KEPT) &&
           wf_node_generation(node) - mark - 1 < worker->generation - mark;
}

static wf_op make(const wf_op_kind *kind, int *winner, uint32_t mark, const wf_op *parts,
                  size_t count) {
    wf_worker *worker = wf_worker_required();
    wf_check_output(winner);

    /* Without memory the parts are still gathered, under a node on the stack, to be dropped. */
    wf_node spare = {.role = WF_ROLE_CHOICE, .kind = kind, .owner = &worker->task->node};
    wf_node *node =
        wf_op_node_make(worker, WF_ROLE_CHOICE, kind, sizeof(choice) + count * sizeof(wf_node *));
    choice *self = node ? wf_node_state(node) : NULL;
    bool whole = node != NULL;

    for (size_t index = 0; index < count; index++) {
        wf_node *part = wf_op_take(worker, parts[index]);
        if (self) self->parts[index] = part;
        if (!part) {
            whole = false;
            continue;
        }

        if (was_made_since(worker, part, mark)) part->flags |= WF_FLAG_TEMPORARY;
        wf_node_move(node ? node : &spare, part);
    }

    if (whole) {
        self->winner = winner;
        self->count = count;
        return wf_op_of(worker, node);
    }

    if (node) wf_discard_node(worker, worker->task, node);
    wf_choice_let_go(worker->task, &spare);
    while (spare.children)
        wf_discard_node(worker, worker->task, spare.children);
    return wf_op_constant(WF_NO_MEMORY);
}

uint32_t wf_op_mark(void) {
    return wf_worker_required()->generation;
}

wf_op wf_first_of(int *winner, uint32_t mark, const wf_op *parts, size_t count) {
    return make(&first_kind, winner, mark, parts, count);
}

wf_op wf_first_fair_of(int *winner, uint32_t mark, const wf_op *parts, size_t count) {
    return make(&fair_kind, winner, mark, parts, count);
}

wf_op wf_race_of(int *winner, const wf_op *parts, size_t count) {
    return make(&race_kind, winner, wf_op_mark(), parts, count);
}

wf_op wf_any_of(int *winner, const wf_op *parts, size_t count) {
    if (count == 0) return wf_always(wf_fail(WF_INVALID, "any: it has no parts"));
    return make(&any_kind, winner, wf_op_mark(), parts, count);
}
