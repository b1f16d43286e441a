/* The request's body: read whole under a limit, or as a stream. */
#include <weft/transport.h>

#include "server/exchange.h"

/* A body that is read whole holds its memory until it ends, so a byte now and then is not enough:
 * after this long and a stall timeout, it must have kept up the rate. */
#define SLOW_START WF_SECONDS(30)
#define LONGEST_TIME_PER_BYTE (WF_SECONDS(1) / 256)

/* ---- Pieces ---- */

/* A client that is waiting for leave to send gets it here, unless the reply has overtaken it. */
static wf_status open_body(wf_request *request) {
    if (request->body) return WF_OK;

    request->body = wf_request_alloc(request, sizeof *request->body);
    if (!request->body) return WF_NO_MEMORY;
    if (!request->head.expects_continue || request->reply.stage > WF_REPLY_IN_HOOKS) return WF_OK;

    request->head.expects_continue = false;
    return request->kind->send_continue(request);
}

/* Some of the body is lost, so every later read must fail as this one did. */
static wf_status spoil(wf_request *request, wf_status failure) {
    if (!request->refusal || request->refusal->failure != failure) {
        failure = wf_request_refuse(request, failure, failure == WF_NO_MEMORY ? 503 : 400,
                                    wf_message(failure));
    }

    request->body->trouble = request->refusal;
    request->reply.closes_connection = true;
    return failure;
}

static wf_status receive(wf_request *request, wf_bytes *piece) {
    *piece = (wf_bytes){0};
    const wf_trouble *trouble = request->body->trouble;
    if (trouble) {
        request->refusal = trouble;
        return wf_fail(trouble->failure, "%s", trouble->message);
    }

    wf_status status = request->kind->receive(request, piece);
    return status == WF_OK || status == WF_WOULD_BLOCK ? status : spoil(request, status);
}

/* Waits until receive() has news, which may be that the wait failed. */
WF_TASK(await_body, {
    wf_request *request;
    wf_duration arrears; /* taken off the stall timeout */
    wf_status status;
}) {
    WF_AWAIT(self->status, wf_within(self->request->service->options.stall_timeout - self->arrears,
                                     self->request->kind->receivable(self->request)));

    if (self->status == WF_TIMED_OUT) {
        const char *cause = self->arrears > 0 ? "the body comes too slowly" : "the body stalled";
        self->status = wf_request_refuse(self->request, WF_TIMED_OUT, 408, cause);
    }
    if (self->status != WF_OK) spoil(self->request, self->status);
    if (self->request->body->transport) wf_transport_wake(self->request->body->transport);
}
WF_END;

int64_t wf_body_length(const wf_request *request) {
    return request->head.length;
}

wf_fields wf_trailers(const wf_request *request) {
    return request->body ? request->body->trailers : (wf_fields){0};
}

/* ---- Whole ---- */

static size_t body_limit(const wf_request *request) {
    size_t own = request->match.endpoint->max_body_size;
    return own ? own : request->service->options.max_body_size;
}

static wf_status refuse_too_large(wf_request *request) {
    const char *message =
        wf_request_format(request, "the body is over the limit of %zu bytes", body_limit(request));
    request->reply.closes_connection = true;
    return wf_request_refuse(request, WF_TOO_LARGE, 413, message);
}

/* A body of unknown length grows in long strides: each is a copy, and room that is never touched
 * costs nothing. */
static size_t room_for(const wf_request *request, size_t size) {
    enum {
        STRIDE = 8
    };
    if (request->head.length >= (int64_t)size) return (size_t)request->head.length;

    size_t limit = body_limit(request);
    return size < limit / STRIDE ? size * STRIDE : limit;
}

static wf_status append(wf_request *request, wf_bytes piece) {
    wf_body_state *body = request->body;
    if (piece.size > body_limit(request) - body->size) return refuse_too_large(request);

    size_t size = body->size + piece.size;
    if (size >= body->capacity) {
        body->capacity = room_for(request, size) + 1;
        char *data = wf_arena_grow(&request->arena, body->data, body->size, body->capacity);
        if (!data) return wf_request_out_of_memory(request);
        body->data = data;
    }

    memcpy(body->data + body->size, piece.data, piece.size);
    body->data[size] = '\0';
    body->size = size;
    return WF_OK;
}

