/* The handlers of the scenario's origin server. */
#include <stdlib.h>

#include "scenario.h"

wf_bytes scenario_text(size_t size) {
    static char text[SCENARIO_LARGEST_BODY];

    if (!text[0]) {
        wf_random random = wf_random_from_seed(0);
        for (size_t index = 0; index < sizeof text; index++)
            text[index] = (char)('a' + wf_random_word(&random) % 26);
    }
    return (wf_bytes){text, size};
}

static wf_bytes text_asked_for(const wf_request *request) {
    return scenario_text(strtoul(wf_param(request, "size"), NULL, 10));
}

static wf_status echo(wf_request *request) {
    return wf_reply(request, 200, wf_body(request));
}

static wf_status text(wf_request *request) {
    return wf_reply_borrowed(request, 200, text_asked_for(request), NULL, NULL);
}

static wf_status moved(wf_request *request) {
    return wf_redirect(request, 302,
                       wf_request_format(request, "/text/%s", wf_param(request, "size")));
}

WF_TASK(relay, {
    wf_request *request;
    wf_stream from, to;
}) {
    WF_TRY(wf_body_stream(self->request, &self->from));
    WF_TRY(wf_reply_stream(self->request, 200, WF_UNKNOWN_LENGTH, &self->to));
    WF_TRY(wf_copy(self->from, self->to, WF_NO_LIMIT, NULL));
}
WF_END;

WF_TASK(cut, {
    wf_request *request;
    wf_stream body;
}) {
    WF_TRY(wf_reply_stream(self->request, 200, WF_UNKNOWN_LENGTH, &self->body));
    WF_TRY(wf_write(self->body, text_asked_for(self->request)));
    WF_TRY(wf_sleep(WF_MILLIS(3)));
    WF_RETURN(wf_fail(WF_NOT_FOUND, "the rest is missing"));
}
WF_END;

WF_TASK(endless, {
    wf_request *request;
    wf_stream body;
}) {
    WF_TRY(wf_reply_stream(self->request, 200, WF_UNKNOWN_LENGTH, &self->body));
    for (;;) {
        WF_TRY(wf_write(self->body, scenario_text(100)));
        WF_TRY(wf_sleep(WF_SECONDS(5)));
    }
}
WF_END;

/* The origin's own copy of a right message, and nothing for a wrong one. An echo would hide a fault
 * that is made on the way in and undone on the way out. */
static wf_bytes confirmation_of(wf_bytes message) {
    bool is_right = message.size <= SCENARIO_LARGEST_BODY &&
                    memcmp(message.data, scenario_text(0).data, message.size) == 0;
    return scenario_text(is_right ? message.size : 0);
}

WF_TASK(chat, {
    wf_request *request;
    wf_websocket socket;
    wf_websocket_message heard;
}) {
    static const wf_websocket_options options = {.compression = true};
    WF_TRY(wf_websocket_accept(self->request, &options, &self->socket));

    for (;;) {
        WF_TRY(wf_websocket_receive(self->socket, &self->heard));
        if (self->heard.kind != WF_WEBSOCKET_TEXT) break;

        WF_TRY(
            wf_websocket_send(self->socket, WF_WEBSOCKET_TEXT, confirmation_of(self->heard.data)));
    }
}
WF_END;

const wf_route scenario_routes[] = {
    WF_ROUTE("POST /echo", echo, .reads_body = true),
    WF_ROUTE("POST /relay", WF_TASK_HANDLER(relay)),
    WF_ROUTE("POST /text/{size}", text),
    WF_GROUP(WF_GZIP, WF_ROUTE("GET /text/{size}", text)),
    WF_ROUTE("GET /moved/{size}", moved),
    WF_ROUTE("GET /cut/{size}", WF_TASK_HANDLER(cut)),
    WF_ROUTE("GET /endless", WF_TASK_HANDLER(endless)),
    WF_ROUTE("GET /chat", WF_TASK_HANDLER(chat)),
    {0},
};
