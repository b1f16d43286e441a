/* The readiness driver: runs commands by trying them when a poller says that they may succeed.
 *
 * Notices are edge-triggered, so a socket remembers each until an attempt uses it up. A socket that
 * may have more to give goes to the back of the queue, which keeps a fast peer from holding up the
 * rest. A request and its reply cost one wait of the poller, one receive and one send. */
#include <errno.h>
#include <stdlib.h>

#include <weft/memory.h>

#include "io/readiness/poller.h"

/* How much one socket may do before the others have their turn. */
enum {
    ACCEPTS_PER_VISIT = 32,
    RECEIVES_PER_VISIT = 4
};

typedef struct polled_socket {
    wf_laned_socket laned;
    int watch;
    bool watched;
    bool foreign;
    uint8_t notices; /* those that no attempt has used up */
    uint8_t error;   /* from a notice, until a command has ended with it */
} polled_socket;

_Static_assert(sizeof(polled_socket) - sizeof(wf_io_socket) <= 32, "an idle socket must be small");

typedef struct readiness_driver {
    wf_driver base;
    wf_poller *poller;
    const wf_attempts *attempts;
    wf_socket_queue queue;
    bool polled; /* in the latest wait */
    wf_notice notices[WF_MOST_NOTICES];
} readiness_driver;

static readiness_driver *readiness_of(wf_driver *driver) {
    return WF_CONTAINER_OF(driver, readiness_driver, base);
}

static bool has_notice(const polled_socket *socket, wf_direction direction) {
    return socket->notices & (1 << direction);
}

static intptr_t start_watch(wf_poller *poller, polled_socket *socket, uint8_t action) {
    socket->foreign = action == WF_IO_READABLE || action == WF_IO_WRITABLE;
    intptr_t result = poller->watch(poller, socket->laned.base.descriptor, socket->foreign, socket);

    socket->watch = (int)result;
    socket->watched = result >= 0;
    return result;
}

/* Forgets the notice that a lane has used up, and makes sure that the next one will come. */
static void await_notice(readiness_driver *driver, polled_socket *socket, wf_direction direction,
                         wf_batch *batch) {
    wf_poller *poller = driver->poller;
    wf_lane *lane = &socket->laned.lanes[direction];
    lane->started = true;
    socket->notices &=
        direction == WF_INBOUND ? WF_NOTICE_OUTBOUND : WF_NOTICE_INBOUND | WF_NOTICE_READ_ON;

    intptr_t result = socket->watched ? 0 : start_watch(poller, socket, lane->action);
    if (result >= 0 && direction == WF_OUTBOUND && poller->await_room)
        result = poller->await_room(poller, socket->watch, socket);
    if (result < 0) wf_lane_end(&socket->laned, direction, result, batch);
}

static intptr_t take_error(polled_socket *socket) {
    intptr_t result = -(intptr_t)socket->error;
    socket->error = 0;
    return result;
}

/* A socket whose failure a notice has taken seems only to have ended, or to have nothing yet. EPIPE
 * is no failure of receiving: the peer had ended its stream in order. */
static bool end_with_noticed_error(polled_socket *socket, wf_attempt_outcome outcome,
                                   wf_batch *batch) {
    bool has_ended = outcome == WF_ATTEMPT_ENDED;
    if (socket->error == EPIPE || (!has_ended && outcome != WF_ATTEMPT_BLOCKED)) return false;

    if (has_ended)
        wf_event_fail(batch->next - 1, take_error(socket));
    else
        wf_lane_end(&socket->laned, WF_INBOUND, take_error(socket), batch);
    return true;
}

static void accept_or_receive(readiness_driver *driver, polled_socket *socket, wf_batch *batch) {
    /* A new watch tells whether anything is there, which saves an attempt that would fail. */
    if (!has_notice(socket, WF_INBOUND)) {
        await_notice(driver, socket, WF_INBOUND, batch);
        return;
    }

    const wf_lane *lane = &socket->laned.lanes[WF_INBOUND];
    bool receiving = lane->action != WF_IO_ACCEPT;
    bool trusts_short_read = !(socket->notices & WF_NOTICE_READ_ON);

    for (int left = receiving ? RECEIVES_PER_VISIT : ACCEPTS_PER_VISIT; left > 0; left--) {
        wf_attempt_outcome outcome = wf_attempt_inbound(driver->attempts, &socket->laned, batch);
        if (socket->error && end_with_noticed_error(socket, outcome, batch)) return;
        if (!lane->busy) return;

        if (outcome == WF_ATTEMPT_BLOCKED || (trusts_short_read && outcome == WF_ATTEMPT_SHORT)) {
            await_notice(driver, socket, WF_INBOUND, batch);
            return;
        }
        if (wf_batch_is_full(batch)) break;
    }
    wf_socket_queue_add(&driver->queue, &socket->laned);
}

/* Tries a command that has only one event. */
static intptr_t attempt_once(const wf_attempts *attempts, polled_socket *polled,
                             wf_direction direction) {
    const wf_laned_socket *socket = &polled->laned;
    const wf_lane *lane = &socket->lanes[direction];
    wf_descriptor descriptor = socket->base.descriptor;

    switch (lane->action) {
    case WF_IO_SEND:
        return attempts->send(descriptor, socket->buffers);
    case WF_IO_SEND_DATAGRAMS:
        return attempts->send_datagrams(descriptor, socket->buffers);
    case WF_IO_CONNECT:
        if (!lane->started) return attempts->connect(descriptor, socket->address);
        return polled->error ? take_error(polled) : attempts->connected(descriptor);
    default:
        return attempts->check(descriptor, direction);
    }
}

