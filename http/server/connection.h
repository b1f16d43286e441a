/* A connection's task. */
#ifndef WF_SERVER_CONNECTION_H
#define WF_SERVER_CONNECTION_H

#include "server/service.h"

/* Spawns a child of this task to serve `peer`, and gives it the stream. */
void wf_spawn_connection(wf_http_service *service, wf_stream peer);

#endif
