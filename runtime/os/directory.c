/* Names: making, renaming, removing and listing them. */
#include <weft/file.h>

#include <stdalign.h>
#include <stdlib.h>

#include <weft/process.h>

#include "os/file_job.h"

static wf_op on_path(const wf_file_action *action, const char *path, void *output) {
    wf_op op;
    wf_file_job_set_output(wf_file_job_on_path(action, path, (wf_bytes){0}, &op), output);
    return op;
}

static wf_status remove_path(wf_file_job *job) {
    return wf_os_remove(job->subject);
}

wf_op wf_remove(const char *path) {
    static const wf_file_action removing = {"remove", .run = remove_path};
    return on_path(&removing, path, NULL);
}

static wf_status make_directory(wf_file_job *job) {
    return wf_os_make_directory(job->subject);
}

wf_op wf_make_directory(const char *path) {
    static const wf_file_action making = {"make directory", .run = make_directory};
    return on_path(&making, path, NULL);
}

static wf_status rename_path(wf_file_job *job) {
    wf_status status = wf_os_rename(job->subject, job->data.data);
    return status == WF_OK ? WF_OK
                           : wf_fail(status, "to %s: %s", job->data.data, wf_message(status));
}

wf_op wf_rename(const char *from, const char *to) {
    static const wf_file_action renaming = {"rename", .run = rename_path};

    wf_op op;
    wf_file_job_on_path(&renaming, to ? from : NULL, wf_string(to ? to : ""), &op);
    return op;
}

static wf_status find_working_directory(wf_file_job *job) {
    char *path = NULL;
    wf_status status = wf_os_working_directory(&path);
    job->memory = path;
    return status;
}

static wf_status give_path(wf_file_job *job) {
    const char *path = job->memory;
    wf_handle handle;
    wf_status status = wf_file_job_give_memory(job, &handle);
    if (status == WF_OK) *(const char **)job->output = path;
    return status;
}

wf_op wf_working_directory(const char **path) {
    static const wf_file_action finding = {"find", NULL, find_working_directory, give_path};
    return on_path(&finding, "the working directory", path);
}

/* ---- Listing ----
 *
 * `memory` gathers `count` entries in its first `offset` bytes, each as a byte for its kind and
 * then its name. The array that points at those comes last, when the memory has stopped moving. */

static wf_status gather_entry(void *context, wf_entry entry) {
    wf_file_job *job = context;
    size_t name_size = strlen(entry.name) + 1;
    if (wf_job_cancelled()) return WF_CANCELLED;

    wf_status status = wf_file_job_reserve(job, (size_t)job->offset + 1 + name_size);
    if (status != WF_OK) return status;

    char *place = (char *)job->memory + job->offset;
    place[0] = (char)entry.kind;
    memcpy(place + 1, entry.name, name_size);
    job->offset += 1 + name_size;
    job->count++;
    return WF_OK;
}

static int compare_entries(const void *one, const void *other) {
    return strcmp(((const wf_entry *)one)->name, ((const wf_entry *)other)->name);
}

static wf_status list_descriptor(wf_file_job *job, wf_descriptor directory) {
    wf_status status = wf_os_list(directory, gather_entry, job);
    size_t array_offset = ((size_t)job->offset / alignof(wf_entry) + 1) * alignof(wf_entry);
    if (status == WF_OK)
        status = wf_file_job_reserve(job, array_offset + job->count * sizeof(wf_entry));
    if (status != WF_OK) return status;

    job->buffer = (char *)job->memory + array_offset;
    wf_entry *entries = job->buffer;
    const char *place = job->memory;
    for (size_t index = 0; index < job->count; index++) {
        entries[index] = (wf_entry){place + 1, (wf_file_kind)place[0]};
        place += 1 + strlen(place + 1) + 1;
    }

    qsort(entries, job->count, sizeof *entries, compare_entries);
    return WF_OK;
}

static wf_status list(wf_file_job *job) {
    if (job->file) return list_descriptor(job, job->file->descriptor);

    wf_descriptor directory;
    wf_status status = wf_os_open(job->subject, WF_FILE_READ, &directory);
    if (status != WF_OK) return status;

    status = list_descriptor(job, directory);
    wf_os_close(directory);
    return status;
}

static wf_status give_listing(wf_file_job *job) {
    wf_listing listing = {.items = job->buffer, .count = job->count};
    wf_status status = wf_file_job_give_memory(job, &listing.handle);
    if (status == WF_OK) *(wf_listing *)job->output = listing;
    return status;
}

static const wf_file_action listing_action = {"list", .run = list, .commit = give_listing};

wf_op wf_list_directory(const char *path, wf_listing *listing) {
    return on_path(&listing_action, path, listing);
}

wf_op wf_file_list(wf_file directory, wf_listing *listing) {
    wf_op op;
    wf_open_file *file = wf_file_hold(directory);
    wf_file_job_set_output(wf_file_job_on_file(&listing_action, file, (wf_bytes){0}, &op), listing);
    return op;
}
