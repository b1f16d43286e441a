/* Turns the ring's completions into events. */
#include <poll.h>

#include "io/descriptor_limit.h"
#include "io/uring/driver.h"

/* The request has ended but its command has not: the next visit makes another. */
static void resume_later(wf_uring *driver, wf_uring_socket *socket, wf_direction direction) {
    socket->laned.lanes[direction].started = false;
    wf_socket_queue_add(&driver->queue, &socket->laned);
}

/* ---- The outbound lane ---- */

static void complete_poll_for_room(wf_uring *driver, wf_uring_socket *socket,
                                   const struct io_uring_cqe *completion, wf_batch *batch) {
    wf_lane *lane = &socket->laned.lanes[WF_OUTBOUND];
    int result = completion->res;

    if (result > 0 && (result & (POLLOUT | POLLERR | POLLHUP))) lane->step = WF_STEP_HAS_ROOM;
    if (completion->flags & IORING_CQE_F_MORE) {
        wf_socket_queue_add(&driver->queue, &socket->laned);
    } else if (result < 0 && result != -ECANCELED) {
        wf_lane_end(&socket->laned, WF_OUTBOUND, result, batch);
    } else if (lane->action == WF_IO_WRITABLE && lane->step == WF_STEP_HAS_ROOM) {
        wf_lane_end(&socket->laned, WF_OUTBOUND, 0, batch);
    } else {
        lane->step = WF_STEP_TRYING;
        resume_later(driver, socket, WF_OUTBOUND);
    }
}

static void complete_outbound(wf_uring *driver, wf_uring_socket *socket,
                              const struct io_uring_cqe *completion, wf_batch *batch) {
    wf_lane *lane = &socket->laned.lanes[WF_OUTBOUND];

    if (lane->step != WF_STEP_TRYING) {
        complete_poll_for_room(driver, socket, completion, batch);
    } else if (lane->action == WF_IO_CONNECT) {
        wf_lane_end(&socket->laned, WF_OUTBOUND, wf_connect_result(completion->res), batch);
    } else if (completion->res == -EAGAIN) {
        lane->step = WF_STEP_AWAITING_ROOM;
        resume_later(driver, socket, WF_OUTBOUND);
    } else {
        wf_lane_end(&socket->laned, WF_OUTBOUND, completion->res, batch);
    }
}

/* ---- The inbound lane ---- */

static void cancel_inbound(wf_uring *driver, wf_uring_socket *socket) {
    socket->laned.lanes[WF_INBOUND].cancelled = true;
    wf_socket_queue_add(&driver->queue, &socket->laned);
}

/* Cancels a receive that has used up its credit, and says whether it has. */
static bool stop_if_spent(wf_uring *driver, wf_uring_socket *socket) {
    if (socket->laned.credit > 0) return false;

    cancel_inbound(driver, socket);
    return true;
}

static void complete_receive(wf_uring *driver, wf_uring_socket *socket,
                             const struct io_uring_cqe *completion, wf_batch *batch) {
    wf_supply *supply = &driver->supplies[socket->group];
    int result = completion->res;

    if (completion->flags & IORING_CQE_F_BUFFER) {
        wf_buffer *buffer = wf_supply_take(supply, completion->flags);
        if (result > 0)
            wf_batch_add_received(batch, &socket->laned, buffer, (size_t)result);
        else
            wf_buffer_free(buffer);
    }

    bool is_spent = stop_if_spent(driver, socket);
    if (completion->flags & IORING_CQE_F_MORE) return;

    /* A socket that has had its share would only use more buffers to get further ahead. */
    socket->starved = result == -ENOBUFS;
    if (socket->starved && !is_spent) wf_supply_ran_dry(supply);

    /* Only the usual buffers are shared out among the starved. */
    if (socket->starved) socket->laned.in_bulk = false;

    if (result > 0 || socket->starved)
        resume_later(driver, socket, WF_INBOUND);
    else
        wf_lane_end(&socket->laned, WF_INBOUND, result, batch);
}

