/* Receiving. Messages are put together in the session, never in an operation, so a receive that is
 * given up halfway through one loses nothing. */
#include "websocket/session.h"

/* ---- From the stream to the inbox ---- */

static void take_decoded(wf_session *session, wf_decoded decoded) {
    if (decoded.opcode < WF_OPCODE_CLOSE && session->parting_code == 0) {
        session->inbox = decoded;
        wf_waiters_wake(&session->receivers);
    } else if (decoded.opcode == WF_OPCODE_PING) {
        wf_session_put_pong(session, decoded.payload);
    } else if (decoded.opcode == WF_OPCODE_CLOSE) {
        session->peer_close = decoded;
        session->input_is_over = true;
        wf_session_notify(session);
    } else {
        /* Counting them keeps a peer from putting off a close for ever with pongs of its own. */
        if (decoded.opcode == WF_OPCODE_PONG && session->unanswered_pings > 0) {
            session->unanswered_pings--;
            session->last_progress = session->last_sign;
        }
        wf_buffer_free(decoded.payload);
    }
}

static wf_status can_decode(const void *subject) {
    const wf_session *session = subject;
    return wf_pending_unless(!session->inbox.payload || session->parting_code != 0);
}

static void decode_input(wf_session *session) {
    while (can_decode(session) == WF_OK && !session->input_is_over) {
        wf_bytes input;
        wf_status status = wf_stream_peek(session->stream, &input);
        if (status == WF_WOULD_BLOCK) return;
        if (status == WF_OK && input.size == 0)
            status = wf_fail(WF_TRUNCATED, "the connection ended without a close frame");
        if (status != WF_OK) {
            wf_session_fail(session, status, wf_message(status));
            return;
        }

        size_t offered = input.size;
        wf_decoded decoded;
        status = wf_frame_decode(&session->decoder, &input, &decoded);
        wf_stream_consume(session->stream, offered - input.size);
        session->last_sign = wf_recent();

        if (status == WF_OK) {
            take_decoded(session, decoded);
        } else if (status != WF_WOULD_BLOCK) {
            wf_session_fail(session, status, session->decoder.cause);
        }
    }
}

WF_TASK(read_frames, { wf_session *session; }) {
    while (!self->session->input_is_over) {
        WF_TRY(wf_readable(self->session->stream));

        if (can_decode(self->session) != WF_OK) {
            self->session->is_held_up = true;
            WF_TRY(wf_session_until(self->session, can_decode));
            self->session->is_held_up = false;
        }
        decode_input(self->session);
    }
}
WF_END;

wf_op wf_session_read(wf_session *session) {
    return wf_call(read_frames, .session = session);
}

/* ---- From the inbox to the owner ---- */

typedef struct reception {
    wf_waiter waiter;
    wf_websocket socket;
    wf_websocket_message *message;
} reception;

static wf_status present(wf_decoded decoded, wf_websocket_message *message) {
    *message = (wf_websocket_message){.kind = (wf_websocket_kind)decoded.opcode,
                                      .close_code = decoded.close_code,
                                      .data = {decoded.payload->data, decoded.payload->size}};
    return WF_OK;
}

static wf_status commit_receive(void *state) {
    const reception *receive = state;
    wf_session *session = wf_session_of(receive->socket);
    if (!session) return wf_fail(WF_CLOSED, "receive from a WebSocket: closed");
    if (!wf_list_is_empty(&session->receivers))
        return wf_fail(WF_BUSY, "receive from a WebSocket: another task is waiting");

    /* Messages that arrived together are taken in one turn, without the attendant. */
    if (!session->inbox.payload) decode_input(session);

    wf_buffer_free(session->lent);
    wf_decoded next = session->inbox;
    session->lent = next.payload;
    session->inbox.payload = NULL;
    if (session->is_held_up || session->input_is_over) wf_session_notify(session);

    if (next.payload) return present(next, receive->message);
    if (!session->has_ended) return WF_PENDING;
    if (session->failure != WF_OK) return wf_session_report(session, "receive from");
    return present(session->peer_close, receive->message);
}

static void arm_receive(void *state) {
    reception *receive = state;
    wf_list_append(&wf_session_of(receive->socket)->receivers, &receive->waiter.link);
}

wf_op wf_websocket_receive(wf_websocket socket, wf_websocket_message *message) {
    static const wf_op_kind kind = {.name = "WebSocket receive",
                                    .commit = commit_receive,
                                    .arm = arm_receive,
                                    .withdraw = wf_waiter_withdraw};
    wf_check_output(message);

    wf_op op;
    reception *receive = wf_op_make(&kind, sizeof *receive, &op);
    if (receive) *receive = (reception){.socket = socket, .message = message};
    return op;
}
