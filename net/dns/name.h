/* Domain names as text. */
#ifndef WF_DNS_NAME_H
#define WF_DNS_NAME_H

#include <weft/dns.h>

/* Copies `text` to `name` in lower case. Returns NULL, or why it is not a name. */
const char *wf_name_normalize(wf_bytes text, char name[WF_NAME_SIZE]);

/* Drops the final dot of `name`, if it has one. */
void wf_name_drop_dot(char *name);

/* Whether a name in lower case is "localhost" or under it (RFC 6761). */
bool wf_name_is_localhost(const char *name);

#endif
