/* Datagrams on Windows: one to a call, and the options of their sockets. */
#include "io/winsock_windows.h"

#ifndef SIO_UDP_NETRESET
#define SIO_UDP_NETRESET _WSAIOW(IOC_VENDOR, 15)
#endif

/* Room for a local address of each family. */
typedef struct control_space {
    _Alignas(WSACMSGHDR) char bytes[96];
} control_space;

intptr_t wf_windows_datagram_result(intptr_t result) {
    return result == -ECONNRESET ? -ECONNREFUSED : result;
}

/* ---- Receiving ---- */

/* Windows gives the address that the datagram was sent to. A group's, or that of all hosts, cannot
 * be replied from. */
static void note_local_address(WSACMSGHDR *control, wf_ip_address *local) {
    if (control->cmsg_level == IPPROTO_IP && control->cmsg_type == IP_PKTINFO) {
        const IN_PKTINFO *info = (const void *)WSA_CMSG_DATA(control);
        if (ntohl(info->ipi_addr.s_addr) >= 0xe0000000) return;

        *local = (wf_ip_address){.family = WF_FAMILY_IPV4};
        memcpy(local->ip, &info->ipi_addr, sizeof info->ipi_addr);
    } else if (control->cmsg_level == IPPROTO_IPV6 && control->cmsg_type == IPV6_PKTINFO) {
        const IN6_PKTINFO *info = (const void *)WSA_CMSG_DATA(control);
        wf_native_note_ipv6_local(&info->ipi6_addr, info->ipi6_ifindex, local);
    }
}

static intptr_t receive_one(wf_descriptor descriptor, char *landing, wf_buffer **datagram) {
    wf_sockaddr name;
    control_space control;
    WSABUF part = {WF_DATAGRAM_ROOM, landing};
    WSAMSG message = {&name.any, sizeof name, &part, 1, {sizeof control, control.bytes}, 0};

    DWORD size;
    if (wf_winsock.receive_message(descriptor, &message, &size, NULL, NULL) != 0)
        return wf_windows_datagram_result(-wf_last_errno());

    *datagram = wf_datagram_copy((wf_bytes){landing, size});
    if (!*datagram) return -ENOMEM;

    wf_address peer;
    wf_address_from_sockaddr(&peer, &name, message.namelen);
    wf_envelope *envelope = wf_envelope_of(*datagram);
    envelope->peer = wf_ip_address_of(&peer);

    for (WSACMSGHDR *each = WSA_CMSG_FIRSTHDR(&message); each;
         each = WSA_CMSG_NXTHDR(&message, each))
        note_local_address(each, &envelope->local);
    return 0;
}

/* Each lands where the largest would fit, since Windows fails a receive that would cut one. */
intptr_t wf_windows_receive_datagrams(wf_descriptor descriptor, wf_buffer **datagrams) {
    wf_buffer *landing = wf_buffer_make(WF_DATAGRAM_ROOM);
    if (!landing) return -ENOMEM;

    intptr_t count = 0, result = 0;
    for (wf_buffer **end = datagrams; count < WF_DATAGRAMS_PER_ATTEMPT;
         end = &(*end)->next, count++) {
        result = receive_one(descriptor, landing->data, end);
        if (result < 0) break;
    }

    wf_buffer_free(landing);
    return count > 0 ? count : result;
}

/* ---- Sending ---- */

static WSABUF pack_control(control_space *space, int level, int type, const void *value,
                           size_t size) {
    WSACMSGHDR *control = (void *)space->bytes;
    *control = (WSACMSGHDR){WSA_CMSG_LEN(size), level, type};
    memcpy(WSA_CMSG_DATA(control), value, size);
    return (WSABUF){(ULONG)WSA_CMSG_SPACE(size), space->bytes};
}

static WSABUF pack_local_address(control_space *space, const wf_ip_address *local) {
    if (local->family == WF_FAMILY_IPV4) {
        IN_PKTINFO info = {0};
        memcpy(&info.ipi_addr, local->ip, sizeof info.ipi_addr);
        return pack_control(space, IPPROTO_IP, IP_PKTINFO, &info, sizeof info);
    }

    IN6_PKTINFO info = {.ipi6_ifindex = local->zone};
    memcpy(&info.ipi6_addr, local->ip, sizeof info.ipi6_addr);
    return pack_control(space, IPPROTO_IPV6, IPV6_PKTINFO, &info, sizeof info);
}

