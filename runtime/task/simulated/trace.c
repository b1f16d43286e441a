/* Hashes and prints turns. No address goes into either, so both are the same in every process. */
#include "task/simulated/trace.h"

#include <inttypes.h>

#include "task/local.h"

/* FNV-1a, a word at a time. */
#define HASH_BASIS UINT64_C(0xcbf29ce484222325)
#define HASH_PRIME UINT64_C(0x100000001b3)

void wf_trace_open(wf_trace *trace, FILE *output) {
    *trace = (wf_trace){.output = output, .hash = HASH_BASIS};
}

const char *wf_path_text(const wf_task_node *task, char text[WF_PATH_TEXT_BYTES]) {
    uint32_t steps[WF_PATH_TEXT_STEPS];
    size_t length = wf_path_of(task, steps, WF_PATH_TEXT_STEPS);

    int used = 0;
    for (size_t index = 0; index < length && index < WF_PATH_TEXT_STEPS; index++)
        used += snprintf(text + used, WF_PATH_TEXT_BYTES - (size_t)used, "/%" PRIu32, steps[index]);

    const char *ending = length == 0 ? "/" : length > WF_PATH_TEXT_STEPS ? "/..." : "";
    snprintf(text + used, WF_PATH_TEXT_BYTES - (size_t)used, "%s", ending);
    return text;
}

static void mix(wf_trace *trace, uint64_t word) {
    trace->hash = (trace->hash ^ word) * HASH_PRIME;
}

static const char *awaited_name(const wf_task_node *task) {
    const wf_node *node = task->awaited;
    while (node && node->role == WF_ROLE_GUARD && node->children)
        node = node->children;

    if (!node) return "a wait";
    return node->role == WF_ROLE_TASK ? node->type->name : node->kind->name;
}

static void print_turn(FILE *output, wf_duration time, const wf_task_node *task) {
    char path[WF_PATH_TEXT_BYTES];
    fprintf(output, "%" PRId64 ".%09" PRId64 " %s %s ", time / WF_SECONDS(1), time % WF_SECONDS(1),
            wf_path_text(task, path), task->node.type->name);

    if (wf_task_has(task, WF_FLAG_ENDING)) {
        fputs("winds down", output);
    } else if (task->point == 0) {
        fputs("starts", output);
    } else {
        fprintf(output, "wakes from %s at %s:%u", awaited_name(task), task->node.type->file,
                (unsigned)(task->point >> WF_POINT_LINE_SHIFT));
    }
    fputs(wf_task_has(task, WF_FLAG_CANCELLED) ? ", cancelled\n" : "\n", output);
}

void wf_trace_turn(wf_trace *trace, const wf_task_node *task) {
    if (!trace->has_begun) trace->beginning = wf_now();
    trace->has_begun = true;
    wf_duration time = wf_now() - trace->beginning;

    mix(trace, (uint64_t)time);
    mix(trace, task->point >> WF_POINT_LINE_SHIFT);
    mix(trace, task->node.flags & (WF_FLAG_ENDING | WF_FLAG_CANCELLED));
    for (const wf_task_node *step = task; step; step = wf_node_parent(&step->node))
        mix(trace, step->index);

    if (trace->output) print_turn(trace->output, time, task);
}
