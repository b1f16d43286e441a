/* Making a new connection to an origin. */
#ifndef WF_CLIENT_DIAL_H
#define WF_CLIENT_DIAL_H

#include "client/pool.h"

/* Connects, and for https shakes hands offering `alpn`, which must outlast the wait. The waiting
 * task owns the stream. */
WF_MUST_USE wf_op wf_dial_origin(wf_origin *origin, const char *alpn, wf_stream *connection);

#endif
