/* The simulated hosts, their names and addresses, and the routes between them. */
#ifndef WF_IO_SIMULATED_HOST_H
#define WF_IO_SIMULATED_HOST_H

#include <weft/address.h>
#include <weft/clock.h>
#include <weft/list.h>

typedef struct wf_host {
    struct wf_host *next;
    uint32_t number; /* the end of its addresses, in 10.0.0.0/8 and fd00::/8 */
    uint16_t ports_picked;
    wf_link bound; /* sockets */
    char name[];
} wf_host;

/* What lies between two hosts, in both directions; or between a host and itself. */
typedef struct wf_route {
    struct wf_route *next;
    const wf_host *first, *second;
    wf_duration latency; /* negative if it is left to chance */
    bool partitioned;
    wf_link held; /* the packets that the partition has stopped */
} wf_route;

typedef struct wf_hosts {
    wf_host *first; /* "main" */
    wf_route *routes;
    struct wf_host_name *names;
} wf_hosts;

wf_status wf_hosts_open(wf_hosts *hosts);
void wf_hosts_close(wf_hosts *hosts);

/* These make what they do not find, and give NULL if there is no memory for it. */
wf_host *wf_host_named(wf_hosts *hosts, const char *name);
wf_route *wf_route_between(wf_hosts *hosts, const wf_host *first, const wf_host *second);

/* The name table, as <weft/simulation.h> describes it. A lookup gives the number of addresses that
 * the name has, which may be more than `capacity`. */
bool wf_hosts_add_name(wf_hosts *hosts, const char *name, wf_host *host);
size_t wf_hosts_look_up(const wf_hosts *hosts, const char *name, wf_family family,
                        wf_address *addresses, size_t capacity);

/* The host that `address` means when `from` uses it, or NULL. */
wf_host *wf_host_at(const wf_hosts *hosts, wf_host *from, const wf_address *address);

/* The address of `host`; with NULL, that of the loopback. */
wf_address wf_host_address(const wf_host *host, wf_family family);

bool wf_simulated_is_wildcard(const wf_address *address);

/* Whether `address` means the host that uses it: the wildcard, the loopback or a Unix path. */
bool wf_simulated_is_own(const wf_address *address);

#endif