static void run_lane(readiness_driver *driver, polled_socket *socket, wf_direction direction,
                     wf_batch *batch) {
    const wf_lane *lane = &socket->laned.lanes[direction];
    if (!lane->busy) return;
    if (lane->started && !lane->cancelled && !has_notice(socket, direction)) return;

    if (wf_batch_is_full(batch)) {
        wf_socket_queue_add(&driver->queue, &socket->laned);
    } else if (lane->cancelled) {
        wf_lane_end(&socket->laned, direction, -ECANCELED, batch);
    } else if (wf_action_goes_on(lane->action)) {
        accept_or_receive(driver, socket, batch);
    } else {
        intptr_t result = attempt_once(driver->attempts, socket, direction);
        if (result == -EAGAIN)
            await_notice(driver, socket, direction, batch);
        else
            wf_lane_end(&socket->laned, direction, result, batch);
    }
}

static void end_socket(readiness_driver *driver, polled_socket *socket, wf_batch *batch) {
    wf_laned_socket *laned = &socket->laned;
    if (wf_batch_is_full(batch)) {
        wf_socket_queue_add(&driver->queue, laned);
        return;
    }

    /* Closing is not enough: a watch lives as long as any copy of the descriptor, such as one in a
     * child process that is being started. */
    if (socket->watched) driver->poller->unwatch(driver->poller, socket->watch, socket->foreign);

    if (laned->abort) driver->attempts->abort(laned->base.descriptor);
    if (laned->last_action == WF_IO_CLOSE) driver->base.system->close(laned->base.descriptor);
    wf_batch_add(batch, laned, laned->last_action, false);
}

/* Visits each socket that is in the queue now, as far as the batch has room. */
static void visit_queue(readiness_driver *driver, wf_batch *batch) {
    for (size_t left = driver->queue.length; left > 0 && !wf_batch_is_full(batch); left--) {
        polled_socket *socket =
            WF_CONTAINER_OF(wf_socket_queue_take(&driver->queue), polled_socket, laned);

        /* Outbound goes first because it has one event at most, so neither lane can starve. */
        run_lane(driver, socket, WF_OUTBOUND, batch);
        run_lane(driver, socket, WF_INBOUND, batch);
        if (socket->laned.ending) end_socket(driver, socket, batch);
    }
}

/* Every notice is noted before any socket is visited, so none can name a socket that has ended. */
static void take_notices(readiness_driver *driver, wf_duration timeout) {
    size_t count = driver->poller->wait(driver->poller, timeout, driver->notices);

    for (size_t index = 0; index < count; index++) {
        const wf_notice *notice = &driver->notices[index];
        polled_socket *socket = notice->subject;

        socket->notices |= (uint8_t)notice->flags;
        if (notice->error) socket->error = (uint8_t)notice->error;
        wf_socket_queue_add(&driver->queue, &socket->laned);
    }
}

static size_t wait_for_events(wf_driver *base, wf_duration timeout, wf_io_event *events,
                              size_t capacity) {
    readiness_driver *driver = readiness_of(base);
    wf_batch batch = {events, events + capacity};

    visit_queue(driver, &batch);
    bool has_work = batch.next != events || driver->queue.length > 0;

    /* The replies to one poll have only just been sent, and the caller will be back at once. To
     * poll now would mostly find nothing; but to skip it twice could starve the other sockets. */
    driver->polled = batch.next == events || !driver->polled;
    if (driver->polled) {
        take_notices(driver, has_work ? 0 : timeout);
        visit_queue(driver, &batch);
    }
    return (size_t)(batch.next - events);
}

static void submit(wf_driver *base, const wf_io_command *command) {
    readiness_driver *driver = readiness_of(base);

    if (command->action == WF_IO_HALF_CLOSE)
        driver->attempts->half_close(command->socket->descriptor);
    else
        wf_lanes_submit(&driver->queue, command);
}

static void wake(wf_driver *base) {
    wf_poller *poller = readiness_of(base)->poller;
    poller->wake(poller);
}

static void close_driver(wf_driver *base) {
    readiness_driver *driver = readiness_of(base);
    driver->poller->close(driver->poller);
    free(driver);
}

wf_status wf_readiness_open(wf_poller *poller, wf_driver **opened) {
    readiness_driver *driver = wf_alloc_shared(sizeof *driver);
    if (!driver) {
        poller->close(poller);
        return wf_fail(WF_NO_MEMORY, "out of memory");
    }

    *driver = (readiness_driver){
        .base = {.name = poller->name,
                 .system = poller->system,
                 .socket_size = sizeof(polled_socket) - sizeof(wf_io_socket),
                 .submit = submit,
                 .wait = wait_for_events,
                 .wake = wake,
                 .close = close_driver},
        .poller = poller,
        .attempts = poller->attempts,
    };
    *opened = &driver->base;
    return WF_OK;
}
