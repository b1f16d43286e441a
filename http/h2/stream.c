/* A stream's life: its opening, its resets, and its end. */
#include "h2/stream.h"

#include <stdio.h>

#include <weft/memory.h>

#include "h2/callbacks.h"

wf_h2_stream *wf_h2_make_stream(wf_h2_session *session) {
    wf_h2_stream *stream = wf_alloc(sizeof *stream);
    if (!stream) return NULL;

    memset(stream, 0, offsetof(wf_h2_stream, arena));
    stream->head.version = WF_HTTP_2;
    stream->head.length = WF_UNKNOWN_LENGTH;
    stream->session = session;
    wf_list_init(&stream->waiters);
    wf_arena_init(&stream->arena, stream->storage, sizeof stream->storage);

    wf_list_append(&session->streams, &stream->link);
    session->stream_count++;
    return stream;
}

static void free_stream(wf_h2_stream *stream) {
    wf_h2_drop_input(stream);
    wf_arena_release(&stream->arena);
    wf_free(stream, sizeof *stream);
}

static void fail(wf_h2_stream *stream, wf_status failure, const char *cause) {
    if (stream->failure != WF_OK) return;

    const char *copy = wf_arena_copy(&stream->arena, wf_string(cause));
    stream->failure = failure;
    stream->cause = copy ? copy : wf_status_text(failure);

    wf_list_remove(&stream->arrival);
    if (stream->session->section.stream == stream) stream->session->section.stream = NULL;
    wf_h2_wake(stream);
}

wf_status wf_h2_report(const wf_h2_stream *stream) {
    if (stream->failure == WF_OK) return WF_OK;
    return wf_fail(stream->failure, "%s", stream->cause);
}

void wf_h2_close_stream(wf_h2_stream *stream, wf_status failure, const char *cause) {
    wf_h2_session *session = stream->session;
    if (failure != WF_OK) fail(stream, failure, cause);

    wf_list_remove(&stream->link);
    session->stream_count--;
    session->last_closed = wf_recent();
    stream->session = NULL;

    wf_h2_queue_clear(&stream->output);
    if (!stream->has_owner) free_stream(stream);
}

void wf_h2_close_streams(wf_h2_session *session) {
    WF_LIST_EACH (link, &session->streams) {
        wf_h2_stream *stream = WF_CONTAINER_OF(link, wf_h2_stream, link);
        bool unsent = !session->is_server && !stream->head_sent;
        wf_status failure = session->failure == WF_REFUSED ? WF_RESET : session->failure;
        wf_h2_close_stream(stream, unsent ? WF_REFUSED : failure, session->cause);
    }
}

static int on_stream_closed(nghttp2_session *library, int32_t id, uint32_t error, void *context) {
    wf_h2_session *session = context;
    wf_h2_stream *stream = nghttp2_session_get_stream_user_data(library, id);
    if (!stream) return 0;

    if (stream->input_ended && stream->end_sent) {
        wf_h2_close_stream(stream, WF_OK, NULL);
        return 0;
    }
    if (session->is_server && !stream->head_sent) wf_h2_count_reset(session);

    char cause[64];
    (void)snprintf(cause, sizeof cause, "the stream was reset with %s",
                   nghttp2_http2_strerror(error));
    bool refused = error == NGHTTP2_REFUSED_STREAM && !stream->has_head;
    wf_h2_close_stream(stream, refused ? WF_REFUSED : WF_RESET, cause);
    return wf_h2_callback_result(session);
}

void wf_h2_reset(wf_h2_stream *stream, uint32_t error, wf_status failure, const char *cause) {
    wf_h2_session *session = stream->session;
    if (stream->failure != WF_OK) return;

    fail(stream, failure, cause);
    wf_h2_check(session,
                nghttp2_submit_rst_stream(session->library, NGHTTP2_FLAG_NONE, stream->id, error));
    wf_h2_stir(session);
}

