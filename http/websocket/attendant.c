/* The task that looks after a session: keep-alive, shutdown and the close handshake. */
#include <weft/run.h>

#include "message/syntax.h"
#include "websocket/session.h"

/* For two waits that are only a courtesy: for the owner to answer the last message before a close
 * is answered, and for a server to hang up first. */
#define COURTESY WF_SECONDS(1)

static wf_status input_is_over(const void *subject) {
    const wf_session *session = subject;
    return wf_pending_unless(session->input_is_over);
}

static wf_status owner_has_caught_up(const void *subject) {
    const wf_session *session = subject;
    return wf_pending_unless(session->parting_code != 0 ||
                             (!session->inbox.payload && !session->lent));
}

static wf_status is_closing(const void *subject) {
    const wf_session *session = subject;
    return wf_pending_unless(session->has_sent_close || session->parting_code != 0);
}

static wf_status backlog_is_empty(const void *subject) {
    const wf_session *session = subject;
    return wf_pending_unless(!session->backlog);
}

/* ---- The conversation ---- */

static wf_status answer_end_of_input(wf_session *session) {
    const wf_decoded *close = &session->peer_close;
    if (!close->payload) {
        return wf_session_put_close(session, session->decoder.close_code,
                                    wf_string(session->decoder.cause));
    }
    return wf_session_put_close(session, close->close_code,
                                (wf_bytes){close->payload->data, close->payload->size});
}

WF_TASK(converse, {
    wf_session *session;
    wf_status ignored;
}) {
    WF_TRY(wf_race(NULL, wf_session_read(self->session),
                   wf_session_until(self->session, input_is_over)));

    /* If the connection itself has gone, there is nobody to answer. */
    if (self->session->failure != WF_OK && !self->session->decoder.cause)
        WF_RETURN(self->session->failure);

    WF_AWAIT(self->ignored,
             wf_within(COURTESY, wf_session_until(self->session, owner_has_caught_up)));
    WF_TRY(answer_end_of_input(self->session));
    WF_TRY(wf_session_until(self->session, backlog_is_empty));

    if (self->session->failure != WF_OK) {
        /* The peer may be sending still. A reset would destroy the frame that tells it why. */
        WF_TRY(wf_half_close(self->session->stream));
        WF_TRY(wf_drop_input(self->session->stream, WF_NO_LIMIT));
    } else if (self->session->is_client) {
        WF_AWAIT(self->ignored,
                 wf_within(COURTESY, wf_drop_input(self->session->stream, WF_NO_LIMIT)));
    } else {
        WF_TRY(wf_half_close(self->session->stream));
    }
}
WF_END;

/* ---- Keeping time ---- */

WF_TASK(keep_alive, {
    wf_session *session;
    wf_time ping_time;
    wf_duration pause;
}) {
    for (;;) {
        /* An answer cannot be seen behind messages that the owner has yet to take. */
        if (self->session->is_held_up) self->session->last_sign = wf_recent();
        self->pause = self->session->ping_interval - (wf_recent() - self->session->last_sign);

        if (self->pause <= 0) {
            if (self->ping_time <= self->session->last_sign) {
                wf_session_put_ping(self->session);
                self->ping_time = wf_recent();
            }

            self->pause = self->session->pong_timeout - (wf_recent() - self->ping_time);
            if (self->pause <= 0)
                WF_RETURN(wf_fail(WF_TIMED_OUT, "the peer did not answer a ping"));
            if (self->pause > self->session->ping_interval)
                self->pause = self->session->ping_interval;
        }
        WF_TRY(wf_sleep(self->pause));
    }
}
WF_END;

/* Ends only by failing, once the peer has been waited for long enough. */
WF_TASK(keep_time, {
    wf_session *session;
    wf_duration left;
}) {
    WF_TRY(wf_race(NULL, wf_session_until(self->session, is_closing),
                   self->session->outlasts_shutdown ? wf_never() : wf_shutdown_requested(),
                   wf_call(keep_alive, .session = self->session)));

    /* After the peer's close or violation, the conversation has the right answer. */
    if (!self->session->input_is_over) {
        WF_TRY(self->session->parting_code != 0
                   ? wf_session_put_close(self->session, self->session->parting_code, wf_string(""))
                   : wf_session_put_close(self->session, WF_WEBSOCKET_GOING_AWAY,
                                          WF_LITERAL("shutting down")));
    }

    for (self->left = self->session->close_timeout; self->left > 0;) {
        WF_TRY(wf_sleep(self->left));
        self->left = self->session->close_timeout - (wf_recent() - self->session->last_progress);
    }
    WF_RETURN(wf_fail(WF_TIMED_OUT, "the peer did not answer the close"));
}
WF_END;

/* ---- The whole ---- */

/* A client's stream is flushed or aborted as this ends, where a failure is not logged. */
WF_TASK(run_session, { wf_session *session; }) {
    if (self->session->is_client) WF_TRY(wf_give(wf_self(), self->session->stream));

    WF_TRY(wf_race(NULL, wf_call(converse, .session = self->session),
                   wf_session_write(self->session), wf_call(keep_time, .session = self->session)));
}
WF_END;

WF_TASK(attend, {
    wf_session *session;
    wf_status status;
}) {
    WF_AWAIT(self->status, wf_call(run_session, .session = self->session));
    if (self->status == WF_OK) WF_RETURN(WF_OK);

    wf_session_fail(self->session, self->status, wf_message(self->status));
    wf_abort(self->session->stream);
}
WF_END;

wf_op wf_session_attend(wf_session *session) {
    return wf_call(attend, .session = session);
}
