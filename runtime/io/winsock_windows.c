/* Starting Winsock, making its sockets, and its calls that are tried once and never wait. */
#include "io/winsock_windows.h"

#include <pthread.h>

/* Unless its buffer is full already, Windows copies all that a send offers, however much. */
enum {
    MOST_SENT_AT_ONCE = 256 * 1024
};

struct wf_winsock wf_winsock;
static int startup_error;

static bool find_call(SOCKET any, GUID name, void *call) {
    DWORD size;
    return WSAIoctl(any, SIO_GET_EXTENSION_FUNCTION_POINTER, &name, sizeof name, call,
                    sizeof(void (*)(void)), &size, NULL, NULL) == 0;
}

static void start_once(void) {
    int code = WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
    intptr_t any = code == 0 ? wf_winsock_open(AF_INET, SOCK_STREAM) : -wf_errno_from_windows(code);
    if (any < 0) {
        startup_error = (int)-any;
        return;
    }

    if (!find_call(any, (GUID)WSAID_ACCEPTEX, &wf_winsock.accept) ||
        !find_call(any, (GUID)WSAID_CONNECTEX, &wf_winsock.connect) ||
        !find_call(any, (GUID)WSAID_WSARECVMSG, &wf_winsock.receive_message))
        startup_error = wf_last_errno();
    closesocket(any);
}

wf_status wf_winsock_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    return startup_error == 0 ? WF_OK : wf_os_failure(startup_error);
}

intptr_t wf_winsock_prepare(wf_descriptor descriptor) {
    if (ioctlsocket(descriptor, FIONBIO, &(u_long){true}) != 0) return -wf_last_errno();

    SetHandleInformation(wf_windows_handle(descriptor), HANDLE_FLAG_INHERIT, 0);
    return descriptor;
}

/* Takes over a new socket. */
static intptr_t prepared(SOCKET made) {
    if (made == INVALID_SOCKET) return -wf_last_errno();

    intptr_t result = wf_winsock_prepare((wf_descriptor)made);
    if (result < 0) closesocket(made);
    return result;
}

intptr_t wf_winsock_open(int domain, int kind) {
    return prepared(
        WSASocketW(domain, kind, 0, NULL, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT));
}

int wf_winsock_domain(wf_descriptor descriptor) {
    WSAPROTOCOL_INFOW protocol = {0};
    getsockopt(descriptor, SOL_SOCKET, SO_PROTOCOL_INFOW, (char *)&protocol,
               &(int){sizeof protocol});
    return protocol.iAddressFamily;
}

int wf_winsock_control(wf_descriptor descriptor, DWORD code, void *value, DWORD size) {
    return WSAIoctl(descriptor, code, value, size, NULL, 0, &(DWORD){0}, NULL, NULL);
}

/* ---- Attempts ---- */

static intptr_t try_accept(wf_descriptor descriptor) {
    intptr_t result;
    do {
        result = prepared(accept(descriptor, NULL, NULL));
    } while (result == -ECONNRESET);
    return result;
}

static intptr_t try_receive(wf_descriptor descriptor, char *bytes, size_t size) {
    int count = recv(descriptor, bytes, (int)size, 0);
    if (count != 0) return count > 0 ? count : -wf_last_errno();

    /* Wine shows a reset as an end, unless a request was waiting. Only a send can tell. */
    bool was_reset = send(descriptor, "", 0, 0) != 0 && wf_last_errno() == ECONNRESET;
    return was_reset ? -ECONNRESET : 0;
}

static intptr_t try_send(wf_descriptor descriptor, const wf_buffer *buffers) {
    WSABUF parts[WF_MOST_GATHERED] = {0};
    DWORD count = 0, sent;

    for (size_t room = MOST_SENT_AT_ONCE; buffers && room > 0 && count < WF_MOST_GATHERED;
         buffers = buffers->next) {
        size_t size = buffers->size < room ? buffers->size : room;
        if (size > 0) parts[count++] = (WSABUF){(ULONG)size, buffers->data};
        room -= size;
    }
    if (count == 0) return 0;

    return WSASend(descriptor, parts, count, &sent, 0, NULL, NULL) == 0 ? (intptr_t)sent
                                                                        : -wf_last_errno();
}

const wf_attempts wf_windows_attempts = {
    .accept = try_accept,
    .receive = try_receive,
    .send = try_send,
    .receive_datagrams = wf_windows_receive_datagrams,
    .send_datagrams = wf_windows_send_datagrams,
    .half_close = wf_native_half_close,
    .abort = wf_native_abort_at_close,
};
