/* Catching any one signal. The caller keeps these calls from overlapping. */
#ifndef WF_OS_HANDLER_H
#define WF_OS_HANDLER_H

#include <weft/status.h>

/* Has `handler` called for the signal, which is not yet caught this way, until it is released. A
 * failure has the bare cause as its wf_message(). */
wf_status wf_handler_install(int number, void (*handler)(int number));

/* Puts back how it was handled before. */
void wf_handler_remove(int number);

#endif
