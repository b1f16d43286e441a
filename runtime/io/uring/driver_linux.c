/* The io_uring driver.
 *
 * A wait turns the queued commands into requests, enters the kernel once, and turns completions
 * into events. A request's user data is its socket's address, with a tag in the low bits, so a
 * socket ends only after the last completion that names it.
 *
 * Kernels before 6.1 get no multishot requests. There an accept or a receive is a single-shot poll
 * followed by the plain system call, which likewise ties no buffer to an idle socket. */
#include <poll.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include <weft/memory.h>

#include "io/uring/landing.h"
#include "io/uring/supply.h"

/* Rings count against RLIMIT_MEMLOCK on some kernels, so smaller ones are tried too. */
enum {
    MOST_ENTRIES = 256,
    FEWEST_ENTRIES = 16
};

/* One for each lane, and the close. */
enum {
    ENTRIES_PER_VISIT = 3
};

/* A lane's tag is its wf_direction, and that of its cancellation is TAG_CANCEL more. */
enum {
    TAG_CANCEL = 2,
    TAG_CLOSE = 4,
    TAG_BELL = 5,
    TAG_MASK = 7
};

typedef struct uring_socket {
    _Alignas(TAG_MASK + 1) wf_laned_socket laned;
    bool cancelling[2]; /* the kernel has been asked to cancel that lane's request */
    uint8_t unanswered; /* requests to cancel or to close that have not completed */
    bool released;      /* nothing more is to be done to the descriptor */
    bool starved;       /* its receive ended for want of a buffer */
    bool paces_sends;   /* the ring cannot wait for room in it; see complete_send() */
    bool pausing;       /* its outbound request is the pause between two sends */
} uring_socket;

_Static_assert(sizeof(uring_socket) - sizeof(wf_io_socket) <= 32, "an idle socket must be small");

typedef struct uring_driver {
    wf_driver base;
    wf_socket_queue queue;
    unsigned restarts_left; /* for starved sockets, in this wait */
    int bell;
    bool bell_is_watched;
    wf_supply supply;
    wf_landing landing;
    wf_ring ring;
} uring_driver;

static uring_driver *uring_of(wf_driver *driver) {
    return WF_CONTAINER_OF(driver, uring_driver, base);
}

static uint64_t tagged(const uring_socket *socket, unsigned tag) {
    return (uintptr_t)socket | tag;
}

/* Room for it has been reserved. */
static struct io_uring_sqe *add_request(uring_driver *driver, uint64_t user_data) {
    struct io_uring_sqe *request = io_uring_get_sqe(&driver->ring.queues);
    request->user_data = user_data;
    return request;
}

/* ---- From commands to requests ---- */

static void prepare_send(wf_ring *ring, struct io_uring_sqe *request, int descriptor,
                         const wf_buffer *buffers, int flags) {
    /* An entry's length has 32 bits; a message's parts have no such limit. */
    if (!buffers->next && buffers->size <= INT32_MAX) {
        io_uring_prep_send(request, descriptor, buffers->data, buffers->size, flags);
        return;
    }

    wf_ring_argument *argument = wf_ring_argument_take(ring);
    size_t count = wf_gather(buffers, argument->parts);
    argument->message = (struct msghdr){.msg_iov = argument->parts, .msg_iovlen = count};
    io_uring_prep_sendmsg(request, descriptor, &argument->message, (unsigned)flags);
}

static void prepare_connect(wf_ring *ring, struct io_uring_sqe *request, int descriptor,
                            const wf_address *address) {
    wf_sockaddr *native = &wf_ring_argument_take(ring)->address;
    socklen_t size = wf_sockaddr_from_address(native, address);
    io_uring_prep_connect(request, descriptor, &native->any, size);
}

