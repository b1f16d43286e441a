/* Opens the ring's table of files, and makes entries in it. */
#include "io/uring/file_table.h"

#include <sys/resource.h>

/* Each takes eight bytes of the kernel's. Sockets with higher numbers do without. */
enum {
    MOST_ENTRIES = 16384
};

static void open_table(wf_file_table *table, wf_ring *ring) {
    table->may_open = false;

    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;

    /* liburing's own function for this may raise the process's limit. */
    struct io_uring_rsrc_register registration = {
        .nr = limit.rlim_cur < MOST_ENTRIES ? (unsigned)limit.rlim_cur : MOST_ENTRIES,
        .flags = IORING_RSRC_REGISTER_SPARSE,
    };
    if (io_uring_register((unsigned)ring->queues.ring_fd, IORING_REGISTER_FILES2, &registration,
                          sizeof registration) == 0)
        table->size = registration.nr;
}

bool wf_file_table_enter(wf_file_table *table, wf_ring *ring, int descriptor) {
    if (table->may_open) open_table(table, ring);

    return (unsigned)descriptor < table->size &&
           io_uring_register_files_update(&ring->queues, (unsigned)descriptor, &descriptor, 1) == 1;
}
