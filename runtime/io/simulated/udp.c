/* Simulated datagram sockets. Each datagram travels by itself, so it may overtake another or be
 * lost; a partition, or a full queue, drops it. All hosts are on one link. */
#include "io/simulated/udp.h"

#include <errno.h>
#include <stdlib.h>

#include <weft/datagram.h>

#include "io/datagram.h"
#include "io/socket.h"

enum {
    DEFAULT_QUEUE_BYTES = 256 * 1024,
    MOST_GROUPS = 20
};

typedef struct udp_socket {
    wf_simulated_socket base;
    int error; /* to be reported once */
    bool broadcasts, loops, tells_local_addresses;

    wf_link input; /* packets */
    size_t input_bytes, input_limit;

    wf_ip_address groups[MOST_GROUPS];
    size_t group_count;
} udp_socket;

/* The start of a packet's bytes. The route is not the packet's own, which would have a partition
 * hold it rather than drop it. */
typedef struct header {
    wf_address from, to;
    wf_host *host;
    const wf_route *route;
} header;

static udp_socket *udp_of(wf_simulated_socket *socket) {
    return socket && socket->type == WF_IO_DATAGRAM ? WF_CONTAINER_OF(socket, udp_socket, base)
                                                    : NULL;
}

static udp_socket *find(wf_descriptor descriptor) {
    return udp_of(wf_simulated_socket_find(descriptor));
}

static header header_of(const wf_packet *packet) {
    header head;
    memcpy(&head, packet->bytes, sizeof head);
    return head;
}

static bool is_broadcast(const wf_address *address) {
    return address->family == WF_FAMILY_IPV4 && memcmp(address->ip, "\xff\xff\xff\xff", 4) == 0;
}

static bool is_group(const wf_address *address) {
    return address->family == WF_FAMILY_IPV4 ? address->ip[0] >> 4 == 0xe : address->ip[0] == 0xff;
}

static bool has_ip(const wf_ip_address *one, const wf_address *other) {
    return one->family == other->family && memcmp(one->ip, other->ip, wf_ip_size(one->family)) == 0;
}

/* The socket's count of groups, if it is not in `group`. */
static size_t group_index(const udp_socket *socket, const wf_address *group) {
    size_t index = 0;
    while (index < socket->group_count && !has_ip(&socket->groups[index], group))
        index++;
    return index;
}

/* ---- Packets ---- */

static bool hears(const udp_socket *socket, const header *head) {
    if (is_group(&head->to) && group_index(socket, &head->to) == socket->group_count) return false;

    wf_address peer = socket->base.peer;
    wf_address_unmap(&peer);
    wf_ip_address from = wf_ip_address_of(&head->from);
    return peer.family == WF_FAMILY_NONE || (peer.port == from.port && has_ip(&from, &peer));
}

static void refusal_arrives(wf_packet *packet) {
    udp_socket *sender = find(packet->sender);
    if (sender && sender->base.peer.family != WF_FAMILY_NONE) {
        sender->error = ECONNREFUSED;
        wf_simulated_socket_notify(&sender->base, WF_NOTICE_INBOUND | WF_NOTICE_READ_ON);
    }
    free(packet);
}

static void datagram_arrives(wf_packet *packet) {
    header head = header_of(packet);
    udp_socket *socket = udp_of(wf_simulated_socket_bound(head.host, WF_IO_DATAGRAM, &head.to));
    bool is_heard = socket && hears(socket, &head);

    if (head.route->partitioned || (is_heard && socket->input_bytes >= socket->input_limit)) {
        free(packet);
    } else if (is_heard) {
        socket->input_bytes += packet->size;
        wf_list_append(&socket->input, &packet->link);
        wf_simulated_socket_notify(&socket->base, WF_NOTICE_INBOUND);
    } else if (!is_group(&head.to) && !is_broadcast(&head.to)) {
        packet->arrive = refusal_arrives;
        wf_world_send(packet, wf_world_arrival(head.route));
    } else {
        free(packet);
    }
}

/* What there is no memory for is lost too. */
static void transmit(const udp_socket *socket, header head, const wf_buffer *datagram) {
    unsigned one_in = wf_this_world->settings.lose_one_in;
    if (one_in > 0 && wf_world_choose(one_in) == 0) return;

    head.route = wf_route_between(&wf_this_world->hosts, socket->base.host, head.host);
    if (!head.route || head.route->partitioned) return;

    wf_packet *packet = wf_packet_make(datagram_arrives, sizeof head + datagram->size);
    if (!packet) return;

    packet->sender = socket->base.descriptor;
    memcpy(packet->bytes, &head, sizeof head);
    memcpy(packet->bytes + sizeof head, datagram->data, datagram->size);
    wf_world_send(packet, wf_world_arrival(head.route));
}

/* ---- Attempts ---- */

static header address(const udp_socket *socket, const wf_envelope *envelope) {
    header head = {.from = socket->base.local, .to = socket->base.peer};
    if (envelope->peer.family != WF_FAMILY_NONE) wf_ip_address_store(&envelope->peer, &head.to);
    wf_address_unmap(&head.to);
    wf_address_unmap(&head.from);

    if (envelope->local.family != WF_FAMILY_NONE) {
        wf_ip_address_store(&envelope->local, &head.from);
    } else if (wf_simulated_is_wildcard(&head.from)) {
        const wf_host *host = wf_simulated_is_own(&head.to) ? NULL : socket->base.host;
        head.from = wf_host_address(host, head.to.family);
    }
    head.from.port = socket->base.local.port;
    return head;
}