/* An empty datagram ends the request, as do slots that ran out; they are all free again by now. */
static void complete_datagram(wf_uring *driver, wf_uring_socket *socket,
                              const struct io_uring_cqe *completion, wf_batch *batch) {
    wf_buffer *datagram = NULL;
    if (completion->flags & IORING_CQE_F_BUFFER)
        datagram = wf_landing_take(&driver->landing, completion);

    if (datagram) wf_batch_add_datagrams(batch, &socket->laned, datagram);
    stop_if_spent(driver, socket);
    if (completion->flags & IORING_CQE_F_MORE) return;

    if (completion->res >= 0 || completion->res == -ENOBUFS)
        resume_later(driver, socket, WF_INBOUND);
    else
        wf_lane_end(&socket->laned, WF_INBOUND, completion->res, batch);
}

static void complete_accept(wf_uring *driver, wf_uring_socket *socket,
                            const struct io_uring_cqe *completion, wf_batch *batch) {
    int result = completion->res;

    if (result >= 0) wf_batch_add(batch, &socket->laned, WF_IO_ACCEPT, true)->accepted = result;

    /* After this cancel the listener asks for another accept, which goes one at a time. */
    wf_descriptors_note_accepted(result);
    if (wf_descriptors_are_scarce()) cancel_inbound(driver, socket);
    if (completion->flags & IORING_CQE_F_MORE) return;

    if (result >= 0 || wf_accept_error_is_transient(-result))
        resume_later(driver, socket, WF_INBOUND);
    else
        wf_lane_end(&socket->laned, WF_INBOUND, result, batch);
}

static void complete_single_shot(wf_uring *driver, wf_uring_socket *socket, int result,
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

static void complete_inbound(wf_uring *driver, wf_uring_socket *socket,
                             const struct io_uring_cqe *completion, wf_batch *batch) {
    uint8_t action = socket->laned.lanes[WF_INBOUND].action;

    if (action == WF_IO_READABLE)
        wf_lane_end(&socket->laned, WF_INBOUND, completion->res, batch);
    else if (action == WF_IO_RECEIVE_DATAGRAMS && driver->landing.shared)
        complete_datagram(driver, socket, completion, batch);
    else if (action == WF_IO_RECEIVE_DATAGRAMS || !wf_uring_is_multishot(driver, socket))
        complete_single_shot(driver, socket, completion->res, batch);
    else if (action == WF_IO_RECEIVE)
        complete_receive(driver, socket, completion, batch);
    else
        complete_accept(driver, socket, completion, batch);
}

/* ---- Any completion ---- */

/* A cancellation can miss a request that is between two attempts. The next visit tries again. */
static void complete_cancel(wf_uring *driver, wf_uring_socket *socket, wf_direction direction,
                            int result) {
    socket->unanswered--;
    if (result >= 0 || !wf_uring_lane_is_stopping(&socket->laned.lanes[direction])) return;

    socket->cancelling[direction] = false;
    wf_socket_queue_add(&driver->queue, &socket->laned);
}

static void complete_bell(wf_uring *driver, const struct io_uring_cqe *completion) {
    if (completion->flags & IORING_CQE_F_MORE) return;

    /* Left as it is, the count would ring the new watch at once. */
    eventfd_t count;
    (void)eventfd_read(driver->bell, &count);
    driver->bell_is_watched = false;
}

/* The batch has room for one event. */
static void complete(wf_uring *driver, const struct io_uring_cqe *completion, wf_batch *batch) {
    unsigned tag = completion->user_data & WF_TAG_MASK;
    wf_uring_socket *socket = (wf_uring_socket *)(uintptr_t)(completion->user_data - tag);

    if (tag == WF_TAG_BELL) {
        complete_bell(driver, completion);
        return;
    }

    if (tag == WF_INBOUND)
        complete_inbound(driver, socket, completion, batch);
    else if (tag == WF_OUTBOUND)
        complete_outbound(driver, socket, completion, batch);
    else if (tag < WF_TAG_CLOSE)
        complete_cancel(driver, socket, (wf_direction)(tag - WF_TAG_CANCEL), completion->res);
    else
        socket->unanswered--;

    if (socket->released) wf_uring_end_if_unused(driver, socket, batch);
}

void wf_uring_reap(wf_uring *driver, wf_batch *batch) {
    struct io_uring_cqe *completion;
    unsigned head, count = 0;

    io_uring_for_each_cqe (&driver->ring.queues, head, completion) {
        if (wf_batch_is_full(batch)) break;

        complete(driver, completion, batch);
        count++;
    }
    io_uring_cq_advance(&driver->ring.queues, count);
}
