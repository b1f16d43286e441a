/* Acting on what another worker owns, and spawning into its tasks. */
#include "task/errand.h"

#include <stdlib.h>

#include <weft/memory.h>

#include "task/operation.h"

typedef struct errand {
    wf_mail mail;
    wf_handle target;
    void (*act)(wf_handle target);

    /* For a spawn. */
    const wf_task_type *type;
    bool is_scope, is_shielded;
    char frame[];
} errand;

static void run_act(wf_mail *mail) {
    errand *self = WF_CONTAINER_OF(mail, errand, mail);
    self->act(self->target);
    free(self);
}

wf_status wf_errand_send(wf_worker *worker, wf_handle target, void (*act)(wf_handle target)) {
    errand *self = wf_alloc_shared(sizeof *self);
    if (!self) return WF_NO_MEMORY;

    *self = (errand){.mail.deliver = run_act, .target = target, .act = act};
    wf_mailbox_post(worker->runtime->workers[target.worker], &self->mail);
    return WF_OK;
}

static void run_spawn(wf_mail *mail) {
    errand *self = WF_CONTAINER_OF(mail, errand, mail);
    wf_worker *worker = wf_this_worker;

    wf_task_node *task =
        wf_task_copy(worker, worker->task, self->type, self->frame, self->is_scope);
    if (task && self->is_shielded) task->node.flags |= WF_FLAG_SHIELDED;
    wf_spawn_in((wf_task){self->target},
                task ? wf_op_of(worker, &task->node) : wf_op_constant(WF_NO_MEMORY));
    free(self);
}

wf_status wf_errand_spawn(wf_worker *worker, wf_task parent, wf_op call) {
    wf_task_node *task = wf_op_take_call(worker, call, "a spawn on another worker");
    if (task && task->resources) wf_panic("a resource cannot go to another worker");

    errand *self = task ? wf_alloc_shared(sizeof *self + task->node.type->frame_size) : NULL;
    if (self) {
        *self = (errand){.mail.deliver = run_spawn,
                         .target = parent.handle,
                         .type = task->node.type,
                         .is_scope = wf_task_is_scope(task),
                         .is_shielded = wf_task_has(task, WF_FLAG_SHIELDED)};
        memcpy(self->frame, wf_task_frame(task), self->type->frame_size);
        wf_mailbox_post(worker->runtime->workers[parent.handle.worker], &self->mail);
    }

    wf_discard(call);
    return self ? WF_OK : WF_NO_MEMORY;
}
