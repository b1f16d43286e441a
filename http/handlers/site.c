/* Static files: from a request's path to the file that answers it. */
#include <weft/http.h>

#include "handlers/negotiation.h"
#include "handlers/site_path.h"
#include "handlers/site_root.h"
#include "handlers/site_sibling.h"

static wf_status not_found(wf_request *request) {
    return wf_refuse(request, 404, "there is no such file");
}

static wf_status refuse_for(wf_request *request, wf_status failure) {
    if (failure == WF_NOT_FOUND || failure == WF_TOO_LARGE) return not_found(request);
    if (failure == WF_DENIED) return wf_refuse(request, 403, "the file may not be read");
    if (failure != WF_NO_DESCRIPTORS) return failure;

    wf_log_limited(WF_LOG_ERROR, "serve a file: %s", wf_message(failure));
    wf_set_header(request, "Retry-After", "1");
    return wf_refuse(request, 503, "too many files are open");
}

/* The relative links of an index work only from an address that ends in a slash. */
static wf_status redirect_to_directory(wf_request *request) {
    wf_bytes path = wf_raw_path(request);
    const char *query = wf_raw_query(request);

    /* To a browser, a second slash at the start would begin the name of another host. */
    size_t slashes = strspn(path.data, "/\\");
    return wf_redirect(request, 301,
                       wf_request_format(request, "/%.*s/%s%s", (int)(path.size - slashes),
                                         path.data + slashes, *query ? "?" : "", query));
}

/* Sets the headers that depend only on the name, and says whether a sibling could serve. */
static bool describe(wf_request *request, const wf_site *site, const char *path) {
    const char *type = wf_content_type_of(path);
    wf_set_header(request, "Content-Type", type);
    wf_set_header(request, "X-Content-Type-Options", "nosniff");
    wf_set_header(request, "Cache-Control", site->cache_control ? site->cache_control : "no-cache");
    if (!wf_type_compresses(type)) return false;

    wf_vary_by(request, "Accept-Encoding");
    return wf_header(request, "Accept-Encoding") && !wf_header(request, "Range");
}

WF_TASK(serve_path, {
    wf_request *request;
    const wf_site *site;
    bool is_index;
    wf_site_file found;
    wf_status status;
}) {
    WF_AWAIT(self->status, wf_open_in_site(self->found.root, self->found.path, &self->found.file,
                                           &self->found.metadata));
    if (self->status != WF_OK) WF_RETURN(refuse_for(self->request, self->status));

    if (self->found.metadata.kind == WF_FILE_DIRECTORY) {
        WF_RETURN(self->is_index ? not_found(self->request) : redirect_to_directory(self->request));
    }

    if (describe(self->request, self->site, self->found.path) &&
        wf_may_have_sibling(self->request, &self->found)) {
        WF_TRY(wf_prefer_sibling(self->request, &self->found));
    }
    WF_TRY(wf_serve_file(self->request, self->found.file, &self->found.metadata));
}
WF_END;

wf_status wf_serve_site(wf_request *request) {
    const wf_site *site = wf_route_context(request);
    if (!site || !site->root) return wf_fail(WF_BAD_SETTING, "serve files: the site has no root");

    const char *path = wf_param(request, "path");
    path = path ? path + strspn(path, "/") : "";
    if (!wf_site_path_is_public(path, site->dotfiles)) return not_found(request);

    wf_bytes asked = wf_raw_path(request);
    bool is_index = asked.data[asked.size - 1] == '/';
    if (is_index) {
        path = wf_request_format(request, "%s%s", path, site->index ? site->index : "index.html");
    }
    return wf_continue(request, serve_path, .request = request, .site = site, .is_index = is_index,
                       .found = {.root = site->root, .path = path});
}
