/* The subject of the application benchmarks: 100 routes, a handler that waits, and an upload. */
#include <stdio.h>

#include "support/http_program.h"

enum {
    RESOURCES = 100
};

static wf_status name_item(wf_request *request) {
    return wf_reply(request, 200, wf_string(wf_param(request, "item")));
}

static wf_status acknowledge(wf_request *request) {
    return wf_reply(request, 200, wf_string("ok"));
}

WF_TASK(wait_briefly, { wf_request *request; }) {
    WF_TRY(wf_sleep(WF_MILLIS(1)));
    WF_RETURN(acknowledge(self->request));
}
WF_END;

int main(int argc, char **argv) {
    static char patterns[RESOURCES][40];
    static wf_route resources[RESOURCES + 1];
    for (int i = 0; i < RESOURCES; i++) {
        snprintf(patterns[i], sizeof patterns[i], "GET /resource%d/{item}", i);
        resources[i] = (wf_route)WF_ROUTE(patterns[i], name_item);
    }

    example_http server = {.program = {.name = "http-bench", .summary = "For `make bench`."}};
    example_http_parse(&server, argc, argv);
    return example_http_main(&server,
                             WF_ROUTES(WF_MOUNT("/api", resources),
                                       WF_ROUTE("GET /wait", WF_TASK_HANDLER(wait_briefly)),
                                       WF_ROUTE("POST /upload", acknowledge, .reads_body = true)));
}
