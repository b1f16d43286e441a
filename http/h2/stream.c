/* A stream's life, and its two bodies under flow control. */
#include "h2/stream.h"

#include <stdio.h>

#include <weft/memory.h>

#include "h2/callbacks.h"

/* ---- Life ---- */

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

static void drop_input(wf_h2_stream *stream) {
    wf_h2_queue_clear(&stream->input);
    if (stream->lent) wf_buffer_free(stream->lent);
    stream->lent = NULL;
}

static void free_stream(wf_h2_stream *stream) {
    drop_input(stream);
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

static void give_credit(wf_h2_stream *stream, size_t size) {
    wf_h2_session *session = stream->session;
    if (!session || stream->input_ended || size == 0) return;

    wf_h2_check(session, nghttp2_session_consume_stream(session->library, stream->id, size));
    if (wf_h2_has_output(session)) wf_h2_stir(session);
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
        give_credit(stream, stream->input.size);
        drop_input(stream);
        prepare_to_decline(stream);
    }
}

/* ---- The peer's body ---- */

static int on_data(nghttp2_session *library, uint8_t flags, int32_t id, const uint8_t *data,
                   size_t size, void *context) {
    (void)flags;
    wf_h2_stream *stream = nghttp2_session_get_stream_user_data(library, id);
    wf_h2_check(context, nghttp2_session_consume_connection(library, size));
    if (!stream || stream->failure != WF_OK) return wf_h2_callback_result(context);

    if (!stream->has_owner && stream->output_ended) {
        if (!stream->end_sent) give_credit(stream, size);
    } else if (wf_h2_queue_append(&stream->input, (wf_bytes){(const char *)data, size})) {
        wf_h2_wake(stream);
    } else {
        wf_h2_reset(stream, NGHTTP2_INTERNAL_ERROR, WF_NO_MEMORY, "out of memory");
    }
    return wf_h2_callback_result(context);
}

void wf_h2_end_input(wf_h2_stream *stream) {
    if (!stream || stream->failure != WF_OK) return;

    stream->input_ended = true;
    wf_h2_wake(stream);
}

wf_status wf_h2_read(wf_h2_stream *stream, wf_bytes *piece) {
    *piece = (wf_bytes){0};
    wf_buffer_free(stream->lent);
    stream->lent = NULL;

    if (stream->input.size == 0) {
        if (stream->input_ended) return WF_OK;
        return stream->failure == WF_OK ? WF_WOULD_BLOCK : wf_h2_report(stream);
    }

    stream->lent = wf_h2_queue_pop(&stream->input);
    *piece = (wf_bytes){stream->lent->data, stream->lent->size};
    give_credit(stream, piece->size);
    return WF_OK;
}

/* ---- This end's body ---- */

/* Only says how much the next frame has. Its bytes go from the queue straight to the sink. */
static ssize_t measure_frame(nghttp2_session *library, int32_t id, uint8_t *unused, size_t room,
                             uint32_t *flags, nghttp2_data_source *source, void *context) {
    (void)unused;
    wf_h2_stream *stream = source->ptr;
    size_t size = stream->output.size < room ? stream->output.size : room;
    bool is_last = stream->output_ended && size == stream->output.size;

    stream->deferred = stream->failure != WF_OK || (size == 0 && !is_last);
    if (stream->deferred) return NGHTTP2_ERR_DEFERRED;

    *flags = NGHTTP2_DATA_FLAG_NO_COPY | (is_last ? NGHTTP2_DATA_FLAG_EOF : 0);
    if (is_last && stream->last_field_count > 0) {
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
        wf_h2_check(context, nghttp2_submit_trailer(library, id, stream->last_fields,
                                                    stream->last_field_count));
    }
    return wf_h2_callback_result(context) == 0 ? (ssize_t)size : NGHTTP2_ERR_CALLBACK_FAILURE;
}

