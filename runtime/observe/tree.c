/* Walking a worker's tasks, and saying what each is doing. */
#include "observe/tree.h"

#include "task/task.h"

enum {
    MOST_PARTS_SHOWN = 8
};

/* ---- The walk ---- */

wf_tree_walk wf_tree_walk_of(const wf_worker *worker) {
    return (wf_tree_walk){&worker->root->node, -1};
}

/* It follows the tree's own links, since calls can nest deeper than any stack. */
static wf_node *next_node(wf_node *node, int *level) {
    if (node->children) {
        *level += node->role == WF_ROLE_TASK;
        return node->children;
    }

    while (node->owner && !node->next) {
        node = node->owner;
        *level -= node->role == WF_ROLE_TASK;
    }
    return node->owner ? node->next : NULL;
}

wf_task_node *wf_tree_next(wf_tree_walk *walk) {
    do {
        walk->node = next_node(walk->node, &walk->level);
    } while (walk->node && walk->node->role != WF_ROLE_TASK);
    return (wf_task_node *)walk->node;
}

/* ---- Descriptions ---- */

unsigned wf_tree_line(const wf_task_type *type, uint32_t point) {
    return point ? point >> WF_POINT_LINE_SHIFT : type->line;
}

/* What does not fit is dropped. */
typedef struct phrase {
    char *next, *last;
} phrase;

static void say(phrase *words, const char *text) {
    while (*text && words->next < words->last)
        *words->next++ = *text++;
    *words->next = '\0';
}

static void say_operation(phrase *words, const wf_node *node) {
    say(words, node->role == WF_ROLE_TASK ? node->type->name : node->kind->name);
    if (node->role == WF_ROLE_TASK || !node->children || words->next == words->last) return;

    const wf_node *part = node->children;
    for (int parts = 0; part && parts < MOST_PARTS_SHOWN; part = part->next) {
        say(words, parts++ == 0 ? "(" : ", ");
        say_operation(words, part);
    }
    say(words, part ? ", ...)" : ")");
}

static const char *state_of(const wf_task_node *task) {
    if (wf_task_has(task, WF_FLAG_DONE)) return "has ended";
    if (!wf_task_has(task, WF_FLAG_STARTED)) return "has not started";
    if (wf_node_signal(&task->node) != WF_SIGNAL_OPEN) return "is runnable";
    if (wf_task_has(task, WF_FLAG_PROXY)) return "runs on another worker";
    if (wf_task_has(task, WF_FLAG_ENDING) || task->joining > 0) return "waits for its children";
    return "waits to be cancelled";
}

void wf_tree_describe(const wf_task_node *task, char activity[WF_ACTIVITY_SIZE]) {
    phrase words = {activity, activity + WF_ACTIVITY_SIZE - 1};

    if (task == wf_node_worker(&task->node)->task) {
        say(&words, "is running");
    } else if (task->awaited && !wf_task_has(task, WF_FLAG_DONE)) {
        say(&words, "waits for ");
        say_operation(&words, task->awaited);
    } else {
        say(&words, state_of(task));
    }
    if (wf_task_has(task, WF_FLAG_CANCELLED)) say(&words, ", cancelled");
}
