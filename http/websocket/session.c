/* A session's life: who holds it, the resource that its owner sees, and waiting for its state. */
#include "websocket/session.h"

#include <stdlib.h>

#include <weft/memory.h>

#include "server/exchange.h"

#define DEFAULT_MAX_MESSAGE_BYTES ((size_t)16 * 1024 * 1024)
#define DEFAULT_PING_INTERVAL WF_SECONDS(30)
#define DEFAULT_PONG_TIMEOUT WF_SECONDS(30)
#define DEFAULT_CLOSE_TIMEOUT WF_SECONDS(5)

/* ---- Failure ---- */

void wf_session_fail(wf_session *session, wf_status status, const char *cause) {
    if (session->input_is_over) return;

    size_t size = strlen(cause) + 1;
    session->cause = wf_alloc_shared(size);
    if (session->cause) memcpy(session->cause, cause, size);

    session->failure = status;
    session->input_is_over = true;
    wf_session_notify(session);
}

wf_status wf_session_report(wf_session *session, const char *action) {
    session->owner_knows = true;
    return wf_fail(session->failure, "%s a WebSocket: %s", action,
                   session->cause ? session->cause : wf_status_text(session->failure));
}

/* ---- Holders ---- */

static void let_go(void *pointer) {
    wf_session *session = pointer;
    if (--session->holders > 0) return;

    wf_frame_decoder_release(&session->decoder);
    wf_session_drop_backlog(session);
    wf_buffer_free(session->inbox.payload);
    wf_buffer_free(session->lent);
    wf_buffer_free(session->peer_close.payload);
    free(session->cause);
    wf_free(session, sizeof *session + strlen(session->protocol) + 1);
}

static void wake_owner(wf_session *session) {
    wf_waiters_wake(&session->receivers);
    wf_waiters_wake(&session->senders);
}

/* Runs as the attendant ends, even if it never began. */
static void end(void *pointer) {
    wf_session *session = pointer;

    wf_session_fail(session, WF_CLOSED, "closed");
    session->has_ended = true;
    wake_owner(session);
    wf_session_notify(session);
    let_go(session);
}

static wf_status has_ended(const void *subject) {
    const wf_session *session = subject;
    return wf_pending_unless(session->has_ended);
}

/* The attendant sends the close, so that a failing owner's message is not overwritten. */
static void part(wf_session *session, int code) {
    if (session->parting_code == 0) session->parting_code = code;
    wf_session_notify(session);
}

/* ---- The resource ---- */

typedef struct socket_state {
    wf_session *session;
} socket_state;

static void dismiss_waiters(void *state) {
    wake_owner(((socket_state *)state)->session);
}

/* Only the peer's close shows that it got what was sent. */
WF_TASK(say_goodbye, { wf_session *session; }) {
    part(self->session, WF_WEBSOCKET_NORMAL);
    WF_TRY(wf_session_until(self->session, has_ended));

    if (self->session->failure != WF_OK && !self->session->owner_knows)
        WF_RETURN(wf_session_report(self->session, "close"));
}
WF_END;

static wf_op finish_socket(void *state, wf_handle handle) {
    (void)handle;
    return wf_call(say_goodbye, .session = ((socket_state *)state)->session);
}

static void release_socket(void *state, bool clean) {
    wf_session *session = ((socket_state *)state)->session;
    (void)clean; /* after a clean close there is nothing left to stop */

    if (session->is_client) {
        wf_cancel(session->attendant);
    } else {
        if (!session->has_sent_close) wf_session_drop_backlog(session);
        part(session, WF_WEBSOCKET_INTERNAL_ERROR);
    }
    let_go(session);
}

static const wf_resource_kind socket_kind = {.name = "WebSocket",
                                             .dismiss = dismiss_waiters,
                                             .finish = finish_socket,
                                             .release = release_socket};

wf_session *wf_session_of(wf_websocket socket) {
    const socket_state *state = wf_resource_state(socket.handle, &socket_kind);
    return state ? state->session : NULL;
}

const char *wf_websocket_protocol(wf_websocket socket) {
    const wf_session *session = wf_session_of(socket);
    return session ? session->protocol : "";
}

/* ---- Opening ---- */

wf_status wf_session_check_options(const wf_websocket_options *options) {
    if (options->ping_interval >= 0 && options->pong_timeout >= 0 && options->close_timeout >= 0)
        return WF_OK;
    return wf_fail(WF_INVALID, "open a WebSocket: a duration in its options is negative");
}

static wf_session *make_session(const wf_session_terms *terms,
                                const wf_websocket_options *options) {
    wf_session *session = wf_alloc(sizeof *session + terms->protocol.size + 1);
    if (!session) return NULL;

    size_t limit =
        options->max_message_size ? options->max_message_size : DEFAULT_MAX_MESSAGE_BYTES;
    *session = (wf_session){
        .stream = terms->stream,
        .holders = 1,
        .is_client = !terms->request,
        .decoder = {.max_message_size = limit < PTRDIFF_MAX ? limit : PTRDIFF_MAX,
                    .expects_masks = terms->request != NULL,
                    .allows_compression = terms->window_bits > 0},
        .window_bits = terms->window_bits,
        .ping_interval = options->ping_interval ? options->ping_interval : DEFAULT_PING_INTERVAL,
        .pong_timeout = options->pong_timeout ? options->pong_timeout : DEFAULT_PONG_TIMEOUT,
        .close_timeout = options->close_timeout ? options->close_timeout : DEFAULT_CLOSE_TIMEOUT,
        .last_sign = wf_recent(),
        .outlasts_shutdown = options->outlasts_shutdown,
    };
    wf_list_init(&session->conditions);
    wf_list_init(&session->receivers);
    wf_list_init(&session->senders);

    memcpy(session->protocol, terms->protocol.data, terms->protocol.size);
    session->protocol[terms->protocol.size] = '\0';
    return session;
}

static bool start_attendant(wf_session *session) {
    wf_resource hold;
    session->holders++;
    if (wf_own(session, end, &hold) != WF_OK) return false;

    session->attendant = wf_spawn_in(wf_service(), wf_session_attend(session));
    if (wf_give(session->attendant, hold) != WF_OK) return false;
    return !session->is_client || wf_give(session->attendant, session->stream) == WF_OK;
}

/* A server takes its connection back when the handler ends, so even one that fails waits here. */
WF_TASK(return_connection, {
    wf_session *session;
    wf_request *request;
}) {
    part(self->session, WF_WEBSOCKET_GOING_AWAY);
    WF_TRY(wf_session_until(self->session, has_ended));

    /* A peer that left or misbehaved is not the handler's failure, and is not logged. */
    if (self->session->owner_knows) self->request->reply.peer_is_gone = true;
}
WF_END;

static bool borrow_connection(wf_session *session, wf_request *request) {
    session->holders++;
    return wf_own(session, let_go, NULL) == WF_OK &&
           wf_finally(wf_call(return_connection, .session = session, .request = request)) == WF_OK;
}

wf_status wf_session_open(const wf_session_terms *terms, const wf_websocket_options *options,
                          wf_websocket *socket) {
    wf_session *session = make_session(terms, options);
    bool is_ready = session && start_attendant(session) &&
                    (session->is_client || borrow_connection(session, terms->request));

    socket_state *state =
        is_ready ? wf_resource_make(&socket_kind, sizeof *state, &socket->handle) : NULL;
    if (state) {
        state->session = session;
        return WF_OK;
    }

    if (session) {
        wf_cancel(session->attendant);
        let_go(session);
    }
    return wf_fail(WF_NO_MEMORY, "open a WebSocket: out of memory");
}