wf_status wf_gather_body(wf_request *request) {
    if (request->body && request->body->whole) return WF_OK;
    if (request->body && request->body->stream.handle.node) {
        return wf_fail(WF_BUSY, "read the body whole: it is being read as a stream");
    }
    if (request->head.length > 0 && (uint64_t)request->head.length > body_limit(request)) {
        return refuse_too_large(request);
    }

    wf_status status = open_body(request);
    while (status == WF_OK) {
        wf_bytes piece;
        status = receive(request, &piece);
        if (status != WF_OK) break;

        request->body->whole = piece.size == 0;
        if (request->body->whole) break;

        status = append(request, piece);
        if (status != WF_OK) return spoil(request, status);
    }
    return status;
}

wf_bytes wf_body(wf_request *request) {
    const wf_body_state *body = request->body;
    if (body && body->whole) {
        return body->size ? (wf_bytes){body->data, body->size} : WF_LITERAL("");
    }

    if (request->head.length != 0) {
        wf_request_fail(request, wf_fail(WF_INVALID, "wf_body: the body has not been read; set "
                                                     "`reads_body`, or await wf_read_body()"));
    }
    return WF_LITERAL("");
}

/* How far the body is behind the least rate. */
static wf_duration arrears_of(const wf_request *request, wf_time start) {
    wf_duration elapsed = wf_recent() - start - SLOW_START;
    if (elapsed / LONGEST_TIME_PER_BYTE < (int64_t)request->body->size || elapsed < 0) return 0;
    return elapsed - (wf_duration)request->body->size * LONGEST_TIME_PER_BYTE;
}

WF_TASK(read_body, {
    wf_request *request;
    wf_bytes *body;
    wf_time start;
    wf_status status;
}) {
    self->start = wf_recent();
    while ((self->status = wf_gather_body(self->request)) == WF_WOULD_BLOCK) {
        WF_TRY(wf_call(await_body, .request = self->request,
                       .arrears = arrears_of(self->request, self->start)));
    }

    if (self->status == WF_OK && self->body) *self->body = wf_body(self->request);
    WF_RETURN(self->status);
}
WF_END;

wf_op wf_read_body(wf_request *request, wf_bytes *body) {
    return wf_call(read_body, .request = request, .body = body);
}

/* ---- As a stream ---- */

typedef struct body_transport {
    wf_request *request;
} body_transport;

/* A plain handler cannot wait, so there is nothing to watch for until the request has a task. */
static wf_status watch_for_body(wf_request *request) {
    wf_body_state *body = request->body;
    if (!wf_task_is_alive(request->task) || wf_task_is_alive(body->watcher)) return WF_OK;

    body->watcher = wf_spawn_in(request->task, wf_call(await_body, .request = request));
    return wf_task_is_alive(body->watcher) ? WF_OK : wf_request_out_of_memory(request);
}

static wf_status deliver(wf_request *request, wf_bytes piece) {
    const wf_exchange_kind *engine = request->kind;
    wf_buffer *buffer = engine->take_piece ? engine->take_piece(request, piece) : NULL;
    if (!buffer) return wf_transport_deliver_copy(request->body->transport, piece);

    wf_transport_deliver(request->body->transport, buffer);
    return WF_OK;
}

static void fill_body_stream(void *state) {
    wf_request *request = ((body_transport *)state)->request;
    wf_status status;

    do {
        wf_bytes piece;
        status = receive(request, &piece);
        if (status == WF_OK && piece.size == 0) {
            wf_transport_end(state);
            return;
        }
        if (status == WF_OK) status = deliver(request, piece);
    } while (status == WF_OK && wf_transport_wants_input(state));

    if (status == WF_WOULD_BLOCK) status = watch_for_body(request);
    if (status != WF_OK) wf_transport_fail(state, status, wf_message(status));
}

static void release_body_stream(void *state, bool clean) {
    (void)clean;
    ((body_transport *)state)->request->body->transport = NULL;
}

static const wf_transport request_body = {
    .name = "the request's body",
    .fill = fill_body_stream,
    .release = release_body_stream,
};

static wf_status make_body_stream(wf_request *request) {
    wf_body_state *body = request->body;
    wf_stream made;
    body_transport *transport = wf_stream_make(&request_body, sizeof *transport, &made);
    if (!transport) return wf_request_out_of_memory(request);

    transport->request = request;
    body->transport = transport;
    body->stream.handle = wf_resource_detach(made.handle);
    if (body->size == 0) return WF_OK;

    /* Middleware has read some, or all, already. */
    wf_status status = wf_transport_deliver_copy(transport, (wf_bytes){body->data, body->size});
    return status == WF_OK ? WF_OK : spoil(request, status);
}

wf_status wf_body_stream(wf_request *request, wf_stream *body) {
    wf_status status = open_body(request);
    if (status == WF_OK && !request->body->stream.handle.node) status = make_body_stream(request);
    if (status == WF_OK) *body = request->body->stream;
    return status;
}
