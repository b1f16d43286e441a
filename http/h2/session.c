/* A session: nghttp2's settings, the frames that concern the whole connection, and its end.
 *
 * nghttp2 may not be told to terminate from its callbacks, and cannot be used after a fatal error.
 * So a failure is only noted where it happens, and its GOAWAY is written here. */
#include "h2/session.h"

#include <stdio.h>

#include "h2/callbacks.h"
#include "h2/heap.h"
#include "h2/stream.h"

enum {
    /* Credit for the connection is returned as bytes arrive, and a stream's as they are read. So
     * this window bounds no memory, and no stream that has stalled can use it up. */
    CONNECTION_WINDOW = 1 << 30,

    /* Answers to PING and SETTINGS, and resets, that wait for a peer which does not read. */
    MAX_QUEUED_CONTROL_FRAMES = 1000,

    /* What an honest stream can have queued: an interim head, a head, credit and a reset. */
    FRAMES_PER_STREAM = 4,

    FRAME_BYTES = 16384,
    SPARE_CONTINUATIONS = 8,
    MAX_SENT_HEAD_BYTES = 1024 * 1024
};

/* ---- Failure ---- */

static void note_cause(wf_h2_session *session, const char *cause) {
    if (!*session->cause) (void)snprintf(session->cause, sizeof session->cause, "%s", cause);
}

void wf_h2_fail(wf_h2_session *session, wf_status failure, const char *cause) {
    if (session->failure != WF_OK) return;

    session->failure = failure;
    note_cause(session, cause);
    wf_h2_stir(session);
}

static void fail_aloud(wf_h2_session *session, uint32_t error, const char *cause) {
    if (session->failure != WF_OK) return;

    wf_h2_fail(session, error == NGHTTP2_INTERNAL_ERROR ? WF_NO_MEMORY : WF_PROTOCOL, cause);
    session->owes_goaway = true;
    session->goaway_error = error;
}

void wf_h2_expel(wf_h2_session *session, const char *violation) {
    if (!session->violation) session->violation = violation;
    fail_aloud(session, NGHTTP2_ENHANCE_YOUR_CALM, violation);
}

void wf_h2_check(wf_h2_session *session, int result) {
    if (result >= 0 || !nghttp2_is_fatal(result) || session->failure != WF_OK) return;

    if (result == NGHTTP2_ERR_FLOODED) {
        wf_h2_expel(session, "too many control frames wait for an answer");
    } else if (result == NGHTTP2_ERR_TOO_MANY_CONTINUATIONS) {
        wf_h2_expel(session, "a head comes in too many frames");
    } else if (result == NGHTTP2_ERR_BAD_CLIENT_MAGIC) {
        fail_aloud(session, NGHTTP2_PROTOCOL_ERROR, "the preface is malformed");
    } else {
        fail_aloud(session, NGHTTP2_INTERNAL_ERROR, "out of memory");
    }
}

/* ---- GOAWAY ---- */

static void leave_with(wf_h2_session *session, uint32_t error) {
    if (session->farewell == WF_H2_LEAVING || session->failure != WF_OK) return;

    session->farewell = WF_H2_LEAVING;
    int32_t last = nghttp2_session_get_last_proc_stream_id(session->library);
    wf_h2_check(session,
                nghttp2_submit_goaway(session->library, NGHTTP2_FLAG_NONE, last, error, NULL, 0));
}

void wf_h2_leave(wf_h2_session *session) {
    leave_with(session, NGHTTP2_NO_ERROR);
}

void wf_h2_give_notice(wf_h2_session *session) {
    if (session->farewell != WF_H2_STAYING || session->failure != WF_OK) return;

    session->farewell = WF_H2_GAVE_NOTICE;
    wf_h2_check(session, nghttp2_submit_shutdown_notice(session->library));
}

/* The streams that are open may finish: a client that cancels this much need not be hostile. */
void wf_h2_count_reset(wf_h2_session *session) {
    wf_duration each = WF_SECONDS(1) / session->limits.resets_per_second;
    wf_time now = wf_recent();
    session->resets_clear = (session->resets_clear > now ? session->resets_clear : now) + each;
    if (session->resets_clear - now <= each * session->limits.reset_burst) return;

    session->resets_clear -= each;
    if (!session->violation) session->violation = "too many requests were reset";
    leave_with(session, NGHTTP2_ENHANCE_YOUR_CALM);
}

static void note_goaway_received(wf_h2_session *session, const nghttp2_goaway *goaway) {
    if (!session->is_server) session->farewell = WF_H2_LEAVING;
    if (goaway->error_code == NGHTTP2_NO_ERROR || *session->cause) return;

    (void)snprintf(session->cause, sizeof session->cause, "the peer ended the connection with %s",
                   nghttp2_http2_strerror(goaway->error_code));
}

