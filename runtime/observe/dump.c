/* The task dump: each worker folds its own tree, and the caller puts them into words. */
#include <weft/task_dump.h>

#include <stdio.h>
#include <stdlib.h>

#include <weft/log.h>
#include <weft/memory.h>
#include <weft/process.h>

#include "observe/report.h"
#include "observe/tree.h"
#include "os/operator_signal.h"
#include "task/task.h"

/* An entry, while the dump is being made. */
typedef struct fold {
    wf_task_entry entry;
    const wf_task_type *type;
    struct fold *children, *next;
} fold;

/* Workers fill it in one after another. */
typedef struct survey {
    fold *folds;
    wf_task_dump dump;
} survey;

/* ---- Folding ---- */

/* Finds the fold among `siblings` that `task` belongs in, or adds it. NULL without memory. */
static fold *fold_of(survey *whole, fold **siblings, const wf_task_node *task, int level) {
    const wf_task_type *type = task->node.type;
    wf_task_entry entry = {.worker = wf_worker_index(),
                           .level = level,
                           .name = type->name,
                           .file = type->file,
                           .line = wf_tree_line(type, task->point),
                           .youngest = WF_FOREVER};
    wf_tree_describe(task, entry.activity);

    for (; *siblings; siblings = &(*siblings)->next) {
        const wf_task_entry *other = &(*siblings)->entry;
        if ((*siblings)->type == type && other->line == entry.line &&
            strcmp(other->activity, entry.activity) == 0) {
            return *siblings;
        }
    }

    *siblings = wf_alloc_shared(sizeof **siblings);
    if (*siblings) **siblings = (fold){.entry = entry, .type = type};
    whole->dump.entry_count++;
    return *siblings;
}

static void count_task(wf_task_entry *entry, const wf_task_node *task, wf_time now) {
    wf_duration age = now - wf_timeline_birth(wf_this_worker, task);

    entry->count++;
    entry->is_older |= wf_task_has(task, WF_FLAG_ANCIENT);
    if (age < entry->youngest) entry->youngest = age;
    if (age > entry->oldest) entry->oldest = age;
}

static wf_status fold_tasks(survey *whole) {
    fold **siblings[WF_TREE_LEVELS + 1] = {&whole->folds};
    while (*siblings[0])
        siblings[0] = &(*siblings[0])->next;

    wf_time now = wf_now();
    wf_tree_walk walk = wf_tree_walk_of(wf_this_worker);

    for (const wf_task_node *task; (task = wf_tree_next(&walk)); whole->dump.task_count++) {
        if (walk.level >= WF_TREE_LEVELS) {
            whole->dump.too_deep_count++;
            continue;
        }

        fold *like = fold_of(whole, siblings[walk.level], task, walk.level);
        if (!like) return WF_NO_MEMORY;

        count_task(&like->entry, task, now);
        siblings[walk.level + 1] = &like->children;
    }
    return WF_OK;
}

static wf_task_entry *list_entries(const fold *siblings, wf_task_entry *end) {
    for (; siblings; siblings = siblings->next) {
        *end = siblings->entry;
        end = list_entries(siblings->children, end + 1);
    }
    return end;
}

static void free_folds(fold *siblings) {
    for (fold *next; siblings; siblings = next) {
        next = siblings->next;
        free_folds(siblings->children);
        free(siblings);
    }
}

static void free_survey(void *whole) {
    free_folds(((survey *)whole)->folds);
}

/* ---- Words ---- */

/* In the largest unit of which it has at least two. */
static void format_duration(wf_duration duration, char text[WF_AGE_TEXT_SIZE / 3]) {
    static const struct {
        wf_duration length;
        const char *name;
    } units[] = {{WF_SECONDS(86400), "days"},
                 {WF_SECONDS(3600), "h"},
                 {WF_SECONDS(60), "min"},
                 {WF_SECONDS(1), "s"},
                 {WF_MILLIS(1), "ms"}};

    size_t unit = 0;
    while (unit + 1 < WF_COUNT_OF(units) && duration < 2 * units[unit].length)
        unit++;
    snprintf(text, WF_AGE_TEXT_SIZE / 3, "%d %s", (int)(duration / units[unit].length),
             units[unit].name);
}

const char *wf_task_entry_age(const wf_task_entry *entry, char text[WF_AGE_TEXT_SIZE]) {
    char youngest[WF_AGE_TEXT_SIZE / 3], oldest[WF_AGE_TEXT_SIZE / 3];
    format_duration(entry->youngest, youngest);
    format_duration(entry->oldest, oldest);

    bool is_range = strcmp(youngest, oldest) != 0;
    snprintf(text, WF_AGE_TEXT_SIZE, "%s%s%s%s", is_range ? youngest : "", is_range ? " to " : "",
             entry->is_older ? "over " : "", oldest);
    return text;
}

static wf_status write_text(wf_task_dump *dump) {
    wf_report report = {0};
    wf_report_add(&report, "%zu tasks\n", dump->task_count);

    for (size_t index = 0; index < dump->entry_count; index++) {
        const wf_task_entry *entry = &dump->entries[index];
        if (index == 0 || entry->worker != entry[-1].worker) {
            wf_report_add(&report, "worker %d:\n", entry->worker);
        }

        char age[WF_AGE_TEXT_SIZE];
        wf_report_add(&report, "%*s", 2 * entry->level + 2, "");
        if (entry->count > 1) wf_report_add(&report, "%zu x ", entry->count);
        wf_report_add(&report, "%s (%s:%u) %s; age %s\n", entry->name, entry->file, entry->line,
                      entry->activity, wf_task_entry_age(entry, age));
    }

    if (dump->too_deep_count > 0) {
        wf_report_add(&report, "%zu are nested too deep to show\n", dump->too_deep_count);
    }
    return wf_report_give_back(&report, &dump->text);
}

/* ---- The whole of it ---- */

static wf_status conclude(survey *whole) {
    wf_task_entry *entries = wf_alloc_shared(whole->dump.entry_count * sizeof *entries);
    if (!entries || wf_block_give_back(entries) != WF_OK) return WF_NO_MEMORY;

    list_entries(whole->folds, entries);
    whole->dump.entries = entries;
    return write_text(&whole->dump);
}

WF_TASK(survey_worker, { survey *whole; }) {
    WF_RETURN(fold_tasks(self->whole));
}
WF_END;

WF_TASK(dump_tasks, {
    wf_task_dump *result;
    survey whole;
    int worker;
}) {
    WF_TRY(wf_own(&self->whole, free_survey, NULL));
    for (; self->worker < wf_worker_count(); self->worker++)
        WF_TRY(wf_on_worker(self->worker, wf_call(survey_worker, .whole = &self->whole)));

    WF_TRY(conclude(&self->whole));
    *self->result = self->whole.dump;
}
WF_END;

wf_op wf_dump_tasks(wf_task_dump *dump) {
    wf_check_output(dump);
    return wf_call(dump_tasks, .result = dump);
}

WF_TASK(print_tasks, {
    wf_task_dump dump;
    wf_stream errors;
}) {
    WF_TRY(wf_dump_tasks(&self->dump));
    WF_TRY(wf_standard_error(&self->errors));
    WF_TRY(wf_write(self->errors, self->dump.text));
}
WF_END;

static wf_op answer_signal(const void *context) {
    (void)context;
    return wf_call(print_tasks);
}

wf_status wf_dump_tasks_on_signal(void) {
    return wf_on_operator_signal(1, "dump the tasks", answer_signal, NULL);
}