static intptr_t send_one(wf_descriptor descriptor, const wf_buffer *datagram) {
    const wf_envelope *envelope = wf_envelope_of(datagram);
    wf_sockaddr name;
    control_space control = {0};
    WSAMSG message = {.lpBuffers = &(WSABUF){(ULONG)datagram->size, datagram->data},
                      .dwBufferCount = 1};

    if (envelope->peer.family != WF_FAMILY_NONE) {
        wf_address peer;
        wf_ip_address_store(&envelope->peer, &peer);
        message.name = &name.any;
        message.namelen = wf_sockaddr_from_address(&name, &peer);
    }
    if (envelope->local.family != WF_FAMILY_NONE)
        message.Control = pack_local_address(&control, &envelope->local);

    DWORD sent;
    if (WSASendMsg(descriptor, &message, 0, &sent, NULL, NULL) == 0) return 0;

    /* It may be a subnet's broadcast address, which only a send can tell. */
    int error = wf_last_errno();
    if (message.Control.len == 0 || (error != EINVAL && error != EADDRNOTAVAIL))
        return wf_windows_datagram_result(-error);

    message.Control = (WSABUF){0};
    return WSASendMsg(descriptor, &message, 0, &sent, NULL, NULL) == 0 ? 0 : -wf_last_errno();
}

intptr_t wf_windows_send_datagrams(wf_descriptor descriptor, const wf_buffer *datagrams) {
    intptr_t count = 0, result = 0;

    for (; datagrams && count < WF_DATAGRAMS_PER_ATTEMPT; datagrams = datagrams->next, count++) {
        result = send_one(descriptor, datagrams);
        if (result < 0) break;
    }
    return count > 0 ? count : result;
}

/* ---- Options ---- */

void wf_windows_report_refusals(wf_descriptor descriptor, bool on) {
    wf_winsock_control(descriptor, SIO_UDP_CONNRESET, &(BOOL){on}, sizeof(BOOL));
    wf_winsock_control(descriptor, SIO_UDP_NETRESET, &(BOOL){false}, sizeof(BOOL));
}

/* An IPv6 socket may carry IPv4 too, but only its own option has to work. */
static int set_both(wf_descriptor descriptor, int ipv4_name, int ipv4_value, int ipv6_name,
                    int ipv6_value) {
    bool is_ipv6 = wf_winsock_domain(descriptor) == AF_INET6;

    int outcome = wf_native_set_integer(descriptor, IPPROTO_IP, ipv4_name, ipv4_value);
    return is_ipv6 ? wf_native_set_integer(descriptor, IPPROTO_IPV6, ipv6_name, ipv6_value)
                   : outcome;
}

/* For IPv4, an address within 0.0.0.0/8 is the index of an interface. */
int wf_windows_set_datagram_option(wf_descriptor descriptor, wf_io_option option, int value) {
    switch (option) {
    case WF_IO_BROADCAST:
        return wf_native_set_integer(descriptor, SOL_SOCKET, SO_BROADCAST, value);
    case WF_IO_LOCAL_ADDRESSES:
        return set_both(descriptor, IP_PKTINFO, value, IPV6_PKTINFO, value);
    case WF_IO_MULTICAST_INTERFACE:
        return set_both(descriptor, IP_MULTICAST_IF, (int)htonl(value), IPV6_MULTICAST_IF, value);
    case WF_IO_MULTICAST_HOPS:
        return set_both(descriptor, IP_MULTICAST_TTL, value, IPV6_MULTICAST_HOPS, value);
    case WF_IO_MULTICAST_LOOP:
        return set_both(descriptor, IP_MULTICAST_LOOP, value, IPV6_MULTICAST_LOOP, value);
    case WF_IO_ONLY_OWN_GROUPS:
        return 0; /* always so */
    default:
        WSASetLastError(WSAENOPROTOOPT);
        return -1;
    }
}

int wf_windows_set_membership(wf_descriptor descriptor, const wf_address *group,
                              int interface_index, bool member) {
    if (group->family == WF_FAMILY_IPV4) {
        struct ip_mreq request = {.imr_interface.s_addr = htonl(interface_index)};
        memcpy(&request.imr_multiaddr, group->ip, sizeof request.imr_multiaddr);
        return setsockopt(descriptor, IPPROTO_IP, member ? IP_ADD_MEMBERSHIP : IP_DROP_MEMBERSHIP,
                          (const char *)&request, sizeof request);
    }

    struct ipv6_mreq request = {.ipv6mr_interface = (ULONG)interface_index};
    memcpy(&request.ipv6mr_multiaddr, group->ip, sizeof request.ipv6mr_multiaddr);
    return setsockopt(descriptor, IPPROTO_IPV6, member ? IPV6_JOIN_GROUP : IPV6_LEAVE_GROUP,
                      (const char *)&request, sizeof request);
}
