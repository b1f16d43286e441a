/* Takes a body in each of the ways that a handler can, and sends it back or compares it. */
#include "echo_task.h"
#include "site.h"

static wf_status return_whole(wf_request *request) {
    return wf_reply(request, 200, wf_body(request));
}

/* Leaves the body for the server to discard. */
static wf_status ignore_body(wf_request *request) {
    return wf_reply(request, 200, wf_string(wf_param(request, "offset")));
}

/* Takes `piece` off the front of `expected`, where it must be. */
static wf_status match(wf_request *request, wf_bytes *expected, wf_bytes piece) {
    wf_bytes front = soak_take(expected, piece.size);
    if (front.size == piece.size && memcmp(front.data, piece.data, piece.size) == 0) return WF_OK;

    return wf_refuse(request, 422, "a piece differs, %zu bytes from the end", expected->size);
}

/* Reads the body as a stream or, if it is a form, the pieces of its one part. */
WF_TASK(compare, {
    wf_request *request;
    const wf_form_field *part;
    wf_stream body;
    wf_bytes expected, piece;
}) {
    self->expected = soak_slice(self->request);
    if (wf_query(self->request, "form")) {
        WF_TRY(wf_next_part(self->request, &self->part));
    } else {
        WF_TRY(wf_body_stream(self->request, &self->body));
    }

    for (;;) {
        WF_TRY(self->part ? wf_read_part(self->request, &self->piece)
                          : wf_read(self->body, &self->piece));
        if (self->piece.size == 0) break;

        /* The loan has to last through a wait, and the client has to be held back. */
        if (self->expected.size % 13 == 0) WF_TRY(wf_sleep(WF_MILLIS(1)));
        WF_TRY(match(self->request, &self->expected, self->piece));
    }

    if (self->part) WF_TRY(wf_next_part(self->request, &self->part));
    WF_RETURN(wf_replyf(self->request, 200, "%s lacks %zu", wf_param(self->request, "offset"),
                        self->expected.size));
}
WF_END;

const wf_route soak_uploads[] = {
    WF_ROUTE("POST /whole", return_whole, .reads_body = true),
    WF_ROUTE("POST /echo", WF_TASK_HANDLER(echo)),
    WF_ROUTE("POST /ignored/{offset}", ignore_body),
    WF_ROUTE("POST /compared/{offset}/{size}", WF_TASK_HANDLER(compare)),
    {0},
};
