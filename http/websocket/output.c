/* Framing what a session sends. Only whole frames ever enter the stream or the backlog. */
#include <weft/process.h>
#include <weft/websocket_topic.h>
#include <weft/worker.h>

#include "message/text.h"
#include "websocket/deflated_posts.h"
#include "websocket/session.h"

enum {
    /* A longer message is cut into fragments, so that a pong can go between them. */
    FRAGMENT_BYTES = 256 * 1024,

    /* A keep-alive ping would wait behind megabytes in the kernels' buffers. So pings also go among
     * the data, and a peer that reads slowly keeps answering as it comes to them. */
    BYTES_BETWEEN_PINGS = FRAGMENT_BYTES,

    /* Copying a shorter post is cheaper than changing a count that all workers share. */
    SHARED_POST_BYTES = 1024
};

static wf_status run_out_of_memory(void) {
    return wf_fail(WF_NO_MEMORY, "send to a WebSocket: out of memory");
}

/* ---- Single frames ---- */

/* Masks must be unpredictable, and a system call for each would cost more than the frame. */
typedef struct mask_supply {
    size_t left;
    uint8_t masks[64][WF_FRAME_MASK_BYTES];
} mask_supply;

static wf_status next_mask(const wf_session *session, const uint8_t **mask) {
    static wf_worker_slot slot = {.size = sizeof(mask_supply)};
    *mask = NULL;
    if (!session->is_client) return WF_OK;

    mask_supply *supply = wf_worker_local(&slot);
    if (!supply) return run_out_of_memory();
    if (supply->left == 0) {
        wf_status status = wf_entropy(supply->masks, sizeof supply->masks);
        if (status != WF_OK) return status;
        supply->left = WF_COUNT_OF(supply->masks);
    }

    *mask = supply->masks[--supply->left];
    return WF_OK;
}

static wf_status put_in_stream(wf_session *session, int first_byte, wf_bytes payload) {
    const uint8_t *mask;
    wf_status status = next_mask(session, &mask);
    if (status != WF_OK) return status;

    char *space;
    status = wf_stream_reserve(session->stream, WF_FRAME_MAX_HEADER_BYTES + payload.size, &space);
    if (status != WF_OK) return status;

    wf_stream_advance(session->stream, wf_frame_write(space, (uint8_t)first_byte, payload, mask));
    return WF_OK;
}

void wf_session_put_ping(wf_session *session) {
    session->bytes_since_ping = 0;
    if (put_in_stream(session, WF_FRAME_FINAL | WF_OPCODE_PING, wf_string("")) == WF_OK)
        session->unanswered_pings++;
}

/* Nothing may follow a close frame, which is the backlog's last if it is not in the stream yet. */
static bool close_is_in_stream(const wf_session *session) {
    return session->has_sent_close && !session->backlog;
}

static void count_sent(wf_session *session, size_t size) {
    session->bytes_since_ping += size;
    if (session->bytes_since_ping >= BYTES_BETWEEN_PINGS && !close_is_in_stream(session) &&
        session->ping_interval != WF_FOREVER) {
        wf_session_put_ping(session);
    }
}

static wf_status put_owed_pong(wf_session *session) {
    wf_buffer *payload = session->owed_pong;
    session->owed_pong = NULL;

    wf_status status = WF_OK;
    if (!close_is_in_stream(session)) {
        status = put_in_stream(session, WF_FRAME_FINAL | WF_OPCODE_PONG,
                               (wf_bytes){payload->data, payload->size});
    }
    wf_buffer_free(payload);
    return status;
}

/* A peer that pings and does not read is owed only the latest (RFC 6455 section 5.5.3). */
void wf_session_put_pong(wf_session *session, wf_buffer *payload) {
    wf_buffer_free(session->owed_pong);
    session->owed_pong = payload;

    if (!wf_stream_has_room(session->stream)) {
        wf_session_notify(session);
    } else if (put_owed_pong(session) == WF_NO_MEMORY) {
        wf_session_fail(session, WF_NO_MEMORY, "out of memory");
    }
}

/* ---- The backlog ---- */

static void free_frames(wf_buffer *frames) {
    for (wf_buffer *next; frames; frames = next) {
        next = frames->next;
        wf_buffer_free(frames);
    }
}

static void free_frame(void *frame) {
    wf_buffer_free(frame);
}

static wf_status make_frame(const wf_session *session, int first_byte, wf_bytes payload,
                            wf_buffer **frame) {
    const uint8_t *mask;
    wf_status status = next_mask(session, &mask);
    if (status != WF_OK) return status;

    *frame = wf_buffer_make(WF_FRAME_MAX_HEADER_BYTES + payload.size);
    if (!*frame) return run_out_of_memory();

    (*frame)->size = wf_frame_write((*frame)->data, (uint8_t)first_byte, payload, mask);
    return WF_OK;
}

