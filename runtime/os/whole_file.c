/* Reading and writing a whole file, each in one job. */
#include <weft/file.h>

#include <stdalign.h>

#include <weft/primitive.h>

#include "os/file_job.h"

enum {
    LEAST_READ_BYTES = 4096
};

/* ---- Reading: `offset` holds the limit, and `count` how many bytes `memory` has ---- */

static wf_status refuse_as_too_large(const wf_file_job *job) {
    return wf_fail(WF_TOO_LARGE, "it has more than %llu bytes", (unsigned long long)job->offset);
}

/* The stated size is only a hint: a file may grow, and those that a kernel makes up state none. */
static wf_status read_to_end(wf_file_job *job, wf_descriptor file) {
    wf_status status = wf_os_describe(file, &job->metadata);
    if (status != WF_OK) return status;
    if (job->metadata.kind == WF_FILE_REGULAR && job->metadata.size > job->offset)
        return refuse_as_too_large(job);

    status = wf_file_job_reserve(job, (size_t)job->metadata.size + LEAST_READ_BYTES);
    while (status == WF_OK) {
        size_t count;
        status = wf_os_read(file, (char *)job->memory + job->count, job->size - job->count, &count);

        if (status == WF_WOULD_BLOCK) {
            /* A pipe, as a shell makes for <(command), whose writer is not done. */
            status = wf_job_wait_cancelled(WF_MILLIS(1)) ? WF_CANCELLED : WF_OK;
        } else if (status == WF_OK) {
            if (count == 0) break;
            job->count += count;
            if (job->count > job->offset) return refuse_as_too_large(job);
            status = wf_job_cancelled() ? WF_CANCELLED : wf_file_job_reserve(job, job->count + 1);
        }
    }
    return status;
}

static wf_status read_whole(wf_file_job *job) {
    wf_status status = wf_file_job_open(job);
    if (status != WF_OK) return status;

    status = read_to_end(job, job->opened->descriptor);
    if (status == WF_OK) ((char *)job->memory)[job->count] = '\0';
    wf_open_file_close(job->opened);
    return status;
}

/* A file that gives just what it states, to a read with room for more, has been read whole. */
static wf_status read_whole_at_once(wf_file_job *job) {
    wf_status status = wf_file_job_open_cached(job);
    if (status != WF_OK) return status;

    wf_descriptor file = job->opened->descriptor;
    if (wf_os_describe(file, &job->metadata) != WF_OK || job->metadata.kind != WF_FILE_REGULAR ||
        job->metadata.size > job->offset || job->metadata.size > WF_MOST_BYTES_AT_ONCE)
        return WF_WOULD_BLOCK;

    size_t size = (size_t)job->metadata.size, count;
    status = wf_file_job_reserve(job, size + 1);
    if (status != WF_OK) return status;
    if (wf_os_read_cached(file, 0, job->memory, size + 1, &count) != WF_OK || count != size)
        return WF_WOULD_BLOCK;

    job->count = size;
    ((char *)job->memory)[size] = '\0';
    return WF_OK;
}

static wf_op make_reading(const wf_file_action *action, const char *path, size_t limit,
                          void *output) {
    wf_op op;
    wf_file_job *job = wf_file_job_on_path(action, path, (wf_bytes){0}, &op);
    wf_file_job_set_output(job, output);
    if (job) job->offset = limit < SIZE_MAX / 2 ? limit : SIZE_MAX / 2;
    return op;
}

static wf_status give_contents(wf_file_job *job) {
    wf_contents contents = {.bytes = {job->memory, job->count}};
    wf_status status = wf_file_job_give_memory(job, &contents.handle);
    if (status == WF_OK) *(wf_contents *)job->output = contents;
    return status;
}

wf_op wf_read_file(const char *path, size_t limit, wf_contents *contents) {
    static const wf_file_action reading = {"read", read_whole_at_once, read_whole, give_contents};
    return make_reading(&reading, path, limit, contents);
}

/* Counts the lines of `text`. Given `lines`, it also lists them, and ends each with a zero. */
static size_t split_lines(char *text, size_t size, wf_bytes *lines) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *end = text + size;
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);

    size_t count = 0;
    for (char *next; text < end; text = next, count++) {
        char *stop = memchr(text, '\n', (size_t)(end - text));
        next = stop ? stop + 1 : end;
        if (!lines) continue;

        if (!stop)
            stop = end;
        else if (stop > text && stop[-1] == '\r')
            stop--;
        *stop = '\0';
        lines[count] = (wf_bytes){text, (size_t)(stop - text)};
    }
    return count;
}

/* The list of lines follows the text, in the same memory; `count` becomes its length. */
static wf_status list_lines(wf_file_job *job) {
    size_t list_offset = (job->count / alignof(wf_bytes) + 1) * alignof(wf_bytes);
    size_t line_count = split_lines(job->memory, job->count, NULL);
    if (line_count > SIZE_MAX / 4 / sizeof(wf_bytes)) return WF_NO_MEMORY;

    wf_status status = wf_file_job_reserve(job, list_offset + line_count * sizeof(wf_bytes));
    if (status != WF_OK) return status;

    job->buffer = (char *)job->memory + list_offset;
    job->count = split_lines(job->memory, job->count, job->buffer);
    return WF_OK;
}

static wf_status read_lines_at_once(wf_file_job *job) {
    wf_status status = read_whole_at_once(job);
    return status == WF_OK ? list_lines(job) : status;
}

static wf_status read_lines(wf_file_job *job) {
    wf_status status = read_whole(job);
    return status == WF_OK ? list_lines(job) : status;
}

static wf_status give_lines(wf_file_job *job) {
    wf_lines lines = {.items = job->buffer, .count = job->count};
    wf_status status = wf_file_job_give_memory(job, &lines.handle);
    if (status == WF_OK) *(wf_lines *)job->output = lines;
    return status;
}

wf_op wf_read_file_lines(const char *path, size_t limit, wf_lines *lines) {
    static const wf_file_action reading = {"read", read_lines_at_once, read_lines, give_lines};
    return make_reading(&reading, path, limit, lines);
}

/* ---- Writing ---- */

static wf_status write_whole(wf_file_job *job) {
    wf_open_file file = {.mode = WF_FILE_WRITE};
    wf_status status = wf_os_open(job->subject, file.mode, &file.descriptor);
    if (status != WF_OK) return status;

    status = wf_file_job_write_all(job, &file);
    wf_status closed = wf_os_close(file.descriptor);
    return status != WF_OK ? status : closed;
}

wf_op wf_write_file(const char *path, wf_bytes data) {
    static const wf_file_action writing = {"write", .run = write_whole};
    bool is_local = wf_is_local(data.data);

    wf_op op;
    wf_file_job *job = wf_file_job_on_path(&writing, path, is_local ? data : (wf_bytes){0}, &op);
    if (job && !is_local) job->data = data;
    return op;
}
