/* The IOCP driver. What can be done at once is done by a plain call, which has no packet; what has
 * to wait becomes an overlapped request (request.h), whose packet comes to this driver's port.
 *
 * A socket is tied to a port for good, and only by its first request. So an accepted one is still
 * free to go to any worker. A lane is `started` for as long as it has a request. */
#include <stdatomic.h>
#include <stdlib.h>

#include <weft/memory.h>

#include "io/iocp/request.h"
#include "os/time_windows.h"

enum {
    MOST_PACKETS = 256,

    /* How much one socket may do before the others have their turn. */
    ATTEMPTS_PER_VISIT = 16
};

typedef struct socket_requests {
    wf_port_request of_lane[2];
    bool is_tied;
} socket_requests;

typedef struct port_socket {
    wf_laned_socket laned;
    socket_requests *requests; /* from the first time that it has to wait */
} port_socket;

typedef struct iocp_driver {
    wf_driver base;
    wf_port port;
    wf_socket_queue queue;
    _Atomic bool is_woken; /* so that many wakes make one packet */
} iocp_driver;

static iocp_driver *iocp_of(wf_driver *driver) {
    return WF_CONTAINER_OF(driver, iocp_driver, base);
}

/* ---- Running a lane. Each function has a batch with room ---- */

static intptr_t prepare_requests(iocp_driver *driver, port_socket *socket, uint8_t action) {
    if (!socket->requests) {
        socket->requests = wf_alloc_shared(sizeof *socket->requests);
        if (!socket->requests) return -ENOMEM;
        socket->requests->is_tied = false;
    }
    if (socket->requests->is_tied || !wf_port_request_uses_socket(action)) return 0;

    HANDLE handle = wf_windows_handle(socket->laned.base.descriptor);
    if (!CreateIoCompletionPort(handle, driver->port.handle, 0, 0)) return -wf_last_errno();
    socket->requests->is_tied = true;
    return 0;
}

static void start_request(iocp_driver *driver, port_socket *socket, wf_direction direction,
                          wf_batch *batch) {
    wf_lane *lane = &socket->laned.lanes[direction];

    intptr_t result = prepare_requests(driver, socket, lane->action);
    if (result == 0) {
        wf_port_request *request = &socket->requests->of_lane[direction];
        *request = (wf_port_request){.socket = &socket->laned};
        result = wf_port_request_start(&driver->port, request, lane->action);
    }

    if (result < 0)
        wf_lane_end(&socket->laned, direction, result, batch);
    else
        lane->started = true;
}

static void finish_request(port_socket *socket, wf_direction direction, wf_batch *batch) {
    wf_lane *lane = &socket->laned.lanes[direction];
    intptr_t result = wf_port_request_finish(&socket->requests->of_lane[direction], lane->action);
    lane->started = false;

    if (result >= 0 && lane->action == WF_IO_ACCEPT)
        wf_batch_add(batch, &socket->laned, WF_IO_ACCEPT, true)->accepted = result;
    else if (result != -EAGAIN)
        wf_lane_end(&socket->laned, direction, result, batch);
}

static void accept_or_receive(iocp_driver *driver, port_socket *socket, wf_batch *batch) {
    const wf_lane *lane = &socket->laned.lanes[WF_INBOUND];

    for (int left = ATTEMPTS_PER_VISIT; left > 0; left--) {
        wf_attempt_outcome outcome =
            wf_attempt_inbound(&wf_windows_attempts, &socket->laned, batch);
        if (!lane->busy) return;
        if (wf_batch_is_full(batch)) break;

        /* If a short read was not the last after all, the request ends at once. */
        if (outcome != WF_ATTEMPT_FULL) {
            start_request(driver, socket, WF_INBOUND, batch);
            return;
        }
    }
    wf_socket_queue_add(&driver->queue, &socket->laned);
}

static void run_once(iocp_driver *driver, port_socket *socket, wf_direction direction,
                     wf_batch *batch) {
    wf_laned_socket *laned = &socket->laned;
    uint8_t action = laned->lanes[direction].action;

    intptr_t result = -EAGAIN;
    if (action == WF_IO_SEND)
        result = wf_windows_attempts.send(laned->base.descriptor, laned->buffers);
    else if (action == WF_IO_SEND_DATAGRAMS)
        result = wf_windows_attempts.send_datagrams(laned->base.descriptor, laned->buffers);

    if (result == -EAGAIN)
        start_request(driver, socket, direction, batch);
    else
        wf_lane_end(laned, direction, result, batch);
}

/* ---- Visiting sockets ---- */

/* If it has none, the socket is visited again. */
static bool has_room(iocp_driver *driver, port_socket *socket, const wf_batch *batch) {
    if (wf_batch_is_full(batch)) wf_socket_queue_add(&driver->queue, &socket->laned);
    return !wf_batch_is_full(batch);
}

