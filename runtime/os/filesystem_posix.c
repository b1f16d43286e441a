/* Files and directories on POSIX systems. */
#include "os/filesystem.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/call_posix.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

/* Some systems refuse a larger read or write. */
#define MOST_BYTES_AT_ONCE ((size_t)1 << 30)

static size_t capped(size_t size, size_t most) {
    return size < most ? size : most;
}

static wf_status opened(int result, wf_descriptor *file) {
    if (result >= 0) *file = result;
    return wf_os_checked(result);
}

static wf_status moved(ssize_t result, size_t *count) {
    *count = result < 0 ? 0 : (size_t)result;
    return result < 0 && errno == EAGAIN ? WF_WOULD_BLOCK : wf_os_checked(result);
}

wf_status wf_os_open(const char *path, wf_file_mode mode, wf_descriptor *file) {
    static const int flags[] = {
        [WF_FILE_READ] = O_RDONLY,
        [WF_FILE_WRITE] = O_WRONLY | O_CREAT | O_TRUNC,
        [WF_FILE_APPEND] = O_WRONLY | O_CREAT | O_APPEND,
        [WF_FILE_UPDATE] = O_RDWR | O_CREAT,
        [WF_FILE_WRITE_NEW] = O_WRONLY | O_CREAT | O_EXCL,
    };
    int all_flags = flags[mode] | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    return opened(WF_UNINTERRUPTED(open(path, all_flags, 0666)), file);
}

wf_status wf_os_open_standard(int number, wf_descriptor *file) {
    return opened(fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), file);
}

wf_status wf_os_close(wf_descriptor file) {
    /* An interrupted close has freed the number, so it must not be tried again. */
    return close((int)file) == 0 || errno == EINTR ? WF_OK : wf_os_failure(errno);
}

wf_status wf_os_sync(wf_descriptor file) {
#ifdef F_FULLFSYNC
    /* Here fsync() stops at the disk's own cache. */
    if (fcntl((int)file, F_FULLFSYNC) == 0) return WF_OK;
#endif
    return wf_os_checked(WF_UNINTERRUPTED(fsync((int)file)));
}

/* ---- Reading and writing ---- */

wf_status wf_os_read_at(wf_descriptor file, uint64_t offset, void *buffer, size_t size,
                        size_t *count) {
    size = capped(size, MOST_BYTES_AT_ONCE);
    return moved(WF_UNINTERRUPTED(pread((int)file, buffer, size, (off_t)offset)), count);
}

wf_status wf_os_write_at(wf_descriptor file, uint64_t offset, wf_bytes data, size_t *count) {
    size_t size = capped(data.size, MOST_BYTES_AT_ONCE);
    return moved(WF_UNINTERRUPTED(pwrite((int)file, data.data, size, (off_t)offset)), count);
}

static bool is_ready(wf_descriptor file, short event) {
    struct pollfd watch = {.fd = (int)file, .events = event};
    return WF_UNINTERRUPTED(poll(&watch, 1, 0)) != 0;
}

wf_status wf_os_read(wf_descriptor file, void *buffer, size_t size, size_t *count) {
    /* An inherited descriptor may be a blocking one; and a named pipe that has yet to have a writer
     * would read as ended. */
    if (!is_ready(file, POLLIN)) return WF_WOULD_BLOCK;
    return moved(WF_UNINTERRUPTED(read((int)file, buffer, capped(size, MOST_BYTES_AT_ONCE))),
                 count);
}

/* A blocking pipe that is ready promises room for PIPE_BUF bytes, and no more. */
static wf_status write_while_ready(wf_descriptor file, wf_bytes data, size_t *count) {
    wf_status status = WF_WOULD_BLOCK;

    for (*count = 0; *count < data.size && is_ready(file, POLLOUT);) {
        size_t size = capped(data.size - *count, PIPE_BUF);
        status = moved(WF_UNINTERRUPTED(write((int)file, data.data + *count, size)), &size);
        if (status != WF_OK) break;
        *count += size;
    }
    return *count > 0 ? WF_OK : status;
}

