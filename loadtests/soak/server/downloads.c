/* Replies with a slice of the corpus, in each of the ways that a handler can. */
#include <stdatomic.h>
#include <stdlib.h>

#include "site.h"

static wf_status reply_copied(wf_request *request) {
    return wf_reply(request, 200, soak_slice(request));
}

/* The block is the reply's own, so that a release that is early, late or missing shows. */
static wf_status reply_borrowed(wf_request *request) {
    wf_bytes slice = soak_slice(request);
    char *block = malloc(slice.size + 1);
    if (!block) return WF_NO_MEMORY;

    memcpy(block, slice.data, slice.size);
    return wf_reply_borrowed(request, 200, (wf_bytes){block, slice.size}, free, block);
}

/* ---- Streams ---- */

/* Writes pieces of 1 byte to 128 KiB, with every kind of gap between them. */
WF_TASK(write_unevenly, {
    wf_stream body;
    wf_bytes rest, piece;
    wf_random random;
    uint64_t draw;
}) {
    self->random = wf_random_from_seed((uintptr_t)self->rest.data);

    while (self->rest.size > 0) {
        self->draw = wf_random_word(&self->random);
        self->piece =
            soak_take(&self->rest, 1 + (self->draw >> 32) % ((size_t)2 << self->draw % 17));

        WF_TRY(self->draw % 3 ? wf_write(self->body, self->piece)
                              : wf_write_borrowed(self->body, self->piece, free, NULL));
        if (self->draw % 5 == 0) WF_TRY(wf_flush(self->body));
        if (self->draw % 7 == 0) WF_TRY(wf_pause());
        if (self->draw % 31 == 0) WF_TRY(wf_sleep(WF_MILLIS(1)));
    }
}
WF_END;

WF_TASK(reply_streamed, {
    wf_request *request;
    wf_bytes slice;
    wf_stream body;
}) {
    self->slice = soak_slice(self->request);
    WF_TRY(wf_reply_stream(self->request, 200,
                           self->slice.size % 2 ? (int64_t)self->slice.size : WF_UNKNOWN_LENGTH,
                           &self->body));
    WF_TRY(wf_call(write_unevenly, .body = self->body, .rest = self->slice));
}
WF_END;

/* Fails after its last write. No client may take that for a whole reply. */
WF_TASK(reply_cut, {
    wf_request *request;
    wf_stream body;
}) {
    WF_TRY(wf_reply_stream(self->request, 200, WF_UNKNOWN_LENGTH, &self->body));
    WF_TRY(wf_call(write_unevenly, .body = self->body, .rest = soak_slice(self->request)));
    WF_RETURN(wf_fail(WF_FAILED, "finish the reply: it was asked to fail"));
}
WF_END;

WF_TASK(reply_endless, {
    wf_request *request;
    wf_stream body;
}) {
    WF_TRY(wf_reply_stream(self->request, 200, WF_UNKNOWN_LENGTH, &self->body));
    for (;;)
        WF_TRY(wf_write(self->body, (wf_bytes){soak.corpus.data, 20000}));
}
WF_END;

WF_TASK(count_up, {
    wf_request *request;
    size_t next, end;
    char text[24];
}) {
    for (; self->next < self->end; self->next++) {
        (void)snprintf(self->text, sizeof self->text, "%zu", self->next);
        WF_TRY(wf_send_event(self->request, (wf_event){.data = self->text}));
        if (self->next % 8 == 0) WF_TRY(wf_sleep(WF_MILLIS(1)));
    }
}
WF_END;

static wf_status reply_events(wf_request *request) {
    size_t first = soak_number(request, "offset");
    return wf_reply_events(request, count_up, .request = request, .next = first,
                           .end = first + soak_number(request, "size"));
}

/* ---- A gate, to keep connections open past any deadline ---- */

static atomic_size_t gates_opened, held_count;

/* Opens every gate up to `{gate}`, and says how many requests have ever come to one. */
static wf_status open_gate(wf_request *request) {
    size_t count = held_count;
    gates_opened = soak_number(request, "gate");

    wf_status status = wf_broadcast_publish(soak.gate_openings, wf_string("open"));
    return status == WF_OK ? wf_replyf(request, 200, "%zu", count) : status;
}

