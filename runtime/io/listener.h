/* A listener: one socket on the hub, and the connections that wait there for a worker.
 *
 * The listener's resource holds only a pointer to this, which the hub frees once the socket is
 * closed. The resource's lock guards the queue and the flags after it, and a thread that holds it
 * knows that the listener is not closed. The rest of what changes is the hub's alone. */
#ifndef WF_IO_LISTENER_H
#define WF_IO_LISTENER_H

#include "io/listener_queue.h"
#include "io/socket.h"

typedef struct wf_listener_state {
    /* These never change. */
    wf_handle handle;
    wf_worker *hub;
    wf_address address;
    bool is_shared; /* its socket came from elsewhere */
    bool made_file; /* the socket file is this listener's to remove */

    wf_listener_queue queue;
    bool resume_due; /* the hub has stopped accepting, and waits for `resume` */
    bool is_retiring;
    bool is_retired; /* nothing more will join the queue */

    wf_mail start, resume, retire, close;
    wf_timer patience; /* runs while connections wait for a worker */
    wf_timer backoff;
    wf_duration backoff_delay;
    wf_time next_warning;
    bool accepting;
    bool pausing;    /* the accept has been cancelled, and has yet to end */
    wf_io_socket io; /* last: the driver's bytes follow */
} wf_listener_state;

/* Locks a listener and gives its state; or NULL, once it is closed. `lock` is for
 * wf_resource_unlock(). */
wf_listener_state *wf_listener_lock(wf_handle handle, void **lock);

/* Has the hub start accepting on a listener that is otherwise filled in. */
void wf_listener_start(wf_listener_state *listener);

/* Under the lock, after a connection was taken: has the hub go on if it waited for room. */
void wf_listener_note_room(wf_listener_state *listener);

/* Under the lock: has the hub stop accepting for good. */
void wf_listener_begin_to_retire(wf_listener_state *listener);

/* Has the hub close the socket, and free the listener. */
void wf_listener_stop(wf_listener_state *listener);

/* Whether some listener of this process is stopped, but its socket not yet closed. */
bool wf_listeners_are_closing(void);

#endif
