/* A TLS server and a client that trusts it, for the tests of this layer and later ones. */
#ifndef WF_TESTS_TLS_ENDS_H
#define WF_TESTS_TLS_ENDS_H

#include <weft/tls.h>

#include "streams.h"

/* Set what differs from the default, and leave the rest zero. */
typedef struct tls_ends {
    wf_tls_server_options server_options; /* by default self-signed, for localhost */
    wf_tls_client_options client_options; /* by default it trusts that certificate */
    wf_tls_options accept_options, connect_options;
    const char *host; /* by default localhost */

    wf_tls_server server;
    wf_tls_client client;

    /* Of the latest handshake. */
    wf_stream at_server, at_client;
    wf_status server_status, client_status;
    char server_message[WF_MESSAGE_SIZE], client_message[WF_MESSAGE_SIZE];
} tls_ends;

/* Opens `server` and `client` for the running task. */
WF_MUST_USE wf_op open_tls_ends(tls_ends *ends);

/* Shakes hands over a new TCP connection, or over the two streams that `ends` holds. Either end's
 * failure is only noted. The waiting task owns the streams. */
WF_MUST_USE wf_op connect_tls_ends(tls_ends *ends);
WF_MUST_USE wf_op secure_tls_ends(tls_ends *ends);

/* Has both ends say goodbye, and closes them. */
WF_MUST_USE wf_op close_tls_ends(tls_ends *ends);

#endif
