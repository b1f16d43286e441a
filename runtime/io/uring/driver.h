/* The state of the io_uring driver, shared by its two halves: request_linux.c turns commands into
 * requests, and completion_linux.c turns completions into events.
 *
 * A request's user data is its socket's address, with a tag in the low bits, so a socket ends only
 * after the last completion that names it. */
#ifndef WF_IO_URING_DRIVER_H
#define WF_IO_URING_DRIVER_H

#include "io/uring/file_table.h"
#include "io/uring/landing.h"
#include "io/uring/supply.h"

/* A lane's tag is its wf_direction, and that of its cancellation is WF_TAG_CANCEL more. */
enum {
    WF_TAG_CANCEL = 2,
    WF_TAG_CLOSE = 4,
    WF_TAG_BELL = 5,
    WF_TAG_MASK = 7
};

/* The `step` of an outbound lane. A send never waits in the kernel; where it finds no room, a poll
 * does. The ring adds POLLRDHUP to every poll, so once the peer has half-closed, a single-shot one
 * would end at once, again and again. A multishot one says that once, and stays until it is
 * cancelled. */
enum {
    WF_STEP_TRYING,
    WF_STEP_AWAITING_ROOM,
    WF_STEP_HAS_ROOM /* and its poll is being cancelled */
};

typedef struct wf_uring_socket {
    _Alignas(WF_TAG_MASK + 1) wf_laned_socket laned;
    bool cancelling[2]; /* the kernel has been asked to cancel that lane's request */
    uint8_t unanswered; /* requests to cancel or to close that have not completed */
    bool released;      /* nothing more is to be done to the descriptor */
    bool starved;       /* its receive ended for want of a buffer */
    uint8_t group;      /* the wf_buffer_group of its receive */
    wf_file_entry entry;
} wf_uring_socket;

_Static_assert(sizeof(wf_uring_socket) - sizeof(wf_io_socket) <= 32, "an idle socket is small");

typedef struct wf_uring {
    wf_driver base;
    wf_socket_queue queue;
    unsigned restarts_left; /* for starved sockets, in this wait */
    int bell;
    bool bell_is_watched;
    wf_file_table files;
    wf_supply supplies[2]; /* by wf_buffer_group */
    wf_landing landing;
    wf_ring ring;
} wf_uring;

/* Whether the request of a lane that has started should be cancelled. */
static inline bool wf_uring_lane_is_stopping(const wf_lane *lane) {
    return lane->cancelled || lane->step == WF_STEP_HAS_ROOM;
}

/* Whether an accept or a receive is the ring's own, rather than a poll and a plain system call.
 * Of the rings that accept from one socket the kernel wakes only one, and if that accept is then
 * cancelled, the connection waits until another comes. It wakes every poll. Nor can the ring's own
 * accept leave a reserve of descriptors. */
static inline bool wf_uring_is_multishot(const wf_uring *driver, const wf_uring_socket *socket) {
    return driver->ring.modern && !socket->laned.accepts_singly;
}

/* Visits each socket that is in the queue now, and watches the bell, as far as the ring has room.
 */
void wf_uring_make_requests(wf_uring *driver, wf_batch *batch);

/* Handles completions, as far as the batch has room. */
void wf_uring_reap(wf_uring *driver, wf_batch *batch);

/* Gives a released socket its last event, once nothing names it any more. */
void wf_uring_end_if_unused(wf_uring *driver, wf_uring_socket *socket, wf_batch *batch);

#endif
