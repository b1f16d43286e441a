/* Opening files, and the operations of an open one. */
#include <weft/file.h>

#include <weft/primitive.h>

#include "os/file_job.h"

/* ---- Opening ---- */

static wf_status give_file(wf_file_job *job) {
    wf_status status = wf_file_from(job->opened, job->output);
    if (status == WF_OK && job->second_output) *(wf_metadata *)job->second_output = job->metadata;
    return status;
}

static wf_status give_stream(wf_file_job *job) {
    return wf_stream_from_file(job->opened, job->output);
}

static wf_file_job *make_opening(const wf_file_action *action, const char *path, wf_file_mode mode,
                                 void *output, wf_op *op) {
    if ((unsigned)mode > WF_FILE_WRITE_NEW) {
        *op = wf_always(wf_fail(WF_INVALID, "open a file: %d is not a mode", (int)mode));
        return NULL;
    }

    wf_file_job *job = wf_file_job_on_path(action, path, (wf_bytes){0}, op);
    wf_file_job_set_output(job, output);
    if (job) job->mode = mode;
    return job;
}

wf_op wf_file_open(const char *path, wf_file_mode mode, wf_file *file) {
    static const wf_file_action opening = {"open", wf_file_job_open_cached, wf_file_job_open,
                                           give_file};

    wf_op op;
    make_opening(&opening, path, mode, file, &op);
    return op;
}

wf_op wf_file_open_stream(const char *path, wf_file_mode mode, wf_stream *stream) {
    static const wf_file_action opening = {"open", wf_file_job_open_cached, wf_file_job_open,
                                           give_stream};
    if (mode == WF_FILE_UPDATE)
        return wf_always(wf_fail(WF_INVALID, "open a file: a stream reads or writes, not both"));

    wf_op op;
    make_opening(&opening, path, mode, stream, &op);
    return op;
}

typedef wf_status opener(wf_descriptor root, const char *path, wf_descriptor *file);

static wf_status open_beneath_with(wf_file_job *job, opener *open) {
    if (!job->file) return wf_fail(WF_CLOSED, "its root is closed");

    wf_status status = wf_file_job_prepare_to_open(job);
    if (status == WF_OK)
        status = open(job->file->descriptor, job->subject, &job->opened->descriptor);
    if (status == WF_OK) status = wf_os_describe(job->opened->descriptor, &job->metadata);

    if (status == WF_OK && job->metadata.kind == WF_FILE_OTHER)
        return wf_fail(WF_DENIED, "it is neither a file nor a directory");
    return status;
}

static wf_status open_beneath_at_once(wf_file_job *job) {
    return open_beneath_with(job, wf_os_open_beneath_cached);
}

static wf_status open_beneath(wf_file_job *job) {
    return open_beneath_with(job, wf_os_open_beneath);
}

wf_op wf_file_open_beneath(wf_file root, const char *path, wf_file *file, wf_metadata *metadata) {
    static const wf_file_action opening = {"open", open_beneath_at_once, open_beneath, give_file};
    wf_check_output(metadata);

    wf_op op;
    wf_file_job *job = make_opening(&opening, path, WF_FILE_READ, file, &op);
    if (!job) return op;

    job->file = wf_file_hold(root);
    job->second_output = metadata;
    return op;
}

/* ---- Reading and writing ---- */

static wf_status check_range(uint64_t offset, size_t size) {
    if (offset <= INT64_MAX && size <= INT64_MAX - offset) return WF_OK;
    return wf_fail(WF_INVALID, "the position is beyond what a file can have");
}

typedef wf_status reader(wf_descriptor, uint64_t offset, void *buffer, size_t size, size_t *count);

static wf_status read_rest(wf_file_job *job, reader *read) {
    wf_status status = check_range(job->offset, job->size);
    if (status != WF_OK) return status;

    for (size_t count = 1; count > 0 && job->count < job->size; job->count += count) {
        status = read(job->file->descriptor, job->offset + job->count,
                      (char *)job->buffer + job->count, job->size - job->count, &count);
        if (status != WF_OK) return status;
    }
    return WF_OK;
}

