/* The life of an open file, and the resource that stands for it. */
#include "os/open_file.h"

#include <stdlib.h>

#include <weft/memory.h>

#include "os/file_job.h"

wf_open_file *wf_open_file_make(const char *name, wf_file_mode mode) {
    size_t name_size = strlen(name) + 1;
    wf_open_file *file = wf_alloc_shared(sizeof *file + name_size);
    if (!file) return NULL;

    *file = (wf_open_file){.descriptor = WF_NO_DESCRIPTOR, .mode = mode, .holders = 1};
    memcpy(file->name, name, name_size);
    return file;
}

wf_open_file *wf_open_file_hold(wf_open_file *file) {
    file->holders++;
    return file;
}

wf_status wf_open_file_close(wf_open_file *file) {
    wf_descriptor descriptor = file->descriptor;
    file->descriptor = WF_NO_DESCRIPTOR;
    return descriptor == WF_NO_DESCRIPTOR ? WF_OK : wf_os_close(descriptor);
}

/* Closing a file that was written can wait for those writes. */
static bool closes_slowly(const wf_open_file *file) {
    return file->mode != WF_FILE_READ && !file->is_own_pipe;
}

static void destroy(wf_work *closing, wf_status status) {
    (void)status;
    wf_open_file *file = WF_CONTAINER_OF(closing, wf_open_file, closing);
    wf_open_file_close(file);
    free(file);
}

void wf_open_file_let_go(wf_open_file *file) {
    if (!file || --file->holders > 0) return;

    file->closing.done = destroy;
    if (closes_slowly(file) && file->descriptor != WF_NO_DESCRIPTOR)
        wf_thread_pool_submit(wf_blocking_pool(), &file->closing);
    else
        destroy(&file->closing, WF_OK);
}

static wf_status close_now(wf_file_job *job) {
    return wf_open_file_close(job->file);
}

wf_op wf_open_file_finish(wf_open_file *file) {
    static const wf_file_action closing = {"close", .run = close_now};
    if (!closes_slowly(file)) return wf_always(WF_OK);

    wf_op op;
    wf_file_job_on_file(&closing, wf_open_file_hold(file), (wf_bytes){0}, &op);
    return op;
}

/* ---- The resource ---- */

static wf_op finish_file(void *state, wf_handle handle) {
    (void)handle;
    wf_open_file *file = *(wf_open_file **)state;

    /* An operation of another task still uses it, and will be the one to close it. */
    return file->holders > 1 ? wf_always(WF_OK) : wf_open_file_finish(file);
}

static void release_file(void *state, bool clean) {
    (void)clean;
    wf_open_file_let_go(*(wf_open_file **)state);
}

static const wf_resource_kind file_kind = {
    .name = "file",
    .shared = true,
    .finish = finish_file,
    .release = release_file,
};

wf_status wf_file_from(wf_open_file *file, wf_file *handle) {
    wf_open_file **state = wf_resource_make(&file_kind, sizeof(wf_open_file *), &handle->handle);
    if (!state) return wf_fail(WF_NO_MEMORY, "out of memory");

    *state = wf_open_file_hold(file);
    return WF_OK;
}

wf_open_file *wf_file_hold(wf_file file) {
    wf_open_file **state = wf_resource_lock(file.handle, &file_kind);
    if (!state) return NULL;

    wf_open_file *held = wf_open_file_hold(*state);
    wf_resource_unlock(state);
    return held;
}
