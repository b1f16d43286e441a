/* Sending a request: a short one at once, and a long one while its response is awaited. */
#ifndef WF_CLIENT_UPLOAD_H
#define WF_CLIENT_UPLOAD_H

#include "client/response.h"

/* Sends the head on the transfer that has begun, and the body or its start. */
wf_status wf_upload_start(wf_response *response);

/* Gives up what is left of the body. */
void wf_upload_stop(wf_response *response);

static inline bool wf_upload_is_under_way(const wf_response *response) {
    return response->upload.task.handle.node != NULL;
}

#endif
