/* A wait for something that another task of the same worker brings about. */
#ifndef WF_MESSAGE_CONDITION_H
#define WF_MESSAGE_CONDITION_H

#include <weft/primitive.h>

/* WF_PENDING while it does not hold. */
typedef wf_status wf_condition(const void *subject);

/* Gives the status of check(subject), which is asked again whenever `waiters` are woken. That list
 * is touched only while the condition is pending. */
WF_MUST_USE wf_op wf_await_condition(wf_link *waiters, wf_condition *check, const void *subject);

/* Wakes only the waiters whose conditions have ceased to be pending. No check may act. */
void wf_conditions_notify(wf_link *waiters);

static inline wf_status wf_pending_unless(bool holds) {
    return holds ? WF_OK : WF_PENDING;
}

#endif
