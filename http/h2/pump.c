/* The only part of HTTP/2 that touches a connection, or waits.
 *
 * Input is read whether or not there is room for output. Otherwise two ends that both upload could
 * each wait for the other; and flow control already bounds what the peer can make this end hold. */
#include "h2/pump.h"

#include "message/condition.h"

enum {
    STREAM_HIGH_WATER_BYTES = 64 * 1024,

    /* How much is queued once the connection has room, since larger sends are cheaper. */
    BURST_BYTES = 256 * 1024
};

/* ---- Bytes ---- */

static wf_status put(void *context, wf_bytes data) {
    wf_h2_pump *pump = context;
    wf_status status = wf_stream_put(pump->connection, data);
    pump->burst_size += data.size;
    return status == WF_OK && pump->burst_size >= BURST_BYTES ? WF_WOULD_BLOCK : status;
}

wf_status wf_h2_pump_open(wf_h2_pump *pump, wf_stream connection, bool is_server,
                          wf_h2_limits limits) {
    pump->connection = connection;
    pump->peer_has_finished = false;
    pump->bytes_received = pump->burst_size = 0;
    return wf_h2_open(&pump->session, is_server, limits, put, pump);
}

wf_status wf_h2_pump_close(wf_h2_pump *pump) {
    wf_h2_session *session = &pump->session;
    wf_status failure = session->failure;

    /* A GOAWAY that is still owed would have to wait for a peer that is not reading. */
    bool has_said_all = !session->owes_goaway &&
                        (failure == WF_OK || failure == WF_PROTOCOL || pump->peer_has_finished);
    wf_h2_close(session);

    if (failure == WF_NO_MEMORY) return failure;
    return has_said_all ? WF_OK : WF_RESET;
}

void wf_h2_pump_in(wf_h2_pump *pump) {
    wf_bytes input;
    wf_status status = wf_stream_peek(pump->connection, &input);
    if (status == WF_WOULD_BLOCK) return;

    if (status != WF_OK) {
        wf_h2_fail(&pump->session, status, wf_message(status));
    } else if (input.size == 0) {
        pump->peer_has_finished = true;
        wf_h2_fail(&pump->session, WF_TRUNCATED, "the peer closed the connection");
    } else {
        pump->bytes_received += input.size;
        wf_h2_receive(&pump->session, input);
        wf_stream_consume(pump->connection, input.size);
    }
}

void wf_h2_pump_out(wf_h2_pump *pump) {
    pump->burst_size = 0;
    if (wf_stream_has_room(pump->connection)) wf_h2_send(&pump->session);
    pump->session.stirred = false;
    pump->session.is_held_back = !wf_stream_has_room(pump->connection);
}

/* ---- Waits ---- */

static wf_status is_stirred(const void *session) {
    return wf_pending_unless(((const wf_h2_session *)session)->stirred);
}

wf_op wf_h2_await_work(wf_h2_pump *pump) {
    wf_h2_session *session = &pump->session;
    bool is_held_back = !wf_stream_has_room(pump->connection);

    return wf_first(NULL, wf_readable(pump->connection),
                    wf_await_condition(&session->waiters, is_stirred, session),
                    is_held_back ? wf_writable(pump->connection) : wf_never());
}

static wf_h2_stream *stream_in(const void *place) {
    return *(wf_h2_stream *const *)place;
}

static wf_status has_failed(const void *place) {
    const wf_h2_stream *stream = stream_in(place);
    if (!stream) return WF_CLOSED;
    return stream->failure == WF_OK ? WF_PENDING : wf_h2_report(stream);
}

static wf_status has_head(const void *place) {
    const wf_h2_stream *stream = stream_in(place);
    return wf_pending_unless(!stream || stream->has_head || stream->failure != WF_OK);
}

static wf_status has_input(const void *place) {
    const wf_h2_stream *stream = stream_in(place);
    return wf_pending_unless(!stream || stream->input.size > 0 || stream->input_ended ||
                             stream->failure != WF_OK);
}

static wf_status has_room(const void *place) {
    wf_status status = has_failed(place);
    if (status != WF_PENDING) return status;
    return wf_pending_unless(stream_in(place)->output.size < STREAM_HIGH_WATER_BYTES);
}

bool wf_h2_has_room(wf_h2_stream *const *place) {
    return has_room(place) != WF_PENDING;
}

static wf_op await_stream(wf_h2_stream *const *place, wf_condition *check) {
    return wf_await_condition(&(*place)->waiters, check, place);
}

wf_op wf_h2_await_head(wf_h2_stream *const *place) {
    return await_stream(place, has_head);
}

wf_op wf_h2_await_input(wf_h2_stream *const *place) {
    return await_stream(place, has_input);
}

wf_op wf_h2_await_room(wf_h2_stream *const *place) {
    return await_stream(place, has_room);
}

wf_op wf_h2_await_failure(wf_h2_stream *const *place) {
    return await_stream(place, has_failed);
}
