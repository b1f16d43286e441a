/* Sets of addresses, such as those of the proxies that a server believes. */
#ifndef WF_NETWORKS_H
#define WF_NETWORKS_H

#include <weft/address.h>
#include <weft/status.h>

WF_PUBLIC_BEGIN

/* How many items a list may have. */
#define WF_MOST_NETWORKS 256

/* A plain value. The zero value is empty. */
typedef struct wf_networks {
    size_t count;
    struct wf_network {
        uint8_t family, bits;
        uint8_t ip[16];
    } items[WF_MOST_NETWORKS];
} wf_networks;

/* Reads a list such as "10.0.0.0/8, ::1, unix", where commas or space separate the items and "unix"
 * stands for every peer on a Unix socket. WF_INVALID names the item that is none of those. */
wf_status wf_networks_parse(const char *text, wf_networks *networks);

/* Whether `address`, whatever its port, is in one of `networks`. */
bool wf_networks_contain(const wf_networks *networks, const wf_address *address);

WF_PUBLIC_END

#endif
