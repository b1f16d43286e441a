/* Converts between envelopes and messages, and sets the options of datagram sockets. */
#include "io/datagram_posix.h"

#include <errno.h>

/* ---- Messages ---- */

/* How a local IPv4 address is asked for, received and sent. FreeBSD has only the address. */
#ifdef IP_PKTINFO
#define IPV4_LOCAL IP_PKTINFO
typedef struct in_pktinfo ipv4_info;
#else
#define IPV4_LOCAL IP_RECVDSTADDR
typedef union ipv4_info {
    struct in_addr ipi_spec_dst, ipi_addr;
} ipv4_info;
#endif

/* For a broadcast or a group Linux gives the interface's own address too, which is the one to use.
 * The others do not, and nothing can be sent from such an address. */
static void note_ipv4_local_address(const struct cmsghdr *control, wf_ip_address *local) {
    ipv4_info info;
    memcpy(&info, CMSG_DATA(control), sizeof info);

    struct in_addr ip = info.ipi_spec_dst.s_addr ? info.ipi_spec_dst : info.ipi_addr;
    if (IN_MULTICAST(ntohl(ip.s_addr)) || ip.s_addr == INADDR_BROADCAST) return;

    *local = (wf_ip_address){.family = WF_FAMILY_IPV4};
    memcpy(local->ip, &ip, sizeof ip);
}

static void note_ipv6_local_address(const struct cmsghdr *control, wf_ip_address *local) {
    struct in6_pktinfo info;
    memcpy(&info, CMSG_DATA(control), sizeof info);
    wf_native_note_ipv6_local(&info.ipi6_addr, info.ipi6_ifindex, local);
}

wf_buffer *wf_datagram_from_message(struct msghdr *message, wf_bytes data) {
    wf_buffer *datagram = wf_datagram_copy(data);
    if (!datagram) return NULL;

    wf_envelope *envelope = wf_envelope_of(datagram);
    wf_address peer;
    wf_address_from_sockaddr(&peer, message->msg_name, message->msg_namelen);
    envelope->peer = wf_ip_address_of(&peer);

    for (struct cmsghdr *control = CMSG_FIRSTHDR(message); control;
         control = CMSG_NXTHDR(message, control)) {
        if (control->cmsg_level == IPPROTO_IP && control->cmsg_type == IPV4_LOCAL) {
            note_ipv4_local_address(control, &envelope->local);
        } else if (control->cmsg_level == IPPROTO_IPV6 && control->cmsg_type == IPV6_PKTINFO) {
            note_ipv6_local_address(control, &envelope->local);
        } else if (envelope->segment_size == 0) {
            envelope->segment_size = wf_posix_segment_size(control);
        }
    }
    return datagram;
}

void wf_message_add_control(struct msghdr *message, wf_message_extras *extras, int level, int type,
                            const void *value, size_t size) {
    struct cmsghdr *control = (void *)(extras->control + message->msg_controllen);
    memset(control, 0, CMSG_SPACE(size));
    control->cmsg_len = CMSG_LEN(size);
    control->cmsg_level = level;
    control->cmsg_type = type;
    memcpy(CMSG_DATA(control), value, size);

    message->msg_control = extras->control;
    message->msg_controllen += CMSG_SPACE(size);
}

void wf_message_address(struct msghdr *message, wf_message_extras *extras,
                        const wf_envelope *envelope) {
    if (envelope->peer.family != WF_FAMILY_NONE) {
        wf_address peer;
        wf_ip_address_store(&envelope->peer, &peer);
        message->msg_name = &extras->name;
        message->msg_namelen = wf_sockaddr_from_address(&extras->name, &peer);
    }

    if (envelope->local.family == WF_FAMILY_IPV4) {
        ipv4_info info = {0};
        memcpy(&info.ipi_spec_dst, envelope->local.ip, sizeof info.ipi_spec_dst);
        wf_message_add_control(message, extras, IPPROTO_IP, IPV4_LOCAL, &info, sizeof info);
    } else if (envelope->local.family == WF_FAMILY_IPV6) {
        struct in6_pktinfo info = {.ipi6_ifindex = envelope->local.zone};
        memcpy(&info.ipi6_addr, envelope->local.ip, sizeof info.ipi6_addr);
        wf_message_add_control(message, extras, IPPROTO_IPV6, IPV6_PKTINFO, &info, sizeof info);
    }
}

