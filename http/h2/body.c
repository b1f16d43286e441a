/* A stream's two bodies, under flow control. */
#include "h2/callbacks.h"

/* ---- The peer's body ---- */

static void give_credit(wf_h2_stream *stream, size_t size) {
    wf_h2_session *session = stream->session;
    if (!session || stream->input_ended || size == 0) return;

    wf_h2_check(session, nghttp2_session_consume_stream(session->library, stream->id, size));
    if (wf_h2_has_output(session)) wf_h2_stir(session);
}

void wf_h2_drop_input(wf_h2_stream *stream) {
    give_credit(stream, stream->input.size);
    wf_h2_queue_clear(&stream->input);
    wf_buffer_free(stream->lent);
    stream->lent = NULL;
}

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

/* A stream with room in its own window only waits its turn, for as long as any makes progress. A
 * burst may take a slow link longer than the limit, so a full connection judges for itself. */
static wf_time last_progress(const wf_h2_stream *stream) {
    const wf_h2_session *session = stream->session;
    if (nghttp2_session_get_stream_remote_window_size(session->library, stream->id) <= 0) {
        return stream->progress;
    }

    if (session->is_held_back) return wf_recent();
    return session->data_sent > stream->progress ? session->data_sent : stream->progress;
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

void wf_h2_set_body_callbacks(nghttp2_session_callbacks *callbacks) {
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_send_data_callback(callbacks, write_frame);
}
