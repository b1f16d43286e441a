/* The requests of an HTTP/1.1 connection, one after another.
 *
 * Each step of a request is a function that names the next. Those that need no wait run at once in
 * the connection's own task, and for most requests that is all of them. At the first that does, a
 * child task takes over until the connection is idle. */
#include "server/h1_connection.h"

#include "server/h1_exchange.h"
#include "server/linger.h"

typedef enum step {
    /* Steps that do not wait. */
    READ_HEAD,
    START_HANDLERS,
    END_REQUEST,

    /* Steps that do. */
    AWAIT_HEAD,
    AWAIT_HANDLERS,
    AWAIT_ROOM,
    DISCARD_BODY,
    LINGER,
    FLUSH_AND_ABORT,

    /* Ends. */
    IDLE,
    CLOSE,
    SWITCH_TO_HTTP2,
    ABORT
} step;

typedef struct h1_session {
    step step;
    bool holds_request; /* one that needs wf_request_release() */
    bool may_switch;
    wf_h1_exchange exchange;
} h1_session;

/* ---- Sessions ---- */

static inline void expect_request(h1_session *session) {
    wf_h1_exchange *exchange = &session->exchange;
    wf_arena_init(&exchange->request.arena, exchange->storage, sizeof exchange->storage);
    wf_h1_expect_request(&exchange->parser);
}

static inline void release_request(h1_session *session) {
    wf_request_release(&session->exchange.request);
    session->holds_request = false;
}

static h1_session *open_session(wf_http_service *service, wf_stream peer) {
    h1_session *session = wf_alloc(sizeof *session);
    if (!session) return NULL;

    wf_h1_exchange *exchange = &session->exchange;
    wf_h1_limits limits = {service->options.max_head_size, service->options.max_fields};
    wf_h1_parser_init(&exchange->parser, limits, &exchange->request.arena);
    exchange->request.kind = &wf_h1_exchange_kind;
    exchange->request.service = service;
    exchange->request.connection = peer;
    exchange->input.size = exchange->peeked = 0;

    session->step = READ_HEAD;
    session->holds_request = false;
    expect_request(session);
    return session;
}

static void close_session(void *pointer) {
    h1_session *session = pointer;
    if (session->holds_request) release_request(session);
    wf_arena_release(&session->exchange.request.arena);
    wf_free(session, sizeof *session);
}

/* ---- Steps that do not wait ---- */

static __attribute__((cold)) step turn_away(h1_session *session, int status, const char *reason) {
    session->holds_request = true;
    wf_request_turn_away(&session->exchange.request, status, reason);
    return wf_reply_is_complete(&session->exchange.request) ? LINGER : ABORT;
}

static inline __attribute__((always_inline)) step read_head(h1_session *session) {
    wf_h1_exchange *exchange = &session->exchange;
    wf_h1_parser *parser = &exchange->parser;

    wf_status status = wf_h1_need_input(exchange);
    if (status != WF_OK && status != WF_WOULD_BLOCK) return ABORT;

    if (exchange->input.size > 0) {
        status = wf_h1_parse_head(parser, &exchange->input, &exchange->request.head);
    } else if (status == WF_OK) {
        if (!wf_h1_has_begun(parser)) return CLOSE;
        status = wf_h1_parse_end(parser);
    }

    if (status == WF_OK) return START_HANDLERS;
    if (status == WF_WOULD_BLOCK) return wf_h1_has_begun(parser) ? AWAIT_HEAD : IDLE;

    if (parser->stage == WF_H1_HTTP2_PREFACE && session->may_switch) return SWITCH_TO_HTTP2;
    return turn_away(session, parser->refusal.status, parser->refusal.reason);
}

static inline step start_handlers(h1_session *session) {
    session->holds_request = true;
    session->may_switch = false;
    return wf_request_start(&session->exchange.request) ? END_REQUEST : AWAIT_HANDLERS;
}

/* Closing over unread input resets the connection, which can destroy a reply that the client has
 * yet to read. So that is safe only where the client said that this request was its last. */
static step step_to_close(const wf_h1_exchange *exchange) {
    const wf_h1_parser *parser = &exchange->parser;
    bool heard_all = wf_h1_is_complete(parser) && !parser->keep_alive && exchange->input.size == 0;
    return heard_all ? CLOSE : LINGER;
}

/* Going idle between runs of input is what gives other connections their turns. */
static inline step next_request(h1_session *session) {
    wf_arena_release(&session->exchange.request.arena);
    expect_request(session);
    if (!wf_stream_has_room(session->exchange.request.connection)) return AWAIT_ROOM;
    return session->exchange.input.size > 0 ? READ_HEAD : IDLE;
}

static inline step end_request(h1_session *session) {
    wf_h1_exchange *exchange = &session->exchange;
    bool complete = wf_reply_is_complete(&exchange->request);
    bool closes = exchange->request.reply.closes_connection;
    release_request(session);

    if (!complete) return FLUSH_AND_ABORT;
    if (closes) return step_to_close(exchange);
    return wf_h1_is_complete(&exchange->parser) ? next_request(session) : DISCARD_BODY;
}

static void take_ready_steps(h1_session *session) {
    step next = session->step;
    while (next <= END_REQUEST) {
        if (next == READ_HEAD) next = read_head(session);
        if (next == START_HANDLERS) next = start_handlers(session);
        if (next == END_REQUEST) next = end_request(session);
    }

    wf_h1_settle_input(&session->exchange);
    session->step = next;
}

