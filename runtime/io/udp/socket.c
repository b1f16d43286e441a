/* The life of a UDP socket: opening, options, leases and closing. */
#include "io/udp/socket.h"

#include <weft/memory.h>

/* How long a closed socket goes on trying to send. */
#define DRAIN_LIMIT WF_SECONDS(2)

/* ---- Leases and failures ---- */

void wf_udp_lease_take(void **lease, wf_udp_wait *wait) {
    if (wf_lease_take(lease, wait)) return;

    wait->refused = true;
    wf_op_wake(wait);
}

wf_status wf_udp_refuse(const char *action, wf_status status) {
    return wf_fail(status, "%s: %s", action,
                   status == WF_BUSY ? "another operation waits in the same direction"
                                     : "the socket is closed");
}

wf_status wf_udp_failure_report(wf_udp_failure *failure, const char *action) {
    wf_udp_failure taken = *failure;
    if (taken.event.status == WF_OK) return WF_OK;

    failure->event.status = WF_OK;
    wf_address peer;
    wf_ip_address_store(&taken.peer, &peer);
    if (peer.family == WF_FAMILY_NONE) {
        return wf_fail(taken.event.status, "%s: %s", action, wf_io_cause(&taken.event));
    }

    char text[WF_ADDRESS_TEXT_SIZE];
    wf_address_unmap(&peer);
    return wf_fail(taken.event.status, "send a datagram to %s: %s", wf_address_format(&peer, text),
                   wf_io_cause(&taken.event));
}

/* ---- Closing ---- */

static size_t socket_size(void) {
    return sizeof(wf_udp_socket) + wf_this_worker->driver->socket_size;
}

static void handle(const wf_io_event *event) {
    wf_udp_socket *socket = WF_CONTAINER_OF(event->socket, wf_udp_socket, io);

    if (event->action == WF_IO_RECEIVE_DATAGRAMS) {
        wf_udp_on_receive(socket, event);
    } else if (event->action == WF_IO_SEND_DATAGRAMS) {
        wf_udp_on_send(socket, event);
    } else {
        wf_datagrams_free(socket->input.queue.front);
        wf_datagrams_free(socket->output.queue.front);
        wf_datagrams_free(socket->output.in_flight);
        wf_free(socket, socket_size());
        wf_this_worker->statistics.live.sockets--;
    }
}

void wf_udp_close_now(wf_udp_socket *socket) {
    socket->phase = WF_UDP_CLOSING;
    wf_timer_stop(&socket->drain_limit);
    wf_list_remove(&socket->output.chore.link);
    wf_io_submit((wf_io_command){.socket = &socket->io, .action = WF_IO_CLOSE});
}

static void on_drain_limit(wf_timer *timer) {
    wf_udp_close_now(WF_CONTAINER_OF(timer, wf_udp_socket, drain_limit));
}

static void wake_waiters(void *state) {
    wf_udp_socket *socket = *(wf_udp_socket **)state;
    if (!socket) return;

    wf_lease_revoke(&socket->input.lease);
    wf_lease_revoke(&socket->output.lease);
    wf_waiters_wake(&socket->output.repliers);
}

static void release(void *state, bool clean) {
    wf_udp_socket *socket = *(wf_udp_socket **)state;
    if (!socket) return;

    if (clean && socket->output.weight > 0) {
        socket->phase = WF_UDP_DRAINING;
        wf_timer_start(&socket->drain_limit, DRAIN_LIMIT);
    } else {
        wf_udp_close_now(socket);
    }
}

const wf_resource_kind wf_udp_kind = {
    .name = "UDP socket", .dismiss = wake_waiters, .release = release};

/* ---- Opening ---- */

static wf_status apply_options(const wf_udp_socket *socket, bool is_sibling) {
    const wf_udp_options *options = &socket->options;
    const struct {
        wf_io_option option;
        bool applies;
        int value;
    } settings[] = {
        {WF_IO_SEND_BUFFER_BYTES, options->send_buffer_bytes != 0, options->send_buffer_bytes},
        {WF_IO_RECEIVE_BUFFER_BYTES, options->receive_buffer_bytes != 0,
         options->receive_buffer_bytes},
        {WF_IO_IPV6_ONLY, socket->local.family == WF_FAMILY_IPV6, options->ipv6_only},
        {WF_IO_BROADCAST, options->broadcast, 1},
        {WF_IO_REUSE_ADDRESS, options->reuse_address, 1},
        {WF_IO_MULTICAST_INTERFACE, options->multicast_interface != 0,
         options->multicast_interface},
        {WF_IO_MULTICAST_HOPS, options->multicast_hops != 0, options->multicast_hops},
        {WF_IO_MULTICAST_LOOP, options->no_multicast_loop, 0},
        {WF_IO_LOCAL_ADDRESSES, socket->is_wildcard, 1},
        {WF_IO_SHARE_PORT, is_sibling, 1},
    };

    const wf_io_system *system = wf_socket_system();
    for (size_t index = 0; index < WF_COUNT_OF(settings); index++) {
        if (!settings[index].applies) continue;
        if (settings[index].value < 0) return wf_fail(WF_INVALID, "a socket option is negative");

        wf_status status = system->set_option(socket->io.descriptor, settings[index].option,
                                              settings[index].value);
        if (status != WF_OK) return status;
    }

    /* A system that lacks these does without. */
    (void)system->set_option(socket->io.descriptor, WF_IO_JOIN_RUNS, 1);
    if (socket->is_wildcard)
        (void)system->set_option(socket->io.descriptor, WF_IO_ONLY_OWN_GROUPS, 1);
    return WF_OK;
}

