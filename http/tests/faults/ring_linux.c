/* Stands in for liburing, so that a request fails as a system call would.
 *
 * A request that is due becomes a no-op before the kernel sees it, and a multishot one whose
 * completion is due is cancelled. Either way its last completion is then given the error. */
#include <errno.h>
#include <liburing.h>

#include "fault.h"

#define ORIGINAL(name) ((__typeof__(name) *)fault_original(&found, #name))

/* A ring is made and entered by one thread, which has no other. */
static _Thread_local struct {
    struct io_uring *queues;
    unsigned submissions_seen, completions_seen;

    uint64_t accepting; /* the user data of the latest accept */

    bool is_dooming;
    uint64_t doomed; /* the request's user data */
} ring;

STAND_IN int io_uring_queue_init_params(unsigned entries, struct io_uring *queues,
                                        struct io_uring_params *parameters) {
    static void *_Atomic found;
    ring = (__typeof__(ring)){.queues = queues};
    return ORIGINAL(io_uring_queue_init_params)(entries, queues, parameters);
}

static void doom(uint64_t user_data) {
    ring.is_dooming = true;
    ring.doomed = user_data;
}

/* NULL for a request that needs nothing of the kernel's, and so cannot fail. */
static const char *name_of(const struct io_uring_sqe *request) {
    static const char *const names[UINT8_MAX + 1] = {
        [IORING_OP_ACCEPT] = "ring accept", [IORING_OP_CONNECT] = "ring connect",
        [IORING_OP_RECV] = "ring recv",     [IORING_OP_RECVMSG] = "ring recvmsg",
        [IORING_OP_SEND] = "ring send",     [IORING_OP_SENDMSG] = "ring sendmsg",
        [IORING_OP_POLL_ADD] = "ring poll", [IORING_OP_SHUTDOWN] = "ring shutdown",
    };
    return names[request->opcode];
}

static void count_submissions(const struct io_uring_sq *queue) {
    for (; ring.submissions_seen != queue->sqe_tail; ring.submissions_seen++) {
        struct io_uring_sqe *request = &queue->sqes[ring.submissions_seen & *queue->kring_mask];
        if (request->opcode == IORING_OP_ACCEPT) ring.accepting = request->user_data;
        if (!name_of(request) || !fault_is_due(FAULT_SYSTEM_CALL, name_of(request))) continue;

        doom(request->user_data);
        *request = (struct io_uring_sqe){.opcode = IORING_OP_NOP, .user_data = request->user_data};
    }
}

/* A request that ends by itself before its cancellation keeps its own result. */
static void count_completion(struct io_uring_cqe *completion) {
    const char *name = completion->user_data == ring.accepting ? "ring accepted" : "ring completed";

    if (!(completion->flags & IORING_CQE_F_MORE)) {
        if (!ring.is_dooming || completion->user_data != ring.doomed) return;

        ring.is_dooming = false;
        if (completion->res == 0 || completion->res == -ECANCELED) completion->res = -ENOMEM;
    } else if (fault_is_due(FAULT_SYSTEM_CALL, name)) {
        struct io_uring_sync_cancel_reg cancel = {.addr = completion->user_data,
                                                  .timeout = {-1, -1}};
        doom(completion->user_data);
        (void)io_uring_register_sync_cancel(ring.queues, &cancel);
    }
}

STAND_IN int io_uring_enter2(unsigned descriptor, unsigned count, unsigned wanted, unsigned flags,
                             sigset_t *argument, size_t size) {
    static void *_Atomic found;
    if (fault_is_due(FAULT_SYSTEM_CALL, "io_uring_enter")) return -EAGAIN;

    count_submissions(&ring.queues->sq);
    int result = ORIGINAL(io_uring_enter2)(descriptor, count, wanted, flags, argument, size);

    const struct io_uring_cq *queue = &ring.queues->cq;
    while (ring.completions_seen != io_uring_smp_load_acquire(queue->ktail))
        count_completion(&queue->cqes[ring.completions_seen++ & *queue->kring_mask]);
    return result;
}