WF_TASK(reply_after_gate, {
    wf_request *request;
    wf_subscription openings;
    wf_bytes news;
}) {
    held_count++;
    WF_TRY(wf_broadcast_subscribe(soak.gate_openings, &self->openings));
    while (gates_opened < soak_number(self->request, "gate"))
        WF_TRY(wf_subscription_receive(self->openings, &self->news));

    WF_RETURN(reply_copied(self->request));
}
WF_END;

/* ---- Work on other threads ---- */

typedef struct copying {
    char *to;
    wf_bytes from;
} copying;

static wf_status copy(void *context) {
    const copying *job = context;
    memcpy(job->to, job->from.data, job->from.size);
    return WF_OK;
}

WF_TASK(copy_later, { copying *job; }) {
    WF_TRY(wf_sleep(WF_MILLIS(self->job->from.size % 8)));
    WF_RETURN(copy(self->job));
}
WF_END;

/* Has a third each copied by the next worker, by any worker and by the blocking pool. */
WF_TASK(reply_gathered, {
    wf_request *request;
    wf_bytes slice, rest;
    char *whole;
    copying thirds[3];
}) {
    self->slice = self->rest = soak_slice(self->request);
    self->whole = wf_request_alloc(self->request, self->slice.size + 1);
    if (!self->whole) WF_RETURN(WF_NO_MEMORY);

    for (size_t i = 0; i < 3; i++) {
        self->thirds[i].to = self->whole + (self->slice.size - self->rest.size);
        self->thirds[i].from = soak_take(&self->rest, self->slice.size / 3 + 1);
    }

    WF_TRY(wf_all(wf_on_worker((wf_worker_index() + 1) % wf_worker_count(),
                               wf_call(copy_later, .job = &self->thirds[0])),
                  wf_portable(wf_call(copy_later, .job = &self->thirds[1])),
                  wf_offload(copy, &self->thirds[2])));
    WF_RETURN(wf_reply(self->request, 200, (wf_bytes){self->whole, self->slice.size}));
}
WF_END;

/* ---- The client ---- */

static wf_op fetch(wf_request *request, size_t attempt, wf_response **response) {
    const soak_way *way = soak_way_for(request, attempt);
    const char *url = wf_request_format(request, "%s/via/client/%s/%s/%s", way->origin,
                                        attempt ? "streamed" : "gzip", wf_param(request, "offset"),
                                        wf_param(request, "size"));
    return wf_http_get(way->proxy.client, url, response);
}

/* Asks in two ways at once, so that the loser is cancelled at some point of its call. */
WF_TASK(reply_fetched, {
    wf_request *request;
    wf_response *responses[2];
    wf_status status;
    int winner;
}) {
    WF_AWAIT(self->status, wf_any(&self->winner, fetch(self->request, 0, &self->responses[0]),
                                  fetch(self->request, 1, &self->responses[1])));
    if (self->status != WF_OK) {
        WF_RETURN(wf_refuse(self->request, 502, "%s", wf_message(self->status)));
    }

    const wf_response *response = self->responses[self->winner];
    WF_RETURN(wf_reply(self->request, wf_response_status(response), wf_response_body(response)));
}
WF_END;

static const wf_route compressed[] = {
    WF_GZIP,
    WF_ROUTE("GET /gzip/{offset}/{size}", WF_TASK_HANDLER(reply_streamed)),
    {0},
};

const wf_route soak_downloads[] = {
    WF_ROUTE("GET /copied/{offset}/{size}", reply_copied),
    WF_ROUTE("GET /borrowed/{offset}/{size}", reply_borrowed),
    WF_ROUTE("GET /streamed/{offset}/{size}", WF_TASK_HANDLER(reply_streamed)),
    WF_ROUTE("GET /cut/{offset}/{size}", WF_TASK_HANDLER(reply_cut)),
    WF_ROUTE("GET /endless", WF_TASK_HANDLER(reply_endless)),
    WF_ROUTE("GET /events/{offset}/{size}", reply_events),
    WF_ROUTE("GET /gathered/{offset}/{size}", WF_TASK_HANDLER(reply_gathered)),
    WF_ROUTE("GET /fetched/{offset}/{size}", WF_TASK_HANDLER(reply_fetched)),
    WF_ROUTE("GET /gate/{gate}", open_gate),
    WF_ROUTE("GET /gate/{gate}/copied/{offset}/{size}", WF_TASK_HANDLER(reply_after_gate)),
    WF_FILES("GET /files/{path...}", &soak.files),
    WF_MOUNT("", compressed),
    {0},
};