static wf_status open_descriptor(wf_udp_socket *socket, bool is_sibling) {
    const wf_io_system *system = wf_socket_system();
    wf_status status = system->open(socket->local.family, WF_IO_DATAGRAM, &socket->io.descriptor);
    if (status != WF_OK) return status;

    status = apply_options(socket, is_sibling);
    if (status == WF_OK) status = system->bind(socket->io.descriptor, &socket->local);
    if (status == WF_OK) status = system->local_address(socket->io.descriptor, &socket->local);
    if (status != WF_OK) system->close(socket->io.descriptor);
    return status;
}

static wf_status open_socket(const wf_address *address, const wf_udp_options *options,
                             bool is_sibling, wf_udp *opened) {
    wf_worker *worker = wf_worker_required();
    if (!wf_family_is_ip(address->family))
        return wf_fail(WF_INVALID, "the address is not one of IP");

    wf_udp made;
    wf_udp_socket *socket = wf_alloc(socket_size());
    wf_udp_socket **state =
        socket ? wf_resource_make(&wf_udp_kind, sizeof *state, &made.handle) : NULL;
    if (!state) {
        wf_free(socket, socket_size());
        return wf_fail(WF_NO_MEMORY, "out of memory");
    }

    wf_ip_address ip = wf_ip_address_of(address);
    memset(socket, 0, socket_size());
    socket->local = *address;
    socket->is_wildcard = wf_ip_is_wildcard(&ip);
    if (options) socket->options = *options;

    wf_status status = open_descriptor(socket, is_sibling);
    if (status != WF_OK) {
        wf_free(socket, socket_size());
        wf_close(made);
        return status;
    }

    wf_list_init(&socket->output.repliers);
    socket->drain_limit.fire = on_drain_limit;
    socket->io.handle = handle;
    worker->statistics.live.sockets++;
    *state = socket;
    *opened = made;
    return WF_OK;
}

wf_status wf_udp_open(const wf_address *address, const wf_udp_options *options, wf_udp *socket) {
    return open_socket(address, options, false, socket);
}

wf_status wf_udp_open_sibling(const wf_address *address, const wf_udp_options *options,
                              wf_udp *socket) {
    return open_socket(address, options, true, socket);
}

/* ---- Addresses ---- */

const char *wf_udp_fit_peer(const wf_udp_socket *socket, wf_ip_address *peer) {
    if (!wf_family_is_ip(peer->family)) return "the peer has no IP address";
    if (peer->port == 0) return "the peer's port is 0";

    if (peer->family == WF_FAMILY_IPV4) memset(peer->ip + 4, 0, sizeof peer->ip - 4);
    if (peer->family == socket->local.family) return NULL;
    if (peer->family == WF_FAMILY_IPV6) return "the socket has only IPv4";
    if (socket->options.ipv6_only) return "the socket has only IPv6";

    *peer = wf_ip_mapped(peer);
    return NULL;
}

wf_status wf_udp_set_peer(wf_udp udp, const wf_address *peer) {
    wf_udp_socket *socket = wf_udp_socket_of(udp);
    if (!socket) return wf_fail(WF_CLOSED, "the socket is closed");

    wf_ip_address fitted = wf_ip_address_of(peer);
    const char *flaw = wf_udp_fit_peer(socket, &fitted);
    if (flaw) return wf_fail(WF_INVALID, "%s", flaw);

    const wf_io_system *system = wf_socket_system();
    wf_address whole = {0};
    wf_ip_address_store(&fitted, &whole);
    wf_status status = system->set_peer(socket->io.descriptor, &whole);
    if (status != WF_OK) return status;

    /* Connecting has fixed the local address, so datagrams need not carry it. */
    socket->peer = fitted;
    if (socket->is_wildcard)
        (void)system->set_option(socket->io.descriptor, WF_IO_LOCAL_ADDRESSES, 0);
    socket->is_wildcard = false;
    return system->local_address(socket->io.descriptor, &socket->local);
}

wf_status wf_udp_local_address(wf_udp socket, wf_address *address) {
    const wf_udp_socket *state = wf_udp_socket_of(socket);
    if (!state) return wf_udp_refuse("get the local address", WF_CLOSED);

    *address = state->local;
    wf_address_unmap(address);
    return WF_OK;
}

static wf_status set_membership(wf_udp socket, const wf_address *group, int interface_index,
                                bool member) {
    const char *action = member ? "join the group" : "leave the group";
    const wf_udp_socket *state = wf_udp_socket_of(socket);
    if (!state) return wf_udp_refuse(action, WF_CLOSED);

    wf_status status = wf_fail(WF_INVALID, "the address is not one of IP");
    if (wf_family_is_ip(group->family)) {
        status = wf_socket_system()->set_membership(state->io.descriptor, group, interface_index,
                                                    member);
    }
    if (status == WF_OK) return WF_OK;

    char text[WF_ADDRESS_TEXT_SIZE];
    return wf_fail(status, "%s %s: %s", action, wf_ip_format(group, text), wf_message(status));
}

wf_status wf_udp_join(wf_udp socket, const wf_address *group, int interface_index) {
    return set_membership(socket, group, interface_index, true);
}

wf_status wf_udp_leave(wf_udp socket, const wf_address *group, int interface_index) {
    return set_membership(socket, group, interface_index, false);
}
