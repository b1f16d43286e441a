/* A picture of the live tasks of every worker. */
#ifndef WF_TASK_DUMP_H
#define WF_TASK_DUMP_H

#include <weft/clock.h>

WF_PUBLIC_BEGIN

/* Room for an entry's activity, and for its ages as text. */
#define WF_ACTIVITY_SIZE 160
#define WF_AGE_TEXT_SIZE 48

/* Siblings that run the same task, stand at the same line and do the same thing. The children of
 * them all are folded likewise, in the entries that follow at the next level. */
typedef struct wf_task_entry {
    int worker;
    int level; /* 0 at the top of a worker's tree */
    size_t count;

    const char *name;
    const char *file;
    unsigned line;                   /* of the latest wait; before the first, of the WF_TASK */
    char activity[WF_ACTIVITY_SIZE]; /* such as "waits for within(read)" */

    /* Too high by at most 10 ms, or a sixteenth. With `is_older`, the oldest has outlived so many
     * other tasks and operations that `oldest` is only a lower bound. */
    wf_duration youngest, oldest;
    bool is_older;
} wf_task_entry;

/* What wf_dump_tasks() gives. */
typedef struct wf_task_dump {
    const wf_task_entry *entries; /* worker by worker, each parent before its children */
    size_t entry_count;
    size_t task_count;
    size_t too_deep_count; /* those of the tasks that are left out, being over 40 levels down */
    wf_bytes text;         /* all of the above, as indented lines */
} wf_task_dump;

/* Asks each worker in turn for its tasks, so it waits for one that is held in a long turn. The
 * waiting task owns the dump's memory. */
WF_MUST_USE wf_op wf_dump_tasks(wf_task_dump *dump);

/* From now until the run ends, SIGUSR1 writes a dump to standard error. WF_UNSUPPORTED on a system
 * without that signal. */
wf_status wf_dump_tasks_on_signal(void);

/* Writes an entry's ages, such as "20 ms to 3 min", and returns `text`. */
const char *wf_task_entry_age(const wf_task_entry *entry, char text[WF_AGE_TEXT_SIZE]);

WF_PUBLIC_END

#endif