/* ---- Steps that wait ---- */

static wf_stream peer_of(const h1_session *session) {
    return session->exchange.request.connection;
}

static const wf_http_options *options_of(const h1_session *session) {
    return &session->exchange.request.service->options;
}

WF_TASK(read_rest_of_head, { h1_session *session; }) {
    while (self->session->step == AWAIT_HEAD) {
        wf_h1_settle_input(&self->session->exchange);
        WF_TRY(wf_readable(peer_of(self->session)));
        self->session->step = read_head(self->session);
    }
}
WF_END;

WF_TASK(await_head, {
    h1_session *session;
    wf_status status;
}) {
    WF_AWAIT(self->status, wf_within(options_of(self->session)->head_timeout,
                                     wf_call(read_rest_of_head, .session = self->session)));
    if (self->status != WF_TIMED_OUT) WF_RETURN(self->status);

    self->session->step = turn_away(self->session, 408, "the head took too long to arrive");
}
WF_END;

/* Ready when the client has gone, unless the route is to outlive it. */
static wf_op client_gone(const wf_request *request) {
    return request->match.endpoint->survives_reset ? wf_never() : wf_broken(request->connection);
}

WF_TASK(await_room, { h1_session *session; }) {
    WF_TRY(wf_writable(peer_of(self->session)));
    self->session->step = READ_HEAD;
}
WF_END;

/* The reply has told the client that the connection stays, perhaps before the body's size was
 * known. Lingering would read as much as this does, and then break that word. */
WF_TASK(read_unwanted_body, {
    wf_h1_exchange *exchange;
    size_t size;
    wf_bytes piece;
    wf_status status;
}) {
    while (!wf_h1_is_complete(&self->exchange->parser)) {
        self->status = wf_h1_next_piece(self->exchange, &self->piece);
        self->size += self->piece.size;
        if (self->size > WF_MAX_DROPPED_BYTES) WF_RETURN(WF_TOO_LARGE);

        if (self->status == WF_WOULD_BLOCK) {
            WF_TRY(wf_readable(self->exchange->request.connection));
        } else {
            WF_TRY(self->status);
        }
    }
}
WF_END;

WF_TASK(discard_body, {
    h1_session *session;
    wf_status status;
}) {
    WF_AWAIT(self->status,
             wf_within(options_of(self->session)->stall_timeout,
                       wf_call(read_unwanted_body, .exchange = &self->session->exchange)));
    if (self->status != WF_OK) {
        self->session->step = LINGER;
        WF_RETURN(WF_OK);
    }

    self->session->step = next_request(self->session);
}
WF_END;

WF_TASK(linger, {
    h1_session *session;
    wf_status ignored;
}) {
    self->session->step = CLOSE;
    WF_AWAIT(self->ignored, wf_linger(peer_of(self->session)));
}
WF_END;

/* The replies to earlier requests may still be in the queue, and those are whole. */
WF_TASK(flush_and_abort, { h1_session *session; }) {
    self->session->step = ABORT;
    WF_TRY(wf_flush(peer_of(self->session)));
}
WF_END;

static wf_op waiting_step(h1_session *session) {
    switch (session->step) {
    case AWAIT_HEAD:
        return wf_call(await_head, .session = session);
    case AWAIT_ROOM:
        return wf_call(await_room, .session = session);
    case DISCARD_BODY:
        return wf_call(discard_body, .session = session);
    case LINGER:
        return wf_call(linger, .session = session);
    default:
        return wf_call(flush_and_abort, .session = session);
    }
}

/* ---- Serving ---- */

static wf_status verdict_of(step end) {
    if (end == IDLE) return WF_OK;
    if (end == SWITCH_TO_HTTP2) return WF_UNSUPPORTED;
    return end == CLOSE ? WF_CLOSED : WF_RESET;
}

WF_TASK(serve_requests, {
    h1_session *session;
    wf_request *request;
    wf_op handlers;
    wf_status status;
    int winner;
}) {
    for (; self->session->step < IDLE; take_ready_steps(self->session)) {
        if (self->session->step != AWAIT_HANDLERS) {
            WF_TRY(waiting_step(self->session));
            continue;
        }

        self->session->step = END_REQUEST;
        self->handlers = wf_request_finish(self->request);
        self->winner = 0;
        WF_AWAIT(self->status, wf_first(&self->winner, self->handlers, client_gone(self->request)));

        /* Only a handler that was lent the connection can have closed it, and it may go on. */
        if (self->winner == 1 && self->status == WF_CLOSED) WF_AWAIT(self->status, self->handlers);
        WF_TRY(self->status);
    }
    WF_RETURN(verdict_of(self->session->step));
}
WF_END;

wf_status wf_h1_serve(wf_http_service *service, wf_stream peer, bool may_switch, wf_op *rest) {
    h1_session *session = open_session(service, peer);
    if (!session) return WF_NO_MEMORY;

    session->may_switch = may_switch;
    take_ready_steps(session);
    step next = session->step;
    if (next >= IDLE) {
        close_session(session);
        return verdict_of(next);
    }

    wf_resource ownership;
    wf_status status = wf_own(session, close_session, &ownership);
    if (status != WF_OK) return status;

    *rest = wf_call(serve_requests, .session = session, .request = &session->exchange.request);
    wf_give(*rest, ownership);
    return WF_PENDING;
}
