/* A connection's wait for its next request. */
#ifndef WF_SERVER_IDLE_H
#define WF_SERVER_IDLE_H

#include "server/service.h"

/* Ready when `peer` is readable. WF_TIMED_OUT once it has been quiet for too long, which is not
 * long at all while the server drains. Await it at once. */
WF_MUST_USE wf_op wf_await_first_request(wf_http_service *service, wf_stream peer);
WF_MUST_USE wf_op wf_await_next_request(wf_http_service *service, wf_stream peer);

/* Begins the drain, and cuts those waits short. */
void wf_service_drain(wf_http_service *service);

#endif
