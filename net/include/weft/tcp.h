/* Listening and connecting, over TCP and Unix sockets. See <weft/socket.h> for wf_accept(), the
 * options and the addresses of a connection. Arguments are copied, and `options` may be NULL. */
#ifndef WF_TCP_H
#define WF_TCP_H

#include <weft/socket.h>

WF_PUBLIC_BEGIN

/* Listens on `address`, and gives the listener to the waiting task. It is one of:
 *
 *     "127.0.0.1:80", "[::1]:80"   that address; port 0 picks a free one
 *     "localhost:80"               127.0.0.1
 *     ":80"                        every address, IPv6 included where the system has it
 *     "unix:PATH"                  a socket file, which replaces one that nobody listens on
 *     "systemd:", "systemd:NAME"   the first socket that systemd passed, or the one of that name
 *
 * An address that another listener holds is WF_ADDRESS_IN_USE. One that was just let go is not. */
WF_MUST_USE wf_op wf_listen(const char *address, const wf_socket_options *options,
                            wf_listener *listener);

/* Connects to `address`, and gives the stream to the waiting task. */
WF_MUST_USE wf_op wf_connect_to(const wf_address *address, const wf_socket_options *options,
                                wf_stream *stream);

WF_PUBLIC_END

#endif
