/* Serves HTTP/1.1 on a connection that has become readable, until it is idle again. */
#ifndef WF_SERVER_H1_CONNECTION_H
#define WF_SERVER_H1_CONNECTION_H

#include "server/service.h"

/* WF_OK once the connection is idle; WF_CLOSED if it is to be closed; any other failure if it is to
 * be aborted. If that takes a wait it gives WF_PENDING, and `rest` is the operation that gives one
 * of those. With `may_switch`, HTTP/2's preface in place of the first request is read, and gives
 * WF_UNSUPPORTED. */
wf_status wf_h1_serve(wf_http_service *service, wf_stream peer, bool may_switch, wf_op *rest);

#endif
