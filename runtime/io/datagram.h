/* A datagram between a driver and a socket: a buffer whose storage begins with an envelope. */
#ifndef WF_IO_DATAGRAM_H
#define WF_IO_DATAGRAM_H

#include <weft/address.h>
#include <weft/buffer.h>

/* The part of a wf_address that IP uses. Most datagrams are smaller than two whole ones. */
typedef struct wf_ip_address {
    uint16_t family, port;
    uint32_t zone;
    uint8_t ip[16];
} wf_ip_address;

_Static_assert(offsetof(wf_ip_address, ip) == offsetof(wf_address, ip), "one begins the other");

typedef struct wf_envelope {
    /* In the socket's own family. None, when sending, means the peer that it is connected to. */
    wf_ip_address peer;

    /* Without a port. None unless the socket has WF_IO_LOCAL_ADDRESSES. */
    wf_ip_address local;

    /* Received: if not zero, the buffer is a run of datagrams of this size; the last may be less.
     */
    size_t segment_size;
} wf_envelope;

static inline wf_envelope *wf_envelope_of(const wf_buffer *datagram) {
    return (wf_envelope *)(datagram + 1);
}

/* A copy of `data` in a blank envelope, or NULL. */
static inline wf_buffer *wf_datagram_copy(wf_bytes data) {
    wf_buffer *datagram = wf_buffer_make(sizeof(wf_envelope) + data.size);
    if (!datagram) return NULL;

    *wf_envelope_of(datagram) = (wf_envelope){0};
    datagram->data += sizeof(wf_envelope);
    datagram->size = data.size;
    if (data.size > 0) memcpy(datagram->data, data.data, data.size);
    return datagram;
}

/* Frees the first of a chain, and gives the rest. */
static inline wf_buffer *wf_datagram_drop(wf_buffer *datagram) {
    wf_buffer *rest = datagram->next;
    wf_buffer_free(datagram);
    return rest;
}

static inline void wf_datagrams_free(wf_buffer *chain) {
    while (chain)
        chain = wf_datagram_drop(chain);
}

static inline wf_ip_address wf_ip_address_of(const wf_address *address) {
    wf_ip_address compact;
    memcpy(&compact, address, sizeof compact);
    return compact;
}

/* Leaves the bytes that only a path uses as they were. */
static inline void wf_ip_address_store(const wf_ip_address *compact, wf_address *address) {
    memcpy(address, compact, sizeof *compact);
}

static inline size_t wf_ip_size(uint16_t family) {
    return family == WF_FAMILY_IPV6 ? 16 : 4;
}

static inline bool wf_ip_is_wildcard(const wf_ip_address *address) {
    static const uint8_t zeros[16];
    return memcmp(address->ip, zeros, wf_ip_size(address->family)) == 0;
}

/* An IPv4 address as an IPv6 socket names it. */
static inline wf_ip_address wf_ip_mapped(const wf_ip_address *ipv4) {
    wf_ip_address mapped = {WF_FAMILY_IPV6, ipv4->port, 0, {[10] = 0xff, [11] = 0xff}};
    memcpy(mapped.ip + 12, ipv4->ip, 4);
    return mapped;
}

#endif
