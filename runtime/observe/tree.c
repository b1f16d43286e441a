/* Panics, and the task tree that they print. */
#include "observe/tree.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "task/task.h"

enum {
    EXIT_PANIC = 101,
    MOST_LINES = 200,
    MOST_LEVELS = 40
};

static void print_place(const wf_task_node *task) {
    fprintf(stderr, "%s (%s", task->node.type->name, task->node.type->file);
    if (task->point) fprintf(stderr, ":%u", (unsigned)(task->point >> WF_POINT_LINE_SHIFT));
    fputc(')', stderr);
}

static void print_operation(const wf_node *node) {
    fputs(node->role == WF_ROLE_TASK ? node->type->name : node->kind->name, stderr);
    if (node->role == WF_ROLE_TASK || !node->children) return;

    int parts = 0;
    for (const wf_node *part = node->children; part && parts < 8; part = part->next) {
        fputs(parts++ == 0 ? "(" : ", ", stderr);
        print_operation(part);
    }
    fputc(')', stderr);
}

static void print_task(const wf_task_node *task, int level) {
    fprintf(stderr, "%*s", 2 * level, "");
    print_place(task);

    if (wf_task_has(task, WF_FLAG_DONE)) {
        fputs(" has ended", stderr);
    } else if (task->awaited) {
        fputs(" waits for ", stderr);
        print_operation(task->awaited);
    } else if (wf_task_has(task, WF_FLAG_ENDING)) {
        fputs(" waits for its children", stderr);
    } else if (wf_task_has(task, WF_FLAG_PROXY)) {
        fputs(" may be on another worker", stderr);
    }
    fputs(wf_task_has(task, WF_FLAG_CANCELLED) ? ", cancelled\n" : "\n", stderr);
}

static void print_below(const wf_node *owner, int level, int *lines_left) {
    for (const wf_node *node = owner->children; node && *lines_left > 0; node = node->next) {
        bool is_task = node->role == WF_ROLE_TASK;
        if (is_task) {
            print_task((const wf_task_node *)node, level);
            if (--*lines_left == 0) fputs("  and perhaps more\n", stderr);
        }
        if (level < MOST_LEVELS) print_below(node, level + is_task, lines_left);
    }
}

static void print_worker(const wf_worker *worker) {
    int lines_left = MOST_LINES;
    fprintf(stderr, "worker %d:\n", worker->index);
    print_below(&worker->root->node, 1, &lines_left);
}

/* No exit handlers run, since other threads still use what they would tear down. */
static _Noreturn void die(void) {
    fflush(stdout);
    fflush(stderr);
    _Exit(EXIT_PANIC);
}

void wf_panic(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("panic: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);

    const wf_worker *worker = wf_this_worker;
    if (!worker || !worker->task) {
        fputc('\n', stderr);
        die();
    }

    fputs("\n  in task ", stderr);
    print_place(worker->task);
    fputc('\n', stderr);
    print_worker(worker);
    die();
}

void wf_panic_deadlock(const wf_runtime *runtime) {
    fputs("panic: deadlock: every task waits, and nothing is left that could wake one\n", stderr);
    for (int index = 0; index < runtime->config.workers; index++) {
        print_worker(runtime->workers[index]);
    }
    die();
}