/* ---- Options ---- */

/* Follows the setting of an IPv4 option, whose outcome is given, with its IPv6 twin if the socket
 * is of that family. Such a socket may carry both, but only the second has to work. */
static int set_twin(int descriptor, int ipv4_outcome, int ipv6_name, int value) {
    int ipv4_error = errno;

    wf_sockaddr own = {0};
    socklen_t size = sizeof own;
    if (getsockname(descriptor, &own.any, &size) != 0) return -1;
    if (own.any.sa_family == AF_INET6)
        return wf_native_set_integer(descriptor, IPPROTO_IPV6, ipv6_name, value);

    errno = ipv4_error;
    return ipv4_outcome;
}

static int set_both(int descriptor, int ipv4_name, int ipv6_name, int value) {
    int outcome = wf_native_set_integer(descriptor, IPPROTO_IP, ipv4_name, value);
    return set_twin(descriptor, outcome, ipv6_name, value);
}

static int set_multicast_interface(int descriptor, int index) {
    struct ip_mreqn request = {.imr_ifindex = index};
    int outcome = setsockopt(descriptor, IPPROTO_IP, IP_MULTICAST_IF, &request, sizeof request);
    return set_twin(descriptor, outcome, IPV6_MULTICAST_IF, index);
}

int wf_posix_set_datagram_option(int descriptor, wf_io_option option, int value) {
    switch (option) {
    case WF_IO_BROADCAST:
        return wf_native_set_integer(descriptor, SOL_SOCKET, SO_BROADCAST, value);
    case WF_IO_LOCAL_ADDRESSES:
        return set_both(descriptor, IPV4_LOCAL, IPV6_RECVPKTINFO, value);
    case WF_IO_MULTICAST_INTERFACE:
        return set_multicast_interface(descriptor, value);
    case WF_IO_MULTICAST_HOPS:
        return set_both(descriptor, IP_MULTICAST_TTL, IPV6_MULTICAST_HOPS, value);
    case WF_IO_MULTICAST_LOOP:
        return set_both(descriptor, IP_MULTICAST_LOOP, IPV6_MULTICAST_LOOP, value);
    case WF_IO_ONLY_OWN_GROUPS:
#ifdef IPV6_MULTICAST_ALL
        return set_both(descriptor, IP_MULTICAST_ALL, IPV6_MULTICAST_ALL, !value);
#else
        return 0;
#endif
    case WF_IO_SHARE_PORT:
        return wf_posix_share_port(descriptor, value);
    case WF_IO_JOIN_RUNS:
        return wf_posix_join_runs(descriptor, value);
    default:
        errno = ENOPROTOOPT;
        return -1;
    }
}

int wf_posix_set_membership(int descriptor, const wf_address *group, int interface_index,
                            bool member) {
    wf_sockaddr native;
    socklen_t size = wf_sockaddr_from_address(&native, group);

    struct group_req request = {.gr_interface = (uint32_t)interface_index};
    memcpy(&request.gr_group, &native, size);
#ifdef SIN6_LEN
    request.gr_group.ss_len = (uint8_t)size; /* which the BSDs check here, and nowhere else */
#endif
    return setsockopt(descriptor, group->family == WF_FAMILY_IPV4 ? IPPROTO_IP : IPPROTO_IPV6,
                      member ? MCAST_JOIN_GROUP : MCAST_LEAVE_GROUP, &request, sizeof request);
}
