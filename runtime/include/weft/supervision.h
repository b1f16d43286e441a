/* Running under a supervisor: telling it how the program is, and restarting without a gap. */
#ifndef WF_SUPERVISION_H
#define WF_SUPERVISION_H

#include <weft/socket.h>

WF_PUBLIC_BEGIN

/* How many listeners a restart can hand over. */
#define WF_MOST_HANDED_LISTENERS 32

/* Sends systemd a state, such as "STATUS=warming the cache" or "WATCHDOG=1". Without NOTIFY_SOCKET,
 * or in a simulation, it does nothing. A run that handles signals sends STOPPING=1 by itself. */
wf_status wf_notify(const char *state);

/* Says that the program now serves: to systemd, and to a process that waits in wf_restart(). Open
 * every listener first, since those that were handed over and not asked for are closed. A failure
 * is logged. wf_http_serve() calls it. */
void wf_notify_ready(void);

/* Starts the program `arguments`, a list that ends in NULL, as this one's successor. There,
 * wf_listen() on the address of one of `listeners` gives that same socket, so no client is refused.
 * Once the successor has called wf_notify_ready(), this begins a shutdown and succeeds.
 *
 * If the successor ends first, or the wait is cancelled, it is killed and this process goes on as
 * it was. The arguments are copied. WF_BUSY during a shutdown or another restart; WF_UNSUPPORTED on
 * Windows and in a simulation. */
WF_MUST_USE wf_op wf_restart(const char *const *arguments, const wf_listener *listeners,
                             size_t count);

/* From now until the run ends, SIGUSR2 does wf_restart(), allows it a minute, and logs a failure.
 * `arguments` must last as long, as main()'s do. WF_UNSUPPORTED on a system without that signal. */
wf_status wf_restart_on_signal(const char *const *arguments, const wf_listener *listeners,
                               size_t count);

/* Whether the shutdown is that of a restart: another process is serving on the listeners. */
bool wf_has_successor(void);

WF_PUBLIC_END

#endif
