/* Connecting by name. Arguments are copied, `options` may be NULL, and the waiting task owns the
 * stream. Put a deadline on it with wf_within(): the system's own is about two minutes. */
#ifndef WF_CONNECT_H
#define WF_CONNECT_H

#include <weft/socket.h>

WF_PUBLIC_BEGIN

/* Connects to "NAME:PORT", or to an address as wf_address_parse() reads it.
 *
 * A name is looked up with wf_lookup(), and its addresses are tried as RFC 8305 (Happy Eyeballs)
 * says: the next attempt starts when one fails or 250 ms have passed, the earlier ones keep
 * running, and the first to connect wins. If all fail, the message lists each with its cause. */
WF_MUST_USE wf_op wf_connect(const char *address, const wf_socket_options *options,
                             wf_stream *stream);

/* The same for a name or a bare IP address, such as the host of a URL without its brackets. */
WF_MUST_USE wf_op wf_connect_host(wf_bytes host, uint16_t port, const wf_socket_options *options,
                                  wf_stream *stream);

WF_PUBLIC_END

#endif
