/* Records what went wrong with a request, for the exchange to answer or to log as it ends. */
#include "server/exchange.h"

static const wf_trouble no_memory = {WF_NO_MEMORY, 0, "out of memory"};

static const wf_trouble *record(wf_request *request, wf_trouble trouble) {
    wf_trouble *kept = wf_arena_alloc(&request->arena, sizeof *kept);
    trouble.message = wf_arena_copy(&request->arena, wf_string(trouble.message));
    if (!kept || !trouble.message) return &no_memory;

    *kept = trouble;
    return kept;
}

wf_status wf_request_fail(wf_request *request, wf_status failure) {
    if (!request->failure) {
        request->failure = record(request, (wf_trouble){failure, 0, wf_message(failure)});
    }
    return failure;
}

wf_status wf_request_out_of_memory(wf_request *request) {
    if (!request->failure) request->failure = &no_memory;
    return wf_fail(WF_NO_MEMORY, "serve a request: out of memory");
}

wf_status wf_request_refuse(wf_request *request, wf_status failure, int status,
                            const char *message) {
    request->refusal = record(request, (wf_trouble){failure, status, message});
    return wf_fail(request->refusal->failure, "%s", request->refusal->message);
}

wf_status wf_refuse(wf_request *request, int status, const char *format, ...) {
    if (status < 400 || status > 599) {
        return wf_fail(WF_INVALID, "refuse with %d: the status must be from 400 to 599", status);
    }

    va_list arguments;
    va_start(arguments, format);
    wf_bytes message = wf_request_vformat(request, format, arguments);
    va_end(arguments);

    return message.data ? wf_request_refuse(request, WF_DENIED, status, message.data)
                        : WF_NO_MEMORY;
}
