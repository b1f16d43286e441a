/* The relay, and wf_all(), which is a scope of relays. */
#include "task/relay.h"

#include "task/cancel.h"
#include "task/operation.h"
#include "task/spawn.h"

WF_TASK(await, {
    wf_op op;
    wf_status *result;
}) {
    wf_status status;
    WF_AWAIT(status, self->op);

    if (self->result) *self->result = status;
    WF_RETURN(status);
}
WF_END;

wf_task_node *wf_relay_make(wf_worker *worker, wf_node *node, wf_status *result) {
    const await_frame frame = {wf_op_of(worker, node), result};
    wf_task_node *relay = wf_task_make(worker, worker->task, &await_task, &frame);
    if (!relay) {
        wf_discard_node(worker, worker->task, node);
        return NULL;
    }

    relay->node.flags |= WF_FLAG_RELAYS | (node->flags & WF_FLAG_SHIELDED);
    wf_node_move(&relay->node, node);
    return relay;
}

/* A relay that ends at once is reaped at once, so the next is looked up beforehand. One that closes
 * a resource of the scope spawns a child after the parts. */
static void start_parts(wf_worker *worker) {
    wf_task_node *scope = worker->task;

    for (wf_node *part = scope->node.children, *next; part; part = next) {
        if (part->flags & WF_FLAG_SPAWNED) break;

        next = part->next;
        wf_spawn_start(worker, (wf_task_node *)part, true);
    }
}

WF_TASK(all, {}) {
    start_parts(wf_this_worker);
}
WF_END;

wf_op wf_all_of(wf_status *results, const wf_op *parts, size_t count) {
    wf_worker *worker = wf_worker_required();
    wf_check_output(results);

    wf_task_node *scope = wf_task_copy(worker, worker->task, &all_task, WF_FRAME(all), true);
    if (scope) scope->node.flags |= WF_FLAG_RELAYS;

    for (size_t index = 0; index < count; index++) {
        wf_status *result = results ? &results[index] : NULL;
        if (result) *result = WF_CANCELLED;

        wf_node *part = wf_op_take(worker, parts[index]);
        wf_task_node *relay = part ? wf_relay_make(worker, part, result) : NULL;

        if (relay && scope) {
            wf_node_move(&scope->node, &relay->node);
        } else if (relay || scope) {
            wf_discard_node(worker, worker->task, relay ? &relay->node : &scope->node);
            scope = NULL;
        }
    }
    return scope ? wf_op_of(worker, &scope->node) : wf_op_constant(WF_NO_MEMORY);
}
