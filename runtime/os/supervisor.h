/* What supervision needs from the system. A failure has the bare cause as its wf_message(). */
#ifndef WF_OS_SUPERVISOR_H
#define WF_OS_SUPERVISOR_H

#include <weft/supervision.h>

/* Sends `state` to the socket that NOTIFY_SOCKET names as `name`. */
wf_status wf_os_notify(const char *name, const char *state);

/* ---- In the old process ---- */

/* Copies a listener's descriptor for wf_os_start_successor(). The caller closes the copy. */
wf_status wf_os_copy_listener(wf_descriptor listener, wf_descriptor *copy);

/* A job: starts the successor, and blocks until it is ready, has ended, or the job is cancelled. */
wf_status wf_os_start_successor(const char *const *arguments, const wf_descriptor *listeners,
                                size_t count, int64_t *id);

/* ---- In the new one ---- */

/* Takes the handed socket that is bound to `address`, where port 0 stands for any. */
bool wf_os_take_handed_listener(const wf_address *address, wf_descriptor *listener);

/* Tells the predecessor, if one waits, to go; and closes the sockets that were not taken. */
void wf_os_release_predecessor(void);

#endif
