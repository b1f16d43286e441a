/* The overlapped requests that do a lane's waiting.
 *
 * From its start until its packet has been taken from the port, a request is the kernel's, even if
 * it was cancelled. None holds a buffer of its own, so an idle connection needs none. */
#ifndef WF_IO_IOCP_REQUEST_H
#define WF_IO_IOCP_REQUEST_H

#include "io/winsock_windows.h"

typedef struct wf_port {
    HANDLE handle;

    /* The device behind Winsock. It can poll any socket, without tying that to a port for good. */
    HANDLE poll_device;
} wf_port;

typedef struct wf_poll_query {
    LARGE_INTEGER timeout;
    ULONG count, exclusive;
    struct {
        HANDLE socket;
        ULONG events;
        NTSTATUS status;
    } entries[1];
} wf_poll_query;

typedef struct wf_port_request {
    OVERLAPPED overlapped;
    wf_laned_socket *socket;
    bool is_cancelled, is_done;
    union {
        struct wf_acceptance *acceptance;
        wf_poll_query query;
    };
} wf_port_request;

/* Gives a result (see lanes.h). */
intptr_t wf_port_open(wf_port *port);
void wf_port_close(wf_port *port);

/* Whether a request for `action` needs its socket to be tied to the port. */
bool wf_port_request_uses_socket(uint8_t action);

/* Starts the request of `socket` for `action`. Unless the result is negative, a packet follows. */
intptr_t wf_port_request_start(const wf_port *port, wf_port_request *request, uint8_t action);

void wf_port_request_cancel(const wf_port *port, wf_port_request *request, uint8_t action);

/* Once its packet has come: the result of the command, or -EAGAIN if that is to be tried again. */
intptr_t wf_port_request_finish(wf_port_request *request, uint8_t action);

#endif
