/* Serves HTTP/2 on a connection, for the rest of its life. */
#ifndef WF_SERVER_H2_CONNECTION_H
#define WF_SERVER_H2_CONNECTION_H

#include "server/service.h"

/* Gives WF_CLOSED if the connection is to be closed, and any other failure if it is to be aborted.
 * Over TLS the client's preface is still to be read; in cleartext, it is what told the versions
 * apart, and has been. */
WF_MUST_USE wf_op wf_h2_serve(wf_http_service *service, wf_stream peer);

#endif
