/* Simulated datagram sockets. Functions that can fail give a result (see io/lanes.h). */
#ifndef WF_IO_SIMULATED_UDP_H
#define WF_IO_SIMULATED_UDP_H

#include "io/simulated/socket.h"

/* NULL if there is no memory. */
wf_simulated_socket *wf_simulated_udp_open(wf_host *host, wf_family family);
void wf_simulated_udp_close(wf_simulated_socket *socket);

void wf_simulated_udp_set_option(wf_simulated_socket *socket, wf_io_option option, int value);
intptr_t wf_simulated_udp_set_peer(wf_descriptor descriptor, const wf_address *peer);
intptr_t wf_simulated_udp_set_membership(wf_descriptor descriptor, const wf_address *group,
                                         bool member);

/* The members of wf_attempts for datagrams. */
intptr_t wf_simulated_udp_receive(wf_descriptor descriptor, wf_buffer **datagrams);
intptr_t wf_simulated_udp_send(wf_descriptor descriptor, const wf_buffer *datagrams);

#endif
