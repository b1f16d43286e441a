/* Exchanges over HTTP/2: one for each stream, from its head until its handlers have ended. */
#ifndef WF_SERVER_H2_EXCHANGE_H
#define WF_SERVER_H2_EXCHANGE_H

#include "h2/pump.h"
#include "server/service.h"

/* Those of one connection. */
typedef struct wf_h2_exchanges {
    wf_http_service *service;
    wf_h2_pump *pump;
    size_t count;
} wf_h2_exchanges;

/* Runs the handlers of the streams that have arrived; those that wait, in children of this task.
 *
 * A stream that was reset counts against the limit until its handlers have ended, although the
 * client cannot know that. So a stream beyond the limit is not refused: it waits for its place. */
void wf_h2_start_exchanges(wf_h2_exchanges *exchanges);

#endif
