/* The clocks, entropy and socket calls of Windows. */
#include "io/winsock_windows.h"
#include "os/time_windows.h"

#include <bcrypt.h>
#include <mstcpip.h>

static wf_time now(void) {
    LARGE_INTEGER count, rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);

    return WF_SECONDS(count.QuadPart / rate.QuadPart) +
           WF_SECONDS(count.QuadPart % rate.QuadPart) / rate.QuadPart;
}

static int64_t unix_time(void) {
    FILETIME time;
    GetSystemTimePreciseAsFileTime(&time);
    return wf_unix_time_of((int64_t)time.dwHighDateTime << 32 | time.dwLowDateTime);
}

static wf_status entropy(void *bytes, size_t size) {
    if (size > ULONG_MAX) return wf_fail(WF_TOO_LARGE, "too much at once");
    return wf_os_checked_native(
        BCryptGenRandom(NULL, bytes, (ULONG)size, BCRYPT_USE_SYSTEM_PREFERRED_RNG));
}

static wf_status open_socket(wf_family family, wf_io_socket_type type, wf_descriptor *descriptor) {
    if (family == WF_FAMILY_UNIX)
        return wf_fail(WF_UNSUPPORTED, "Weft has no Unix sockets on Windows");

    intptr_t result =
        wf_winsock_open(wf_native_domain(family), type == WF_IO_STREAM ? SOCK_STREAM : SOCK_DGRAM);
    if (result < 0) return wf_os_failure((int)-result);

    /* Otherwise a reply to a client that has left would fail a server's next receive. */
    if (type == WF_IO_DATAGRAM) wf_windows_report_refusals(result, false);
    *descriptor = result;
    return WF_OK;
}

static int set_keep_alive(wf_descriptor descriptor, int seconds) {
    const ULONG most_seconds = ULONG_MAX / 1000, probe_interval_milliseconds = 1000;

    ULONG idle = (ULONG)seconds < most_seconds ? (ULONG)seconds : most_seconds;
    struct tcp_keepalive settings = {seconds > 0, idle * 1000, probe_interval_milliseconds};
    return wf_winsock_control(descriptor, SIO_KEEPALIVE_VALS, &settings, sizeof settings);
}

/* A listener can bind again at once without the option, and with it could take a port in use. */
static int set_reuse_address(wf_descriptor descriptor, int value) {
    int type;
    if (wf_native_get_integer(descriptor, SO_TYPE, &type) != 0) return -1;
    return type == SOCK_STREAM ? 0
                               : wf_native_set_integer(descriptor, SOL_SOCKET, SO_REUSEADDR, value);
}

int wf_native_set_own_option(wf_descriptor descriptor, wf_io_option option, int value) {
    if (option == WF_IO_REUSE_ADDRESS) return set_reuse_address(descriptor, value);
    if (option == WF_IO_KEEP_ALIVE_SECONDS) return set_keep_alive(descriptor, value);
    return wf_windows_set_datagram_option(descriptor, option, value);
}

static wf_status listen_on(wf_descriptor descriptor, int backlog) {
    /* A plain number is cut to 200, and so is SOMAXCONN on a desktop; a negated one is a hint that
     * is taken as it is. */
    enum {
        LONGEST_BACKLOG = 4096
    };
    if (backlog == INT_MAX) backlog = LONGEST_BACKLOG;
    return wf_native_checked(listen(descriptor, backlog > 200 ? -backlog : backlog));
}

/* With one peer, a refusal is news. */
static wf_status set_peer(wf_descriptor descriptor, const wf_address *peer) {
    wf_status status = wf_native_set_peer(descriptor, peer);
    if (status == WF_OK) wf_windows_report_refusals(descriptor, true);
    return status;
}

static wf_status set_membership(wf_descriptor descriptor, const wf_address *group,
                                int interface_index, bool member) {
    return wf_native_checked(wf_windows_set_membership(descriptor, group, interface_index, member));
}

static wf_status adopt(wf_descriptor descriptor, bool listening) {
    wf_status status = wf_native_check_adoption(descriptor, listening);
    if (status != WF_OK) return status;

    intptr_t result = wf_winsock_prepare(descriptor);
    return result < 0 ? wf_os_failure((int)-result) : WF_OK;
}

static void close_socket(wf_descriptor descriptor) {
    closesocket(descriptor);
}

/* There is no `send_file`: TransmitFile() may wait for the disk, and a desktop edition of Windows
 * runs only two at a time. */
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
    .set_peer = set_peer,
    .set_membership = set_membership,
    .adopt = adopt,
    .close = close_socket,
    .describe = wf_os_error_text,
};