/* nghttp2 has reset the stream already, or is about to end the session. */
static int on_invalid_frame(nghttp2_session *library, const nghttp2_frame *frame, int error,
                            void *context) {
    (void)context;
    wf_h2_stream *stream = nghttp2_session_get_stream_user_data(library, frame->hd.stream_id);
    if (!stream) return 0;

    char cause[128];
    (void)snprintf(cause, sizeof cause, "the peer sent what is not valid HTTP/2 (%s)",
                   nghttp2_strerror(error));
    fail(stream, WF_PROTOCOL, cause);
    return 0;
}

static int on_frame_not_sent(nghttp2_session *library, const nghttp2_frame *frame, int error,
                             void *context) {
    wf_h2_stream *stream = nghttp2_session_get_stream_user_data(library, frame->hd.stream_id);
    if (!stream || error != NGHTTP2_ERR_FRAME_SIZE_ERROR) return 0;

    /* nghttp2 closes the stream of a request that it could not send, and no other. */
    const char *cause = "the fields are too large to send";
    if (frame->headers.cat == NGHTTP2_HCAT_REQUEST) fail(stream, WF_TOO_LARGE, cause);
    wf_h2_reset(stream, NGHTTP2_INTERNAL_ERROR, WF_TOO_LARGE, cause);
    return wf_h2_callback_result(context);
}

wf_h2_stream *wf_h2_accept(wf_h2_session *session) {
    wf_link *link = session->failure == WF_OK ? wf_list_pop(&session->arrivals) : NULL;
    if (!link) return NULL;

    wf_h2_stream *stream = WF_CONTAINER_OF(link, wf_h2_stream, arrival);
    stream->has_owner = true;
    return stream;
}

static bool has_unwanted_input(const wf_h2_stream *stream) {
    return !stream->has_owner && stream->end_sent && !stream->input_ended;
}

/* Some clients, such as curl 7, lose a reply if the reset arrives with it. So a PING that names the
 * stream goes first, and the reset waits for the answer. */
static void prepare_to_decline(wf_h2_stream *stream) {
    wf_h2_session *session = stream->session;
    if (!has_unwanted_input(stream)) return;

    wf_h2_ping(session, stream->id);
    if (session->declining_since == WF_FOREVER) session->declining_since = wf_recent();
}

/* RFC 9113 section 8.1: any other code would have the client throw the reply away. */
void wf_h2_decline_upload(wf_h2_stream *stream) {
    if (!stream || !has_unwanted_input(stream)) return;
    wf_h2_reset(stream, NGHTTP2_NO_ERROR, WF_CLOSED, "the reply has ended");
}

void wf_h2_decline_uploads(wf_h2_session *session) {
    wf_time began = session->declining_since;
    session->declining_since = WF_FOREVER;

    WF_LIST_EACH (link, &session->streams) {
        wf_h2_stream *stream = WF_CONTAINER_OF(link, wf_h2_stream, link);
        if (stream->progress <= began) {
            wf_h2_decline_upload(stream);
        } else if (has_unwanted_input(stream)) {
            session->declining_since = wf_recent();
        }
    }
}

void wf_h2_note_sent(wf_h2_stream *stream, bool was_last) {
    if (!stream) return;

    stream->head_sent = true;
    stream->end_sent = was_last;
    if (was_last && stream->session->is_server) prepare_to_decline(stream);
}

void wf_h2_release(wf_h2_stream *stream) {
    stream->has_owner = false;
    wf_h2_wake(stream);

    if (!stream->session) {
        free_stream(stream);
    } else if (!stream->session->is_server) {
        bool is_whole = stream->input_ended && stream->output_ended;
        if (!is_whole) wf_h2_reset(stream, NGHTTP2_CANCEL, WF_CLOSED, "it was cancelled");
    } else if (!stream->output_ended) {
        wf_h2_reset(stream, NGHTTP2_INTERNAL_ERROR, WF_CLOSED, "the reply was cut short");
    } else {
        wf_h2_drop_input(stream);
        prepare_to_decline(stream);
    }
}

void wf_h2_set_stream_callbacks(nghttp2_session_callbacks *callbacks) {
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_closed);
    nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(callbacks, on_invalid_frame);
    nghttp2_session_callbacks_set_on_frame_not_send_callback(callbacks, on_frame_not_sent);
}
