/* The primitive behind a condition. */
#include "message/condition.h"

typedef struct condition_wait {
    wf_waiter waiter;
    wf_link *waiters;
    wf_condition *check;
    const void *subject;
} condition_wait;

static wf_status commit_condition(void *state) {
    const condition_wait *wait = state;
    return wait->check(wait->subject);
}

static void arm_condition(void *state) {
    condition_wait *wait = state;
    wf_list_append(wait->waiters, &wait->waiter.link);
}

wf_op wf_await_condition(wf_link *waiters, wf_condition *check, const void *subject) {
    static const wf_op_kind kind = {
        .name = "condition",
        .commit = commit_condition,
        .arm = arm_condition,
        .withdraw = wf_waiter_withdraw,
    };

    wf_op op;
    condition_wait *wait = wf_op_make(&kind, sizeof *wait, &op);
    if (wait) *wait = (condition_wait){.waiters = waiters, .check = check, .subject = subject};
    return op;
}

void wf_conditions_notify(wf_link *waiters) {
    WF_LIST_EACH (link, waiters) {
        condition_wait *wait = WF_CONTAINER_OF(link, condition_wait, waiter.link);
        if (commit_condition(wait) != WF_PENDING) wf_op_wake(wait);
    }
}