static wf_status put_in_backlog(wf_session *session, int type, wf_bytes payload) {
    wf_buffer *first = NULL, *last = NULL;

    /* Putting nothing in the stream tells whether it has failed. */
    wf_status status = wf_stream_put(session->stream, wf_string(""));
    while (status == WF_OK && (!last || payload.size > 0)) {
        wf_bytes piece = {payload.data,
                          payload.size < FRAGMENT_BYTES ? payload.size : FRAGMENT_BYTES};
        payload = wf_skip(payload, piece.size);

        wf_buffer **place = last ? &last->next : &first;
        int first_byte =
            (last ? WF_OPCODE_CONTINUATION : type) | (payload.size ? 0 : WF_FRAME_FINAL);
        status = make_frame(session, first_byte, piece, place);
        last = *place;
    }
    if (status != WF_OK) {
        free_frames(first);
        return status;
    }

    *(session->backlog ? &session->backlog_last->next : &session->backlog) = first;
    session->backlog_last = last;
    wf_session_notify(session);
    return WF_OK;
}

wf_status wf_session_feed_stream(wf_session *session) {
    wf_status status = session->owed_pong ? put_owed_pong(session) : WF_OK;

    while (status == WF_OK && session->backlog && wf_stream_has_room(session->stream)) {
        wf_buffer *frame = session->backlog;
        session->backlog = frame->next;

        wf_bytes bytes = {frame->data, frame->size};
        status = wf_stream_put_borrowed(session->stream, bytes, free_frame, frame);
        if (status == WF_OK) count_sent(session, bytes.size);
    }
    return status;
}

void wf_session_drop_backlog(wf_session *session) {
    free_frames(session->backlog);
    wf_buffer_free(session->owed_pong);
    session->backlog = session->owed_pong = NULL;
}

/* ---- Messages ---- */

static bool goes_straight_to_stream(const wf_session *session, size_t size) {
    return !session->backlog && size <= FRAGMENT_BYTES;
}

static wf_status put_in_order(wf_session *session, int type, wf_bytes payload) {
    if (!goes_straight_to_stream(session, payload.size))
        return put_in_backlog(session, type, payload);

    wf_status status = put_in_stream(session, WF_FRAME_FINAL | type, payload);
    if (status == WF_OK) count_sent(session, payload.size);
    return status;
}

wf_status wf_session_put_message(wf_session *session, int opcode, wf_bytes data) {
    wf_buffer *deflated =
        session->window_bits > 0 ? wf_deflate_message(data, session->window_bits) : NULL;
    if (!deflated) return put_in_order(session, opcode, data);

    wf_status status = put_in_order(session, WF_FRAME_COMPRESSED | opcode,
                                    (wf_bytes){deflated->data, deflated->size});
    wf_buffer_free(deflated);
    return status;
}

static wf_status put_reframed(wf_session *session, wf_websocket_message message, bool compresses) {
    int opcode = (int)message.kind;
    if (!compresses || message.data.size > WF_DEFLATED_POST_MAX_BYTES)
        return wf_session_put_message(session, opcode, message.data);

    wf_bytes deflated = wf_deflate_post(message.data, session->window_bits);
    return deflated.size > 0 ? put_in_order(session, WF_FRAME_COMPRESSED | opcode, deflated)
                             : put_in_order(session, opcode, message.data);
}

wf_status wf_session_put_post(wf_session *session, wf_bytes post) {
    bool compresses = session->window_bits > 0 && post.size >= WF_DEFLATE_LEAST_BYTES;
    if (session->is_client || compresses || !goes_straight_to_stream(session, post.size))
        return put_reframed(session, wf_topic_message(post), compresses);

    wf_status status;
    if (post.size < SHARED_POST_BYTES) {
        status = wf_stream_put(session->stream, post);
    } else {
        wf_broadcast_retain(post.data);
        status =
            wf_stream_put_borrowed(session->stream, post, wf_broadcast_release, (void *)post.data);
    }

    if (status == WF_OK) count_sent(session, post.size);
    return status;
}

wf_status wf_session_put_close(wf_session *session, int code, wf_bytes reason) {
    if (session->has_sent_close) return WF_OK;

    char storage[WF_FRAME_MAX_CONTROL_BYTES] = {(char)(code >> 8), (char)code};
    wf_composer payload = {storage, code == WF_WEBSOCKET_NO_CODE ? 0 : 2};
    wf_compose(&payload, reason);

    session->has_sent_close = true;
    wf_status status = put_in_order(session, WF_OPCODE_CLOSE, (wf_bytes){storage, payload.size});
    session->has_sent_close = status == WF_OK;

    wf_waiters_wake(&session->senders);
    wf_session_notify(session);
    return status;
}
