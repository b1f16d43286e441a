/* What the back end of Windows is made of. */
#ifndef WF_IO_WINSOCK_WINDOWS_H
#define WF_IO_WINSOCK_WINDOWS_H

#include "io/attempts.h"
#include "io/native.h"

#include <mswsock.h>

/* A failure has the bare cause as its wf_message(). */
wf_status wf_iocp_open(wf_driver **driver);

/* Connecting and checking for readiness are left out: only a request does those. */
extern const wf_attempts wf_windows_attempts;

/* The calls that Winsock gives only on request. */
extern struct wf_winsock {
    LPFN_ACCEPTEX accept;
    LPFN_CONNECTEX connect;
    LPFN_WSARECVMSG receive_message;
} wf_winsock;

/* Starts Winsock and fills in `wf_winsock`, the first time that it is called. */
wf_status wf_winsock_start(void);

/* These give a result (see lanes.h). The first makes a socket that is like one from
 * wf_io_system.open, and the second makes an accepted one so. */
intptr_t wf_winsock_open(int domain, int kind);
intptr_t wf_winsock_prepare(wf_descriptor descriptor);

/* AF_INET or AF_INET6, even before it is bound. */
int wf_winsock_domain(wf_descriptor descriptor);

/* An ioctl that takes a value and gives none. Like the calls below, it gives -1 when it fails. */
int wf_winsock_control(wf_descriptor descriptor, DWORD code, void *value, DWORD size);

/* ---- Datagrams ---- */

intptr_t wf_windows_receive_datagrams(wf_descriptor descriptor, wf_buffer **datagrams);
intptr_t wf_windows_send_datagrams(wf_descriptor descriptor, const wf_buffer *datagrams);

/* What a failure to receive or send a datagram means elsewhere. */
intptr_t wf_windows_datagram_result(intptr_t result);

/* Whether the next receive fails after a peer's system has turned a datagram down. */
void wf_windows_report_refusals(wf_descriptor descriptor, bool on);

int wf_windows_set_datagram_option(wf_descriptor descriptor, wf_io_option option, int value);
int wf_windows_set_membership(wf_descriptor descriptor, const wf_address *group,
                              int interface_index, bool member);

#endif
