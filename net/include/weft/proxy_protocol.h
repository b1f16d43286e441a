/* HAProxy's PROXY protocol: a header, before all else on a connection, that names its client. */
#ifndef WF_PROXY_PROTOCOL_H
#define WF_PROXY_PROTOCOL_H

#include <weft/address.h>
#include <weft/stream.h>

WF_PUBLIC_BEGIN

/* Reads a header of version 1 or 2, and has wf_peer_address() give its client from then on. One
 * that names none, as a health check's does, changes nothing. What follows stays in the stream.
 * WF_PROTOCOL if there is no such header. Anyone can send one: check the peer first. */
WF_MUST_USE wf_op wf_read_proxy_header(wf_stream stream);

/* Enough of any header for wf_proxy_header_parse() to decide. */
#define WF_PROXY_HEADER_PREFIX 107

/* The same with no IO. `*size` is the header's whole length, which may be more than `start` has.
 * `*client` has WF_FAMILY_NONE if none is named. WF_WOULD_BLOCK if `start` is too short to tell. */
wf_status wf_proxy_header_parse(wf_bytes start, size_t *size, wf_address *client);

WF_PUBLIC_END

#endif
