/* The socket calls that are the same on every system. */
#include "io/native.h"

wf_status wf_native_checked(int outcome) {
    if (outcome >= 0) return WF_OK;

    int error = wf_native_errno();
    return wf_fail(wf_status_from_errno(error), "%s", wf_native_system.describe(error));
}

/* ---- Options ---- */

int wf_native_set_integer(wf_descriptor descriptor, int level, int name, int value) {
    return setsockopt((wf_native_socket)descriptor, level, name, (const char *)&value,
                      sizeof value);
}

int wf_native_get_integer(wf_descriptor descriptor, int name, int *value) {
    socklen_t size = sizeof *value;
    *value = 0;
    return getsockopt((wf_native_socket)descriptor, SOL_SOCKET, name, (char *)value, &size);
}

static int set_option(wf_descriptor descriptor, wf_io_option option, int value) {
    switch (option) {
    case WF_IO_NO_DELAY:
        return wf_native_set_integer(descriptor, IPPROTO_TCP, TCP_NODELAY, value);
    case WF_IO_IPV6_ONLY:
        return wf_native_set_integer(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, value);
    case WF_IO_SEND_BUFFER_BYTES:
        return wf_native_set_integer(descriptor, SOL_SOCKET, SO_SNDBUF, value);
    case WF_IO_RECEIVE_BUFFER_BYTES:
        return wf_native_set_integer(descriptor, SOL_SOCKET, SO_RCVBUF, value);
    default:
        return wf_native_set_own_option(descriptor, option, value);
    }
}

wf_status wf_native_set_option(wf_descriptor descriptor, wf_io_option option, int value) {
    return wf_native_checked(set_option(descriptor, option, value));
}

wf_status wf_native_check_adoption(wf_descriptor descriptor, bool listening) {
    int type, accepts;
    if (wf_native_get_integer(descriptor, SO_TYPE, &type) != 0)
        return wf_fail(WF_INVALID, "%s", wf_native_system.describe(wf_native_errno()));
    if (type != SOCK_STREAM) return wf_fail(WF_INVALID, "not a stream socket");

    /* macOS does not tell, so there a mistake shows only at the first accept or read. */
    if (wf_native_get_integer(descriptor, SO_ACCEPTCONN, &accepts) != 0) return WF_OK;
    if (listening != (accepts != 0))
        return wf_fail(WF_INVALID, "the socket is %s", listening ? "not listening" : "listening");
    return WF_OK;
}

/* ---- Addresses ---- */

wf_status wf_native_bind(wf_descriptor descriptor, const wf_address *address) {
    wf_sockaddr native;
    socklen_t size = wf_sockaddr_from_address(&native, address);
    return wf_native_checked(bind((wf_native_socket)descriptor, &native.any, size));
}

wf_status wf_native_set_peer(wf_descriptor descriptor, const wf_address *peer) {
    wf_sockaddr native;
    socklen_t size = wf_sockaddr_from_address(&native, peer);
    return wf_native_checked(connect((wf_native_socket)descriptor, &native.any, size));
}

static wf_status address_of_end(wf_native_socket socket, bool peer, wf_address *address) {
    wf_sockaddr native = {0};
    socklen_t size = sizeof native;

    wf_status status = wf_native_checked(peer ? getpeername(socket, &native.any, &size)
                                              : getsockname(socket, &native.any, &size));
    if (status == WF_OK) wf_address_from_sockaddr(address, &native, size);
    return status;
}

wf_status wf_native_local_address(wf_descriptor descriptor, wf_address *address) {
    return address_of_end((wf_native_socket)descriptor, false, address);
}

wf_status wf_native_peer_address(wf_descriptor descriptor, wf_address *address) {
    return address_of_end((wf_native_socket)descriptor, true, address);
}

/* ---- Ending. If these fail the connection is broken, which its other commands report ---- */

void wf_native_half_close(wf_descriptor descriptor) {
    (void)shutdown((wf_native_socket)descriptor, SHUT_WR);
}

void wf_native_abort_at_close(wf_descriptor descriptor) {
    struct linger linger = {.l_onoff = 1, .l_linger = 0};
    (void)setsockopt((wf_native_socket)descriptor, SOL_SOCKET, SO_LINGER, (const char *)&linger,
                     sizeof linger);
}