wf_status wf_os_write(wf_descriptor file, bool is_inherited, wf_bytes data, size_t *count) {
#ifdef F_SETNOSIGPIPE
    /* Here the signal goes to the whole process, so one thread's mask cannot hold it. */
    fcntl((int)file, F_SETNOSIGPIPE, 1);
#endif
    size_t size = capped(data.size, MOST_BYTES_AT_ONCE);

    sigset_t mask;
    wf_sigpipe_hold(&mask);
    wf_status status = is_inherited
                           ? write_while_ready(file, data, count)
                           : moved(WF_UNINTERRUPTED(write((int)file, data.data, size)), count);
    wf_sigpipe_drop(&mask, *count < data.size);
    return status;
}

/* ---- Metadata and names ---- */

static wf_file_kind kind_of(mode_t mode) {
    if (S_ISREG(mode)) return WF_FILE_REGULAR;
    if (S_ISDIR(mode)) return WF_FILE_DIRECTORY;
    return S_ISLNK(mode) ? WF_FILE_LINK : WF_FILE_OTHER;
}

/* A file can be given a time that nanoseconds cannot count up to. */
static int64_t nanoseconds_of(struct timespec time) {
    if (time.tv_sec >= INT64_MAX / WF_SECONDS(1)) return INT64_MAX;
    if (time.tv_sec <= INT64_MIN / WF_SECONDS(1)) return INT64_MIN;
    return WF_SECONDS(time.tv_sec) + time.tv_nsec;
}

wf_metadata wf_os_metadata_from(const struct stat *facts) {
    return (wf_metadata){
        .kind = kind_of(facts->st_mode),
        .size = (uint64_t)facts->st_size,
        .device = (uint64_t)facts->st_dev,
        .inode = facts->st_ino,
        .modified = nanoseconds_of(facts->st_mtim),
        .changed = nanoseconds_of(facts->st_ctim),
    };
}

static wf_status described(int result, const struct stat *facts, wf_metadata *metadata) {
    if (result < 0) return wf_os_failure(errno);

    *metadata = wf_os_metadata_from(facts);
    return WF_OK;
}

wf_status wf_os_describe(wf_descriptor file, wf_metadata *metadata) {
    struct stat facts;
    return described(fstat((int)file, &facts), &facts, metadata);
}

wf_status wf_os_describe_path(const char *path, wf_metadata *metadata) {
    struct stat facts;
    return described(stat(path, &facts), &facts, metadata);
}

wf_status wf_os_remove(const char *path) {
    return wf_os_checked(remove(path));
}

wf_status wf_os_rename(const char *from, const char *to) {
    return wf_os_checked(rename(from, to));
}

wf_status wf_os_make_directory(const char *path) {
    return wf_os_checked(mkdir(path, 0777));
}

static wf_status visit_entries(DIR *entries, wf_status (*visit)(void *, wf_entry), void *context) {
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(entries);
        if (!entry) return errno == 0 ? WF_OK : wf_os_failure(errno);

        const char *name = entry->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0) continue;

        /* Not every file system keeps the kind with the name. */
        struct stat facts = {.st_mode = (mode_t)DTTOIF(entry->d_type)};
        if (entry->d_type == DT_UNKNOWN) fstatat(dirfd(entries), name, &facts, AT_SYMLINK_NOFOLLOW);

        wf_status status = visit(context, (wf_entry){name, kind_of(facts.st_mode)});
        if (status != WF_OK) return status;
    }
}

wf_status wf_os_list(wf_descriptor directory, wf_status (*visit)(void *, wf_entry), void *context) {
    /* Opened anew, for a position of its own. */
    int own = openat((int)directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *entries = own < 0 ? NULL : fdopendir(own);
    if (!entries) {
        wf_status failure = wf_os_failure(errno);
        if (own >= 0) close(own);
        return failure;
    }

    wf_status status = visit_entries(entries, visit, context);
    closedir(entries);
    return status;
}

wf_status wf_os_working_directory(char **path) {
    *path = getcwd(NULL, 0);
    return *path ? WF_OK : wf_os_failure(errno);
}

const char *wf_temporary_directory(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}
