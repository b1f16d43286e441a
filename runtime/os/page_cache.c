/* Using what the kernel has cached of a file, without the risk of waiting for a disk. Only Linux
 * can promise that; elsewhere every file operation takes the blocking pool, but for the sending in
 * page_cache_bsd.c. */
#include "os/filesystem.h"

#ifdef __linux__

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "os/call_posix.h"

/* The kernel reads ahead, and evicts, in runs of about this size. */
#define PROBE_STRIDE_BYTES ((size_t)128 * 1024)

/* O_NONBLOCK is for named pipes, as in wf_os_open(). */
#define READING_FLAGS (O_RDONLY | O_NOCTTY | O_NONBLOCK)

/* ---- Names and metadata ---- */

static wf_status open_without_waiting(int directory, const char *path, struct open_how how,
                                      wf_descriptor *file) {
    how.flags |= O_CLOEXEC;
    how.resolve |= RESOLVE_CACHED;

    long opened = syscall(SYS_openat2, directory, path, &how, sizeof how);
    if (opened < 0) return errno == ENOENT ? wf_os_failure(errno) : WF_WOULD_BLOCK;

    *file = opened;
    return WF_OK;
}

wf_status wf_os_open_cached(const char *path, wf_descriptor *file) {
    return open_without_waiting(AT_FDCWD, path, (struct open_how){.flags = READING_FLAGS}, file);
}

wf_status wf_os_open_beneath_cached(wf_descriptor root, const char *path, wf_descriptor *file) {
    struct open_how how = {.flags = READING_FLAGS,
                           .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
    return open_without_waiting((int)root, *path ? path : ".", how, file);
}

/* What the kernel has in memory. Only the kind and the device are sure to be up to date. */
static bool glance_at(wf_descriptor file, unsigned wanted, struct statx *facts) {
    return statx((int)file, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, wanted, facts) == 0 &&
           (facts->stx_mask & wanted) == wanted;
}

bool wf_os_is_known_regular(wf_descriptor file) {
    struct statx facts;
    return glance_at(file, STATX_TYPE, &facts) && S_ISREG(facts.stx_mode);
}

/* A file system with a disk of its own has all about an open file in memory. One without may have
 * to ask a server. */
wf_status wf_os_describe_cached(wf_descriptor file, wf_metadata *metadata) {
    unsigned wanted = STATX_TYPE | STATX_SIZE | STATX_INO | STATX_MTIME | STATX_CTIME;
    struct statx facts;
    if (!glance_at(file, wanted, &facts) || facts.stx_dev_major == 0) return WF_WOULD_BLOCK;

    *metadata = wf_os_metadata_from(&(struct stat){
        .st_mode = facts.stx_mode,
        .st_size = (off_t)facts.stx_size,
        .st_dev = makedev(facts.stx_dev_major, facts.stx_dev_minor),
        .st_ino = facts.stx_ino,
        .st_mtim = {facts.stx_mtime.tv_sec, facts.stx_mtime.tv_nsec},
        .st_ctim = {facts.stx_ctime.tv_sec, facts.stx_ctime.tv_nsec},
    });
    return WF_OK;
}

wf_status wf_os_describe_path_cached(const char *path, wf_metadata *metadata) {
    wf_descriptor file = WF_NO_DESCRIPTOR;
    wf_status status =
        open_without_waiting(AT_FDCWD, path, (struct open_how){.flags = O_PATH}, &file);
    if (status != WF_OK) return status;

    status = wf_os_describe_cached(file, metadata);
    close((int)file);
    return status;
}

/* ---- Contents ---- */

/* Such a file system has no disk, and yet may not know RWF_NOWAIT. */
static bool is_in_memory(wf_descriptor file) {
    struct statfs system;
    return fstatfs((int)file, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

static ssize_t read_without_waiting(wf_descriptor file, uint64_t offset, void *buffer,
                                    size_t size) {
    struct iovec vector = {buffer, size};
    return preadv2((int)file, &vector, 1, (off_t)offset, RWF_NOWAIT);
}

/* Linux 5.9 and 5.10 may give no bytes where they mean that none are cached. */
static bool is_at_end(wf_descriptor file, uint64_t offset) {
    off_t position = offset == WF_OWN_POSITION ? lseek((int)file, 0, SEEK_CUR) : (off_t)offset;

    struct stat facts;
    return fstat((int)file, &facts) == 0 && position >= facts.st_size;
}

wf_status wf_os_read_cached(wf_descriptor file, uint64_t offset, void *buffer, size_t size,
                            size_t *count) {
    ssize_t result = read_without_waiting(file, offset, buffer, size);
    if (result < 0 && errno == EOPNOTSUPP && is_in_memory(file)) {
        return offset == WF_OWN_POSITION ? wf_os_read(file, buffer, size, count)
                                         : wf_os_read_at(file, offset, buffer, size, count);
    }
    if (result < 0 || (result == 0 && size > 0 && !is_at_end(file, offset))) return WF_WOULD_BLOCK;

    *count = (size_t)result;
    return WF_OK;
}

/* sendfile() cannot be told not to wait for the disk, so the range is sampled first. */
static bool looks_cached(wf_descriptor file, uint64_t offset, size_t size) {
    for (size_t place = 0;; place += PROBE_STRIDE_BYTES) {
        bool is_last = place >= size - 1;

        char byte;
        ssize_t result =
            read_without_waiting(file, offset + (is_last ? size - 1 : place), &byte, 1);
        if (result != 1) return result < 0 && errno == EOPNOTSUPP && is_in_memory(file);
        if (is_last) return true;
    }
}

/* While it is corked, TCP sends only whole segments. Other sockets refuse, which does no harm. */
static void set_corked(wf_descriptor socket, int is_corked) {
    setsockopt((int)socket, IPPROTO_TCP, TCP_CORK, &is_corked, sizeof is_corked);
}

wf_status wf_os_send_cached(wf_descriptor socket, wf_descriptor file, uint64_t offset, size_t size,
                            size_t *count) {
    if (!looks_cached(file, offset, size)) return WF_WOULD_BLOCK;

    sigset_t mask;
    off_t position = (off_t)offset;
    wf_sigpipe_hold(&mask);
    set_corked(socket, true);
    ssize_t result = sendfile((int)socket, (int)file, &position, size);
    bool is_full = result < 0 && errno == EAGAIN;
    set_corked(socket, false);
    wf_sigpipe_drop(&mask, result != (ssize_t)size);

    if (result <= 0) return is_full ? WF_BUSY : WF_WOULD_BLOCK;
    *count = (size_t)result;
    return WF_OK;
}

#else

bool wf_os_is_known_regular(wf_descriptor file) {
    (void)file;
    return false;
}

wf_status wf_os_open_cached(const char *path, wf_descriptor *file) {
    (void)path, (void)file;
    return WF_WOULD_BLOCK;
}

wf_status wf_os_describe_cached(wf_descriptor file, wf_metadata *metadata) {
    (void)file, (void)metadata;
    return WF_WOULD_BLOCK;
}

wf_status wf_os_describe_path_cached(const char *path, wf_metadata *metadata) {
    (void)path, (void)metadata;
    return WF_WOULD_BLOCK;
}

wf_status wf_os_open_beneath_cached(wf_descriptor root, const char *path, wf_descriptor *file) {
    (void)root, (void)path, (void)file;
    return WF_WOULD_BLOCK;
}

wf_status wf_os_read_cached(wf_descriptor file, uint64_t offset, void *buffer, size_t size,
                            size_t *count) {
    (void)file, (void)offset, (void)buffer, (void)size, (void)count;
    return WF_WOULD_BLOCK;
}

#endif
