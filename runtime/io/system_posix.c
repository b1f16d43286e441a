/* The clocks, entropy and socket calls of a POSIX system. */
#include <errno.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "io/datagram_posix.h"
#include "io/descriptor_limit.h"
#include "os/call_posix.h"
#include "os/filesystem.h"

#ifdef __linux__
#include <linux/sockios.h>
#include <sys/ioctl.h>
#endif

#ifdef __APPLE__
#define TCP_KEEPIDLE TCP_KEEPALIVE
#endif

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
        wf_status status = wf_native_checked(getentropy((char *)bytes + done, step));
        if (status != WF_OK) return status;
    }
    return WF_OK;
}

static wf_status open_socket(wf_family family, wf_io_socket_type type, wf_descriptor *descriptor) {
    int kind = type == WF_IO_STREAM ? SOCK_STREAM : SOCK_DGRAM;

    int opened = wf_posix_socket(wf_native_domain(family), kind);
    if (opened < 0) return wf_native_checked(opened);

#ifndef __linux__
    /* Here no datagram may be larger than the send buffer, which starts at 9 KiB. */
    if (type == WF_IO_DATAGRAM)
        (void)wf_native_set_integer(opened, SOL_SOCKET, SO_SNDBUF, WF_DATAGRAM_ROOM);
#endif

    *descriptor = opened;
    return WF_OK;
}

static int set_reuse_address(wf_descriptor descriptor, int on) {
#ifndef __linux__
    /* Here it takes this for datagram sockets to share an address, as a group's members do. */
    int type;
    if (wf_native_get_integer(descriptor, SO_TYPE, &type) == 0 && type == SOCK_DGRAM)
        return wf_native_set_integer(descriptor, SOL_SOCKET, SO_REUSEPORT, on);
#endif
    return wf_native_set_integer(descriptor, SOL_SOCKET, SO_REUSEADDR, on);
}

static int set_keep_alive(wf_descriptor descriptor, int seconds) {
    int outcome = wf_native_set_integer(descriptor, SOL_SOCKET, SO_KEEPALIVE, seconds > 0);
    if (outcome != 0 || seconds <= 0) return outcome;

    return wf_native_set_integer(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, seconds);
}

int wf_native_set_own_option(wf_descriptor descriptor, wf_io_option option, int value) {
    if (option == WF_IO_REUSE_ADDRESS) return set_reuse_address(descriptor, value);
    if (option == WF_IO_KEEP_ALIVE_SECONDS) return set_keep_alive(descriptor, value);
    return wf_posix_set_datagram_option((int)descriptor, option, value);
}

static wf_status set_membership(wf_descriptor descriptor, const wf_address *group,
                                int interface_index, bool member) {
    return wf_native_checked(
        wf_posix_set_membership((int)descriptor, group, interface_index, member));
}

static wf_status listen_on(wf_descriptor descriptor, int backlog) {
    wf_descriptors_expect_connections();
    return wf_native_checked(listen((int)descriptor, backlog));
}

static wf_status adopt(wf_descriptor descriptor, bool listening) {
    wf_status status = wf_native_check_adoption(descriptor, listening);
    if (status != WF_OK) return status;

    if (listening) wf_descriptors_expect_connections();
    return wf_native_checked(wf_posix_prepare_socket((int)descriptor));
}

#ifdef __linux__
static bool has_sent_all(wf_descriptor descriptor) {
    int unsent = 0;
    return ioctl((int)descriptor, SIOCOUTQNSD, &unsent) == 0 && unsent == 0;
}
#endif

static void close_socket(wf_descriptor descriptor) {
    close((int)descriptor);
}

static wf_status counted(intptr_t result, size_t *count) {
    *count = result > 0 ? (size_t)result : 0;
    return result >= 0 || result == -EAGAIN ? WF_OK : wf_os_failure((int)-result);
}

static wf_status send_what_fits(wf_descriptor descriptor, wf_bytes data, size_t *count) {
    wf_buffer whole = {.data = (char *)data.data, .size = data.size};
    return counted(wf_posix_attempts.send(descriptor, &whole), count);
}

static wf_status receive_what_came(wf_descriptor descriptor, char *space, size_t size,
                                   size_t *count) {
    return counted(wf_posix_attempts.receive(descriptor, space, size), count);
}

const wf_io_system wf_native_system = {
    .now = now,
    .unix_time = unix_time,
    .entropy = entropy,
    .open = open_socket,
    .set_option = wf_native_set_option,
    .bind = wf_native_bind,
    .listen = listen_on,
    .local_address = wf_native_local_address,
    .peer_address = wf_native_peer_address,
    .set_peer = wf_native_set_peer,
    .set_membership = set_membership,
    .adopt = adopt,
    .remove_socket_file = wf_posix_remove_socket_file,
    .inherit = wf_posix_inherit,
    .send = send_what_fits,
    .send_file = wf_os_send_cached,
    .receive = receive_what_came,
#ifdef __linux__
    .has_sent_all = has_sent_all,
#endif
    .close = close_socket,
    .describe = describe,
};
