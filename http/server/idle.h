/* A connection's wait for its next request. */
#ifndef WF_SERVER_IDLE_H
#define WF_SERVER_IDLE_H

#include <weft/primitive.h>

#include "server/service.h"

/* A timer that a drain brings forward, while it is in one of the service's lists. */
typedef struct wf_idle_timer {
    wf_link link;
    wf_timer timer;
} wf_idle_timer;

/* Stops a wf_idle_timer, and takes it out of its list. */
void wf_idle_timer_release(void *state);

/* Ready when `peer` is readable. WF_TIMED_OUT once it has been quiet for too long, which is not
 * long at all while the server drains. Await it at once. */
WF_MUST_USE wf_op wf_await_first_request(wf_http_service *service, wf_stream peer);
WF_MUST_USE wf_op wf_await_next_request(wf_http_service *service, wf_stream peer);

/* Begins the drain, and cuts those waits short. */
void wf_service_drain(wf_http_service *service);

#endif
