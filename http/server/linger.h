/* The end of a connection whose client may be sending still. */
#ifndef WF_SERVER_LINGER_H
#define WF_SERVER_LINGER_H

#include <weft/stream.h>

/* Half-closes `peer`, and reads until the client has finished, within bounds. Closing over unread
 * input would reset the connection, which can destroy a reply that the client has yet to read (RFC
 * 9112 section 9.6). Whatever the status, the connection can then be closed. */
WF_MUST_USE wf_op wf_linger(wf_stream peer);

#endif
