/* The one shape of every file operation: try at once, else run on the blocking pool, then write the
 * outputs on the worker. A failure reads "VERB SUBJECT: cause". */
#ifndef WF_OS_FILE_JOB_H
#define WF_OS_FILE_JOB_H

#include "os/open_file.h"
#include "sync/job.h"

/* Even a copy from the cache takes too long for a turn, if it is larger than this. */
#define WF_MOST_BYTES_AT_ONCE ((size_t)1024 * 1024)

typedef struct wf_file_job wf_file_job;

/* Each function fails with the bare cause. */
typedef struct wf_file_action {
    const char *verb;

    /* Optional. Runs on the worker, and gives WF_WOULD_BLOCK to leave the rest to `run`. A
     * simulation goes without, so that its course does not depend on what is cached. If it ends
     * the job, the job's `size` counts against the turn as bytes that were moved. */
    wf_status (*try_at_once)(wf_file_job *job);
    wf_status (*run)(wf_file_job *job);

    /* Optional. After a success, as the waiting task. */
    wf_status (*commit)(wf_file_job *job);
} wf_file_action;

struct wf_file_job {
    wf_job job;
    const wf_file_action *action;
    const char *subject;

    /* Released with the job, unless they are NULL by then. */
    wf_open_file *file;
    wf_open_file *opened;
    void *memory;

    /* For the action to use as it likes. */
    wf_file_mode mode;
    wf_bytes data;
    void *buffer;
    uint64_t offset;
    size_t size, count;
    wf_metadata metadata;
    void *output, *second_output;

    char copies[]; /* of the path, and then of `data` if that is copied */
};

/* Each makes the operation, and returns its job to fill in; or NULL, and `*op` says why. `copied`
 * becomes the job's `data`. The second takes over a hold on `file`; NULL is a closed file. */
wf_file_job *wf_file_job_on_path(const wf_file_action *action, const char *path, wf_bytes copied,
                                 wf_op *op);
wf_file_job *wf_file_job_on_file(const wf_file_action *action, wf_open_file *file, wf_bytes copied,
                                 wf_op *op);

/* Gives the job an `opened` that has no descriptor yet, unless it has one. */
wf_status wf_file_job_prepare_to_open(wf_file_job *job);

/* For `try_at_once` and `run`: each sees to it that `opened` is the subject, open in `mode`. */
wf_status wf_file_job_open_cached(wf_file_job *job);
wf_status wf_file_job_open(wf_file_job *job);

/* Sets where `commit` will write, unless `job` is NULL. */
void wf_file_job_set_output(wf_file_job *job, void *output);

/* In `commit`: makes `memory` a resource of the waiting task. */
wf_status wf_file_job_give_memory(wf_file_job *job, wf_handle *handle);

/* Has `memory`, whose capacity is `size`, hold at least `needed` bytes. */
wf_status wf_file_job_reserve(wf_file_job *job, size_t needed);

/* In `run`: writes all of `data` to `file` at `offset`. */
wf_status wf_file_job_write_all(wf_file_job *job, const wf_open_file *file);

#endif
