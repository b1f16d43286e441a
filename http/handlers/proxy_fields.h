/* Which fields cross the proxy, and which it adds. */
#ifndef WF_HANDLERS_PROXY_FIELDS_H
#define WF_HANDLERS_PROXY_FIELDS_H

#include <weft/http_proxy.h>

/* The headers for the upstream, in the request's memory; NULL if there is none. */
const wf_client_header *wf_proxy_request_headers(wf_request *request, bool keeps_host);

/* The request's trailers for the upstream. It suits a wf_client_request's `trailers`. */
wf_fields wf_proxy_request_trailers(void *request);

/* The protocol that the client offers to switch to, if that can be passed on; or NULL. */
const char *wf_proxy_upgrade_offer(wf_request *request);

/* Put the upstream's fields on the reply. */
void wf_proxy_reply_headers(wf_request *request, const wf_response *response);
void wf_proxy_reply_trailers(wf_request *request, const wf_response *response);

#endif
