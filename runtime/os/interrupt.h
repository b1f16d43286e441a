/* The request to stop that comes from outside the process: SIGINT and SIGTERM. */
#ifndef WF_OS_INTERRUPT_H
#define WF_OS_INTERRUPT_H

#include <stdbool.h>

/* Has the first request call notify(context), possibly in a signal handler, and the second end the
 * process. False if somebody else is catching them already. */
bool wf_interrupt_catch(void (*notify)(void *context), void *context);

/* Puts back the earlier handlers. `notify` is not running once this returns. */
void wf_interrupt_release(void);

#endif
