/* Groups and cancellation tokens: ways to stop and drain work that cut across the tree of tasks.
 *
 * An operation is a *member* from when it is put in until it has stopped. A member that is
 * cancelled gives WF_CANCELLED, which ends its waiter too, unless that observes it with WF_RESULT.
 * Groups and tokens are resources that every worker may use. Closing one cancels its members, and
 * makes it refuse new ones. */
#ifndef WF_GROUP_H
#define WF_GROUP_H

#include <weft/clock.h>
#include <weft/resource.h>

WF_PUBLIC_BEGIN

/* A group, or a root. */
typedef struct wf_group {
    wf_handle handle;
} wf_group;

/* Opens a root, which this task owns: a group that also has the members of the groups under it. */
wf_status wf_root_open(wf_group *root);

/* Opens a group, which this task owns, under `root`. Closing the root closes it too, so one that is
 * closed already gives WF_CLOSED. With WF_NO_ROOT the group stands alone. */
wf_status wf_group_open(wf_group root, wf_group *group);

/* The zero value. */
#define WF_NO_ROOT ((wf_group){{NULL, 0, 0}})

/* Makes `op`, which has not started, a member, and gives its result. It counts at once, so one that
 * is spawned cannot be missed. If the group is closed, it does nothing and gives WF_CLOSED. */
WF_MUST_USE wf_op wf_in_group(wf_group group, wf_op op);

/* Runs `call` within a fresh group under `root`, and closes that when the call ends. Each primitive
 * that the call or its descendants wait for is a member, unless it is shielded or within a fresher
 * group. */
WF_MUST_USE wf_op wf_within_group(wf_group root, wf_op call);

/* The group of the nearest wf_within_group() around this task; outside any, WF_NO_ROOT. */
wf_group wf_current_group(void);

/* How many members it has, on all workers. A closed group has none. From any thread. */
size_t wf_group_count(wf_group group);

/* Cancels the members that it has now, and stays open. Primitives on this worker have let go of
 * their leases when it returns. */
void wf_group_cancel(wf_group group);

/* The same as an operation, which is ready when those members have stopped on every worker. */
WF_MUST_USE wf_op wf_group_cancel_and_join(wf_group group);

/* Ready once the group has had no members, if only for a moment. This wait is never a member. */
WF_MUST_USE wf_op wf_group_empty(wf_group group);

/* ---- Tokens ---- */

/* A group that is cancelled once and for good, and that other threads can watch while the run
 * lasts. A closed token counts as cancelled. */
typedef struct wf_token {
    wf_handle handle;
} wf_token;

/* Opens a token that this task owns. */
wf_status wf_token_open(wf_token *token);

/* These two work on any thread. */
void wf_token_cancel(wf_token token);
bool wf_token_is_cancelled(wf_token token);

/* For a job or a foreign thread: sleeps until the token is cancelled, for at most `limit`, and says
 * whether it was. On a worker it is a panic. */
bool wf_token_wait(wf_token token, wf_duration limit);

/* Ready, with success, once the token is cancelled. */
WF_MUST_USE wf_op wf_token_cancelled(wf_token token);

/* Gives the result of `op`; but once the token is cancelled, cancels it, or never starts it. */
WF_MUST_USE wf_op wf_until(wf_token token, wf_op op);

WF_PUBLIC_END

#endif
