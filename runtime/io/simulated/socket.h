/* What simulated sockets have in common, whatever their protocol: a number, an address on a host,
 * and a watcher. Functions that can fail give a result (see io/lanes.h). */
#ifndef WF_IO_SIMULATED_SOCKET_H
#define WF_IO_SIMULATED_SOCKET_H

#include "io/readiness/poller.h"
#include "io/simulated/world.h"

/* A protocol's own state follows this, in the same block. */
typedef struct wf_simulated_socket {
    wf_descriptor descriptor;
    wf_io_socket_type type;
    wf_host *host;
    wf_address local, peer;
    bool ipv6_only;
    wf_link bound; /* in its host's list */

    void *watcher;
    unsigned notices;
    wf_link noticed;
} wf_simulated_socket;

/* A numbered socket at the start of `size` zeroed bytes, or NULL. */
void *wf_simulated_socket_make(size_t size, wf_host *host, wf_family family,
                               wf_io_socket_type type);
void wf_simulated_socket_free(wf_simulated_socket *socket);

/* NULL if the socket has been closed, or if the number is not one of the simulation's. */
wf_simulated_socket *wf_simulated_socket_find(wf_descriptor descriptor);

intptr_t wf_simulated_socket_bind(wf_simulated_socket *socket, const wf_address *address);

/* Gives a socket that is about to reach `peer` the address that it is seen from. */
void wf_simulated_socket_aim(wf_simulated_socket *socket, const wf_address *peer);

/* The socket of `host` that takes what is sent to `address`, or NULL. */
wf_simulated_socket *wf_simulated_socket_bound(wf_host *host, wf_io_socket_type type,
                                               const wf_address *address);

/* Tells the socket's watcher, if it has one, at the driver's next wait. */
void wf_simulated_socket_notify(wf_simulated_socket *socket, unsigned notices);

#endif
