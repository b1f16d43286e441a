/* What is asked of a socket without waiting: its options, its addresses, and adopting one. */
#include <limits.h>

#include <weft/memory.h>

#include "io/socket.h"
#include "stream/state.h"

static wf_status set_unless_zero(wf_descriptor descriptor, wf_io_option option, int value) {
    return value == 0 ? WF_OK : wf_socket_system()->set_option(descriptor, option, value);
}

static int whole_seconds(wf_duration duration) {
    if (duration == 0) return 0;

    wf_duration seconds = (duration - 1) / WF_SECONDS(1) + 1;
    return seconds < INT_MAX ? (int)seconds : INT_MAX;
}

static wf_status configure(wf_descriptor descriptor, wf_family family,
                           const wf_socket_options *options) {
    if (options->keep_alive < 0 || options->send_buffer_bytes < 0 ||
        options->receive_buffer_bytes < 0 || options->backlog < 0) {
        return wf_fail(WF_INVALID, "a socket option is negative");
    }

    wf_status status =
        set_unless_zero(descriptor, WF_IO_SEND_BUFFER_BYTES, options->send_buffer_bytes);
    if (status != WF_OK) return status;

    status = set_unless_zero(descriptor, WF_IO_RECEIVE_BUFFER_BYTES, options->receive_buffer_bytes);
    if (status != WF_OK || family == WF_FAMILY_UNIX) return status;

    status = wf_socket_system()->set_option(descriptor, WF_IO_NO_DELAY, !options->nagle);
    if (status != WF_OK) return status;

    return set_unless_zero(descriptor, WF_IO_KEEP_ALIVE_SECONDS,
                           whole_seconds(options->keep_alive));
}

wf_status wf_socket_open(wf_family family, const wf_socket_options *options,
                         wf_descriptor *descriptor) {
    const wf_io_system *system = wf_socket_system();

    wf_status status = system->open(family, WF_IO_STREAM, descriptor);
    if (status != WF_OK) return status;

    status = configure(*descriptor, family, options);
    if (status != WF_OK) system->close(*descriptor);
    return status;
}

/* ---- Through a stream ---- */

static wf_status in_context(wf_status status, const char *action) {
    return status == WF_OK ? WF_OK : wf_fail(status, "%s: %s", action, wf_message(status));
}

static wf_status fail_for_no_socket(wf_stream stream) {
    if (!wf_stream_state_of(stream)) return wf_fail(WF_CLOSED, "the stream is closed");
    return wf_fail(WF_UNSUPPORTED, "the stream has no socket");
}

void wf_address_unmap(wf_address *address) {
    static const uint8_t prefix[12] = {[10] = 0xff, [11] = 0xff};
    if (address->family != WF_FAMILY_IPV6 || memcmp(address->ip, prefix, sizeof prefix) != 0)
        return;

    wf_address plain = {.family = WF_FAMILY_IPV4, .port = address->port};
    memcpy(plain.ip, address->ip + sizeof prefix, 4);
    *address = plain;
}

static wf_status ask_address(wf_stream stream, wf_status (*ask)(wf_descriptor, wf_address *),
                             wf_address *address) {
    const wf_socket *socket = wf_socket_under(stream);
    if (!socket) return fail_for_no_socket(stream);

    wf_status status = ask(socket->io.descriptor, address);
    if (status == WF_OK) wf_address_unmap(address);
    return status;
}

wf_status wf_local_address(wf_stream stream, wf_address *address) {
    return in_context(ask_address(stream, wf_socket_system()->local_address, address),
                      "get the local address");
}

/* False if there is no memory. */
static bool remember_peer(wf_socket *socket, const wf_address *address) {
    if (!socket->known_peer) socket->known_peer = wf_alloc(WF_IP_ADDRESS_BYTES);
    if (socket->known_peer) memcpy(socket->known_peer, address, WF_IP_ADDRESS_BYTES);
    return socket->known_peer != NULL;
}

wf_status wf_stream_set_peer(wf_stream stream, const wf_address *address) {
    wf_socket *socket = wf_socket_under(stream);
    if (!socket) return in_context(fail_for_no_socket(stream), "set the peer's address");
    if (!wf_family_is_ip(address->family))
        return wf_fail(WF_INVALID, "set the peer's address: it is not an IP address");

    if (remember_peer(socket, address)) return WF_OK;
    return wf_fail(WF_NO_MEMORY, "set the peer's address: out of memory");
}

wf_status wf_peer_address(wf_stream stream, wf_address *address) {
    wf_socket *socket = wf_socket_under(stream);
    if (socket && socket->known_peer) {
        *address = (wf_address){0};
        memcpy(address, socket->known_peer, WF_IP_ADDRESS_BYTES);
        return WF_OK;
    }

    /* Whoever asks once is likely to ask for each request. */
    wf_status status = ask_address(stream, wf_socket_system()->peer_address, address);
    if (socket && status == WF_OK && wf_family_is_ip(address->family))
        remember_peer(socket, address);
    return in_context(status, "get the peer's address");
}

static wf_status reconfigure(wf_descriptor descriptor, const wf_socket_options *options) {
    static const wf_socket_options defaults;

    wf_address address;
    wf_status status = wf_socket_system()->local_address(descriptor, &address);
    if (status != WF_OK) return status;

    return configure(descriptor, address.family, options ? options : &defaults);
}

wf_status wf_stream_set_options(wf_stream stream, const wf_socket_options *options) {
    const wf_socket *socket = wf_socket_under(stream);
    return in_context(socket ? reconfigure(socket->io.descriptor, options)
                             : fail_for_no_socket(stream),
                      "set socket options");
}

/* ---- Adopting ---- */

wf_status wf_socket_adopt(wf_descriptor descriptor, bool listening,
                          const wf_socket_options *options) {
    wf_status status = wf_socket_system()->adopt(descriptor, listening);
    return status == WF_OK ? reconfigure(descriptor, options) : status;
}

wf_status wf_socket_adoption_result(wf_status status, wf_descriptor descriptor) {
    if (status == WF_OK) return WF_OK;
    return wf_fail(status, "adopt descriptor %lld: %s", (long long)descriptor, wf_message(status));
}

wf_status wf_stream_adopt(wf_descriptor descriptor, wf_stream *stream) {
    wf_status status = wf_socket_adopt(descriptor, false, NULL);
    if (status == WF_OK) status = wf_descriptor_stream(descriptor, stream);
    return wf_socket_adoption_result(status, descriptor);
}
