/* UDP with addresses as text: "HOST:PORT", where the host is a name or an IP address. See
 * <weft/datagram.h> for the rest. Arguments are copied, and `options` may be NULL. */
#ifndef WF_UDP_H
#define WF_UDP_H

#include <weft/datagram.h>

WF_PUBLIC_BEGIN

/* Binds a socket, which the waiting task then owns. Port 0 picks a free one. ":PORT" is every
 * address, IPv6 included where the system has it; of a name's addresses, IPv4 is tried first. */
WF_MUST_USE wf_op wf_udp_bind(const char *address, const wf_udp_options *options, wf_udp *socket);

/* Opens a socket that is connected to the first of the host's addresses that has a route. */
WF_MUST_USE wf_op wf_udp_connect(const char *address, const wf_udp_options *options,
                                 wf_udp *socket);

/* wf_udp_send_to(), to the first of the host's addresses that the socket can reach. */
WF_MUST_USE wf_op wf_udp_send_to_name(wf_udp socket, const char *address, wf_bytes data);

WF_PUBLIC_END

#endif
