/* Groups, roots and tokens, as owners; and running a call within a group. */
#include "sync/group.h"

#include <weft/group.h>

#include "sync/owner.h"
#include "task/final.h"
#include "task/local.h"
#include "task/operation.h"

wf_status wf_root_open(wf_group *root) {
    return wf_owner_open(WF_OWNER_ROOT, WF_NO_ROOT.handle, &root->handle);
}

wf_status wf_group_open(wf_group root, wf_group *group) {
    return wf_owner_open(WF_OWNER_GROUP, root.handle, &group->handle);
}

wf_op wf_in_group(wf_group group, wf_op op) {
    return wf_owner_adopt(group.handle, WF_OWNER_GROUP, op);
}

size_t wf_group_count(wf_group group) {
    return wf_owner_count(group.handle);
}

void wf_group_cancel(wf_group group) {
    wf_owner_cancel(group.handle);
}

wf_op wf_group_cancel_and_join(wf_group group) {
    return wf_owner_await(group.handle, WF_OWNER_JOINED);
}

wf_op wf_group_empty(wf_group group) {
    return wf_owner_await(group.handle, WF_OWNER_EMPTY);
}

/* ---- Within a group ---- */

/* The key of the task-local value that points at the nearest group's handle. */
static const char current_key;

wf_group wf_current_group(void) {
    const wf_group *group = wf_local_get(&current_key);
    return group ? *group : WF_NO_ROOT;
}

/* The handle has memory of its own, since the group may be closed before the call ends. */
static wf_status give_fresh_group(wf_group root, wf_op call, wf_task_node *task) {
    wf_resource memory;
    wf_group *group = wf_arguments_alloc(sizeof *group, &memory);
    if (!group) return WF_NO_MEMORY;

    wf_give(call, memory);
    wf_status status = wf_group_open(root, group);
    if (status != WF_OK) return status;

    wf_give(call, *group);
    task->node.flags |= WF_FLAG_GROUPED;
    return wf_local_set_for(task, &current_key, group);
}

wf_op wf_within_group(wf_group root, wf_op call) {
    wf_task_node *task = wf_op_take_call(wf_worker_required(), call, "wf_within_group");
    wf_status status = task ? give_fresh_group(root, call, task) : WF_OK;
    if (status == WF_OK) return call;

    wf_discard(call);
    return wf_always(status);
}

void wf_group_inherit(wf_task_node *child) {
    const wf_node *node = &child->node;
    do {
        if (node->flags & WF_FLAG_SHIELDED) return;
        node = node->owner;
    } while (node->role != WF_ROLE_TASK);

    child->node.flags |= WF_FLAG_GROUPED;
}

/* A call does not count, as its own waits will; nor does what names a group already. */
static bool holds_a_member(const wf_node *node) {
    if (node->role == WF_ROLE_TASK || (node->flags & WF_FLAG_SHIELDED)) return false;
    if (wf_owner_is_group_operation(node)) return false;
    if (node->role == WF_ROLE_PRIMITIVE) return true;

    for (const wf_node *part = node->children; part; part = part->next)
        if (holds_a_member(part)) return true;
    return false;
}

wf_op wf_group_enrol_wait(wf_worker *worker, wf_op op) {
    /* Of the constants, only "never" waits for anything. */
    bool is_member = wf_op_is_constant(op) ? wf_op_constant_status(op) == WF_PENDING
                                           : holds_a_member(wf_op_take(worker, op));
    return is_member ? wf_owner_enrol(wf_current_group().handle, WF_OWNER_GROUP, op) : op;
}

/* ---- Tokens ---- */

wf_status wf_token_open(wf_token *token) {
    return wf_owner_open(WF_OWNER_TOKEN, WF_NO_ROOT.handle, &token->handle);
}

void wf_token_cancel(wf_token token) {
    wf_owner_cancel(token.handle);
}

bool wf_token_is_cancelled(wf_token token) {
    return wf_owner_wait_closed(token.handle, 0);
}

bool wf_token_wait(wf_token token, wf_duration limit) {
    if (wf_this_worker)
        wf_panic("wf_token_wait() would block a worker: await wf_token_cancelled()");
    return wf_owner_wait_closed(token.handle, limit);
}

wf_op wf_token_cancelled(wf_token token) {
    return wf_owner_await(token.handle, WF_OWNER_CLOSED);
}

wf_op wf_until(wf_token token, wf_op op) {
    return wf_owner_adopt(token.handle, WF_OWNER_TOKEN, op);
}
