/* The address of one end of a socket. */
#ifndef WF_ADDRESS_H
#define WF_ADDRESS_H

#include <weft/base.h>

/* The kind of an address. The zero value is none. */
typedef enum wf_family {
    WF_FAMILY_NONE,
    WF_FAMILY_IPV4,
    WF_FAMILY_IPV6,
    WF_FAMILY_UNIX
} wf_family;

/* A plain value: copy it freely. */
typedef struct wf_address {
    uint16_t family; /* a wf_family */
    uint16_t port;   /* in host order */
    uint32_t zone;   /* the interface of a link-local IPv6 address */
    union {
        uint8_t ip[16]; /* in network order; IPv4 uses the first four */
        char path[104]; /* ends in a zero */
    };
} wf_address;

/* Room for any address as text, with its zero. */
#define WF_ADDRESS_TEXT_SIZE 112

WF_PUBLIC_BEGIN

/* Write the address as wf_address_parse() reads it, or its IP alone, and return `text`. */
const char *wf_address_format(const wf_address *address, char text[WF_ADDRESS_TEXT_SIZE]);
const char *wf_ip_format(const wf_address *address, char text[WF_ADDRESS_TEXT_SIZE]);

/* An IPv6 socket shows an IPv4 address as ::ffff:a.b.c.d; this makes that plain IPv4 again. */
void wf_address_unmap(wf_address *address);

WF_PUBLIC_END

#endif
