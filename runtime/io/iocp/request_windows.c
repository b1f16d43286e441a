/* Starts and finishes each kind of overlapped request. */
#include "io/iocp/request.h"

#include <stdlib.h>

#include <weft/memory.h>

/* The poll of the Winsock device, on which select() is built. */
enum {
    POLL_CONTROL_CODE = 0x12024,

    POLL_RECEIVE = 0x1,
    POLL_SEND = 0x4,
    POLL_DISCONNECT = 0x8,
    POLL_ABORT = 0x10,
    POLL_LOCAL_CLOSE = 0x20,
    POLL_ACCEPT = 0x80,
    POLL_CONNECT_FAIL = 0x100
};

/* AcceptEx() wants 16 bytes more than an address takes. */
enum {
    ADDRESS_ROOM = sizeof(struct sockaddr_in6) + 16
};

typedef struct wf_acceptance {
    wf_descriptor connection;
    char addresses[2 * ADDRESS_ROOM];
} wf_acceptance;

/* ---- The port ---- */

static intptr_t native_result(NTSTATUS status) {
    return NT_SUCCESS(status) ? 0 : -wf_errno_from_windows(RtlNtStatusToDosError(status));
}

intptr_t wf_port_open(wf_port *port) {
    UNICODE_STRING name;
    RtlInitUnicodeString(&name, L"\\Device\\Afd\\Weft");
    OBJECT_ATTRIBUTES object = {.Length = sizeof object, .ObjectName = &name};

    IO_STATUS_BLOCK outcome;
    intptr_t result = native_result(NtOpenFile(&port->poll_device, SYNCHRONIZE, &object, &outcome,
                                               FILE_SHARE_READ | FILE_SHARE_WRITE, 0));
    if (result < 0) return result;

    port->handle = CreateIoCompletionPort(port->poll_device, NULL, 0, 1);
    if (port->handle) return 0;

    result = -wf_last_errno();
    CloseHandle(port->poll_device);
    return result;
}

void wf_port_close(wf_port *port) {
    CloseHandle(port->poll_device);
    CloseHandle(port->handle);
}

/* ---- Starting ---- */

static wf_descriptor descriptor_of(const wf_port_request *request) {
    return request->socket->base.descriptor;
}

/* A call that succeeds at once has a packet too. */
static intptr_t started(bool succeeded) {
    return succeeded || GetLastError() == ERROR_IO_PENDING ? 0 : -wf_last_errno();
}

static intptr_t end_acceptance(wf_acceptance *acceptance, intptr_t result) {
    if (result < 0 && acceptance->connection >= 0) closesocket(acceptance->connection);
    free(acceptance);
    return result;
}

/* It asks for no bytes, so a client that stays silent does not hold it. */
static intptr_t start_accept(wf_port_request *request) {
    wf_descriptor listener = descriptor_of(request);
    wf_acceptance *acceptance = request->acceptance = wf_alloc_shared(sizeof *acceptance);
    if (!acceptance) return -ENOMEM;

    intptr_t result = acceptance->connection =
        wf_winsock_open(wf_winsock_domain(listener), SOCK_STREAM);
    while (result >= 0) {
        result = started(wf_winsock.accept(listener, acceptance->connection, acceptance->addresses,
                                           0, ADDRESS_ROOM, ADDRESS_ROOM, &(DWORD){0},
                                           &request->overlapped));
        if (result == 0) return 0;
        if (result == -ECONNRESET) result = 0; /* only that client's loss */
    }
    return end_acceptance(acceptance, result);
}

static intptr_t start_connect(wf_port_request *request) {
    wf_descriptor descriptor = descriptor_of(request);
    const wf_address *address = request->socket->address;

    /* ConnectEx() needs a bound socket; one that is bound already says EINVAL. */
    wf_sockaddr native;
    int size = wf_sockaddr_from_address(&native, &(wf_address){.family = address->family});
    if (bind(descriptor, &native.any, size) != 0 && wf_last_errno() != EINVAL)
        return -wf_last_errno();

    size = wf_sockaddr_from_address(&native, address);
    return started(
        wf_winsock.connect(descriptor, &native.any, size, NULL, 0, NULL, &request->overlapped));
}

/* A receive of no bytes ends when there are some. It would use up a datagram, unless it peeks. */
static intptr_t start_receive(wf_port_request *request, DWORD flags) {
    static char nowhere;
    return started(WSARecv(descriptor_of(request), &(WSABUF){0, &nowhere}, 1, NULL, &flags,
                           &request->overlapped, NULL) == 0);
}

/* A cancelled send does not say how much of it went, so the one that waits for room has one byte.
 */
static intptr_t start_send(wf_port_request *request) {
    const wf_buffer *first = request->socket->buffers;
    while (first->size == 0)
        first = first->next;

    return started(WSASend(descriptor_of(request), &(WSABUF){1, first->data}, 1, NULL, 0,
                           &request->overlapped, NULL) == 0);
}

