/* Replying with files: a whole directory, one file, or a part of one. */
#ifndef WF_HTTP_FILES_H
#define WF_HTTP_FILES_H

#include <weft/file.h>
#include <weft/http_route.h>

WF_PUBLIC_BEGIN

/* A directory to serve. Only `root` is required. */
typedef struct wf_site {
    /* It is looked up again every second, so a deploy may replace it, or a link to it. */
    const char *root;

    /* The file that stands for its directory: "index.html". Directories are never listed. */
    const char *index;

    /* The Cache-Control of each file: "no-cache", so that a client asks before it reuses one. */
    const char *cache_control;

    /* Serves names that begin with a dot. Without it, only ".well-known" is. */
    bool dotfiles;
} wf_site;

/* A route that serves the files of a `const wf_site *`, which must last as long as the server:
 *
 *     WF_FILES("GET /assets/{path...}", &site)
 *
 * `path` names the file, and nothing leads out of the root. NAME.br, NAME.zst or NAME.gz stands in
 * for a text file NAME if the client accepts it and it is no older. */
#define WF_FILES(pattern, site) WF_ROUTE(pattern, wf_serve_site, WF_CONTEXT(wf_site, site))

/* The handler of WF_FILES. */
wf_status wf_serve_site(wf_request *request);

/* Answers a GET or a HEAD with an open file, as its conditions and its range ask: 200, 206, 304,
 * 412 or 416. `metadata` is the file's, and is copied. Set the Content-Type first. */
WF_MUST_USE wf_op wf_serve_file(wf_request *request, wf_file file, const wf_metadata *metadata);

/* Replies with `size` bytes of `file` from `offset`, without copying them where the connection
 * allows. If the file ends sooner, that is WF_TRUNCATED, and the response is aborted. */
WF_MUST_USE wf_op wf_reply_file(wf_request *request, int status, wf_file file, uint64_t offset,
                                uint64_t size);

/* The Content-Type for a file's name; "application/octet-stream" if its extension is not known. */
const char *wf_content_type_of(const char *name);

WF_PUBLIC_END

#endif
