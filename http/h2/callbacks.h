/* How what nghttp2 reports of a session reaches the files that deal with it. */
#ifndef WF_H2_CALLBACKS_H
#define WF_H2_CALLBACKS_H

#include "h2/stream.h"

/* What a callback returns: nghttp2 must stop once the session has failed. */
static inline int wf_h2_callback_result(const wf_h2_session *session) {
    return session->failure == WF_OK ? 0 : NGHTTP2_ERR_CALLBACK_FAILURE;
}

/* ---- section.c ---- */

void wf_h2_set_section_callbacks(nghttp2_session_callbacks *callbacks);
void wf_h2_end_section(wf_h2_session *session, bool ends_stream);

/* ---- stream.c ---- */

void wf_h2_set_stream_callbacks(nghttp2_session_callbacks *callbacks);

/* An open stream that has no owner and no id yet, or NULL. */
wf_h2_stream *wf_h2_make_stream(wf_h2_session *session);

/* Closes it for good, and frees it unless it has an owner. */
void wf_h2_close_stream(wf_h2_stream *stream, wf_status failure, const char *cause);
void wf_h2_close_streams(wf_h2_session *session);

/* Fails the stream, and tells the peer. `cause` is a literal. */
void wf_h2_reset(wf_h2_stream *stream, uint32_t error, wf_status failure, const char *cause);

/* A frame of the message has gone out. Takes NULL. */
void wf_h2_note_sent(wf_h2_stream *stream, bool was_last);

/* Resets it if it is still open only because the client is sending. Takes NULL. */
void wf_h2_decline_upload(wf_h2_stream *stream);

static inline void wf_h2_wake(wf_h2_stream *stream) {
    if (!wf_list_is_empty(&stream->waiters)) wf_waiters_wake(&stream->waiters);
}

/* ---- body.c ---- */

void wf_h2_set_body_callbacks(nghttp2_session_callbacks *callbacks);

/* The peer has finished. Takes NULL. */
void wf_h2_end_input(wf_h2_stream *stream);

/* Frees what has arrived and was not read, and lets the peer send as much again. */
void wf_h2_drop_input(wf_h2_stream *stream);

/* What nghttp2 asks for the bytes of the body. */
nghttp2_data_provider wf_h2_body_provider(wf_h2_stream *stream);

#endif
