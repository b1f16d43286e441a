/* UDP sockets, over whichever back end runs. <weft/udp.h> opens them from addresses as text.
 *
 * A socket has one receive lease and one send lease: a second operation in the same direction,
 * while the first still waits, gives WF_BUSY. An operation that is not committed takes no datagram
 * and sends none. Closing wakes the waiters with WF_CLOSED; what is queued still goes out, unless
 * the socket is aborted or its owner fails. */
#ifndef WF_DATAGRAM_H
#define WF_DATAGRAM_H

#include <weft/address.h>
#include <weft/resource.h>

WF_PUBLIC_BEGIN

/* The most bytes that a datagram holds over IPv6. Over IPv4 it is 20 fewer. */
#define WF_LARGEST_DATAGRAM 65527

/* A socket: a resource of the task that opened it, for that worker alone. */
typedef struct wf_udp {
    wf_handle handle;
} wf_udp;

/* One that was received, or is to be sent. */
typedef struct wf_datagram {
    wf_bytes data;

    /* Who sent it, or where it goes. An IPv4 peer of an IPv6 socket has an IPv4 address. */
    wf_address peer;

    /* The address of this host that it came to, or leaves from; zero leaves that to the system. */
    wf_address local;

    /* It was longer than the buffer, and the rest is gone. */
    bool cut;
} wf_datagram;

/* The zero value, or NULL, is the default. */
typedef struct wf_udp_options {
    /* The kernel's buffers. What arrives while the receiving one is full is lost. */
    int send_buffer_bytes;
    int receive_buffer_bytes;

    /* Keeps IPv4 away from "[::]", which by default serves both. */
    bool ipv6_only;

    /* Allows sending to a broadcast address. */
    bool broadcast;

    /* Lets other sockets with this option bind the same address, as the members of a group do. */
    bool reuse_address;

    /* For sending to a group: the index of the interface, by default the routing table's choice;
     * how many hops a datagram may take, by default 1; and whether this host is left out. */
    int multicast_interface;
    int multicast_hops;
    bool no_multicast_loop;
} wf_udp_options;

/* ---- Receiving ---- */

/* Waits for one datagram, and copies up to `capacity` bytes of it to `buffer`. An empty one is a
 * datagram like any other. A connected socket also reports here, once each, the failures of its
 * sends, such as WF_REFUSED; it stays usable. */
WF_MUST_USE wf_op wf_udp_receive(wf_udp socket, void *buffer, size_t capacity,
                                 wf_datagram *datagram);

/* Waits for one, and takes up to `most` of those that have arrived. `buffers` has `capacity` bytes
 * for each. */
WF_MUST_USE wf_op wf_udp_receive_batch(wf_udp socket, void *buffers, size_t capacity,
                                       wf_datagram *datagrams, size_t most, size_t *count);

/* ---- Sending ----
 *
 * A send copies its arguments as it is made, waits for room, and joins the socket's queue, which
 * goes out in one system call when this batch of turns ends. A datagram that the system then
 * refuses is logged and holds up no other; wf_udp_flush() reports it. */

/* Sends to the peer of a connected socket. */
WF_MUST_USE wf_op wf_udp_send(wf_udp socket, wf_bytes data);

/* Sends to `peer`, which is copied. */
WF_MUST_USE wf_op wf_udp_send_to(wf_udp socket, const wf_address *peer, wf_bytes data);

/* Queues all of `datagrams` that are valid, and gives the failure of the first that is not.
 * `results`, if not NULL, receives the status of each. */
WF_MUST_USE wf_op wf_udp_send_batch(wf_udp socket, const wf_datagram *datagrams, size_t count,
                                    wf_status *results);

/* Sends to the peer of `request`, from the address that it came to. It takes no lease, so any
 * number of tasks can wait in it at once. */
WF_MUST_USE wf_op wf_udp_reply(wf_udp socket, const wf_datagram *request, wf_bytes data);

/* Waits until the kernel has all that is queued, and gives the first failure to send since the
 * last flush. Holds the send lease. */
WF_MUST_USE wf_op wf_udp_flush(wf_udp socket);

/* ---- The socket ---- */

/* Binds a socket that the running task owns. A failure has the bare cause as its message. */
wf_status wf_udp_open(const wf_address *address, const wf_udp_options *options, wf_udp *socket);

/* Connects it: from now on it talks to `peer` alone. A failure's message is the bare cause. */
wf_status wf_udp_set_peer(wf_udp socket, const wf_address *peer);

/* The address that is bound, with the port that was picked. */
wf_status wf_udp_local_address(wf_udp socket, wf_address *address);

/* Start and stop receiving what is sent to a multicast `group`, on the interface of that index, or
 * with 0 on the routing table's choice. */
wf_status wf_udp_join(wf_udp socket, const wf_address *group, int interface_index);
wf_status wf_udp_leave(wf_udp socket, const wf_address *group, int interface_index);

/* Runs serve(socket, context) on every worker, as wf_all() would: here with `socket`, and elsewhere
 * with a socket of that worker's own on the same address. The kernel keeps each peer with one of
 * them, but gives a broadcast to all. Where it cannot share a port out, only this worker serves. */
WF_MUST_USE wf_op wf_udp_serve(wf_udp socket, wf_op (*serve)(wf_udp socket, void *context),
                               void *context);

WF_PUBLIC_END

#endif
