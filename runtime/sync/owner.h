/* The owner: the one object behind groups, roots and tokens.
 *
 * A member is a guard over its operation, with a seat in its owner, and one in that owner's root.
 * Only a member's own worker can cancel it. So an owner keeps its seats by worker: cancelling dooms
 * them all in one step, under the lock, and each worker then sweeps its own: the caller's at once,
 * the others by mail. A root and its groups share one lock. */
#ifndef WF_SYNC_OWNER_H
#define WF_SYNC_OWNER_H

#include <weft/primitive.h>
#include <weft/resource.h>

#include "task/node.h"

typedef struct wf_owner wf_owner;

typedef enum wf_owner_policy {
    WF_OWNER_GROUP,
    WF_OWNER_ROOT,
    WF_OWNER_TOKEN /* cancelling closes it, and those that it refuses count as cancelled */
} wf_owner_policy;

/* Makes a resource of the running task. `root` may refer to nothing. */
wf_status wf_owner_open(wf_owner_policy policy, wf_handle root, wf_handle *handle);

/* These take the resource's handle, and work on any thread. A stale one is a closed owner. */
void wf_owner_cancel(wf_handle handle);
size_t wf_owner_count(wf_handle handle);

/* Sleeps until it is closed, for at most `limit`, and says whether it is. */
bool wf_owner_wait_closed(wf_handle handle, wf_duration limit);

/* Makes the guard that has `op` be a member. */
WF_MUST_USE wf_op wf_owner_enrol(wf_handle handle, wf_owner_policy policy, wf_op op);

/* The same for an operation that its maker may start and leave alone. */
WF_MUST_USE wf_op wf_owner_adopt(wf_handle handle, wf_owner_policy policy, wf_op op);

/* A cancelled call has ended. Members that it was the last to keep running leave, awaited or not.
 */
void wf_owner_note_stop(const wf_node *call);

typedef enum wf_owner_event {
    WF_OWNER_EMPTY,
    WF_OWNER_CLOSED,
    WF_OWNER_JOINED /* starting the wait cancels the members; the event is that they have stopped */
} wf_owner_event;

WF_MUST_USE wf_op wf_owner_await(wf_handle handle, wf_owner_event event);

/* Whether `node` is the guard of a group's member, or a wait for a group. */
bool wf_owner_is_group_operation(const wf_node *node);

#endif
