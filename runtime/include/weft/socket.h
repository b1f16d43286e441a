/* Stream sockets and listeners, over whichever back end runs.
 *
 * Programs listen and connect through <weft/net.h>, which knows addresses as text. */
#ifndef WF_SOCKET_H
#define WF_SOCKET_H

#include <weft/address.h>
#include <weft/descriptor.h>
#include <weft/stream.h>

WF_PUBLIC_BEGIN

/* A shared resource: tasks on any worker may accept from it at once. */
typedef struct wf_listener {
    wf_handle handle;
} wf_listener;

/* The zero value, or NULL, is the default. A listener's connections inherit its options. */
typedef struct wf_socket_options {
    /* Lets TCP hold small writes back. By default TCP_NODELAY is set: a stream joins writes. */
    bool nagle;

    /* Probes a TCP peer after this much silence, in whole seconds. By default never. */
    wf_duration keep_alive;

    /* The kernel's buffers. By default it sizes them itself. */
    int send_buffer_bytes;
    int receive_buffer_bytes;

    /* Listeners: how many connections the kernel holds. By default as many as it allows. */
    int backlog;

    /* Listeners: keeps IPv4 clients away from "[::]", which by default serves both. */
    bool ipv6_only;
} wf_socket_options;

/* Waits for a connection, which the waiting task then owns. Where several workers wait, it goes to
 * the one that holds the fewest. A connection that fails, or a lack of descriptors, is no error:
 * the wait goes on. Once the listener is closed it gives WF_CLOSED. */
WF_MUST_USE wf_op wf_accept(wf_listener listener, wf_stream *stream);

/* Takes no more connections from the kernel: wf_accept() gives those that were taken, and then
 * WF_CLOSED. Closing a listener without this drops them. It must still be closed afterwards. */
void wf_listener_retire(wf_listener listener);

/* The address that is bound, with the port that was picked. */
wf_status wf_listener_address(wf_listener listener, wf_address *address);

/* The two ends of the socket under `stream`, through any layers; WF_UNSUPPORTED if it has none. An
 * IPv4 client of an IPv6 listener has an IPv4 address. */
wf_status wf_local_address(wf_stream stream, wf_address *address);
wf_status wf_peer_address(wf_stream stream, wf_address *address);

/* Has wf_peer_address() give `address`, which is an IP address: that of a proxy's client. */
wf_status wf_stream_set_peer(wf_stream stream, const wf_address *address);

/* Applies `options` to the socket under `stream`. A number that is zero is left as it is. */
wf_status wf_stream_set_options(wf_stream stream, const wf_socket_options *options);

/* Take over a connected, or a listening, stream socket that was made elsewhere, and make it
 * non-blocking and close-on-exec, with the default options. On failure the descriptor is still the
 * caller's. */
wf_status wf_stream_adopt(wf_descriptor descriptor, wf_stream *stream);
wf_status wf_listener_adopt(wf_descriptor descriptor, wf_listener *listener);

/* ---- What net builds on. A failure has the bare cause as its message. ---- */

/* Binds and listens. WF_WOULD_BLOCK means that the address is in use, but perhaps only by a
 * listener of this process that is still closing. */
wf_status wf_listener_open(const wf_address *address, const wf_socket_options *options,
                           wf_listener *listener);

/* Listens on the socket that systemd passed as `name`, or with "" on the first that it passed. */
wf_status wf_listener_inherit(const char *name, const wf_socket_options *options,
                              wf_listener *listener);

/* Connects to `address`; it and `options` are copied. */
WF_MUST_USE wf_op wf_socket_connect(const wf_address *address, const wf_socket_options *options,
                                    wf_stream *stream);

WF_PUBLIC_END

#endif
