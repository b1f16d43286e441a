/* Pacing: a worker's handshakes share its time with the connections that are established.
 *
 * A step of a handshake costs as much as a hundred requests, and a batch of turns sends nothing
 * until it ends. So steps queue up, and each batch runs only as many as fit in an allowance. */
#ifndef WF_TLS_PACING_H
#define WF_TLS_PACING_H

#include <weft/operation.h>

/* Waits for its turn, and then gives the status of step(context). */
WF_MUST_USE wf_op wf_tls_paced(wf_status (*step)(void *context), void *context);

#endif
