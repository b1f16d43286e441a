/* An echo, a relay to that echo through Weft's own client, and a room that every worker shares. */
#include "site.h"

static wf_websocket_options options(void) {
    return (wf_websocket_options){
        .compression = true, .ping_interval = soak.deadline / 2, .pong_timeout = soak.deadline / 2};
}

static wf_status accept_socket(wf_request *request, wf_websocket *socket) {
    wf_websocket_options chosen = options();
    return wf_websocket_accept(request, &chosen, socket);
}

WF_TASK(pass_messages, {
    wf_websocket from, to;
    wf_websocket_message message;
}) {
    for (;;) {
        WF_TRY(wf_websocket_receive(self->from, &self->message));
        if (self->message.kind == WF_WEBSOCKET_CLOSE) break;

        WF_TRY(wf_websocket_send(self->to, self->message.kind, self->message.data));
    }
}
WF_END;

WF_TASK(echo, {
    wf_request *request;
    wf_websocket socket;
}) {
    WF_TRY(accept_socket(self->request, &self->socket));
    WF_TRY(wf_call(pass_messages, .from = self->socket, .to = self->socket));
}
WF_END;

static wf_op connect_to_echo(wf_request *request, wf_websocket *socket) {
    const soak_way *way = &soak.ways[soak_number(request, "offset") % 2 ? SOAK_H1 : SOAK_H2_TLS];
    const char *url =
        wf_request_format(request, "ws%s/via/client/ws/echo", way->origin + strlen("http"));

    wf_websocket_options chosen = options();
    return wf_websocket_connect(way->proxy.client, url, &chosen, socket);
}

WF_TASK(relay, {
    wf_request *request;
    wf_websocket near, far;
    wf_status status;
    int winner;
}) {
    WF_AWAIT(self->status, connect_to_echo(self->request, &self->far));
    if (self->status != WF_OK) {
        WF_RETURN(wf_refuse(self->request, 502, "%s", wf_message(self->status)));
    }

    WF_TRY(accept_socket(self->request, &self->near));
    WF_TRY(wf_race(&self->winner, wf_call(pass_messages, .from = self->near, .to = self->far),
                   wf_call(pass_messages, .from = self->far, .to = self->near)));
}
WF_END;

WF_TASK(member, {
    wf_request *request;
    wf_subscription subscription;
    wf_websocket socket;
    wf_websocket_message message;
    wf_bytes post;
    int winner;
}) {
    WF_TRY(wf_topic_subscribe(soak.topic, &self->subscription));
    WF_TRY(accept_socket(self->request, &self->socket));

    for (;;) {
        WF_TRY(wf_first_fair(&self->winner, wf_websocket_receive(self->socket, &self->message),
                             wf_subscription_receive(self->subscription, &self->post)));
        if (self->winner == 1) {
            WF_TRY(wf_websocket_forward(self->socket, self->post));
        } else if (self->message.kind != WF_WEBSOCKET_CLOSE) {
            WF_TRY(wf_topic_publish(soak.topic, self->message.kind, self->message.data));
        } else {
            break;
        }
    }
}
WF_END;

const wf_route soak_websockets[] = {
    WF_ROUTE("GET /echo", WF_TASK_HANDLER(echo)),
    WF_ROUTE("GET /relay/{offset}", WF_TASK_HANDLER(relay)),
    WF_ROUTE("GET /room", WF_TASK_HANDLER(member)),
    {0},
};
