/* WebSocket routes with options other than the defaults, for the end-to-end tests. */
#include "support/http_program.h"

static const wf_websocket_options choosy = {
    .protocols = "chat.v2, chat.v1",
    .origins = "https://friend.example, http://localhost:3000/",
    .max_message_size = 1000,
    .compression = true,
};
static const wf_websocket_options public = {.origins = "*"};
static const wf_websocket_options impatient = {.ping_interval = WF_MILLIS(20),
                                               .pong_timeout = WF_MILLIS(20)};

/* Does what a message says, or else sends it back. */
WF_TASK(obey, {
    wf_request *request;
    wf_websocket socket;
    wf_websocket_message message;
}) {
    WF_TRY(wf_websocket_accept(self->request, wf_route_context(self->request), &self->socket));

    for (;;) {
        WF_TRY(wf_websocket_receive(self->socket, &self->message));
        if (self->message.kind == WF_WEBSOCKET_CLOSE) break;
        if (strcmp(self->message.data.data, "return") == 0) break;
        if (strcmp(self->message.data.data, "fail") == 0)
            WF_RETURN(wf_fail(WF_FAILED, "told to fail"));
        if (strcmp(self->message.data.data, "protocol") == 0)
            self->message.data = wf_string(wf_websocket_protocol(self->socket));

        WF_TRY(wf_websocket_send(self->socket, self->message.kind, self->message.data));
    }
}
WF_END;

static wf_status accept_without_a_task(wf_request *request) {
    wf_websocket socket;
    return wf_websocket_accept(request, NULL, &socket);
}

static const wf_route routes[] = {
    WF_ROUTE("/ws", WF_TASK_HANDLER(obey)),
    WF_ROUTE("/choosy", WF_TASK_HANDLER(obey), .context = &choosy),
    WF_ROUTE("/public", WF_TASK_HANDLER(obey), .context = &public),
    WF_ROUTE("/impatient", WF_TASK_HANDLER(obey), .context = &impatient),
    WF_ROUTE("/plain", accept_without_a_task),
    {0},
};

int main(int argc, char **argv) {
    example_http server = {.program = {.name = "websocket-server", .summary = "Is tested."}};
    example_http_parse(&server, argc, argv);
    return example_http_main(&server, routes);
}
