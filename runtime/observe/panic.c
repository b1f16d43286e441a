/* Panics, and the task tree that they print. */
#include "observe/panic.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "observe/tree.h"
#include "task/simulated/schedule.h"
#include "task/task.h"

enum {
    EXIT_PANIC = 101,
    MOST_LINES = 200
};

static void print_place(const wf_task_node *task) {
    const wf_task_type *type = task->node.type;
    fprintf(stderr, "%s (%s:%u)", type->name, type->file, wf_tree_line(type, task->point));
}

static void print_worker(const wf_worker *worker) {
    fprintf(stderr, "worker %d:\n", worker->index);

    wf_tree_walk walk = wf_tree_walk_of(worker);
    int lines = 0;
    for (const wf_task_node *task; lines < MOST_LINES && (task = wf_tree_next(&walk));) {
        if (walk.level >= WF_TREE_LEVELS) continue;

        char activity[WF_ACTIVITY_SIZE];
        wf_tree_describe(task, activity);
        fprintf(stderr, "%*s", 2 * walk.level + 2, "");
        print_place(task);
        fprintf(stderr, " %s\n", activity);
        if (++lines == MOST_LINES) fputs("  and perhaps more\n", stderr);
    }
}

/* No exit handlers run, since other threads still use what they would tear down. */
static _Noreturn void die(void) {
    const wf_simulation *simulation = wf_this_worker ? wf_current_config()->simulation : NULL;
    char replay[WF_REPLAY_BYTES];
    if (simulation) fprintf(stderr, "replay it with %s\n", wf_replay_text(simulation, replay));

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
