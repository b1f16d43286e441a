/* Following redirects. */
#ifndef WF_CLIENT_REDIRECT_H
#define WF_CLIENT_REDIRECT_H

#include "client/response.h"

/* Whether the head that has arrived is a redirect that the call should, and can, follow. */
bool wf_redirect_is_due(const wf_response *response);

/* Leaves the transfer, and makes the request the one that the redirect asks for. */
wf_status wf_redirect_follow(wf_response *response);

#endif
