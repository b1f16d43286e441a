/* Each worker holds its sites' roots open, and opens each again once a second, so that it follows a
 * directory that has been replaced. */
#include "handlers/site_root.h"

#include <weft/memory.h>
#include <weft/worker.h>

#define ROOT_LIFETIME WF_SECONDS(1)

typedef struct held_root {
    struct held_root *next;
    wf_file directory; /* the service scope owns it */
    wf_time expiry;
    char path[];
} held_root;

static void forget_roots(void *list) {
    for (held_root *root = *(held_root **)list, *next; root; root = next) {
        next = root->next;
        wf_free(root, sizeof *root + strlen(root->path) + 1);
    }
}

/* NULL if there is no memory. */
static held_root *root_at(const char *path) {
    static wf_worker_slot slot = {.size = sizeof(held_root *), .destroy = forget_roots};
    held_root **list = wf_worker_local(&slot);
    if (!list) return NULL;

    for (held_root *root = *list; root; root = root->next) {
        if (strcmp(root->path, path) == 0) return root;
    }

    size_t size = strlen(path) + 1;
    held_root *root = wf_alloc(sizeof *root + size);
    if (!root) return NULL;

    *root = (held_root){.next = *list, .expiry = INT64_MIN};
    memcpy(root->path, path, size);
    return *list = root;
}

/* Operations that are under way keep the old directory open for themselves. */
static wf_status replace(held_root *root, wf_file directory) {
    wf_status status = wf_give(wf_service(), directory);
    if (status != WF_OK) return status;

    wf_close(root->directory);
    root->directory = directory;
    root->expiry = wf_recent() + ROOT_LIFETIME;
    return WF_OK;
}

WF_TASK(renew_and_open, {
    held_root *root;
    const char *path;
    wf_file directory, *file;
    wf_metadata *metadata;
    wf_status status;
}) {
    WF_AWAIT(self->status, wf_file_open(self->root->path, WF_FILE_READ, &self->directory));
    if (self->status == WF_NO_MEMORY || self->status == WF_NO_DESCRIPTORS) WF_RETURN(self->status);
    if (self->status != WF_OK) WF_RETURN(wf_fail(WF_BAD_SETTING, "%s", wf_message(self->status)));

    WF_TRY(replace(self->root, self->directory));
    WF_TRY(wf_file_open_beneath(self->directory, self->path, self->file, self->metadata));
    wf_give_back(*self->file);
}
WF_END;

wf_op wf_open_in_site(const char *root, const char *path, wf_file *file, wf_metadata *metadata) {
    held_root *held = root_at(root);
    if (!held) return wf_always(wf_fail(WF_NO_MEMORY, "open %s: out of memory", root));

    if (wf_recent() < held->expiry) {
        return wf_file_open_beneath(held->directory, path, file, metadata);
    }

    return wf_call(renew_and_open, .root = held, .path = path, .file = file, .metadata = metadata);
}
