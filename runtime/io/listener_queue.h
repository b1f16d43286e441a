/* The connections that a listener has accepted, and which workers are to take them.
 *
 * A worker is not given a certain connection but a *ticket*, good for the oldest. Tickets go to the
 * least loaded of the workers that are waiting or are *expected*: those that were here a moment
 * ago, and so are most likely on their way round a listening loop. That keeps a burst from going to
 * whichever worker returns first. A worker that stays away loses its tickets.
 *
 * The listener's lock guards all of it. */
#ifndef WF_IO_LISTENER_QUEUE_H
#define WF_IO_LISTENER_QUEUE_H

#include "task/worker.h"

/* How long a worker is expected. */
#define WF_LISTENER_PATIENCE WF_MILLIS(25)

typedef struct wf_listener_desk {
    wf_link waiters;
    size_t tickets;
    wf_time expected_until;
    const _Atomic size_t *load;
} wf_listener_desk;

typedef struct wf_listener_queue {
    wf_descriptor *ring;
    size_t capacity, front, count;
    size_t tickets;          /* of all desks */
    wf_listener_desk *desks; /* one for each worker */
    int desk_count;
    int latest; /* the desk that got the last ticket, so that equals take turns */
} wf_listener_queue;

/* These two give false if there is no memory. */
bool wf_listener_queue_init(wf_listener_queue *queue, const wf_runtime *runtime);
bool wf_listener_queue_push(wf_listener_queue *queue, wf_descriptor connection);

/* Gives `worker` a connection if it has a ticket, or can get one. */
bool wf_listener_queue_take(wf_listener_queue *queue, int worker, wf_descriptor *connection);

/* Has `waiter` woken when `worker` gets a ticket. */
void wf_listener_queue_wait(wf_listener_queue *queue, int worker, wf_waiter *waiter);

/* Passes the tickets of workers that are no longer expected to the others. */
void wf_listener_queue_reassign(wf_listener_queue *queue);

void wf_listener_queue_wake_all(wf_listener_queue *queue);

/* Closes the connections that are left. */
void wf_listener_queue_destroy(wf_listener_queue *queue, const wf_io_system *system);

#endif
