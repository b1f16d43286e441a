/* The process's limit on descriptors, and the reserve that accepting leaves of it.
 *
 * Connections must not take the last descriptors, since those that were admitted need some for
 * their files and upstreams. Nothing is counted: a new descriptor gets the lowest free number, so
 * it is enough to give no connection one of the highest. That takes a look before each accept,
 * which only a process that has come near its limit pays for. Any thread may call these. */
#ifndef WF_IO_DESCRIPTOR_LIMIT_H
#define WF_IO_DESCRIPTOR_LIMIT_H

#include <stdbool.h>

/* For each new listener. The first call raises the soft limit. */
void wf_descriptors_expect_connections(void);

/* For each connection that is accepted. */
void wf_descriptors_note_accepted(int connection);

/* Whether a burst of connections could reach the reserve, so that they have to be accepted one at
 * a time. Once true it stays so: a low number shows only that one descriptor was free. */
bool wf_descriptors_are_scarce(void);

/* Whether the next connection would get a descriptor of the reserve. */
bool wf_descriptors_only_reserve_is_left(int listener);

#endif
