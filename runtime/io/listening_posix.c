/* What a POSIX system needs around a listening socket: its file, and its inheritance from a
 * service manager. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/posix.h"

enum {
    FIRST_INHERITED = 3 /* systemd's sockets follow the standard streams */
};

static bool is_abandoned(const wf_address *address) {
    wf_descriptor probe;
    if (wf_native_system.open(WF_FAMILY_UNIX, WF_IO_STREAM, &probe) != WF_OK) return false;

    wf_sockaddr native;
    socklen_t size = wf_sockaddr_from_address(&native, address);
    bool refused = connect((int)probe, &native.any, size) != 0 && errno == ECONNREFUSED;
    close((int)probe);
    return refused;
}

bool wf_posix_remove_socket_file(const wf_address *address, bool only_if_abandoned) {
    struct stat file;
    if (lstat(address->path, &file) != 0 || !S_ISSOCK(file.st_mode)) return false;

    return (!only_if_abandoned || is_abandoned(address)) && unlink(address->path) == 0;
}

static long number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

/* The place of `name` in a list that colons separate, or -1. */
static long index_in(const char *list, const char *name) {
    for (long index = 0; list; index++) {
        size_t size = strcspn(list, ":");
        if (size == strlen(name) && memcmp(list, name, size) == 0) return index;
        list = list[size] ? list + size + 1 : NULL;
    }
    return -1;
}

/* Gives a duplicate, so that the same socket can be asked for again after a close. */
wf_status wf_posix_inherit(const char *name, wf_descriptor *descriptor) {
    long count = number_in("LISTEN_PID") == getpid() ? number_in("LISTEN_FDS") : 0;
    if (count <= 0) return wf_fail(WF_NOT_FOUND, "no socket was passed to this process");

    long index = *name ? index_in(getenv("LISTEN_FDNAMES"), name) : 0;
    if (index < 0 || index >= count) return wf_fail(WF_NOT_FOUND, "no socket has that name");

    int original = FIRST_INHERITED + (int)index;
    int copy = fcntl(original, F_SETFD, FD_CLOEXEC) == 0 ? fcntl(original, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy < 0) return wf_native_checked(copy);

    *descriptor = copy;
    return WF_OK;
}
