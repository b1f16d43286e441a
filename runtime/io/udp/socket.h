/* A UDP socket of this worker.
 *
 * The driver may still have commands running when its resource is closed, so the socket is an
 * object of its own, which frees itself at the event of WF_IO_CLOSE. */
#ifndef WF_IO_UDP_SOCKET_H
#define WF_IO_UDP_SOCKET_H

#include <weft/datagram.h>

#include "io/datagram.h"
#include "io/socket.h"
#include "stream/lease.h"

/* Each direction holds about this much, counting WF_UDP_OVERHEAD for every buffer. */
#define WF_UDP_QUEUE_LIMIT ((size_t)256 * 1024)
#define WF_UDP_OVERHEAD WF_IO_DATAGRAM_OVERHEAD_BYTES

typedef struct wf_udp_queue {
    wf_buffer *front, **back;
} wf_udp_queue;

/* One that has yet to be reported, unless its status is WF_OK. */
typedef struct wf_udp_failure {
    wf_io_event event;
    wf_ip_address peer; /* of a failed send */
} wf_udp_failure;

typedef struct wf_udp_input {
    wf_udp_queue queue;
    size_t weight;
    bool running, pausing; /* the inbound lane */
    void *lease;
    wf_udp_failure failure;
} wf_udp_input;

typedef struct wf_udp_output {
    wf_udp_queue queue;
    wf_buffer *in_flight; /* what the driver has, ahead of the queue */
    size_t weight;        /* of both */
    wf_chore chore;
    void *lease;
    wf_link repliers;
    wf_udp_failure failure;
} wf_udp_output;

typedef enum wf_udp_phase {
    WF_UDP_OPEN,
    WF_UDP_DRAINING, /* closed, with datagrams still to send */
    WF_UDP_CLOSING
} wf_udp_phase;

typedef struct wf_udp_socket {
    wf_udp_phase phase;
    wf_udp_input input;
    wf_udp_output output;

    wf_address local;
    wf_ip_address peer; /* in the socket's own family; none unless it is connected */
    bool is_wildcard;
    wf_udp_options options;
    wf_timer drain_limit;
    wf_io_socket io; /* last: the driver's bytes follow */
} wf_udp_socket;

/* The start of the state of a primitive that waits on a socket. */
typedef struct wf_udp_wait {
    wf_waiter waiter; /* for a reply */
    wf_udp socket;
    bool refused; /* another part of the same wait took the lease first */
} wf_udp_wait;

extern const wf_resource_kind wf_udp_kind;

/* NULL once it is closed. */
static inline wf_udp_socket *wf_udp_socket_of(wf_udp socket) {
    wf_udp_socket **state = wf_resource_state(socket.handle, &wf_udp_kind);
    return state ? *state : NULL;
}

static inline void wf_udp_queue_add(wf_udp_queue *queue, wf_buffer *datagram) {
    datagram->next = NULL;
    *(queue->front ? queue->back : &queue->front) = datagram;
    queue->back = &datagram->next;
}

/* For `arm`: takes a lease, or has the wait refused. */
void wf_udp_lease_take(void **lease, wf_udp_wait *wait);

/* Gives `status`, with the message "ACTION: CAUSE"; for WF_CLOSED and WF_BUSY. */
wf_status wf_udp_refuse(const char *action, wf_status status);

/* Takes a failure that was kept, and reports it; WF_OK if there is none. */
wf_status wf_udp_failure_report(wf_udp_failure *failure, const char *action);

/* Turns `*peer` into the form that the socket's family has for it. Returns NULL, or why the socket
 * cannot talk to it. */
const char *wf_udp_fit_peer(const wf_udp_socket *socket, wf_ip_address *peer);

/* wf_udp_open(), beside a socket that has WF_IO_SHARE_PORT. */
wf_status wf_udp_open_sibling(const wf_address *address, const wf_udp_options *options,
                              wf_udp *socket);

/* Drops what is queued, and has the driver close the socket. */
void wf_udp_close_now(wf_udp_socket *socket);

/* The two directions' shares of the driver's events. */
void wf_udp_on_receive(wf_udp_socket *socket, const wf_io_event *event);
void wf_udp_on_send(wf_udp_socket *socket, const wf_io_event *event);

/* Keeps a failure for the next receive, unless an earlier one waits. */
void wf_udp_fail_input(wf_udp_socket *socket, wf_udp_failure failure);

#endif
