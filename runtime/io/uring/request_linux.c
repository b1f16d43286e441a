/* Turns the commands that wait in sockets into the ring's requests. */
#include <poll.h>

#include "io/descriptor_limit.h"
#include "io/uring/driver.h"
#include "os/sanitizer.h"

/* One for each lane, and two to close. */
enum {
    ENTRIES_PER_VISIT = 4
};

static uint64_t tagged(const wf_uring_socket *socket, unsigned tag) {
    return (uintptr_t)socket | tag;
}

/* Room for it has been reserved. */
static struct io_uring_sqe *add_request(wf_uring *driver, uint64_t user_data) {
    struct io_uring_sqe *request = io_uring_get_sqe(&driver->ring.queues);
    request->user_data = user_data;
    return request;
}

/* ---- Starting a lane ---- */

static void prepare_send(wf_ring *ring, struct io_uring_sqe *request, int descriptor,
                         const wf_buffer *buffers) {
    const int flags = MSG_NOSIGNAL | MSG_DONTWAIT;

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

static void prepare_outbound(wf_uring *driver, wf_uring_socket *socket,
                             struct io_uring_sqe *request) {
    wf_lane *lane = &socket->laned.lanes[WF_OUTBOUND];
    int descriptor = (int)socket->laned.base.descriptor;

    if (lane->action == WF_IO_SEND && lane->step == WF_STEP_TRYING) {
        prepare_send(&driver->ring, request, descriptor, socket->laned.buffers);
        wf_file_table_use(&driver->files, &driver->ring, &socket->entry, request);
    } else if (lane->action == WF_IO_CONNECT) {
        prepare_connect(&driver->ring, request, descriptor, socket->laned.address);
    } else {
        lane->step = WF_STEP_AWAITING_ROOM;
        io_uring_prep_poll_multishot(request, descriptor, POLLOUT);
    }
}

static void prepare_inbound(wf_uring *driver, wf_uring_socket *socket,
                            struct io_uring_sqe *request) {
    uint8_t action = socket->laned.lanes[WF_INBOUND].action;
    int descriptor = (int)socket->laned.base.descriptor;
    if (action == WF_IO_ACCEPT && wf_descriptors_are_scarce()) socket->laned.accepts_singly = true;

    if (action == WF_IO_RECEIVE && wf_uring_is_multishot(driver, socket)) {
        socket->group = socket->laned.in_bulk ? WF_GROUP_BULK : WF_GROUP_USUAL;
        wf_ring_prepare_receive(&driver->ring, request, descriptor, socket->group,
                                socket->laned.credit * WF_CREDIT_UNIT_BYTES);
    } else if (action == WF_IO_ACCEPT && wf_uring_is_multishot(driver, socket)) {
        /* No address is asked for: every completion would write to the same one. */
        io_uring_prep_multishot_accept(request, descriptor, NULL, NULL,
                                       SOCK_NONBLOCK | SOCK_CLOEXEC);
    } else if (action == WF_IO_RECEIVE_DATAGRAMS &&
               wf_landing_is_usable(&driver->landing, &driver->ring)) {
        wf_landing_prepare_receive(request, descriptor);
    } else {
        io_uring_prep_poll_add(request, descriptor, POLLIN);
    }
}

static void start_lane(wf_uring *driver, wf_uring_socket *socket, wf_direction direction) {
    struct io_uring_sqe *request = add_request(driver, tagged(socket, direction));
    socket->laned.lanes[direction].started = true;
    socket->cancelling[direction] = false;

    if (direction == WF_OUTBOUND)
        prepare_outbound(driver, socket, request);
    else
        prepare_inbound(driver, socket, request);
}

/* ---- Visiting a socket ---- */

static void cancel_lane(wf_uring *driver, wf_uring_socket *socket, wf_direction direction) {
    if (socket->cancelling[direction]) return;

    struct io_uring_sqe *request = add_request(driver, tagged(socket, WF_TAG_CANCEL + direction));
    io_uring_prep_cancel64(request, tagged(socket, direction), 0);
    socket->cancelling[direction] = true;
    socket->unanswered++;
}

/* A starved socket has bytes waiting. To restart more of those than there are buffers would only
 * starve them again. */
static void restart_starved(wf_uring *driver, wf_uring_socket *socket, wf_batch *batch) {
    if (driver->restarts_left > 0) {
        driver->restarts_left--;
        socket->starved = false;
        start_lane(driver, socket, WF_INBOUND);
    } else if (driver->supplies[WF_GROUP_USUAL].count == 0 && !wf_batch_is_full(batch)) {
        wf_lane_end(&socket->laned, WF_INBOUND, -ENOMEM, batch);
    } else {
        wf_socket_queue_add(&driver->queue, &socket->laned);
    }
}

/* The ring has no request that sends many datagrams, and one for each costs more than the plain
 * system call. So the ring only waits for room. */
static void send_datagrams(wf_uring *driver, wf_uring_socket *socket, wf_batch *batch) {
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

static void run_lane(wf_uring *driver, wf_uring_socket *socket, wf_direction direction,
                     wf_batch *batch) {
    const wf_lane *lane = &socket->laned.lanes[direction];
    if (!lane->busy) return;

    if (lane->started) {
        if (wf_uring_lane_is_stopping(lane)) cancel_lane(driver, socket, direction);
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
static void release_descriptor(wf_uring *driver, wf_uring_socket *socket) {
    wf_descriptor descriptor = socket->laned.base.descriptor;
    socket->released = true;

    if (socket->entry.exists) {
        io_uring_prep_close_direct(add_request(driver, tagged(socket, WF_TAG_CLOSE)),
                                   (unsigned)descriptor);
        socket->unanswered++;
    }
    if (socket->laned.last_action != WF_IO_CLOSE) return;

    if (socket->laned.abort) wf_posix_attempts.abort(descriptor);
    WF_NOTE_CLOSE(descriptor);
    io_uring_prep_close(add_request(driver, tagged(socket, WF_TAG_CLOSE)), (int)descriptor);
    socket->unanswered++;
}

void wf_uring_end_if_unused(wf_uring *driver, wf_uring_socket *socket, wf_batch *batch) {
    if (socket->laned.queued || socket->unanswered > 0 || !wf_lanes_are_free(&socket->laned))
        return;

    if (wf_batch_is_full(batch))
        wf_socket_queue_add(&driver->queue, &socket->laned);
    else
        wf_batch_add(batch, &socket->laned, socket->laned.last_action, false);
}

static void visit_queue(wf_uring *driver, wf_batch *batch) {
    for (size_t left = driver->queue.length; left > 0; left--) {
        if (!wf_ring_reserve(&driver->ring, ENTRIES_PER_VISIT)) return;

        wf_uring_socket *socket =
            WF_CONTAINER_OF(wf_socket_queue_take(&driver->queue), wf_uring_socket, laned);
        run_lane(driver, socket, WF_OUTBOUND, batch);
        run_lane(driver, socket, WF_INBOUND, batch);
        if (!socket->laned.ending) continue;

        if (!socket->released) release_descriptor(driver, socket);
        wf_uring_end_if_unused(driver, socket, batch);
    }
}

static void watch_bell(wf_uring *driver) {
    if (!wf_ring_reserve(&driver->ring, 1)) return;

    io_uring_prep_poll_multishot(add_request(driver, WF_TAG_BELL), driver->bell, POLLIN);
    driver->bell_is_watched = true;
}

void wf_uring_make_requests(wf_uring *driver, wf_batch *batch) {
    driver->restarts_left = driver->supplies[WF_GROUP_USUAL].count;
    visit_queue(driver, batch);
    if (!driver->bell_is_watched) watch_bell(driver);
}
