/* Finding a request's client in the headers that proxies add. */
#ifndef WF_MESSAGE_FORWARDED_H
#define WF_MESSAGE_FORWARDED_H

#include <weft/http_message.h>
#include <weft/networks.h>

typedef struct wf_traced_client {
    wf_address address; /* WF_FAMILY_NONE if a proxy gave something else, such as "unknown" */
    bool is_secure;
} wf_traced_client;

/* `client` starts as the peer. While it is one of `proxies`, it is replaced by the one before it in
 * Forwarded (RFC 7239) if `is_standard`, and otherwise in X-Forwarded-For and X-Forwarded-Proto. */
void wf_trace_client(wf_fields fields, const wf_networks *proxies, bool is_standard,
                     wf_traced_client *client);

#endif
