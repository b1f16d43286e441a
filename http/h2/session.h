/* The HTTP/2 engine, for a server or a client. It takes and gives bytes, and does no IO.
 *
 * One task owns a session. Until wf_h2_is_over() it passes what arrives to wf_h2_receive() and has
 * wf_h2_send() write what is due (pump.h does both over a connection); then it calls wf_h2_close().
 * Any task of the same worker may use the session's streams (stream.h) meanwhile. */
#ifndef WF_H2_SESSION_H
#define WF_H2_SESSION_H

#include <nghttp2/nghttp2.h>

#include <weft/primitive.h>

#include "h2/outline.h"
#include "message/fields.h"

typedef struct wf_h2_limits {
    /* For each head, and again for trailers. */
    size_t head_size, fields;

    /* How much of a body the peer may send ahead of its reader. */
    uint32_t stream_window;

    /* A server's: open streams, and those that may end before their reply begins. */
    uint32_t streams;
    uint32_t reset_burst, resets_per_second;
} wf_h2_limits;

/* Takes a copy of all of `data`. WF_WOULD_BLOCK says that it did, but wants no further frame. */
typedef wf_status wf_h2_sink(void *context, wf_bytes data);

typedef enum wf_h2_farewell {
    WF_H2_STAYING,
    WF_H2_GAVE_NOTICE, /* the first GOAWAY of two, which refuses nothing */
    WF_H2_LEAVING      /* either end has said which stream is the last */
} wf_h2_farewell;

/* The head or the trailers that are arriving. No other frame can come between their parts. */
typedef struct wf_h2_section {
    struct wf_h2_stream *stream; /* NULL if they are not wanted */
    wf_field_list fields;
    size_t cookie_index, cookie_capacity;
} wf_h2_section;

typedef struct wf_h2_session {
    /* For the owner to read. */
    wf_h2_farewell farewell;
    wf_status failure;
    char cause[160];       /* of `failure`, or of the GOAWAY that will lead to it */
    const char *violation; /* the limit that the peer went past, if it did */
    size_t stream_count;   /* those that are open */
    wf_time last_closed;   /* when a stream last closed, or the session opened */
    wf_h2_outline outline; /* a server's */

    /* When a reply ended whose request has yet to; or WF_FOREVER. See wf_h2_decline_uploads(). */
    wf_time declining_since;

    /* Woken, and `stirred` set, when a stream has given the owner something to do. */
    wf_link waiters;
    bool stirred;

    /* Set by the owner while the connection has no room, and so has a stall timeout running. */
    bool is_held_back;

    nghttp2_session *library;
    wf_link library_blocks;
    wf_h2_limits limits;
    bool is_server;
    wf_link streams, arrivals;
    wf_h2_section section;

    wf_h2_sink *sink;
    void *sink_context;
    bool sink_is_full;
    bool owes_goaway;
    uint32_t goaway_error;

    wf_time data_sent;    /* when a DATA frame last went out */
    wf_time resets_clear; /* when the resets so far will have been forgiven */
} wf_h2_session;

/* The session must not move, and needs wf_h2_close() even after a failure. */
wf_status wf_h2_open(wf_h2_session *session, bool is_server, wf_h2_limits limits, wf_h2_sink *sink,
                     void *sink_context);

/* Fails the streams that are open. Those that have an owner last until it releases them. Closing
 * twice does nothing. */
void wf_h2_close(wf_h2_session *session);

/* Takes all of `input`, split anywhere. A fault of the peer's shows as the session's end. */
void wf_h2_receive(wf_h2_session *session, wf_bytes input);

/* Writes frames to the sink, until none is due or the sink is full. */
void wf_h2_send(wf_h2_session *session);
bool wf_h2_has_output(const wf_h2_session *session);

bool wf_h2_is_over(const wf_h2_session *session);

/* Ends the session because its connection has. The first failure is kept; `cause` is copied. */
void wf_h2_fail(wf_h2_session *session, wf_status failure, const char *cause);

/* Ends it with a GOAWAY that tells the peer that it went past a limit. `violation` is a literal. */
void wf_h2_expel(wf_h2_session *session, const char *violation);

/* A server's graceful end (RFC 9113 section 6.8): a GOAWAY that refuses nothing, and a round trip
 * later wf_h2_leave(). Call that too, if the client is slow to answer. */
void wf_h2_give_notice(wf_h2_session *session);

/* Sends a GOAWAY that names the last stream. The session is over once those up to it are. */
void wf_h2_leave(wf_h2_session *session);

/* Times a round trip on behalf of a stream, or with 0 of the session. */
void wf_h2_ping(wf_h2_session *session, int32_t stream_id);

static inline void wf_h2_stir(wf_h2_session *session) {
    session->stirred = true;
    if (!wf_list_is_empty(&session->waiters)) wf_waiters_wake(&session->waiters);
}

/* ---- Between the files of the engine ---- */

/* Takes the result of a call to nghttp2, and fails the session if that is fatal. */
void wf_h2_check(wf_h2_session *session, int result);

/* Writes to the sink. False if that failed the session. */
bool wf_h2_emit(wf_h2_session *session, wf_bytes data);

/* Counts a request that cost the server some work, and ended before its reply began. */
void wf_h2_count_reset(wf_h2_session *session);

#endif
