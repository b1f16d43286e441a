/* Sending what the kernel has cached of a file, on macOS and FreeBSD. Their sendfile() fails when
 * it stops early, even if some bytes went, so only the count tells. */
#include "os/filesystem.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#ifdef __APPLE__

enum {
    MOST_PAGES_PROBED = 256
};

/* How many of the `size` bytes at `offset` come before the first page that is not in memory. */
static size_t cached_size(int file, uint64_t offset, size_t size) {
    size_t page = (size_t)getpagesize(), lead = (size_t)(offset % page);
    size_t span = size < MOST_PAGES_PROBED * page - lead ? lead + size : MOST_PAGES_PROBED * page;

    void *mapped = mmap(NULL, span, PROT_READ, MAP_SHARED, file, (off_t)(offset - lead));
    if (mapped == MAP_FAILED) return 0;

    char states[MOST_PAGES_PROBED];
    size_t end = 0;
    if (mincore(mapped, span, states) == 0) {
        while (end < span && (states[end / page] & MINCORE_INCORE))
            end += page;
    }
    munmap(mapped, span);
    return end == 0 ? 0 : (end < span ? end : span) - lead;
}

/* Here sendfile() cannot be told not to wait for the disk, and takes a size of 0 to mean all. */
static int send_from_memory(int socket, int file, uint64_t offset, size_t size, off_t *sent) {
    *sent = (off_t)cached_size(file, offset, size);
    if (*sent == 0) return 0;

    /* Other failures may leave the count as it was given. */
    int outcome = sendfile(file, socket, (off_t)offset, sent, NULL, 0);
    if (outcome != 0 && errno != EAGAIN && errno != EINTR) *sent = 0;
    return outcome;
}

#else

static int send_from_memory(int socket, int file, uint64_t offset, size_t size, off_t *sent) {
    return sendfile(file, socket, (off_t)offset, size, NULL, sent, SF_NODISKIO);
}

#endif

wf_status wf_os_send_cached(wf_descriptor socket, wf_descriptor file, uint64_t offset, size_t size,
                            size_t *count) {
    off_t sent = 0;
    int outcome = send_from_memory((int)socket, (int)file, offset, size, &sent);
    if (sent == 0) return outcome != 0 && errno == EAGAIN ? WF_BUSY : WF_WOULD_BLOCK;

    *count = (size_t)sent;
    return WF_OK;
}