static void run_lane(iocp_driver *driver, port_socket *socket, wf_direction direction,
                     wf_batch *batch) {
    const wf_lane *lane = &socket->laned.lanes[direction];

    if (lane->started) {
        wf_port_request *request = &socket->requests->of_lane[direction];
        if (!request->is_done && lane->cancelled)
            wf_port_request_cancel(&driver->port, request, lane->action);
        if (!request->is_done || !has_room(driver, socket, batch)) return;

        finish_request(socket, direction, batch);
    }
    if (!lane->busy || !has_room(driver, socket, batch)) return;

    if (lane->cancelled)
        wf_lane_end(&socket->laned, direction, -ECANCELED, batch);
    else if (wf_action_goes_on(lane->action))
        accept_or_receive(driver, socket, batch);
    else
        run_once(driver, socket, direction, batch);
}

static void visit(iocp_driver *driver, port_socket *socket, wf_batch *batch) {
    wf_laned_socket *laned = &socket->laned;

    /* Outbound first: it has at most one event, so it cannot starve the other lane. */
    run_lane(driver, socket, WF_OUTBOUND, batch);
    run_lane(driver, socket, WF_INBOUND, batch);
    if (!laned->ending || !wf_lanes_are_free(laned) || !has_room(driver, socket, batch)) return;

    free(socket->requests);
    if (laned->abort) wf_windows_attempts.abort(laned->base.descriptor);
    if (laned->last_action == WF_IO_CLOSE) closesocket(laned->base.descriptor);
    wf_batch_add(batch, laned, laned->last_action, false);
}

static void visit_queue(iocp_driver *driver, wf_batch *batch) {
    for (size_t left = driver->queue.length; left > 0 && !wf_batch_is_full(batch); left--)
        visit(driver, WF_CONTAINER_OF(wf_socket_queue_take(&driver->queue), port_socket, laned),
              batch);
}

static void take_packets(iocp_driver *driver, wf_duration timeout) {
    OVERLAPPED_ENTRY packets[MOST_PACKETS];
    ULONG count;
    if (!GetQueuedCompletionStatusEx(driver->port.handle, packets, MOST_PACKETS, &count,
                                     wf_timeout_milliseconds(timeout), false))
        return;

    for (const OVERLAPPED_ENTRY *packet = packets; packet < packets + count; packet++) {
        if (!packet->lpOverlapped) {
            /* An exchange, to acquire from the wakes that made no packet. */
            atomic_exchange(&driver->is_woken, false);
            continue;
        }

        wf_port_request *request =
            WF_CONTAINER_OF(packet->lpOverlapped, wf_port_request, overlapped);
        request->is_done = true;
        wf_socket_queue_add(&driver->queue, request->socket);
    }
}

/* ---- The interface ---- */

static size_t wait_for_events(wf_driver *base, wf_duration timeout, wf_io_event *events,
                              size_t capacity) {
    iocp_driver *driver = iocp_of(base);
    wf_batch batch = {events, events + capacity};

    visit_queue(driver, &batch);
    take_packets(driver, batch.next != events || driver->queue.length > 0 ? 0 : timeout);
    visit_queue(driver, &batch);
    return (size_t)(batch.next - events);
}

static void submit(wf_driver *base, const wf_io_command *command) {
    if (command->action == WF_IO_HALF_CLOSE)
        wf_windows_attempts.half_close(command->socket->descriptor);
    else
        wf_lanes_submit(&iocp_of(base)->queue, command);
}

static void wake(wf_driver *base) {
    iocp_driver *driver = iocp_of(base);
    if (!atomic_exchange(&driver->is_woken, true))
        PostQueuedCompletionStatus(driver->port.handle, 0, 0, NULL);
}

static void close_driver(wf_driver *base) {
    wf_port_close(&iocp_of(base)->port);
    free(iocp_of(base));
}

wf_status wf_iocp_open(wf_driver **opened) {
    wf_status status = wf_winsock_start();
    if (status != WF_OK) return status;

    iocp_driver *driver = wf_alloc_shared(sizeof *driver);
    if (!driver) return wf_os_failure(ENOMEM);

    *driver = (iocp_driver){.base = {.name = "iocp",
                                     .system = &wf_native_system,
                                     .socket_size = sizeof(port_socket) - sizeof(wf_io_socket),
                                     .submit = submit,
                                     .wait = wait_for_events,
                                     .wake = wake,
                                     .close = close_driver}};
    intptr_t result = wf_port_open(&driver->port);
    if (result < 0) {
        free(driver);
        return wf_os_failure((int)-result);
    }

    *opened = &driver->base;
    return WF_OK;
}
