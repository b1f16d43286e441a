/* The server's automatic answers, and the steps that adapt a route's handler. */
#include "server/builtin_handlers.h"

#include <weft/http_middleware.h>
#include <weft/http_reply.h>

#include "server/exchange.h"

wf_status wf_start_task_handler(wf_request *request) {
    const wf_chain_step *step = request->chain.step;
    char *frame = wf_request_alloc(request, step->task->frame_size);
    if (!frame) return WF_NO_MEMORY;

    memcpy(frame + step->request_offset, &request, sizeof(wf_request *));
    request->chain.task = step->task;
    request->chain.frame = frame;
    return WF_OK;
}

WF_TASK(read_body_and_pass, { wf_request *request; }) {
    WF_TRY(wf_read_body(self->request, NULL));
    WF_RETURN(wf_pass(self->request));
}
WF_END;

wf_status wf_read_body_and_pass(wf_request *request) {
    wf_status status = wf_gather_body(request);
    if (status != WF_WOULD_BLOCK) return status == WF_OK ? wf_pass(request) : status;

    return wf_continue(request, read_body_and_pass, .request = request);
}

static bool method_is(const wf_request *request, const char *method) {
    return strcmp(wf_method(request), method) == 0;
}

wf_status wf_answer_not_found(wf_request *request) {
    return wf_reply_with_reason(request, 404, NULL);
}

wf_status wf_answer_unrouted(wf_request *request) {
    if (method_is(request, "CONNECT")) return wf_reply_with_reason(request, 501, "no tunnels here");
    if (strcmp(wf_target(request), "*") == 0) return wf_reply(request, 204, (wf_bytes){0});

    return wf_answer_not_found(request);
}

wf_status wf_answer_other_method(wf_request *request) {
    const char *allowed =
        wf_router_allowed(request->service->router, request->head.target, &request->arena);
    if (!allowed) return wf_request_out_of_memory(request);

    wf_set_header(request, "Allow", allowed);
    if (method_is(request, "OPTIONS")) return wf_reply(request, 204, (wf_bytes){0});

    return wf_reply_with_reason(request, 405, NULL);
}

wf_status wf_answer_malformed_path(wf_request *request) {
    return wf_reply_with_reason(request, 400, "the path has a bad % escape, a %00 or a .. segment");
}
