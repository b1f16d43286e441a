/* Notices an HTTP/1.1 client that closes its connection while its handler waits. */
#include "message/syntax.h"
#include "server/h1_exchange.h"

/* Some clients send one after a body. It means nothing. */
static void skip_line_ends(wf_bytes *input) {
    while (input->size > 0 && (*input->data == '\r' || *input->data == '\n'))
        *input = wf_skip(*input, 1);
}

WF_TASK(await_departure, { wf_h1_exchange *exchange; }) {
    /* The connection's end comes after the body. */
    WF_TRY(wf_read_body(&self->exchange->request, NULL));

    do {
        wf_h1_settle_input(self->exchange);
        WF_TRY(wf_readable(self->exchange->request.connection));
        if (wf_h1_need_input(self->exchange) != WF_OK || self->exchange->input.size == 0)
            WF_RETURN(WF_OK);

        skip_line_ends(&self->exchange->input);
    } while (self->exchange->input.size == 0);

    /* A client that has sent a further request is waiting for the answers. */
    WF_TRY(wf_never());
}
WF_END;

wf_op wf_client_left(wf_request *request) {
    if (request->head.version == WF_HTTP_2) return wf_never();

    return wf_call(await_departure, .exchange = WF_CONTAINER_OF(request, wf_h1_exchange, request));
}
