/* Converts addresses to and from the system's form. */
#include "io/native.h"

_Static_assert(sizeof((wf_address){0}.path) <= sizeof((wf_sockaddr){0}.local.sun_path),
               "every path must fit");

int wf_native_domain(wf_family family) {
    static const int domains[] = {[WF_FAMILY_NONE] = AF_UNSPEC,
                                  [WF_FAMILY_IPV4] = AF_INET,
                                  [WF_FAMILY_IPV6] = AF_INET6,
                                  [WF_FAMILY_UNIX] = AF_UNIX};
    return domains[family];
}

socklen_t wf_sockaddr_from_address(wf_sockaddr *native, const wf_address *address) {
    memset(native, 0, sizeof *native);

    switch (address->family) {
    case WF_FAMILY_IPV4:
        native->ipv4.sin_family = AF_INET;
        native->ipv4.sin_port = htons(address->port);
        memcpy(&native->ipv4.sin_addr, address->ip, sizeof native->ipv4.sin_addr);
        return sizeof native->ipv4;
    case WF_FAMILY_IPV6:
        native->ipv6.sin6_family = AF_INET6;
        native->ipv6.sin6_port = htons(address->port);
        native->ipv6.sin6_scope_id = address->zone;
        memcpy(&native->ipv6.sin6_addr, address->ip, sizeof native->ipv6.sin6_addr);
        return sizeof native->ipv6;
    case WF_FAMILY_UNIX:
        native->local.sun_family = AF_UNIX;
        memcpy(native->local.sun_path, address->path,
               strnlen(address->path, sizeof address->path - 1));
        return sizeof native->local;
    default:
        return sizeof native->any;
    }
}

/* An unnamed socket has no path, and a full one has no final zero. */
static void copy_path(wf_address *address, const struct sockaddr_un *local, socklen_t size) {
    size_t start = offsetof(struct sockaddr_un, sun_path);
    size_t length = (size_t)size > start ? (size_t)size - start : 0;
    if (length >= sizeof address->path) length = sizeof address->path - 1;

    memcpy(address->path, local->sun_path, strnlen(local->sun_path, length));
}

void wf_address_from_sockaddr(wf_address *address, const wf_sockaddr *native, socklen_t size) {
    memset(address, 0, sizeof *address);

    switch (size == 0 ? AF_UNSPEC : native->any.sa_family) {
    case AF_INET:
        address->family = WF_FAMILY_IPV4;
        address->port = ntohs(native->ipv4.sin_port);
        memcpy(address->ip, &native->ipv4.sin_addr, sizeof native->ipv4.sin_addr);
        break;
    case AF_INET6:
        address->family = WF_FAMILY_IPV6;
        address->port = ntohs(native->ipv6.sin6_port);
        address->zone = native->ipv6.sin6_scope_id;
        memcpy(address->ip, &native->ipv6.sin6_addr, sizeof native->ipv6.sin6_addr);
        break;
    case AF_UNIX:
        address->family = WF_FAMILY_UNIX;
        copy_path(address, &native->local, size);
        break;
    default:
        break;
    }
}

/* Nothing can be sent from a group's address, and IPv4 has a control message of its own. */
void wf_native_note_ipv6_local(const struct in6_addr *ip, unsigned interface_index,
                               wf_ip_address *local) {
    if (IN6_IS_ADDR_MULTICAST(ip) || IN6_IS_ADDR_V4MAPPED(ip)) return;

    local->family = WF_FAMILY_IPV6;
    local->zone = IN6_IS_ADDR_LINKLOCAL(ip) ? interface_index : 0;
    memcpy(local->ip, ip, sizeof local->ip);
}