static void start_lane(uring_driver *driver, uring_socket *socket, wf_direction direction) {
    wf_lane *lane = &socket->laned.lanes[direction];
    int descriptor = (int)socket->laned.base.descriptor;
    struct io_uring_sqe *request = add_request(driver, tagged(socket, direction));
    lane->started = true;
    socket->cancelling[direction] = false;

    if (lane->action == WF_IO_SEND && socket->pausing) {
        static struct __kernel_timespec between_sends = {.tv_nsec = WF_MILLIS(5)};
        io_uring_prep_timeout(request, &between_sends, 0, 0);
    } else if (lane->action == WF_IO_SEND) {
        prepare_send(&driver->ring, request, descriptor, socket->laned.buffers,
                     MSG_NOSIGNAL | (socket->paces_sends ? MSG_DONTWAIT : 0));
    } else if (lane->action == WF_IO_CONNECT) {
        prepare_connect(&driver->ring, request, descriptor, socket->laned.address);
    } else if (lane->action == WF_IO_RECEIVE && driver->ring.modern) {
        wf_supply_prepare_receive(&driver->supply, request, descriptor,
                                  socket->laned.credit * WF_CREDIT_UNIT_BYTES);
    } else if (lane->action == WF_IO_ACCEPT && driver->ring.modern) {
        /* No address is asked for: every completion would write to the same one. */
        io_uring_prep_multishot_accept(request, descriptor, NULL, NULL,
                                       SOCK_NONBLOCK | SOCK_CLOEXEC);
    } else if (lane->action == WF_IO_RECEIVE_DATAGRAMS &&
               wf_landing_is_usable(&driver->landing, &driver->ring)) {
        wf_landing_prepare_receive(request, descriptor);
    } else {
        io_uring_prep_poll_add(request, descriptor, direction == WF_INBOUND ? POLLIN : POLLOUT);
    }
}

static void cancel_lane(uring_driver *driver, uring_socket *socket, wf_direction direction) {
    if (socket->cancelling[direction]) return;

    struct io_uring_sqe *request = add_request(driver, tagged(socket, TAG_CANCEL + direction));
    io_uring_prep_cancel64(request, tagged(socket, direction), 0);
    socket->cancelling[direction] = true;
    socket->unanswered++;
}

/* A starved socket has bytes waiting. To restart more of those than there are buffers would only
 * starve them again. */
static void restart_starved(uring_driver *driver, uring_socket *socket, wf_batch *batch) {
    if (driver->restarts_left > 0) {
        driver->restarts_left--;
        socket->starved = false;
        start_lane(driver, socket, WF_INBOUND);
    } else if (driver->supply.count == 0 && !wf_batch_is_full(batch)) {
        wf_lane_end(&socket->laned, WF_INBOUND, -ENOMEM, batch);
    } else {
        wf_socket_queue_add(&driver->queue, &socket->laned);
    }
}

/* The ring has no request that sends many datagrams, and one for each costs more than the plain
 * system call. So the ring only waits for room. */
static void send_datagrams(uring_driver *driver, uring_socket *socket, wf_batch *batch) {
    if (wf_batch_is_full(batch)) {
        wf_socket_queue_add(&driver->queue, &socket->laned);
        return;
    }

    intptr_t result =
        wf_posix_attempts.send_datagrams(socket->laned.base.descriptor, socket->laned.buffers);
    if (result == -EAGAIN)
        start_lane(driver, socket, WF_OUTBOUND);
    else
        wf_lane_end(&socket->laned, WF_OUTBOUND, result, batch);
}

static void run_lane(uring_driver *driver, uring_socket *socket, wf_direction direction,
                     wf_batch *batch) {
    const wf_lane *lane = &socket->laned.lanes[direction];
    if (!lane->busy) return;

    if (lane->started) {
        if (lane->cancelled) cancel_lane(driver, socket, direction);
    } else if (lane->cancelled && wf_batch_is_full(batch)) {
        wf_socket_queue_add(&driver->queue, &socket->laned);
    } else if (lane->cancelled) {
        wf_lane_end(&socket->laned, direction, -ECANCELED, batch);
    } else if (lane->action == WF_IO_RECEIVE && socket->starved) {
        restart_starved(driver, socket, batch);
    } else if (lane->action == WF_IO_SEND_DATAGRAMS) {
        send_datagrams(driver, socket, batch);
    } else {
        start_lane(driver, socket, direction);
    }
}

/* The close need not wait for the cancellations. Every request that names the descriptor is ahead
 * of it in the ring, and from then on holds the socket itself rather than its number. */