static void note_goaway_sent(wf_h2_session *session, const nghttp2_goaway *goaway) {
    /* Not any sooner, since a PING overtakes the other frames in the queue. */
    if (session->farewell == WF_H2_GAVE_NOTICE) wf_h2_ping(session, 0);
    if (goaway->error_code == NGHTTP2_NO_ERROR || *session->cause) return;

    const char *reason = goaway->opaque_data ? (const char *)goaway->opaque_data : "no details";
    (void)snprintf(session->cause, sizeof session->cause,
                   "the peer sent what is not valid HTTP/2 (%s: %.*s)",
                   nghttp2_http2_strerror(goaway->error_code),
                   (int)(goaway->opaque_data ? goaway->opaque_data_len : strlen(reason)), reason);
}

static void write_goaway(wf_h2_session *session) {
    uint32_t words[] = {(uint32_t)nghttp2_session_get_last_proc_stream_id(session->library),
                        session->goaway_error};
    uint8_t frame[WF_H2_FRAME_HEADER_BYTES + sizeof words] = {0, 0, sizeof words, NGHTTP2_GOAWAY};
    for (size_t i = 0; i < sizeof words; i++)
        frame[WF_H2_FRAME_HEADER_BYTES + i] = (uint8_t)(words[i / 4] >> (24 - i % 4 * 8));

    session->owes_goaway = false;
    wf_h2_emit(session, (wf_bytes){(const char *)frame, sizeof frame});
}

/* ---- Frames ---- */

void wf_h2_ping(wf_h2_session *session, int32_t stream_id) {
    uint8_t data[8] = {0};
    memcpy(data, &stream_id, sizeof stream_id);
    wf_h2_check(session, nghttp2_submit_ping(session->library, NGHTTP2_FLAG_NONE, data));
}

static void end_round_trip(wf_h2_session *session, const nghttp2_ping *answer) {
    int32_t id;
    memcpy(&id, answer->opaque_data, sizeof id);

    if (id == 0 && session->farewell == WF_H2_GAVE_NOTICE) wf_h2_leave(session);
    if (id > 0) wf_h2_decline_upload(nghttp2_session_get_stream_user_data(session->library, id));
}

static int on_frame_received(nghttp2_session *library, const nghttp2_frame *frame, void *context) {
    wf_h2_session *session = context;
    bool ends_stream = frame->hd.flags & NGHTTP2_FLAG_END_STREAM;

    if (frame->hd.type == NGHTTP2_HEADERS) {
        wf_h2_end_section(session, ends_stream);
    } else if (frame->hd.type == NGHTTP2_DATA && ends_stream) {
        wf_h2_end_input(nghttp2_session_get_stream_user_data(library, frame->hd.stream_id));
    } else if (frame->hd.type == NGHTTP2_PING && (frame->hd.flags & NGHTTP2_FLAG_ACK)) {
        end_round_trip(session, &frame->ping);
    } else if (frame->hd.type == NGHTTP2_GOAWAY) {
        note_goaway_received(session, &frame->goaway);
    }
    return wf_h2_callback_result(session);
}

static int on_frame_sent(nghttp2_session *library, const nghttp2_frame *frame, void *context) {
    wf_h2_session *session = context;

    if (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA) {
        wf_h2_note_sent(nghttp2_session_get_stream_user_data(library, frame->hd.stream_id),
                        frame->hd.flags & NGHTTP2_FLAG_END_STREAM);
    } else if (frame->hd.type == NGHTTP2_GOAWAY) {
        note_goaway_sent(session, &frame->goaway);
    }
    return wf_h2_callback_result(session);
}

/* ---- Bytes ---- */

void wf_h2_receive(wf_h2_session *session, wf_bytes input) {
    if (session->failure != WF_OK) return;

    wf_h2_outline *outline = &session->outline;
    if (session->is_server) input.size = wf_h2_outline_follow(outline, input, wf_recent());

    ssize_t taken =
        nghttp2_session_mem_recv(session->library, (const uint8_t *)input.data, input.size);
    if (taken < 0) wf_h2_check(session, (int)taken);
    if (outline->reason) fail_aloud(session, outline->error, outline->reason);

    size_t allowed = MAX_QUEUED_CONTROL_FRAMES + session->stream_count * FRAMES_PER_STREAM;
    if (nghttp2_session_get_outbound_queue_size(session->library) > allowed) {
        wf_h2_check(session, NGHTTP2_ERR_FLOODED);
    }
}

bool wf_h2_emit(wf_h2_session *session, wf_bytes data) {
    wf_status status = session->sink(session->sink_context, data);
    session->sink_is_full = status != WF_OK;
    if (status == WF_OK || status == WF_WOULD_BLOCK) return true;

    wf_h2_fail(session, status, wf_message(status));
    return false;
}

