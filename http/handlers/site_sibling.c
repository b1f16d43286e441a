/* Looks for a compressed sibling. Most files have none, and three lookups cost more than serving
 * the file does, so each worker remembers for up to a second which were missing. To be wrong about
 * that does no harm: the file itself is always a right answer. */
#include "handlers/site_sibling.h"

#include <weft/http_reply.h>
#include <weft/worker.h>

#include "handlers/file_identity.h"
#include "handlers/negotiation.h"
#include "handlers/site_root.h"

/* The best first. */
static const struct {
    const char *coding, *extension;
} siblings[] = {{"br", ".br"}, {"zstd", ".zst"}, {"gzip", ".gz"}};

enum {
    SIBLING_COUNT = WF_COUNT_OF(siblings),
    EVERY_SIBLING = (1 << SIBLING_COUNT) - 1,
    NOTES = 16384
};

/* ---- What was missing ---- */

/* A hash of the file and the second, with a bit for each missing sibling in place of its lowest. */
typedef uint32_t note;

/* Starts a blank note unless there is one already. NULL if there is no memory. */
static note *note_on(const wf_site_file *found) {
    static wf_worker_slot slot = {.size = NOTES * sizeof(note)};
    note *notes = wf_worker_local(&slot);
    if (!notes) return NULL;

    uint64_t identity = wf_file_identity(&found->metadata);
    uint64_t second = (uint64_t)(wf_recent() / WF_SECONDS(1));
    note blank = (note)((identity >> 32) + second) << SIBLING_COUNT;

    note *place = &notes[identity % NOTES];
    if ((*place ^ blank) > EVERY_SIBLING) *place = blank;
    return place;
}

static void note_missing(const wf_site_file *found, size_t index) {
    note *missing = note_on(found);
    if (missing) *missing |= 1u << index;
}

/* The first from `index` on that is worth a lookup, or SIBLING_COUNT. */
static size_t next_candidate(const wf_request *request, const wf_site_file *found, size_t index) {
    const note *missing = note_on(found);
    for (; index < SIBLING_COUNT; index++) {
        if (missing && *missing & 1u << index) continue;
        if (wf_accepts_coding(request, siblings[index].coding)) break;
    }
    return index;
}

bool wf_may_have_sibling(const wf_request *request, const wf_site_file *found) {
    return next_candidate(request, found, 0) < SIBLING_COUNT;
}

/* ---- Lookups ---- */

/* Some compressors copy only the whole seconds of the original's time. */
static bool stands_in_for(const wf_metadata *sibling, const wf_metadata *original) {
    return sibling->kind == WF_FILE_REGULAR &&
           sibling->modified / WF_SECONDS(1) >= original->modified / WF_SECONDS(1);
}

WF_TASK(prefer_sibling, {
    wf_request *request;
    wf_site_file *found, sibling;
    size_t index;
    wf_status status;
}) {
    for (;; self->index++) {
        self->index = next_candidate(self->request, self->found, self->index);
        if (self->index == SIBLING_COUNT) WF_RETURN(WF_OK);

        self->sibling.path = wf_request_format(self->request, "%s%s", self->found->path,
                                               siblings[self->index].extension);
        WF_AWAIT(self->status, wf_open_in_site(self->sibling.root, self->sibling.path,
                                               &self->sibling.file, &self->sibling.metadata));
        if (self->status == WF_NOT_FOUND) note_missing(self->found, self->index);
        if (self->status != WF_OK) continue;
        if (stands_in_for(&self->sibling.metadata, &self->found->metadata)) break;
    }

    wf_close(self->found->file);
    *self->found = self->sibling;
    wf_give_back(self->found->file);
    WF_RETURN(wf_set_header(self->request, "Content-Encoding", siblings[self->index].coding));
}
WF_END;

wf_op wf_prefer_sibling(wf_request *request, wf_site_file *found) {
    return wf_call(prefer_sibling, .request = request, .found = found, .sibling.root = found->root);
}