static void release_descriptor(uring_driver *driver, uring_socket *socket) {
    wf_descriptor descriptor = socket->laned.base.descriptor;
    socket->released = true;
    if (socket->laned.last_action != WF_IO_CLOSE) return;

    if (socket->laned.abort) wf_posix_attempts.abort(descriptor);
    io_uring_prep_close(add_request(driver, tagged(socket, TAG_CLOSE)), (int)descriptor);
    socket->unanswered++;
}

/* Gives a released socket its last event, once nothing names it any more. */
static void end_if_unused(uring_driver *driver, uring_socket *socket, wf_batch *batch) {
    if (socket->laned.queued || socket->unanswered > 0 || !wf_lanes_are_free(&socket->laned))
        return;

    if (wf_batch_is_full(batch))
        wf_socket_queue_add(&driver->queue, &socket->laned);
    else
        wf_batch_add(batch, &socket->laned, socket->laned.last_action, false);
}

/* Visits each socket that is in the queue now, as far as the ring has room. */
static void visit_queue(uring_driver *driver, wf_batch *batch) {
    for (size_t left = driver->queue.length; left > 0; left--) {
        if (!wf_ring_reserve(&driver->ring, ENTRIES_PER_VISIT)) return;

        uring_socket *socket =
            WF_CONTAINER_OF(wf_socket_queue_take(&driver->queue), uring_socket, laned);
        run_lane(driver, socket, WF_OUTBOUND, batch);
        run_lane(driver, socket, WF_INBOUND, batch);
        if (!socket->laned.ending) continue;

        if (!socket->released) release_descriptor(driver, socket);
        end_if_unused(driver, socket, batch);
    }
}

static void watch_bell(uring_driver *driver) {
    if (!wf_ring_reserve(&driver->ring, 1)) return;

    io_uring_prep_poll_multishot(add_request(driver, TAG_BELL), driver->bell, POLLIN);
    driver->bell_is_watched = true;
}

/* ---- From completions to events ---- */

/* The request has ended but its command has not: the next visit makes another. */
static void resume_later(uring_driver *driver, uring_socket *socket, wf_direction direction) {
    socket->laned.lanes[direction].started = false;
    wf_socket_queue_add(&driver->queue, &socket->laned);
}

/* Once the peer has half-closed, each of the ring's polls of the socket ends at once, whatever it
 * asked for, and the kernel gives up on a send that finds no room. From then on a send that finds
 * none is tried again after a pause. */
static void complete_send(uring_driver *driver, uring_socket *socket, int result, wf_batch *batch) {
    if (!socket->pausing && result != -EAGAIN) {
        wf_lane_end(&socket->laned, WF_OUTBOUND, result, batch);
        return;
    }

    socket->paces_sends = true;
    socket->pausing = !socket->pausing;
    resume_later(driver, socket, WF_OUTBOUND);
}

static void complete_receive(uring_driver *driver, uring_socket *socket,
                             const struct io_uring_cqe *completion, wf_batch *batch) {
    int result = completion->res;

    if (completion->flags & IORING_CQE_F_BUFFER) {
        wf_buffer *buffer = wf_supply_take(&driver->supply, completion->flags);
        if (result > 0)
            wf_batch_add_received(batch, &socket->laned, buffer, (size_t)result);
        else
            wf_buffer_free(buffer);
    }

    bool is_spent = socket->laned.credit == 0;
    if (is_spent) {
        socket->laned.lanes[WF_INBOUND].cancelled = true;
        wf_socket_queue_add(&driver->queue, &socket->laned);
    }
    if (completion->flags & IORING_CQE_F_MORE) return;

    /* A socket that has had its share would only use more buffers to get further ahead. */
    socket->starved = result == -ENOBUFS;
    if (socket->starved && !is_spent) wf_supply_ran_dry(&driver->supply);

    if (result > 0 || socket->starved)
        resume_later(driver, socket, WF_INBOUND);
    else
        wf_lane_end(&socket->laned, WF_INBOUND, result, batch);
}