static wf_status read_at_once(wf_file_job *job) {
    bool is_done = job->size <= WF_MOST_BYTES_AT_ONCE && read_rest(job, wf_os_read_cached) == WF_OK;
    return is_done ? WF_OK : WF_WOULD_BLOCK;
}

static wf_status read_from_disk(wf_file_job *job) {
    return read_rest(job, wf_os_read_at);
}

static wf_status give_count(wf_file_job *job) {
    *(size_t *)job->output = job->count;
    return WF_OK;
}

wf_op wf_file_read(wf_file file, uint64_t offset, void *buffer, size_t size, size_t *count) {
    static const wf_file_action reading = {"read", read_at_once, read_from_disk, give_count};
    wf_check_output(buffer);

    wf_op op;
    wf_file_job *job = wf_file_job_on_file(&reading, wf_file_hold(file), (wf_bytes){0}, &op);
    wf_file_job_set_output(job, count);
    if (!job) return op;

    job->offset = offset;
    job->buffer = buffer;
    job->size = size;
    return op;
}

wf_status wf_file_read_cached(wf_file file, uint64_t offset, void *buffer, size_t size,
                              size_t *count) {
    wf_open_file *held = wf_file_hold(file);
    if (!held) return wf_fail(WF_CLOSED, "read a file: it is closed");

    wf_status status = check_range(offset, size);
    if (status == WF_OK) status = wf_os_read_cached(held->descriptor, offset, buffer, size, count);
    if (status != WF_OK && status != WF_WOULD_BLOCK)
        wf_fail(status, "read %s: %s", held->name, wf_message(status));

    wf_open_file_let_go(held);
    return status;
}

static wf_status write_to_disk(wf_file_job *job) {
    if (job->file->mode == WF_FILE_READ) return wf_fail(WF_INVALID, "it is open only for reading");

    wf_status status = check_range(job->offset, job->data.size);
    return status == WF_OK ? wf_file_job_write_all(job, job->file) : status;
}

wf_op wf_file_write(wf_file file, uint64_t offset, wf_bytes data) {
    static const wf_file_action writing = {"write", .run = write_to_disk};
    bool is_local = wf_is_local(data.data);

    wf_op op;
    wf_file_job *job =
        wf_file_job_on_file(&writing, wf_file_hold(file), is_local ? data : (wf_bytes){0}, &op);
    if (!job) return op;

    if (!is_local) job->data = data;
    job->offset = offset;
    return op;
}

static wf_status sync_file(wf_file_job *job) {
    return wf_os_sync(job->file->descriptor);
}

wf_op wf_file_sync(wf_file file) {
    static const wf_file_action syncing = {"sync", .run = sync_file};

    wf_op op;
    wf_file_job_on_file(&syncing, wf_file_hold(file), (wf_bytes){0}, &op);
    return op;
}

/* ---- Metadata ---- */

static wf_status describe_at_once(wf_file_job *job) {
    return job->file ? wf_os_describe_cached(job->file->descriptor, &job->metadata)
                     : wf_os_describe_path_cached(job->subject, &job->metadata);
}

static wf_status describe(wf_file_job *job) {
    return job->file ? wf_os_describe(job->file->descriptor, &job->metadata)
                     : wf_os_describe_path(job->subject, &job->metadata);
}

static wf_status give_metadata(wf_file_job *job) {
    *(wf_metadata *)job->output = job->metadata;
    return WF_OK;
}

static const wf_file_action describing = {"examine", describe_at_once, describe, give_metadata};

wf_op wf_file_metadata(wf_file file, wf_metadata *metadata) {
    wf_op op;
    wf_file_job *job = wf_file_job_on_file(&describing, wf_file_hold(file), (wf_bytes){0}, &op);
    wf_file_job_set_output(job, metadata);
    return op;
}

wf_op wf_path_metadata(const char *path, wf_metadata *metadata) {
    wf_op op;
    wf_file_job_set_output(wf_file_job_on_path(&describing, path, (wf_bytes){0}, &op), metadata);
    return op;
}
