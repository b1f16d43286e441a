/* Socket calls that are tried once and never wait, for drivers that learn of readiness.
 *
 * Each gives a result (see lanes.h), which is -EAGAIN if the socket is not ready. */
#ifndef WF_IO_ATTEMPTS_H
#define WF_IO_ATTEMPTS_H

#include "io/lanes.h"

#define WF_DATAGRAMS_PER_ATTEMPT 16

typedef struct wf_attempts {
    /* Passes over connections that failed while they waited. */
    intptr_t (*accept)(wf_descriptor descriptor);
    intptr_t (*receive)(wf_descriptor descriptor, char *bytes, size_t size);
    intptr_t (*send)(wf_descriptor descriptor, const wf_buffer *buffers);

    /* Both give a count of buffers. Receiving fewer than WF_DATAGRAMS_PER_ATTEMPT means that no
     * more were there, unless the poller says to read on. */
    intptr_t (*receive_datagrams)(wf_descriptor descriptor, wf_buffer **datagrams);
    intptr_t (*send_datagrams)(wf_descriptor descriptor, const wf_buffer *datagrams);

    /* After -EAGAIN from the first, the second has the outcome once the socket is writable. */
    intptr_t (*connect)(wf_descriptor descriptor, const wf_address *address);
    intptr_t (*connected)(wf_descriptor descriptor);

    /* 0 if a call in that direction would not have to wait. */
    intptr_t (*check)(wf_descriptor descriptor, wf_direction direction);

    void (*half_close)(wf_descriptor descriptor);

    /* Has the coming close reset the connection. */
    void (*abort)(wf_descriptor descriptor);
} wf_attempts;

/* Whether a command has events until it is cancelled or fails. */
static inline bool wf_action_goes_on(uint8_t action) {
    return action == WF_IO_RECEIVE || action == WF_IO_ACCEPT || action == WF_IO_RECEIVE_DATAGRAMS;
}

typedef enum wf_attempt_outcome {
    WF_ATTEMPT_BLOCKED, /* nothing was there */
    WF_ATTEMPT_SHORT,   /* it took less than it had room for */
    WF_ATTEMPT_FULL,    /* more may be there */

    /* These free the lane. */
    WF_ATTEMPT_ENDED, /* the peer has finished */
    WF_ATTEMPT_FAILED
} wf_attempt_outcome;

/* One step of such a command, in a batch that has room. Unless it is blocked, it adds an event. */
wf_attempt_outcome wf_attempt_inbound(const wf_attempts *attempts, wf_laned_socket *socket,
                                      wf_batch *batch);

#endif
