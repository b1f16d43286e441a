/* Addresses as text: "192.0.2.1:80", "[2001:db8::1]:80", "[fe80::1%2]:80" and "unix:PATH". */
#ifndef WF_ENDPOINT_H
#define WF_ENDPOINT_H

#include <weft/address.h>
#include <weft/status.h>

WF_PUBLIC_BEGIN

/* Reads one of the forms above. It looks up no name; anything else is WF_INVALID. */
wf_status wf_address_parse(const char *text, wf_address *address);

/* Reads a bare IP address, without brackets, and sets the port to 0. False if it is not one. */
bool wf_ip_parse(wf_bytes text, wf_address *address);

/* Splits "HOST:PORT" or "[HOST]:PORT". `host` points into `text`, without brackets, and may be
 * empty. A missing or bad port is WF_INVALID. */
wf_status wf_host_port_split(const char *text, wf_bytes *host, uint16_t *port);

/* Whether both have the same family and path, or IP address, port and zone. */
bool wf_address_equal(const wf_address *one, const wf_address *other);

WF_PUBLIC_END

#endif
