/* What the primitives that wait on a stream share: a lease is held from `arm` to `withdraw`. */
#ifndef WF_STREAM_LEASE_H
#define WF_STREAM_LEASE_H

#include "stream/state.h"
#include "task/operation.h"

/* A place for one armed primitive, of a stream or a datagram socket. Taking it gives false if it is
 * occupied: `commit` has seen it free, but another part of the same wait may have taken it since.
 */
bool wf_lease_take(void **lease, void *wait);
void wf_lease_return(void **lease, const void *wait);

/* Wakes the holder, if there is one, and frees the place. */
void wf_lease_revoke(void **lease);

/* The first member of the state of a primitive that waits on a stream. `arm` cannot fail, so when
 * it must, it leaves a status in place of the handle and has the wait look again. */
typedef union wf_stream_wait {
    wf_stream stream;
    struct {
        struct wf_node *none;
        wf_status status;
    } refusal;
} wf_stream_wait;

/* Makes a primitive whose state, of `size` bytes, begins with a wait on `stream`. Its kind must
 * have no `cancel`. */
static inline void *wf_stream_wait_make(const wf_op_kind *kind, size_t size, wf_stream stream,
                                        wf_op *op) {
    wf_worker *worker = wf_worker_required();
    wf_stream_wait *wait =
        wf_op_has_spent(worker, size) ? wf_op_revive(worker, kind, op) : wf_op_make(kind, size, op);
    if (wait) wait->stream = stream;
    return wait;
}

/* For a `commit` that finds no stream: fails with WF_CLOSED, or with what `arm` left. */
wf_status wf_stream_wait_fail(const wf_stream_wait *wait, const char *action);

/* The `arm` and `withdraw` of the two leases, and of the one place to watch for a failure. */
void wf_read_lease_take(void *wait);
void wf_read_lease_return(void *wait);
void wf_write_lease_take(void *wait);
void wf_write_lease_return(void *wait);
void wf_watch_begin(void *wait);
void wf_watch_end(void *wait);

/* Wakes all three and takes their places back, for their handle is going stale. */
void wf_leases_revoke(wf_stream_state *stream);

#endif
