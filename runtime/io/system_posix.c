/* The clocks, entropy and socket calls of a POSIX system. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "io/datagram_posix.h"
#include "os/filesystem.h"

/* getentropy() refuses to give more at once. */
enum {
    ENTROPY_STEP = 256
};

static const char *describe(int error) {
    static _Thread_local char text[128];

#ifdef __GLIBC__
    const char *found = strerror_r(error, text, sizeof text);
    if (found != text) memcpy(text, found, strnlen(found, sizeof text - 1) + 1);
#else
    (void)strerror_r(error, text, sizeof text);
#endif
    text[sizeof text - 1] = '\0';

    /* A cause stands in the middle of a message. */
    if (text[0] >= 'A' && text[0] <= 'Z' && text[1] >= 'a') text[0] += 'a' - 'A';
    return text;
}

/* The status of a call that gives a negative number and sets errno when it fails. */
static wf_status checked(int outcome) {
    if (outcome >= 0) return WF_OK;

    int error = errno;
    return wf_fail(wf_status_from_errno(error), "%s", describe(error));
}

static int64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return WF_SECONDS(time.tv_sec) + time.tv_nsec;
}

static wf_time now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

static int64_t unix_time(void) {
    return read_clock(CLOCK_REALTIME);
}

static wf_status entropy(void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += ENTROPY_STEP) {
        size_t step = size - done < ENTROPY_STEP ? size - done : ENTROPY_STEP;
        wf_status status = checked(getentropy((char *)bytes + done, step));
        if (status != WF_OK) return status;
    }
    return WF_OK;
}

static wf_status open_socket(wf_family family, wf_io_socket_type type, wf_descriptor *descriptor) {
    static const int domains[] = {[WF_FAMILY_NONE] = AF_UNSPEC,
                                  [WF_FAMILY_IPV4] = AF_INET,
                                  [WF_FAMILY_IPV6] = AF_INET6,
                                  [WF_FAMILY_UNIX] = AF_UNIX};
    int kind = type == WF_IO_STREAM ? SOCK_STREAM : SOCK_DGRAM;

    int opened = socket(domains[family], kind | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (opened >= 0) *descriptor = opened;
    return checked(opened);
}

static wf_status set_integer(wf_descriptor descriptor, int level, int name, int value) {
    return checked(setsockopt((int)descriptor, level, name, &value, sizeof value));
}

static wf_status set_keep_alive(wf_descriptor descriptor, int seconds) {
    wf_status status = set_integer(descriptor, SOL_SOCKET, SO_KEEPALIVE, seconds > 0);
    if (status != WF_OK || seconds <= 0) return status;

    return set_integer(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, seconds);
}

static wf_status set_option(wf_descriptor descriptor, wf_io_option option, int value) {
    switch (option) {
    case WF_IO_NO_DELAY:
        return set_integer(descriptor, IPPROTO_TCP, TCP_NODELAY, value);
    case WF_IO_REUSE_ADDRESS:
        return set_integer(descriptor, SOL_SOCKET, SO_REUSEADDR, value);
    case WF_IO_IPV6_ONLY:
        return set_integer(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, value);
    case WF_IO_KEEP_ALIVE_SECONDS:
        return set_keep_alive(descriptor, value);
    case WF_IO_SEND_BUFFER_BYTES:
        return set_integer(descriptor, SOL_SOCKET, SO_SNDBUF, value);
    case WF_IO_RECEIVE_BUFFER_BYTES:
        return set_integer(descriptor, SOL_SOCKET, SO_RCVBUF, value);
    default:
        return checked(wf_posix_set_datagram_option((int)descriptor, option, value));
    }
}

static wf_status bind_socket(wf_descriptor descriptor, const wf_address *address) {
    wf_sockaddr native;
    socklen_t size = wf_sockaddr_from_address(&native, address);
    return checked(bind((int)descriptor, &native.any, size));
}

static wf_status set_peer(wf_descriptor descriptor, const wf_address *peer) {
    wf_sockaddr native;
    socklen_t size = wf_sockaddr_from_address(&native, peer);
    return checked(connect((int)descriptor, &native.any, size));
}

static wf_status set_membership(wf_descriptor descriptor, const wf_address *group,
                                int interface_index, bool member) {
    return checked(wf_posix_set_membership((int)descriptor, group, interface_index, member));
}

static wf_status listen_on(wf_descriptor descriptor, int backlog) {
    wf_posix_expect_connections();
    return checked(listen((int)descriptor, backlog));
}

static wf_status address_of_end(wf_descriptor descriptor, bool peer, wf_address *address) {
    wf_sockaddr native = {0};
    socklen_t size = sizeof native;

    wf_status status = checked(peer ? getpeername((int)descriptor, &native.any, &size)
                                    : getsockname((int)descriptor, &native.any, &size));
    if (status == WF_OK) wf_address_from_sockaddr(address, &native, size);
    return status;
}

static wf_status local_address(wf_descriptor descriptor, wf_address *address) {
    return address_of_end(descriptor, false, address);
}

static wf_status peer_address(wf_descriptor descriptor, wf_address *address) {
    return address_of_end(descriptor, true, address);
}

static wf_status adopt(wf_descriptor descriptor, bool listening) {
    int type = 0, accepts = 0;
    socklen_t size = sizeof type;
    if (getsockopt((int)descriptor, SOL_SOCKET, SO_TYPE, &type, &size) != 0 ||
        getsockopt((int)descriptor, SOL_SOCKET, SO_ACCEPTCONN, &accepts, &size) != 0)
        return wf_fail(WF_INVALID, "%s", describe(errno));

    if (type != SOCK_STREAM) return wf_fail(WF_INVALID, "not a stream socket");
    if (listening != (accepts != 0))
        return wf_fail(WF_INVALID, "the socket is %s", listening ? "not listening" : "listening");

    if (listening) wf_posix_expect_connections();

    int flags = fcntl((int)descriptor, F_GETFL);
    if (flags < 0 || fcntl((int)descriptor, F_SETFL, flags | O_NONBLOCK) != 0) return checked(-1);
    return checked(fcntl((int)descriptor, F_SETFD, FD_CLOEXEC));
}

static void close_socket(wf_descriptor descriptor) {
    close((int)descriptor);
}

const wf_io_system wf_native_system = {
    .now = now,
    .unix_time = unix_time,
    .entropy = entropy,
    .open = open_socket,
    .set_option = set_option,
    .bind = bind_socket,
    .listen = listen_on,
    .local_address = local_address,
    .peer_address = peer_address,
    .set_peer = set_peer,
    .set_membership = set_membership,
    .adopt = adopt,
    .remove_socket_file = wf_posix_remove_socket_file,
    .inherit = wf_posix_inherit,
    .send_file = wf_os_send_cached,
    .close = close_socket,
    .describe = describe,
};
