/* Opening a path that cannot leave its root, whatever is renamed or linked meanwhile.
 *
 * The system is asked for one name at a time, and never follows a link or "..". A link's target is
 * read and put in its place in the path, and ".." returns to a directory that is still held open.
 */
#include "os/filesystem.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "os/call_posix.h"

enum {
    MOST_LINKS = 40,
    MOST_DEPTH = 256,
    READ_FLAGS = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_NOFOLLOW
};

/* A directory on the way need not be readable. */
#if defined(O_PATH)
#define PASS_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW)
#elif defined(O_SEARCH)
#define PASS_FLAGS (O_SEARCH | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW)
#else
#define PASS_FLAGS (READ_FLAGS | O_DIRECTORY)
#endif

typedef struct path_walk {
    int directories[MOST_DEPTH]; /* from the root, which is borrowed */
    int depth;
    int links;
    char *rest; /* of the path: it ends where `path` does, so that a target can go in front */
    char path[2 * PATH_MAX];
} path_walk;

static wf_status refuse_to_leave(void) {
    return wf_fail(WF_DENIED, "the path leads outside its root");
}

static wf_status prepend(path_walk *walk, const char *path, size_t size) {
    if (size > 0 && path[0] == '/') return refuse_to_leave();
    if (size >= PATH_MAX || size > (size_t)(walk->rest - walk->path))
        return wf_os_failure(ENAMETOOLONG);

    walk->rest -= size;
    memcpy(walk->rest, path, size);
    return WF_OK;
}

/* Opening `name` failed with `error`, which stands unless that was because it is a link. */
static wf_status follow_link(path_walk *walk, const char *name, int error) {
    char target[PATH_MAX];
    ssize_t size = readlinkat(walk->directories[walk->depth], name, target, sizeof target);

    if (size < 0) return wf_os_failure(error);
    if (++walk->links > MOST_LINKS) return wf_os_failure(ELOOP);
    return prepend(walk, target, (size_t)size);
}

/* Takes one name from the path. If that was the last, and no link, it sets `*file`. */
static wf_status step(path_walk *walk, wf_descriptor *file) {
    walk->rest += strspn(walk->rest, "/");
    size_t size = strcspn(walk->rest, "/");
    if (size > NAME_MAX) return wf_os_failure(ENAMETOOLONG);

    char name[NAME_MAX + 1] = ".";
    if (size > 0) *((char *)memcpy(name, walk->rest, size) + size) = '\0';
    walk->rest += size;
    bool is_last = *walk->rest == '\0';

    if (strcmp(name, "..") == 0) {
        if (walk->depth == 0) return refuse_to_leave();
        close(walk->directories[walk->depth--]);
        return WF_OK;
    }
    if (!is_last && strcmp(name, ".") == 0) return WF_OK;
    if (!is_last && walk->depth + 1 == MOST_DEPTH) return wf_os_failure(ENAMETOOLONG);

    int flags = is_last ? READ_FLAGS : PASS_FLAGS;
    int opened = WF_UNINTERRUPTED(openat(walk->directories[walk->depth], name, flags));
    if (opened < 0) return follow_link(walk, name, errno);

    if (is_last)
        *file = opened;
    else
        walk->directories[++walk->depth] = opened;
    return WF_OK;
}

wf_status wf_os_open_beneath(wf_descriptor root, const char *path, wf_descriptor *file) {
    path_walk walk = {.directories = {(int)root}};
    walk.rest = walk.path + sizeof walk.path - 1;

    *file = WF_NO_DESCRIPTOR;
    wf_status status = prepend(&walk, path, strlen(path));
    while (status == WF_OK && *file == WF_NO_DESCRIPTOR)
        status = step(&walk, file);

    while (walk.depth > 0)
        close(walk.directories[walk.depth--]);
    return status;
}
