/* A transfer over HTTP/2: one stream of a shared connection. */
#ifndef WF_CLIENT_H2_TRANSFER_H
#define WF_CLIENT_H2_TRANSFER_H

#include "client/h2_connection.h"

/* Reserves a stream, which opens when the head is sent. */
wf_status wf_h2_transfer_begin(wf_transfer *transfer, wf_h2_connection *connection);

#endif
