/* Keeps the simulated hosts, names and routes. */
#include "io/simulated/host.h"

#include <stdlib.h>
#include <strings.h>

#include "io/datagram.h"

typedef struct wf_host_name {
    struct wf_host_name *next;
    const wf_host *host; /* NULL for the loopback */
    char text[];
} wf_host_name;

static size_t length_without_dot(const char *name) {
    size_t length = strlen(name);
    return length > 0 && name[length - 1] == '.' ? length - 1 : length;
}

static bool is_same_name(const char *first, const char *second) {
    size_t length = length_without_dot(first);
    return length == length_without_dot(second) && strncasecmp(first, second, length) == 0;
}

bool wf_hosts_add_name(wf_hosts *hosts, const char *name, wf_host *host) {
    wf_host_name **place = &hosts->names;
    for (; *place; place = &(*place)->next) {
        if ((*place)->host == host && is_same_name((*place)->text, name)) return true;
    }

    size_t size = strlen(name) + 1;
    *place = calloc(1, sizeof **place + size);
    if (!*place) return false;

    (*place)->host = host;
    memcpy((*place)->text, name, size);
    return true;
}

size_t wf_hosts_look_up(const wf_hosts *hosts, const char *name, wf_family family,
                        wf_address *addresses, size_t capacity) {
    static const wf_family families[] = {WF_FAMILY_IPV6, WF_FAMILY_IPV4};
    size_t count = 0;

    for (const wf_host_name *entry = hosts->names; entry; entry = entry->next) {
        if (!is_same_name(entry->text, name)) continue;

        for (size_t index = 0; index < WF_COUNT_OF(families); index++) {
            if (family != WF_FAMILY_NONE && family != families[index]) continue;

            if (count < capacity) addresses[count] = wf_host_address(entry->host, families[index]);
            count++;
        }
    }
    return count;
}

wf_host *wf_host_named(wf_hosts *hosts, const char *name) {
    wf_host **place = &hosts->first;
    uint32_t number = 1;
    for (; *place; place = &(*place)->next, number++) {
        if (is_same_name((*place)->name, name)) return *place;
    }

    size_t size = strlen(name) + 1;
    wf_host *host = calloc(1, sizeof *host + size);
    if (!host || !wf_hosts_add_name(hosts, name, host)) {
        free(host);
        return NULL;
    }

    host->number = number;
    wf_list_init(&host->bound);
    memcpy(host->name, name, size);
    *place = host;
    return host;
}

wf_route *wf_route_between(wf_hosts *hosts, const wf_host *first, const wf_host *second) {
    for (wf_route *route = hosts->routes; route; route = route->next) {
        if (route->first == first && route->second == second) return route;
        if (route->first == second && route->second == first) return route;
    }

    wf_route *route = malloc(sizeof *route);
    if (!route) return NULL;

    *route = (wf_route){.next = hosts->routes, .first = first, .second = second, .latency = -1};
    wf_list_init(&route->held);
    hosts->routes = route;
    return route;
}

wf_address wf_host_address(const wf_host *host, wf_family family) {
    wf_address address;
    memset(&address, 0, sizeof address);
    address.family = (uint16_t)family;

    if (family == WF_FAMILY_UNIX) return address;
    if (family == WF_FAMILY_IPV4) address.ip[0] = host ? 10 : 127;
    if (family == WF_FAMILY_IPV6) address.ip[0] = host ? 0xfd : 0;

    uint8_t *byte = &address.ip[family == WF_FAMILY_IPV4 ? 3 : 15];
    for (uint32_t number = host ? host->number : 1; number > 0; number >>= 8)
        *byte-- = (uint8_t)number;
    return address;
}

static bool has_ip(const wf_address *address, wf_address other) {
    return memcmp(address->ip, other.ip, wf_ip_size(address->family)) == 0;
}

bool wf_simulated_is_wildcard(const wf_address *address) {
    return address->family != WF_FAMILY_UNIX && has_ip(address, (wf_address){0});
}

bool wf_simulated_is_own(const wf_address *address) {
    if (address->family == WF_FAMILY_UNIX || wf_simulated_is_wildcard(address)) return true;
    if (address->family == WF_FAMILY_IPV4) return address->ip[0] == 127;
    return has_ip(address, wf_host_address(NULL, WF_FAMILY_IPV6));
}

wf_host *wf_host_at(const wf_hosts *hosts, wf_host *from, const wf_address *address) {
    if (wf_simulated_is_own(address)) return from;

    wf_host *host = hosts->first;
    while (host && !has_ip(address, wf_host_address(host, address->family)))
        host = host->next;
    return host;
}

wf_status wf_hosts_open(wf_hosts *hosts) {
    *hosts = (wf_hosts){0};
    if (wf_hosts_add_name(hosts, "localhost", NULL) && wf_host_named(hosts, "main")) return WF_OK;

    wf_hosts_close(hosts);
    return WF_NO_MEMORY;
}

void wf_hosts_close(wf_hosts *hosts) {
    for (wf_host *next; hosts->first; hosts->first = next) {
        next = hosts->first->next;
        free(hosts->first);
    }
    for (wf_route *next; hosts->routes; hosts->routes = next) {
        next = hosts->routes->next;
        free(hosts->routes);
    }
    for (wf_host_name *next; hosts->names; hosts->names = next) {
        next = hosts->names->next;
        free(hosts->names);
    }
}
