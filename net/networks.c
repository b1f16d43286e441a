/* Reads lists of networks, and matches addresses against them. */
#include <weft/networks.h>

#include <stdlib.h>

#include <weft/endpoint.h>

#include "words.h"

static bool is_unix(wf_bytes item) {
    for (size_t i = 0; i < item.size && i < 4; i++) {
        if (item.data[i] != "unix"[i] && item.data[i] != "UNIX"[i]) return false;
    }
    return item.size == 4;
}

static bool parse_network(wf_bytes item, struct wf_network *network) {
    *network = (struct wf_network){.family = WF_FAMILY_UNIX};
    if (is_unix(item)) return true;

    const char *slash = memchr(item.data, '/', item.size);
    size_t size = slash ? (size_t)(slash - item.data) : item.size;
    wf_address address;
    if (!wf_ip_parse((wf_bytes){item.data, size}, &address)) return false;

    long most = address.family == WF_FAMILY_IPV4 ? 32 : 128;
    long bits = slash ? strtol(slash + 1, NULL, 10) : most;
    size_t digits = slash ? strspn(slash + 1, "0123456789") : 0;
    if (bits > most || (slash && (digits == 0 || size + 1 + digits != item.size))) return false;

    /* Peers are never shown as ::ffff:a.b.c.d, so a network written that way would match none. */
    if (bits >= 128 - 32) wf_address_unmap(&address);
    if (address.family == WF_FAMILY_IPV4) bits -= most - 32;

    *network = (struct wf_network){.family = (uint8_t)address.family, .bits = (uint8_t)bits};
    memcpy(network->ip, address.ip, sizeof network->ip);
    return true;
}

wf_status wf_networks_parse(const char *text, wf_networks *networks) {
    networks->count = 0;

    wf_bytes list = wf_string(text);
    for (wf_bytes item; (item = wf_take_word(&list, WF_LIST_SEPARATORS)).size > 0;) {
        if (networks->count == WF_MOST_NETWORKS) {
            return wf_fail(WF_TOO_LARGE, "there are more than %d networks", WF_MOST_NETWORKS);
        }
        if (!parse_network(item, &networks->items[networks->count])) {
            return wf_fail(WF_INVALID, "\"%.*s\" is not an IP address, ADDRESS/BITS or \"unix\"",
                           (int)item.size, item.data);
        }

        networks->count++;
    }
    return WF_OK;
}

static bool contains(const struct wf_network *network, const wf_address *address) {
    size_t bytes = network->bits / 8U;
    unsigned bits = network->bits % 8U;

    return network->family == address->family && memcmp(network->ip, address->ip, bytes) == 0 &&
           (bits == 0 || (network->ip[bytes] ^ address->ip[bytes]) >> (8 - bits) == 0);
}

bool wf_networks_contain(const wf_networks *networks, const wf_address *address) {
    for (size_t i = 0; i < networks->count; i++) {
        if (contains(&networks->items[i], address)) return true;
    }
    return false;
}
