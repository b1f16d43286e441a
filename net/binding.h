/* How long to go on trying an address that is in use.
 *
 * It may be about to come free: the kernel holds the socket of a process that was just killed for a
 * moment longer, as does the driver one that this process has just closed. */
#ifndef WF_BINDING_H
#define WF_BINDING_H

#include <weft/clock.h>

#define WF_BIND_RETRY_INTERVAL WF_MILLIS(10)
#define WF_BIND_RETRIES 30

#endif
