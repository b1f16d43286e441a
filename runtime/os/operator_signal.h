/* Doing something each time that an operator sends SIGUSR1 or SIGUSR2. */
#ifndef WF_OS_OPERATOR_SIGNAL_H
#define WF_OS_OPERATOR_SIGNAL_H

#include <weft/operation.h>

/* Until the run ends, awaits answer(context) in this worker's service scope whenever the signal
 * SIGUSR`which` arrives. Its failure is logged as one to do `purpose`. */
wf_status wf_on_operator_signal(int which, const char *purpose,
                                wf_op (*answer)(const void *context), const void *context);

#endif
