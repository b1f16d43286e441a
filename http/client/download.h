/* Receiving the body of a response whose head has arrived. */
#ifndef WF_CLIENT_DOWNLOAD_H
#define WF_CLIENT_DOWNLOAD_H

#include "client/response.h"

/* Takes as much of the body as the call asked for. WF_WOULD_BLOCK if that needs a wait, and then
 * wf_download_rest() does it. */
wf_status wf_download_start(wf_response *response);
WF_MUST_USE wf_op wf_download_rest(wf_response *response);

/* Drops what has arrived of a body that nobody wants. If that is all, the connection is saved. */
void wf_download_skip(wf_response *response);

void wf_download_stop_watching(wf_response *response);

#endif