void wf_h2_send(wf_h2_session *session) {
    session->sink_is_full = false;

    while (session->failure == WF_OK && !session->sink_is_full) {
        const uint8_t *data;
        ssize_t size = nghttp2_session_mem_send(session->library, &data);
        if (size < 0) wf_h2_check(session, (int)size);
        if (size <= 0) break;

        wf_h2_emit(session, (wf_bytes){(const char *)data, (size_t)size});
    }
    if (session->owes_goaway) write_goaway(session);
}

bool wf_h2_has_output(const wf_h2_session *session) {
    return session->failure == WF_OK && nghttp2_session_want_write(session->library);
}

bool wf_h2_is_over(const wf_h2_session *session) {
    if (session->failure != WF_OK) return true;
    return !nghttp2_session_want_read(session->library) && !wf_h2_has_output(session);
}

/* ---- Opening and closing ---- */

static void set_callbacks(nghttp2_session_callbacks *callbacks) {
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame_received);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
    wf_h2_set_section_callbacks(callbacks);
    wf_h2_set_stream_callbacks(callbacks);
    wf_h2_set_body_callbacks(callbacks);
}

static void set_options(nghttp2_option *options, const wf_h2_limits *limits) {
    nghttp2_option_set_no_auto_window_update(options, 1);
    nghttp2_option_set_no_rfc9113_leading_and_trailing_ws_validation(options, 1);
    nghttp2_option_set_max_outbound_ack(options, MAX_QUEUED_CONTROL_FRAMES);
    nghttp2_option_set_max_send_header_block_length(options, MAX_SENT_HEAD_BYTES);
    nghttp2_option_set_max_continuations(options,
                                         limits->head_size / FRAME_BYTES + SPARE_CONTINUATIONS);

    /* nghttp2's own limit also counts a download that is cancelled: see wf_h2_count_reset(). */
    nghttp2_option_set_stream_reset_rate_limit(options, UINT32_MAX, UINT32_MAX);
}

static int make_library(wf_h2_session *session) {
    nghttp2_mem heap = wf_h2_heap_open(&session->library_blocks);
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *options = NULL;
    int result = nghttp2_session_callbacks_new(&callbacks);
    if (result == 0) result = nghttp2_option_new(&options);

    if (result == 0) {
        set_callbacks(callbacks);
        set_options(options, &session->limits);

        nghttp2_session *made;
        result = (session->is_server ? nghttp2_session_server_new3 : nghttp2_session_client_new3)(
            &made, callbacks, session, options, &heap);
        if (result == 0) session->library = made;
    }

    nghttp2_option_del(options);
    nghttp2_session_callbacks_del(callbacks);
    return result;
}

static int submit_settings(wf_h2_session *session) {
    const wf_h2_limits *limits = &session->limits;
    const nghttp2_settings_entry settings[] = {
        session->is_server
            ? (nghttp2_settings_entry){NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, limits->streams}
            : (nghttp2_settings_entry){NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, limits->stream_window},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, (uint32_t)limits->head_size},
        {NGHTTP2_SETTINGS_NO_RFC7540_PRIORITIES, 1},
    };

    int result = nghttp2_submit_settings(session->library, NGHTTP2_FLAG_NONE, settings,
                                         WF_COUNT_OF(settings));
    if (result != 0) return result;

    return nghttp2_session_set_local_window_size(session->library, NGHTTP2_FLAG_NONE, 0,
                                                 CONNECTION_WINDOW);
}

wf_status wf_h2_open(wf_h2_session *session, bool is_server, wf_h2_limits limits, wf_h2_sink *sink,
                     void *sink_context) {
    *session = (wf_h2_session){.last_closed = wf_recent(),
                               .declining_since = WF_FOREVER,
                               .limits = limits,
                               .is_server = is_server,
                               .sink = sink,
                               .sink_context = sink_context};
    wf_list_init(&session->waiters);
    wf_list_init(&session->streams);
    wf_list_init(&session->arrivals);
    wf_h2_outline_init(&session->outline, wf_recent());

    if (make_library(session) != 0 || submit_settings(session) != 0) {
        wf_h2_fail(session, WF_NO_MEMORY, "out of memory");
    }

    /* The settings must be the first frame, even if the second is a GOAWAY. */
    wf_h2_send(session);
    if (session->failure == WF_OK) return WF_OK;
    return wf_fail(session->failure, "begin HTTP/2: %s", session->cause);
}

void wf_h2_close(wf_h2_session *session) {
    wf_h2_fail(session, *session->cause ? WF_PROTOCOL : WF_RESET, "the connection was closed");
    wf_h2_close_streams(session);

    wf_h2_heap_close(&session->library_blocks);
    session->library = NULL;
    session->owes_goaway = false;
}
