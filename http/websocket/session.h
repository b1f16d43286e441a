/* An open WebSocket, shared by the files of this folder.
 *
 * Its owner may be busy elsewhere when a ping or a close arrives, so an *attendant* task in the
 * worker's service scope reads, writes and keeps time for it. The owner's sends and receives are
 * primitives over this state, which lasts until both the owner and the attendant have let go.
 *
 * However a session ends, the owner hears of it only once the attendant has finished. So an owner
 * that leaves at once cannot cut the close handshake short. */
#ifndef WF_WEBSOCKET_SESSION_H
#define WF_WEBSOCKET_SESSION_H

#include <weft/primitive.h>
#include <weft/websocket.h>

#include "message/condition.h"
#include "websocket/decoder.h"

/* What a handshake has settled. */
typedef struct wf_session_terms {
    wf_stream stream;
    wf_request *request; /* NULL for a client, whose session takes the stream over */
    wf_bytes protocol;
    int window_bits; /* for what this end compresses; 0 without the extension */
} wf_session_terms;

typedef struct wf_session {
    wf_stream stream;
    wf_task attendant;
    wf_link conditions; /* the armed wf_session_until() */
    unsigned holders;
    bool is_client;

    /* Receiving. */
    wf_frame_decoder decoder;
    wf_decoded inbox; /* the one message that is read ahead */
    wf_buffer *lent;
    wf_link receivers;
    bool is_held_up; /* more input waits behind the inbox */

    /* Sending. The backlog has whole frames that the stream had no room for. */
    wf_buffer *backlog, *backlog_last;
    wf_buffer *owed_pong;
    wf_link senders;
    size_t bytes_since_ping;
    int window_bits;

    /* Keeping time. */
    wf_duration ping_interval, pong_timeout, close_timeout;
    wf_time last_sign;     /* that the peer is alive */
    wf_time last_progress; /* of the peer through what was sent */
    unsigned unanswered_pings;
    bool outlasts_shutdown;

    /* Ending. */
    int parting_code; /* not 0 once the owner has let go */
    bool has_sent_close;
    bool input_is_over;
    bool has_ended;
    bool owner_knows; /* an operation has failed because the connection is over */
    wf_decoded peer_close;
    wf_status failure;
    char *cause;

    char protocol[];
} wf_session;

/* Waits for a condition whose subject is the session. Whoever changes what a condition reads calls
 * wf_session_notify(). */
WF_MUST_USE static inline wf_op wf_session_until(wf_session *session, wf_condition *check) {
    return wf_await_condition(&session->conditions, check, session);
}

static inline void wf_session_notify(wf_session *session) {
    wf_conditions_notify(&session->conditions);
}

/* ---- session.c ---- */

/* WF_INVALID, with a message, if a duration is negative. */
wf_status wf_session_check_options(const wf_websocket_options *options);

/* Starts a session, and gives the running task its socket. */
wf_status wf_session_open(const wf_session_terms *terms, const wf_websocket_options *options,
                          wf_websocket *socket);

/* NULL once the socket is closed. */
wf_session *wf_session_of(wf_websocket socket);

/* Ends the input with a failure, unless it is over already. `cause` is copied. */
void wf_session_fail(wf_session *session, wf_status status, const char *cause);

/* Fails as "ACTION a WebSocket: cause", with the session's failure. */
wf_status wf_session_report(wf_session *session, const char *action);

/* ---- attendant.c ---- */

/* The attendant's whole work. It succeeds unless it is cancelled. */
WF_MUST_USE wf_op wf_session_attend(wf_session *session);

/* ---- receive.c ---- */

/* Decodes input as it arrives, until it is over. */
WF_MUST_USE wf_op wf_session_read(wf_session *session);

/* ---- output.c ---- */

/* Queues a whole message, or nothing; room or not. */
wf_status wf_session_put_message(wf_session *session, int opcode, wf_bytes data);

/* The same for a frame that a topic has lent. */
wf_status wf_session_put_post(wf_session *session, wf_bytes post);

/* Queues a close frame behind the messages, unless there has been one. */
wf_status wf_session_put_close(wf_session *session, int code, wf_bytes reason);

/* These go ahead of the backlog. The session takes `payload` over. */
void wf_session_put_ping(wf_session *session);
void wf_session_put_pong(wf_session *session, wf_buffer *payload);

/* Moves what is owed to the stream while that has room. */
wf_status wf_session_feed_stream(wf_session *session);
void wf_session_drop_backlog(wf_session *session);

/* ---- send.c ---- */

/* WF_INVALID, as "ACTION: cause", unless a message may be sent. */
wf_status wf_session_check_message(const char *action, wf_websocket_kind kind, wf_bytes data);

/* Feeds the stream, and gives waiting senders their turns, until it is cancelled. */
WF_MUST_USE wf_op wf_session_write(wf_session *session);

#endif
