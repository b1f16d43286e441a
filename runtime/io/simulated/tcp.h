/* Simulated stream sockets. Functions that can fail give a result (see io/lanes.h). */
#ifndef WF_IO_SIMULATED_TCP_H
#define WF_IO_SIMULATED_TCP_H

#include "io/simulated/socket.h"

extern const wf_attempts wf_simulated_tcp_attempts;

/* NULL if there is no memory. */
wf_simulated_socket *wf_simulated_tcp_open(wf_host *host, wf_family family);
void wf_simulated_tcp_close(wf_simulated_socket *socket);

intptr_t wf_simulated_tcp_listen(wf_simulated_socket *socket);

/* How many bytes the socket may have sent that its peer has not read. */
void wf_simulated_tcp_set_window(wf_simulated_socket *socket, size_t bytes);

/* Breaks every connection that goes by `route`. */
void wf_simulated_tcp_reset(const wf_route *route);

#endif
