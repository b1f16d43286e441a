/* Sets the stage for a test of the client. */
#include "stage.h"

#include <stdio.h>

WF_TASK(open_stage, {
    stage *on;
    wf_address address;
}) {
    WF_TRY(wf_listen("127.0.0.1:0", NULL, &self->on->listener));
    WF_TRY(wf_listener_address(self->on->listener, &self->address));
    snprintf(self->on->url, sizeof self->on->url, "http://127.0.0.1:%d/", self->address.port);

    WF_TRY(wf_client_open(&self->on->options, &self->on->client));
    wf_give_back_all();
}
WF_END;

wf_op stage_open(stage *on) {
    return wf_call(open_stage, .on = on);
}

void stage_send(stage *on, wf_client_request request) {
    if (!request.url) request.url = on->url;
    on->call = wf_start(wf_http_send(on->client, &request, &on->response));
}