/* An empty datagram ends the request, as do slots that ran out; they are all free again by now. */
static void complete_datagram(uring_driver *driver, uring_socket *socket,
                              const struct io_uring_cqe *completion, wf_batch *batch) {
    wf_buffer *datagram = NULL;
    if (completion->flags & IORING_CQE_F_BUFFER)
        datagram = wf_landing_take(&driver->landing, completion);

    if (datagram)
        wf_batch_add(batch, &socket->laned, WF_IO_RECEIVE_DATAGRAMS, true)->buffer = datagram;
    if (completion->flags & IORING_CQE_F_MORE) return;

    if (completion->res >= 0 || completion->res == -ENOBUFS)
        resume_later(driver, socket, WF_INBOUND);
    else
        wf_lane_end(&socket->laned, WF_INBOUND, completion->res, batch);
}

static void complete_accept(uring_driver *driver, uring_socket *socket,
                            const struct io_uring_cqe *completion, wf_batch *batch) {
    int result = completion->res;

    if (result >= 0) wf_batch_add(batch, &socket->laned, WF_IO_ACCEPT, true)->accepted = result;
    if (completion->flags & IORING_CQE_F_MORE) return;

    if (result >= 0 || wf_accept_error_is_transient(-result))
        resume_later(driver, socket, WF_INBOUND);
    else
        wf_lane_end(&socket->laned, WF_INBOUND, result, batch);
}

static void complete_single_shot(uring_driver *driver, uring_socket *socket, int result,
                                 wf_batch *batch) {
    const wf_lane *lane = &socket->laned.lanes[WF_INBOUND];

    /* After a close the number may be another socket's, so a cancelled lane must not use it. */
    if (lane->cancelled) result = -ECANCELED;

    if (result < 0)
        wf_lane_end(&socket->laned, WF_INBOUND, result, batch);
    else
        wf_attempt_inbound(&wf_posix_attempts, &socket->laned, batch);

    if (lane->busy) resume_later(driver, socket, WF_INBOUND);
}

static void complete_lane(uring_driver *driver, uring_socket *socket, wf_direction direction,
                          const struct io_uring_cqe *completion, wf_batch *batch) {
    uint8_t action = socket->laned.lanes[direction].action;

    if (action == WF_IO_SEND)
        complete_send(driver, socket, completion->res, batch);
    else if (action == WF_IO_CONNECT)
        wf_lane_end(&socket->laned, direction, wf_connect_result(completion->res), batch);
    else if (action == WF_IO_SEND_DATAGRAMS && completion->res >= 0)
        resume_later(driver, socket, direction);
    else if (!wf_action_goes_on(action))
        wf_lane_end(&socket->laned, direction, completion->res, batch);
    else if (action == WF_IO_RECEIVE_DATAGRAMS && driver->landing.shared)
        complete_datagram(driver, socket, completion, batch);
    else if (action == WF_IO_RECEIVE_DATAGRAMS || !driver->ring.modern)
        complete_single_shot(driver, socket, completion->res, batch);
    else if (action == WF_IO_RECEIVE)
        complete_receive(driver, socket, completion, batch);
    else
        complete_accept(driver, socket, completion, batch);
}

/* A cancellation can miss a request that is between two attempts. The next visit tries again. */
static void complete_cancel(uring_driver *driver, uring_socket *socket, wf_direction direction,
                            int result) {
    socket->unanswered--;
    if (result >= 0 || !socket->laned.lanes[direction].cancelled) return;

    socket->cancelling[direction] = false;
    wf_socket_queue_add(&driver->queue, &socket->laned);
}

static void complete_bell(uring_driver *driver, const struct io_uring_cqe *completion) {
    if (completion->flags & IORING_CQE_F_MORE) return;

    /* Left as it is, the count would ring the new watch at once. */
    eventfd_t count;
    (void)eventfd_read(driver->bell, &count);
    driver->bell_is_watched = false;
}

/* The batch has room for one event. */
static void complete(uring_driver *driver, const struct io_uring_cqe *completion, wf_batch *batch) {
    unsigned tag = completion->user_data & TAG_MASK;
    uring_socket *socket = (uring_socket *)(uintptr_t)(completion->user_data - tag);

    if (tag == TAG_BELL) {
        complete_bell(driver, completion);
        return;
    }

    if (tag < TAG_CANCEL)
        complete_lane(driver, socket, (wf_direction)tag, completion, batch);
    else if (tag < TAG_CLOSE)
        complete_cancel(driver, socket, (wf_direction)(tag - TAG_CANCEL), completion->res);
    else
        socket->unanswered--;

    if (socket->released) end_if_unused(driver, socket, batch);
}

