/* Making, running and releasing file operations. */
#include "os/file_job.h"

#include <stdlib.h>

#include <weft/primitive.h>
#include <weft/simulation.h>

#include "stream/state.h"

static wf_status in_context(const wf_file_job *job, wf_status status) {
    if (status == WF_OK || status == WF_WOULD_BLOCK) return status;
    return wf_fail(status, "%s %s: %s", job->action->verb, job->subject, wf_message(status));
}

static wf_status run(void *record) {
    wf_file_job *job = record;
    return in_context(job, job->action->run(job));
}

static void start(void *record) {
    wf_file_job *job = record;
    bool may_try = job->action->try_at_once && !wf_is_simulated();
    wf_status status = may_try ? job->action->try_at_once(job) : WF_WOULD_BLOCK;

    if (status == WF_WOULD_BLOCK) {
        wf_job_start(job);
        return;
    }

    wf_charge_turn(job->size);
    wf_complete(job, in_context(job, status));
}

static wf_status commit(void *record) {
    wf_file_job *job = record;
    return job->action->commit ? in_context(job, job->action->commit(job)) : WF_OK;
}

static void release(void *record) {
    wf_file_job *job = record;
    wf_open_file_let_go(job->file);
    wf_open_file_let_go(job->opened);
    free(job->memory);
}

static const wf_adapter file_adapter = {"file operation", start, wf_job_cancel, commit, release};

wf_file_job *wf_file_job_on_path(const wf_file_action *action, const char *path, wf_bytes copied,
                                 wf_op *op) {
    if (!path) {
        *op = wf_always(wf_fail(WF_INVALID, "%s: the path is NULL", action->verb));
        return NULL;
    }

    size_t path_size = strlen(path) + 1;
    size_t size = sizeof(wf_file_job) + path_size + copied.size + 1;
    wf_file_job *job = wf_job_make(&file_adapter, run, size, op);
    if (!job) return NULL;

    job->action = action;
    job->subject = memcpy(job->copies, path, path_size);
    job->data = (wf_bytes){job->copies + path_size, copied.size};
    if (copied.data) memcpy(job->copies + path_size, copied.data, copied.size);
    return job;
}

wf_file_job *wf_file_job_on_file(const wf_file_action *action, wf_open_file *file, wf_bytes copied,
                                 wf_op *op) {
    if (!file) {
        *op = wf_always(wf_fail(WF_CLOSED, "%s a file: it is closed", action->verb));
        return NULL;
    }

    wf_file_job *job = wf_file_job_on_path(action, "", copied, op);
    if (!job) {
        wf_open_file_let_go(file);
        return NULL;
    }

    job->file = file;
    job->subject = file->name;
    return job;
}

wf_status wf_file_job_prepare_to_open(wf_file_job *job) {
    if (!job->opened) job->opened = wf_open_file_make(job->subject, job->mode);
    return job->opened ? WF_OK : wf_fail(WF_NO_MEMORY, "out of memory");
}

wf_status wf_file_job_open_cached(wf_file_job *job) {
    wf_status status = wf_file_job_prepare_to_open(job);
    if (status != WF_OK) return status;
    if (job->mode != WF_FILE_READ) return WF_WOULD_BLOCK;

    return wf_os_open_cached(job->subject, &job->opened->descriptor);
}

wf_status wf_file_job_open(wf_file_job *job) {
    wf_status status = wf_file_job_prepare_to_open(job);
    if (status != WF_OK || job->opened->descriptor != WF_NO_DESCRIPTOR) return status;

    return wf_os_open(job->subject, job->mode, &job->opened->descriptor);
}

void wf_file_job_set_output(wf_file_job *job, void *output) {
    wf_check_output(output);
    if (job) job->output = output;
}

wf_status wf_file_job_give_memory(wf_file_job *job, wf_handle *handle) {
    void *memory = job->memory;
    job->memory = NULL;

    wf_resource resource;
    wf_status status = wf_own(memory, free, &resource);
    if (status == WF_OK) *handle = resource.handle;
    return status;
}

wf_status wf_file_job_reserve(wf_file_job *job, size_t needed) {
    if (needed <= job->size) return WF_OK;

    size_t capacity = needed / 2 < job->size ? 2 * job->size : needed;
    void *memory = realloc(job->memory, capacity);
    if (!memory) return wf_fail(WF_NO_MEMORY, "out of memory");

    job->memory = memory;
    job->size = capacity;
    return WF_OK;
}

wf_status wf_file_job_write_all(wf_file_job *job, const wf_open_file *file) {
    /* Systems disagree on what a position means to a file that appends. */
    bool appends = file->mode == WF_FILE_APPEND;

    while (job->count < job->data.size) {
        wf_bytes rest = {job->data.data + job->count, job->data.size - job->count};
        size_t count;
        wf_status status =
            appends ? wf_os_write(file->descriptor, false, rest, &count)
                    : wf_os_write_at(file->descriptor, job->offset + job->count, rest, &count);
        if (status != WF_OK) return status;

        job->count += count;
    }
    return WF_OK;
}
