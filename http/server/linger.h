/* The end of a connection whose client may be sending still. */
#ifndef WF_SERVER_LINGER_H
#define WF_SERVER_LINGER_H

#include <weft/stream.h>

/* How much is read from a client only to be dropped. */
enum {
    WF_MAX_DROPPED_BYTES = 64 * 1024 * 1024
};

/* Half-closes `peer`, and reads until the client has finished, within bounds. Closing over unread
 * input would reset the connection, which can destroy a reply that the client has yet to read (RFC
 * 9112 section 9.6). Whatever the status, the connection can then be closed. */
WF_MUST_USE wf_op wf_linger(wf_stream peer);

#endif
