/* Numbers, binds and finds simulated sockets. */
#include "io/simulated/socket.h"

#include <errno.h>
#include <stdlib.h>

#include "io/datagram.h"

enum {
    /* Far from real descriptors, so that one is never taken for the other. */
    FIRST_DESCRIPTOR = 1 << 24,

    FIRST_PICKED_PORT = 49152,
    PICKED_PORTS = 16384
};

static bool make_room(wf_world *world) {
    if (world->socket_count < world->socket_capacity) return true;

    size_t capacity = 2 * world->socket_capacity + 64;
    wf_simulated_socket **sockets = realloc(world->sockets, capacity * sizeof(void *));
    if (!sockets) return false;

    world->sockets = sockets;
    world->socket_capacity = capacity;
    return true;
}

void *wf_simulated_socket_make(size_t size, wf_host *host, wf_family family,
                               wf_io_socket_type type) {
    wf_world *world = wf_this_world;
    wf_simulated_socket *socket = make_room(world) ? calloc(1, size) : NULL;
    if (!socket) return NULL;

    socket->descriptor = FIRST_DESCRIPTOR + (wf_descriptor)world->socket_count;
    socket->type = type;
    socket->host = host;
    socket->local.family = (uint16_t)family;
    world->sockets[world->socket_count++] = socket;
    return socket;
}

void wf_simulated_socket_free(wf_simulated_socket *socket) {
    wf_this_world->sockets[socket->descriptor - FIRST_DESCRIPTOR] = NULL;
    wf_list_remove(&socket->bound);
    wf_list_remove(&socket->noticed);
    free(socket);
}

wf_simulated_socket *wf_simulated_socket_find(wf_descriptor descriptor) {
    size_t index = (size_t)descriptor - FIRST_DESCRIPTOR;
    return index < wf_this_world->socket_count ? wf_this_world->sockets[index] : NULL;
}

/* Whether a socket that is bound takes what is sent to `address`. */
static bool covers(const wf_simulated_socket *socket, const wf_address *address) {
    const wf_address *local = &socket->local;
    if (local->family == WF_FAMILY_UNIX || address->family == WF_FAMILY_UNIX)
        return local->family == address->family && strcmp(local->path, address->path) == 0;
    if (local->port != address->port) return false;

    bool wildcard = wf_simulated_is_wildcard(local);
    if (local->family != address->family)
        return wildcard && local->family == WF_FAMILY_IPV6 && !socket->ipv6_only;
    return wildcard || memcmp(local->ip, address->ip, wf_ip_size(local->family)) == 0;
}

wf_simulated_socket *wf_simulated_socket_bound(wf_host *host, wf_io_socket_type type,
                                               const wf_address *address) {
    WF_LIST_EACH (link, &host->bound) {
        wf_simulated_socket *socket = WF_CONTAINER_OF(link, wf_simulated_socket, bound);
        if (socket->type == type && covers(socket, address)) return socket;
    }
    return NULL;
}

static bool is_in_use(const wf_simulated_socket *socket) {
    WF_LIST_EACH (link, &socket->host->bound) {
        const wf_simulated_socket *other = WF_CONTAINER_OF(link, wf_simulated_socket, bound);
        if (other->type != socket->type) continue;
        if (covers(other, &socket->local) || covers(socket, &other->local)) return true;
    }
    return false;
}

static void pick_port(wf_simulated_socket *socket) {
    for (int tries = 0; tries < PICKED_PORTS; tries++) {
        socket->local.port = FIRST_PICKED_PORT + socket->host->ports_picked++ % PICKED_PORTS;
        if (!is_in_use(socket)) return;
    }
}

intptr_t wf_simulated_socket_bind(wf_simulated_socket *socket, const wf_address *address) {
    if (wf_link_is_listed(&socket->bound) || address->family != socket->local.family)
        return -EINVAL;
    if (wf_host_at(&wf_this_world->hosts, socket->host, address) != socket->host)
        return -EADDRNOTAVAIL;

    socket->local = *address;
    if (address->family != WF_FAMILY_UNIX && address->port == 0) pick_port(socket);
    if (is_in_use(socket)) {
        socket->local = (wf_address){.family = address->family};
        return -EADDRINUSE;
    }

    wf_list_append(&socket->host->bound, &socket->bound);
    return 0;
}

void wf_simulated_socket_aim(wf_simulated_socket *socket, const wf_address *peer) {
    socket->peer = *peer;
    if (peer->family == WF_FAMILY_UNIX) return;

    if (wf_simulated_is_wildcard(peer)) {
        socket->peer = wf_host_address(NULL, peer->family);
        socket->peer.port = peer->port;
    }
    if (wf_simulated_is_wildcard(&socket->local)) {
        wf_address own =
            wf_host_address(wf_simulated_is_own(peer) ? NULL : socket->host, peer->family);
        memcpy(socket->local.ip, own.ip, sizeof own.ip);
    }
    if (socket->local.port == 0) pick_port(socket);
}

void wf_simulated_socket_notify(wf_simulated_socket *socket, unsigned notices) {
    if (!socket->watcher) return;

    socket->notices |= notices;
    if (!wf_link_is_listed(&socket->noticed))
        wf_list_append(&wf_this_world->noticed, &socket->noticed);
}
