/* Notices an HTTP/1.1 client that closes its connection while its handler waits. */
#include "server/h1_exchange.h"

WF_TASK(await_departure, { wf_h1_exchange *exchange; }) {
    /* The connection's end comes after the body. */
    WF_TRY(wf_read_body(&self->exchange->request, NULL));
    wf_h1_settle_input(self->exchange);
    WF_TRY(wf_readable(self->exchange->request.connection));

    /* A client that has sent a further request is waiting for the answers. */
    if (wf_h1_need_input(self->exchange) == WF_OK && self->exchange->input.size > 0) {
        WF_TRY(wf_never());
    }
}
WF_END;

wf_op wf_client_left(wf_request *request) {
    if (request->head.version == WF_HTTP_2) return wf_never();

    return wf_call(await_departure, .exchange = WF_CONTAINER_OF(request, wf_h1_exchange, request));
}
