/* The handler task `echo`, which sends a request's body back as it arrives. It is in a header since
 * the soak's server has it too, and does not link the tests' support. */
#ifndef WF_TESTS_ECHO_TASK_H
#define WF_TESTS_ECHO_TASK_H

#include <weft/http.h>

WF_TASK(echo, {
    wf_request *request;
    wf_stream from, to;
}) {
    WF_TRY(wf_body_stream(self->request, &self->from));
    WF_TRY(wf_reply_stream(self->request, 200, wf_body_length(self->request), &self->to));
    WF_TRY(wf_copy(self->from, self->to, WF_NO_LIMIT, NULL));
}
WF_END;

#endif