static void reap(uring_driver *driver, wf_batch *batch) {
    struct io_uring_cqe *completion;
    unsigned head, count = 0;

    io_uring_for_each_cqe (&driver->ring.queues, head, completion) {
        if (wf_batch_is_full(batch)) break;

        complete(driver, completion, batch);
        count++;
    }
    io_uring_cq_advance(&driver->ring.queues, count);
}

/* ---- The driver ---- */

static size_t wait_for_events(wf_driver *base, wf_duration timeout, wf_io_event *events,
                              size_t capacity) {
    uring_driver *driver = uring_of(base);
    wf_batch batch = {events, events + capacity};

    wf_supply_refill(&driver->supply);
    driver->restarts_left = driver->supply.count;
    visit_queue(driver, &batch);
    if (!driver->bell_is_watched) watch_bell(driver);

    bool has_work = batch.next != events || driver->queue.length > 0 || !driver->bell_is_watched;
    wf_ring_enter(&driver->ring, has_work ? 0 : timeout);

    reap(driver, &batch);
    return (size_t)(batch.next - events);
}

static void submit(wf_driver *base, const wf_io_command *command) {
    /* The ring would give a shutdown to one of the kernel's own threads, which costs more. */
    if (command->action == WF_IO_HALF_CLOSE)
        wf_posix_attempts.half_close(command->socket->descriptor);
    else
        wf_lanes_submit(&uring_of(base)->queue, command);
}

static void wake(wf_driver *base) {
    wf_eventfd_ring(uring_of(base)->bell);
}

static void close_driver(wf_driver *base) {
    uring_driver *driver = uring_of(base);

    wf_landing_close(&driver->landing, &driver->ring);
    wf_supply_close(&driver->supply, &driver->ring);
    wf_ring_close(&driver->ring);
    close(driver->bell);
    free(driver);
}

static wf_status open_rings(uring_driver *driver, unsigned entries, bool modern) {
    wf_status status = wf_ring_open(&driver->ring, entries, modern);
    if (status != WF_OK || !driver->ring.modern) return status;

    status = wf_supply_open(&driver->supply, &driver->ring);
    if (status != WF_OK) wf_ring_close(&driver->ring);
    return status;
}

static wf_status open_largest_rings(uring_driver *driver, bool modern) {
    wf_status status = WF_NO_MEMORY;
    for (unsigned entries = MOST_ENTRIES; entries >= FEWEST_ENTRIES; entries /= 4) {
        status = open_rings(driver, entries, modern);
        if (status != WF_NO_MEMORY) return status;
    }

    struct rlimit locked;
    if (getrlimit(RLIMIT_MEMLOCK, &locked) != 0 || locked.rlim_cur == RLIM_INFINITY) return status;
    return wf_fail(status,
                   "%s (the memlock limit, ulimit -l, is %ju KiB for all of this user's rings)",
                   wf_message(status), (uintmax_t)locked.rlim_cur / 1024);
}

static wf_status open_driver(bool modern, wf_driver **opened) {
    uring_driver *driver = wf_alloc_shared(sizeof *driver);
    if (!driver) return wf_fail(WF_NO_MEMORY, "out of memory");

    /* The ring sets itself up, and leaves the pages of its arguments untouched until needed. */
    memset(driver, 0, offsetof(uring_driver, ring));
    driver->base = (wf_driver){.name = "uring",
                               .system = &wf_native_system,
                               .socket_size = sizeof(uring_socket) - sizeof(wf_io_socket),
                               .submit = submit,
                               .wait = wait_for_events,
                               .wake = wake,
                               .close = close_driver};

    driver->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    wf_status status =
        driver->bell < 0 ? wf_fail_call("eventfd", errno) : open_largest_rings(driver, modern);
    if (status != WF_OK) {
        if (driver->bell >= 0) close(driver->bell);
        free(driver);
        return status;
    }

    *opened = &driver->base;
    return WF_OK;
}

wf_status wf_uring_open(wf_driver **driver) {
    return open_driver(true, driver);
}

wf_status wf_uring_open_single_shot(wf_driver **driver) {
    return open_driver(false, driver);
}