static int write_frame(nghttp2_session *library, nghttp2_frame *frame, const uint8_t *header,
                       size_t size, nghttp2_data_source *source, void *context) {
    (void)library;
    (void)frame;
    wf_h2_session *session = context;
    wf_h2_stream *stream = source->ptr;

    bool sound = wf_h2_emit(session, (wf_bytes){(const char *)header, WF_H2_FRAME_HEADER_BYTES});
    while (sound && size > 0) {
        wf_bytes run = wf_h2_queue_front(&stream->output);
        if (run.size > size) run.size = size;

        sound = wf_h2_emit(session, run);
        wf_h2_queue_drop(&stream->output, run.size);
        size -= run.size;
    }
    if (!sound) return NGHTTP2_ERR_CALLBACK_FAILURE;

    stream->progress = session->data_sent = wf_recent();
    wf_h2_wake(stream);
    return session->sink_is_full ? NGHTTP2_ERR_PAUSE : 0;
}

nghttp2_data_provider wf_h2_body_provider(wf_h2_stream *stream) {
    return (nghttp2_data_provider){.source.ptr = stream, .read_callback = measure_frame};
}

void wf_h2_note_sent(wf_h2_stream *stream, bool was_last) {
    if (!stream) return;

    stream->head_sent = true;
    stream->end_sent = was_last;
    if (was_last && stream->session->is_server) prepare_to_decline(stream);
}

/* Checks that the body can go on, and has nghttp2 come back for it. */
static wf_status prepare_write(wf_h2_stream *stream) {
    wf_h2_session *session = stream->session;
    if (stream->failure != WF_OK) return wf_h2_report(stream);
    if (stream->output_ended) return wf_fail(WF_CLOSED, "write an HTTP/2 body: it has ended");

    if (stream->output.size == 0) stream->progress = wf_recent();
    if (stream->deferred) {
        wf_h2_check(session, nghttp2_session_resume_data(session->library, stream->id));
        stream->deferred = false;
    }
    wf_h2_stir(session);
    return WF_OK;
}

wf_status wf_h2_write(wf_h2_stream *stream, wf_bytes data) {
    wf_status status = prepare_write(stream);
    if (status != WF_OK || wf_h2_queue_append(&stream->output, data)) return status;

    return wf_fail(WF_NO_MEMORY, "write an HTTP/2 body: out of memory");
}

wf_status wf_h2_write_borrowed(wf_h2_stream *stream, wf_bytes data, void (*release)(void *),
                               void *context) {
    bool copies = stream->output.size > 0 || data.size == 0 || wf_is_local(data.data);
    wf_status status = copies ? wf_h2_write(stream, data) : prepare_write(stream);

    if (status == WF_OK && !copies) {
        wf_h2_queue_borrow(&stream->output, data, release, context);
    } else if (release) {
        release(context);
    }
    return status;
}

/* ---- Stalls ---- */

/* A stream with room in its own window only waits its turn, for as long as any makes progress. */
static wf_time last_progress(const wf_h2_stream *stream) {
    const wf_h2_session *session = stream->session;
    bool has_window =
        nghttp2_session_get_stream_remote_window_size(session->library, stream->id) > 0;
    return has_window && session->data_sent > stream->progress ? session->data_sent
                                                               : stream->progress;
}

wf_time wf_h2_reset_stalled(wf_h2_session *session, wf_duration limit) {
    wf_time now = wf_recent(), earliest = now;

    WF_LIST_EACH (link, &session->streams) {
        wf_h2_stream *stream = WF_CONTAINER_OF(link, wf_h2_stream, link);
        bool waits = stream->output.size > 0 || (stream->output_ended && !stream->end_sent);
        if (!waits || stream->failure != WF_OK) continue;

        wf_time since = last_progress(stream);
        if (now - since >= limit) {
            wf_h2_reset(stream, NGHTTP2_CANCEL, WF_TIMED_OUT, "the peer has stopped reading");
        } else if (since < earliest) {
            earliest = since;
        }
    }
    return earliest;
}

void wf_h2_set_stream_callbacks(nghttp2_session_callbacks *callbacks) {
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_closed);
    nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(callbacks, on_invalid_frame);
    nghttp2_session_callbacks_set_on_frame_not_send_callback(callbacks, on_frame_not_sent);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_send_data_callback(callbacks, write_frame);
}