static intptr_t start_poll(const wf_port *port, wf_port_request *request, ULONG events) {
    /* Firewalls and the like can put a socket of their own in front of the real one. */
    SOCKET base;
    if (WSAIoctl(descriptor_of(request), SIO_BASE_HANDLE, NULL, 0, &base, sizeof base, &(DWORD){0},
                 NULL, NULL) != 0)
        return -wf_last_errno();

    events |= POLL_ABORT | POLL_LOCAL_CLOSE | POLL_CONNECT_FAIL;
    wf_poll_query *query = &request->query;
    *query = (wf_poll_query){
        .timeout.QuadPart = INT64_MAX, .count = 1, .entries = {{(HANDLE)base, events, 0}}};

    /* An OVERLAPPED begins with the status block of the native calls. */
    OVERLAPPED *overlapped = &request->overlapped;
    overlapped->Internal = STATUS_PENDING;
    return native_result(NtDeviceIoControlFile(port->poll_device, NULL, NULL, overlapped,
                                               (void *)overlapped, POLL_CONTROL_CODE, query,
                                               sizeof *query, query, sizeof *query));
}

bool wf_port_request_uses_socket(uint8_t action) {
    return action != WF_IO_READABLE && action != WF_IO_WRITABLE && action != WF_IO_SEND_DATAGRAMS;
}

intptr_t wf_port_request_start(const wf_port *port, wf_port_request *request, uint8_t action) {
    switch (action) {
    case WF_IO_ACCEPT:
        return start_accept(request);
    case WF_IO_CONNECT:
        return start_connect(request);
    case WF_IO_RECEIVE:
        return start_receive(request, 0);
    case WF_IO_RECEIVE_DATAGRAMS: {
        /* That a datagram does not fit is only a warning, which has its packet. */
        intptr_t result = start_receive(request, MSG_PEEK);
        return result == -EMSGSIZE ? 0 : wf_windows_datagram_result(result);
    }
    case WF_IO_SEND:
        return start_send(request);
    case WF_IO_READABLE:
        return start_poll(port, request, POLL_RECEIVE | POLL_ACCEPT | POLL_DISCONNECT);
    default:
        return start_poll(port, request, POLL_SEND);
    }
}

void wf_port_request_cancel(const wf_port *port, wf_port_request *request, uint8_t action) {
    if (request->is_cancelled) return;
    request->is_cancelled = true;

    /* It fails only if the packet is on its way already. */
    bool uses_socket = wf_port_request_uses_socket(action);
    CancelIoEx(uses_socket ? wf_windows_handle(descriptor_of(request)) : port->poll_device,
               &request->overlapped);
}

/* ---- Finishing ---- */

static intptr_t finish_accept(wf_port_request *request, intptr_t result) {
    SOCKET listener = descriptor_of(request);
    wf_descriptor connection = request->acceptance->connection;

    /* This gives it its addresses, and the listener's options. */
    if (result >= 0) {
        bool failed = setsockopt(connection, SOL_SOCKET, SO_UPDATE_ACCEPT_CONTEXT,
                                 (const char *)&listener, sizeof listener);
        result = failed ? -wf_last_errno() : wf_winsock_prepare(connection);
    }

    bool client_left = result == -ECONNRESET || result == -ECONNABORTED || result == -ENOTCONN;
    return end_acceptance(request->acceptance, client_left ? -EAGAIN : result);
}

static intptr_t finish_connect(const wf_port_request *request) {
    bool failed =
        setsockopt(descriptor_of(request), SOL_SOCKET, SO_UPDATE_CONNECT_CONTEXT, NULL, 0);
    return failed ? -wf_last_errno() : 0;
}

static intptr_t outcome_of(wf_port_request *request, uint8_t action) {
    OVERLAPPED *overlapped = &request->overlapped;
    if (overlapped->Internal == 0) return (intptr_t)overlapped->InternalHigh;
    if (!wf_port_request_uses_socket(action)) return native_result((NTSTATUS)overlapped->Internal);

    /* Winsock's own reading of a failure tells more than the general one. */
    DWORD count, flags;
    return WSAGetOverlappedResult(descriptor_of(request), overlapped, &count, false, &flags)
               ? (intptr_t)count
               : -wf_last_errno();
}

intptr_t wf_port_request_finish(wf_port_request *request, uint8_t action) {
    intptr_t result = outcome_of(request, action);

    switch (action) {
    case WF_IO_ACCEPT:
        return finish_accept(request, result);
    case WF_IO_CONNECT:
        return result < 0 ? result : finish_connect(request);
    case WF_IO_RECEIVE:
    case WF_IO_SEND_DATAGRAMS:
        return result < 0 ? result : -EAGAIN;
    case WF_IO_RECEIVE_DATAGRAMS:
        return result < 0 && result != -EMSGSIZE ? wf_windows_datagram_result(result) : -EAGAIN;
    default:
        return result;
    }
}
