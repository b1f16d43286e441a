/* Checking and copying a request. A failure has the bare cause as its message. */
#ifndef WF_CLIENT_REQUEST_H
#define WF_CLIENT_REQUEST_H

#include "client/response.h"

wf_status wf_client_request_copy(wf_response *response, const wf_client_request *request);

/* Aims the request at `url`, whose credentials it uses unless it has some already. */
wf_status wf_client_request_aim(wf_response *response, const wf_url *url);

/* The head to give an engine. */
wf_request_head wf_client_request_head(const wf_response *response);

/* Whether sending it twice does no more than sending it once (RFC 9110 section 9.2.2). */
bool wf_client_request_is_idempotent(const wf_response *response);

#endif
