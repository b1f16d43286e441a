/* Opening a path that cannot leave its root, whatever is renamed or linked meanwhile.
 *
 * The system is asked for one name at a time, and never follows a link or "..". A link's target is
 * read and put in its place in the path, and ".." returns to a directory that is still held open.
 */
#include "os/beneath.h"

enum {
    MOST_LINKS = 40,
    MOST_DEPTH = 256
};

typedef struct path_walk {
    wf_descriptor directories[MOST_DEPTH]; /* from the root, which is borrowed */
    int depth;
    int links;
    char *rest; /* of the path: it ends where `path` does, so that a target can go in front */
    char path[2 * WF_LONGEST_PATH];
} path_walk;

static wf_status refuse_to_leave(void) {
    return wf_fail(WF_DENIED, "the path leads outside its root");
}

static wf_status refuse_as_too_long(void) {
    return wf_fail(WF_TOO_LARGE, "file name too long");
}

static wf_status prepend(path_walk *walk, const char *path, size_t size) {
    if (size > 0 && path[0] == '/') return refuse_to_leave();
    if (size >= WF_LONGEST_PATH || size > (size_t)(walk->rest - walk->path))
        return refuse_as_too_long();

    walk->rest -= size;
    memcpy(walk->rest, path, size);
    return WF_OK;
}

static wf_status follow_link(path_walk *walk, const wf_found_entry *link) {
    if (++walk->links > MOST_LINKS) {
        return wf_fail(WF_TOO_LARGE, "too many levels of symbolic links");
    }
    return prepend(walk, link->target, link->target_size);
}

/* Takes one name from the path. If that was the last, and no link, it sets `*file`. */
static wf_status step(path_walk *walk, wf_descriptor *file) {
    walk->rest += strspn(walk->rest, "/");
    size_t size = strcspn(walk->rest, "/");
    if (size > WF_LONGEST_NAME) return refuse_as_too_long();

    char name[WF_LONGEST_NAME + 1] = ".";
    if (size > 0) *((char *)memcpy(name, walk->rest, size) + size) = '\0';
    walk->rest += size;
    bool is_last = *walk->rest == '\0';

    if (strcmp(name, "..") == 0) {
        if (walk->depth == 0) return refuse_to_leave();
        wf_os_close(walk->directories[walk->depth--]);
        return WF_OK;
    }
    if (!is_last && strcmp(name, ".") == 0) return WF_OK;
    if (!is_last && walk->depth + 1 == MOST_DEPTH) return refuse_as_too_long();

    wf_found_entry entry;
    wf_status status = wf_os_open_entry(walk->directories[walk->depth], name, is_last, &entry);
    if (status != WF_OK) return status;
    if (entry.file == WF_NO_DESCRIPTOR) return follow_link(walk, &entry);

    if (is_last)
        *file = entry.file;
    else
        walk->directories[++walk->depth] = entry.file;
    return WF_OK;
}

wf_status wf_os_open_beneath(wf_descriptor root, const char *path, wf_descriptor *file) {
    path_walk walk = {.directories = {root}};
    walk.rest = walk.path + sizeof walk.path - 1;

    *file = WF_NO_DESCRIPTOR;
    wf_status status = prepend(&walk, path, strlen(path));
    while (status == WF_OK && *file == WF_NO_DESCRIPTOR)
        status = step(&walk, file);

    while (walk.depth > 0)
        wf_os_close(walk.directories[walk.depth--]);
    return status;
}
