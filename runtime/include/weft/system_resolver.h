/* What the operating system knows of names. Programs use it through <weft/dns.h>. */
#ifndef WF_SYSTEM_RESOLVER_H
#define WF_SYSTEM_RESOLVER_H

#include <weft/address.h>
#include <weft/status.h>

WF_PUBLIC_BEGIN

/* Calls getaddrinfo(), which blocks: offload it. `*count` is the room on entry, and the number of
 * addresses on return. A failure has the bare cause as its message. */
wf_status wf_system_lookup(const char *name, wf_family family, wf_address *addresses,
                           size_t *count);

/* The path of the system's hosts file. */
const char *wf_system_hosts_file(void);

WF_PUBLIC_END

#endif