static intptr_t send_one(const udp_socket *socket, const wf_buffer *datagram) {
    header head = address(socket, wf_envelope_of(datagram));
    if (datagram->size > WF_LARGEST_DATAGRAM) return -EMSGSIZE;
    if (is_broadcast(&head.to) && !socket->broadcasts) return -EACCES;

    if (!is_broadcast(&head.to) && !is_group(&head.to)) {
        head.host = wf_host_at(&wf_this_world->hosts, socket->base.host, &head.to);
        if (!head.host) return -EHOSTUNREACH;

        transmit(socket, head, datagram);
        return 0;
    }

    bool skips_own_host = is_group(&head.to) && !socket->loops;
    for (head.host = wf_this_world->hosts.first; head.host; head.host = head.host->next) {
        if (head.host != socket->base.host || !skips_own_host) transmit(socket, head, datagram);
    }
    return 0;
}

intptr_t wf_simulated_udp_send(wf_descriptor descriptor, const wf_buffer *datagrams) {
    const udp_socket *socket = find(descriptor);
    if (!socket) return -EBADF;

    intptr_t count = 0;
    for (; datagrams; datagrams = datagrams->next, count++) {
        intptr_t result = send_one(socket, datagrams);
        if (result < 0) return count > 0 ? count : result;
    }
    return count;
}

static wf_buffer *unpack(const udp_socket *socket, const wf_packet *packet) {
    header head = header_of(packet);
    wf_buffer *datagram =
        wf_datagram_copy((wf_bytes){packet->bytes + sizeof head, packet->size - sizeof head});
    if (!datagram) return NULL;

    wf_envelope *envelope = wf_envelope_of(datagram);
    envelope->peer = wf_ip_address_of(&head.from);
    if (head.from.family != socket->base.local.family) {
        envelope->peer = wf_ip_mapped(&envelope->peer);
    }

    if (is_group(&head.to) || is_broadcast(&head.to)) {
        head.to = wf_host_address(head.host, head.to.family);
    }
    head.to.port = 0;
    if (socket->tells_local_addresses) envelope->local = wf_ip_address_of(&head.to);
    return datagram;
}

intptr_t wf_simulated_udp_receive(wf_descriptor descriptor, wf_buffer **datagrams) {
    udp_socket *socket = find(descriptor);
    if (!socket) return -EBADF;

    intptr_t count = -socket->error;
    socket->error = 0;
    if (count < 0) return count;

    WF_LIST_EACH (link, &socket->input) {
        wf_packet *packet = WF_CONTAINER_OF(link, wf_packet, link);
        *datagrams = unpack(socket, packet);
        if (!*datagrams) {
            wf_simulated_socket_notify(&socket->base, WF_NOTICE_INBOUND);
            return count > 0 ? count : -ENOMEM;
        }

        datagrams = &(*datagrams)->next;
        socket->input_bytes -= packet->size;
        wf_list_remove(link);
        free(packet);
        if (++count == WF_DATAGRAMS_PER_ATTEMPT) break;
    }
    return count > 0 ? count : -EAGAIN;
}

/* ---- The socket ---- */

wf_simulated_socket *wf_simulated_udp_open(wf_host *host, wf_family family) {
    udp_socket *socket = wf_simulated_socket_make(sizeof *socket, host, family, WF_IO_DATAGRAM);
    if (!socket) return NULL;

    wf_list_init(&socket->input);
    socket->input_limit = DEFAULT_QUEUE_BYTES;
    socket->loops = true;
    return &socket->base;
}

void wf_simulated_udp_close(wf_simulated_socket *socket) {
    wf_packets_free(&udp_of(socket)->input);
    wf_simulated_socket_free(socket);
}

void wf_simulated_udp_set_option(wf_simulated_socket *base, wf_io_option option, int value) {
    udp_socket *socket = udp_of(base);
    if (!socket) return;

    if (option == WF_IO_BROADCAST) socket->broadcasts = value != 0;
    if (option == WF_IO_MULTICAST_LOOP) socket->loops = value != 0;
    if (option == WF_IO_LOCAL_ADDRESSES) socket->tells_local_addresses = value != 0;
    if (option == WF_IO_RECEIVE_BUFFER_BYTES && value > 0) socket->input_limit = (size_t)value;
}

intptr_t wf_simulated_udp_set_peer(wf_descriptor descriptor, const wf_address *peer) {
    udp_socket *socket = find(descriptor);
    if (!socket) return -EBADF;

    wf_address plain = *peer;
    wf_address_unmap(&plain);
    if (plain.family == peer->family) {
        wf_simulated_socket_aim(&socket->base, peer);
    } else {
        socket->base.peer = *peer;
    }
    return 0;
}

intptr_t wf_simulated_udp_set_membership(wf_descriptor descriptor, const wf_address *group,
                                         bool member) {
    udp_socket *socket = find(descriptor);
    if (!socket || !is_group(group)) return -EINVAL;

    size_t index = group_index(socket, group);
    if (member == (index < socket->group_count)) return member ? -EADDRINUSE : -EADDRNOTAVAIL;
    if (member && index == MOST_GROUPS) return -ENOBUFS;

    if (member) {
        socket->groups[socket->group_count++] = wf_ip_address_of(group);
    } else {
        socket->groups[index] = socket->groups[--socket->group_count];
    }
    return 0;
}
