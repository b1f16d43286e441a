/* The start of a connection to a server that speaks HTTPS. */
#ifndef WF_SERVER_HTTPS_H
#define WF_SERVER_HTTPS_H

#include "server/service.h"

/* Once `*peer` is readable: puts a TLS stream in its place. A failure has been
 * logged if it deserves to be. WF_CLOSED asks for a graceful close. */
WF_MUST_USE wf_op wf_https_begin(wf_http_service *service, wf_stream *peer);

/* Whether the handshake agreed on HTTP/2. */
bool wf_https_chose_http2(wf_stream peer);

#endif
