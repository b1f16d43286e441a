/* Sending: many tasks share the stream's one write lease by standing in line. */
#include <weft/websocket_topic.h>

#include "websocket/session.h"

/* How much the senders that are called from the line at one time may have between them. */
enum {
    ROUND_BYTES = 64 * 1024
};

typedef struct sending {
    wf_waiter waiter;
    wf_websocket socket;
    wf_bytes data;
    int opcode; /* 0 if `data` is a topic's post */
    char local_copy[];
} sending;

/* ---- The line ---- */

static wf_status has_work(const void *subject) {
    const wf_session *session = subject;
    return wf_pending_unless(session->backlog || session->owed_pong ||
                             !wf_list_is_empty(&session->senders));
}

/* A claimed sender is sure of its turn, so a busy one cannot starve those behind it. */
static void call_senders(wf_session *session) {
    wf_link *link;
    for (size_t size = 0; size < ROUND_BYTES && (link = wf_list_pop(&session->senders));) {
        sending *send = WF_CONTAINER_OF(link, sending, waiter.link);
        if (!wf_op_claim(send)) continue;

        size += send->data.size;
        wf_op_deliver(send);
    }
}

WF_TASK(write_frames, {
    wf_session *session;
    wf_status status;
}) {
    for (;;) {
        WF_TRY(wf_session_until(self->session, has_work));

        if (!wf_stream_has_room(self->session->stream)) {
            WF_AWAIT(self->status, wf_writable(self->session->stream));
            if (self->status == WF_NO_MEMORY) WF_RETURN(self->status);
            self->session->last_sign = self->session->last_progress = wf_recent();
        }

        /* Each sender hears of a broken stream by itself, and the input may yet say why. */
        self->status = wf_session_feed_stream(self->session);
        if (self->status == WF_NO_MEMORY) WF_RETURN(self->status);
        if (self->status != WF_OK) wf_session_drop_backlog(self->session);
        if (self->session->backlog) continue;

        wf_session_notify(self->session);
        if (wf_stream_has_room(self->session->stream)) call_senders(self->session);
        WF_TRY(wf_pause());
    }
}
WF_END;

wf_op wf_session_write(wf_session *session) {
    return wf_call(write_frames, .session = session);
}

/* ---- The operation ---- */

static wf_status refuse_after_close(wf_session *session) {
    if (session && session->failure != WF_OK) return wf_session_report(session, "send to");

    if (session) session->owner_knows = true;
    return wf_fail(WF_CLOSED, "send to a WebSocket: closed");
}

static wf_status commit_send(void *state) {
    const sending *send = state;
    wf_session *session = wf_session_of(send->socket);
    if (!session || session->has_sent_close || session->has_ended)
        return refuse_after_close(session);

    bool must_wait = has_work(session) == WF_OK || !wf_stream_has_room(session->stream);
    if (must_wait && !wf_op_was_claimed(send)) return WF_PENDING;

    wf_status status = send->opcode ? wf_session_put_message(session, send->opcode, send->data)
                                    : wf_session_put_post(session, send->data);
    if (status != WF_OK && status != WF_NO_MEMORY) session->owner_knows = true;
    return status;
}

static void arm_send(void *state) {
    sending *send = state;
    wf_session *session = wf_session_of(send->socket);

    wf_list_append(&session->senders, &send->waiter.link);
    wf_session_notify(session);
}

static wf_op make_send(wf_websocket socket, int opcode, wf_bytes data) {
    static const wf_op_kind kind = {.name = "WebSocket send",
                                    .commit = commit_send,
                                    .arm = arm_send,
                                    .withdraw = wf_waiter_withdraw};
    size_t local_size = wf_is_local(data.data) ? data.size : 0;

    wf_op op;
    sending *send = wf_op_make(&kind, sizeof *send + local_size, &op);
    if (!send) return op;

    send->waiter = (wf_waiter){0};
    send->socket = socket;
    send->opcode = opcode;
    send->data = data.size > 0 ? data : wf_string("");
    if (local_size > 0) send->data.data = memcpy(send->local_copy, data.data, local_size);
    return op;
}

wf_status wf_session_check_message(const char *action, wf_websocket_kind kind, wf_bytes data) {
    if (kind == WF_WEBSOCKET_BINARY) return WF_OK;
    if (kind != WF_WEBSOCKET_TEXT)
        return wf_fail(WF_INVALID, "%s: a message must be text or binary", action);
    return wf_utf8_is_valid(data) ? WF_OK : wf_fail(WF_INVALID, "%s: text is not UTF-8", action);
}

wf_op wf_websocket_send(wf_websocket socket, wf_websocket_kind kind, wf_bytes data) {
    wf_status status = wf_session_check_message("send to a WebSocket", kind, data);
    return status == WF_OK ? make_send(socket, (int)kind, data) : wf_always(status);
}

wf_op wf_websocket_forward(wf_websocket socket, wf_bytes post) {
    (void)wf_topic_message(post); /* which panics at anything else */
    return make_send(socket, 0, post);
}

wf_status wf_websocket_close(wf_websocket socket, int code, const char *reason) {
    wf_bytes text = wf_string(reason ? reason : "");
    if (!wf_frame_is_close_code(code))
        return wf_fail(WF_INVALID, "close a WebSocket: %d is not a code that may be sent", code);
    if (text.size > WF_FRAME_MAX_CONTROL_BYTES - 2 || !wf_utf8_is_valid(text))
        return wf_fail(WF_INVALID, "close a WebSocket: a reason is at most 123 bytes of UTF-8");

    wf_session *session = wf_session_of(socket);
    if (!session) return wf_fail(WF_CLOSED, "close a WebSocket: closed");
    return session->has_ended ? WF_OK : wf_session_put_close(session, code, text);
}
