/* The compressed siblings of a site's files: NAME.br, NAME.zst and NAME.gz. */
#ifndef WF_HANDLERS_SITE_SIBLING_H
#define WF_HANDLERS_SITE_SIBLING_H

#include <weft/file.h>
#include <weft/http_request.h>

typedef struct wf_site_file {
    const char *root, *path;
    wf_file file;
    wf_metadata metadata;
} wf_site_file;

/* False if the request accepts none but those that were missing a moment ago. */
bool wf_may_have_sibling(const wf_request *request, const wf_site_file *found);

/* If the request accepts a sibling that is no older, puts that in the place of the open file, and
 * sets the Content-Encoding. */
WF_MUST_USE wf_op wf_prefer_sibling(wf_request *request, wf_site_file *found);

#endif
