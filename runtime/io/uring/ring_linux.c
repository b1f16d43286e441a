/* Sets up and enters an io_uring instance. */
#include "io/uring/ring.h"

#include <sys/mman.h>

/* Multishot requests complete many times, and an overflow would end them. */
enum {
    COMPLETIONS_PER_ENTRY = 8
};

#define MODERN_FLAGS                                                                     \
    (IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_SUBMIT_ALL | \
     IORING_SETUP_TASKRUN_FLAG)

static int set_up(wf_ring *ring, unsigned entries, bool modern) {
    struct io_uring_params parameters = {
        .flags = IORING_SETUP_CQSIZE | (modern ? MODERN_FLAGS : 0),
        .cq_entries = entries * COMPLETIONS_PER_ENTRY,
    };
    ring->modern = modern;
    ring->limits_receives = false;
    return io_uring_queue_init_params(entries, &ring->queues, &parameters);
}

/* The opcode itself is not used: it is the mark of Linux 5.15. */
static bool is_recent_enough(wf_ring *ring) {
    struct io_uring_probe *probe = io_uring_get_probe_ring(&ring->queues);
    bool recent = probe && io_uring_opcode_supported(probe, IORING_OP_LINKAT);
    io_uring_free_probe(probe);
    return recent;
}

/* A sandbox may allow a ring to be made and still refuse to run it. */
static wf_status check_usable(wf_ring *ring) {
    if (!ring->modern && !is_recent_enough(ring))
        return wf_fail(WF_UNSUPPORTED, "it needs Linux 5.15 or later");

    int result = io_uring_enter2((unsigned)ring->queues.ring_fd, 0, 0, 0, NULL, 0);
    return result < 0 ? wf_fail_call("io_uring_enter", -result) : WF_OK;
}

/* No feature flag tells. A kernel that knows no limit refuses the request as invalid, before it
 * comes to the descriptor. */
static void learn_whether_it_limits_receives(wf_ring *ring) {
    ring->limits_receives = true;
    wf_ring_prepare_receive(ring, io_uring_get_sqe(&ring->queues), -1, WF_GROUP_USUAL, 1);
    while (io_uring_cq_ready(&ring->queues) == 0)
        wf_ring_enter(ring, WF_FOREVER);

    struct io_uring_cqe *completion;
    ring->limits_receives =
        io_uring_peek_cqe(&ring->queues, &completion) == 0 && completion->res == -EBADF;
    io_uring_cq_advance(&ring->queues, 1);
}

wf_status wf_ring_open(wf_ring *ring, unsigned entries, bool modern) {
    int result = set_up(ring, entries, modern);
    if (result == -EINVAL && modern) result = set_up(ring, entries, false);
    if (result < 0) return wf_fail_call("io_uring_setup", -result);

    wf_status status = check_usable(ring);
    if (status != WF_OK) {
        wf_ring_close(ring);
        return status;
    }

    ring->arguments_used = 0;
    ring->enter_flags = IORING_ENTER_EXT_ARG;
    if (ring->queues.features & IORING_FEAT_NO_IOWAIT) ring->enter_flags |= IORING_ENTER_NO_IOWAIT;
    if (ring->modern && io_uring_register_ring_fd(&ring->queues) == 1)
        ring->enter_flags |= IORING_ENTER_REGISTERED_RING;

    /* A child process that kept the mappings would keep the ring alive. */
    (void)io_uring_ring_dontfork(&ring->queues);

    if (ring->modern) learn_whether_it_limits_receives(ring);
    return WF_OK;
}

void wf_ring_close(wf_ring *ring) {
    io_uring_queue_exit(&ring->queues);
}

/* ---- Groups of buffers ---- */

wf_status wf_ring_add_group(wf_ring *ring, wf_buffer_group group, unsigned entries, size_t size,
                            struct io_uring_buf_ring **shared) {
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return wf_fail_call("mmap", errno);

    /* A huge page would make all of it resident. */
    (void)madvise(mapping, size, MADV_NOHUGEPAGE);

    struct io_uring_buf_reg registration = {
        .ring_addr = (uintptr_t)mapping, .ring_entries = entries, .bgid = (uint16_t)group};
    int result = io_uring_register_buf_ring(&ring->queues, &registration, 0);
    if (result < 0) {
        munmap(mapping, size);
        return wf_fail_call("io_uring_register", -result);
    }

    *shared = mapping;
    return WF_OK;
}

void wf_ring_remove_group(wf_ring *ring, wf_buffer_group group, struct io_uring_buf_ring *shared,
                          size_t size) {
    (void)io_uring_unregister_buf_ring(&ring->queues, (int)group);
    munmap(shared, size);
}

void wf_ring_prepare_receive(const wf_ring *ring, struct io_uring_sqe *request, int descriptor,
                             wf_buffer_group group, unsigned limit) {
    io_uring_prep_recv_multishot(request, descriptor, NULL, 0, 0);
    request->flags |= IOSQE_BUFFER_SELECT;
    request->buf_group = (uint16_t)group;

    /* Newer headers also call this field `optlen`. */
    if (ring->limits_receives) request->file_index = limit;
}

/* ---- Entering ---- */

/* After these the entries that were not taken are still in the queue, for the next call. */
static bool is_passing(int result) {
    return result == -ETIME || result == -EINTR || result == -EBUSY || result == -EAGAIN ||
           result == -ENOMEM;
}

static void enter(wf_ring *ring, unsigned flags, wf_duration timeout) {
    struct io_uring_sq *submissions = &ring->queues.sq;

    /* The release lets the kernel see the entries before it sees their count. */
    submissions->sqe_head = submissions->sqe_tail;
    io_uring_smp_store_release(submissions->ktail, submissions->sqe_tail);

    struct __kernel_timespec limit = {timeout / WF_SECONDS(1), timeout % WF_SECONDS(1)};
    struct io_uring_getevents_arg wait = {0};
    if (timeout > 0 && timeout != WF_FOREVER) wait.ts = (uintptr_t)&limit;

    int result =
        io_uring_enter2((unsigned)ring->queues.enter_ring_fd, io_uring_sq_ready(&ring->queues),
                        timeout > 0, ring->enter_flags | flags, (void *)&wait, sizeof wait);
    if (result < 0 && !is_passing(result))
        wf_panic("io_uring_enter: %s", wf_native_system.describe(-result));

    if (io_uring_sq_ready(&ring->queues) == 0) ring->arguments_used = 0;
}

static bool has_room(const wf_ring *ring, unsigned count) {
    return io_uring_sq_space_left(&ring->queues) >= count &&
           ring->arguments_used < WF_COUNT_OF(ring->arguments);
}

bool wf_ring_reserve(wf_ring *ring, unsigned count) {
    if (has_room(ring, count)) return true;

    enter(ring, 0, 0);
    return has_room(ring, count);
}

void wf_ring_enter(wf_ring *ring, wf_duration timeout) {
    if (io_uring_cq_ready(&ring->queues) > 0) timeout = 0;

    unsigned held_back = IORING_SQ_TASKRUN | IORING_SQ_CQ_OVERFLOW;
    if (timeout > 0 || io_uring_sq_ready(&ring->queues) > 0 ||
        (IO_URING_READ_ONCE(*ring->queues.sq.kflags) & held_back))
        enter(ring, IORING_ENTER_GETEVENTS, timeout);
}
