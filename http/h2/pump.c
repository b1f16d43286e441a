/* The only part of HTTP/2 that touches a connection, or waits.
 *
 * Input is read whether or not there is room for output. Otherwise two ends that both upload could
 * each wait for the other; and flow control already bounds what the peer can make this end hold. */
#include "h2/pump.h"

enum {
    STREAM_HIGH_WATER_BYTES = 64 * 1024
};

/* ---- Bytes ---- */

static wf_status put(void *context, wf_bytes data) {
    wf_stream connection = ((wf_h2_pump *)context)->connection;
    wf_status status = wf_stream_put(connection, data);
    return status == WF_OK && !wf_stream_has_room(connection) ? WF_WOULD_BLOCK : status;
}

static void close_session(void *session) {
    wf_h2_close(session);
}

wf_status wf_h2_pump_open(wf_h2_pump *pump, wf_stream connection, bool is_server,
                          wf_h2_limits limits) {
    pump->connection = connection;
    pump->peer_has_finished = false;

    wf_status opened = wf_h2_open(&pump->session, is_server, limits, put, pump);
    wf_status owned = wf_own(&pump->session, close_session, NULL);
    return opened != WF_OK ? opened : owned;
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
        wf_h2_receive(&pump->session, input);
        wf_stream_consume(pump->connection, input.size);
    }
}

void wf_h2_pump_out(wf_h2_pump *pump) {
    if (wf_stream_has_room(pump->connection)) wf_h2_send(&pump->session);
    pump->session.stirred = false;
}

/* ---- Waits ---- */

typedef wf_status condition(const void *subject);

typedef struct condition_wait {
    wf_waiter waiter;
    wf_link *waiters;
    condition *check;
    const void *subject;
} condition_wait;

static wf_status commit_condition(void *state) {
    const condition_wait *wait = state;
    return wait->check(wait->subject);
}

static void arm_condition(void *state) {
    condition_wait *wait = state;
    wf_list_append(wait->waiters, &wait->waiter.link);
}

static wf_op await_condition(wf_link *waiters, condition *check, const void *subject) {
    static const wf_op_kind kind = {
        .name = "HTTP/2",
        .commit = commit_condition,
        .arm = arm_condition,
        .withdraw = wf_waiter_withdraw,
    };

    wf_op op;
    condition_wait *wait = wf_op_make(&kind, sizeof *wait, &op);
    if (wait) *wait = (condition_wait){.waiters = waiters, .check = check, .subject = subject};
    return op;
}

static wf_status is_stirred(const void *session) {
    return ((const wf_h2_session *)session)->stirred ? WF_OK : WF_PENDING;
}

wf_op wf_h2_await_work(wf_h2_pump *pump) {
    wf_h2_session *session = &pump->session;
    bool is_held_back = !wf_stream_has_room(pump->connection);

    return wf_first(NULL, wf_readable(pump->connection),
                    await_condition(&session->waiters, is_stirred, session),
                    is_held_back ? wf_writable(pump->connection) : wf_never());
}

static wf_status has_failed(const void *subject) {
    const wf_h2_stream *stream = subject;
    return stream->failure == WF_OK ? WF_PENDING : wf_h2_report(stream);
}

static wf_status has_head(const void *subject) {
    const wf_h2_stream *stream = subject;
    return stream->has_head ? WF_OK : has_failed(stream);
}

static wf_status has_input(const void *subject) {
    const wf_h2_stream *stream = subject;
    return stream->input.size > 0 || stream->input_ended ? WF_OK : has_failed(stream);
}

static wf_status has_room(const void *subject) {
    const wf_h2_stream *stream = subject;
    return stream->output.size < STREAM_HIGH_WATER_BYTES ? wf_h2_report(stream)
                                                         : has_failed(stream);
}

wf_op wf_h2_await_head(wf_h2_stream *stream) {
    return await_condition(&stream->waiters, has_head, stream);
}

wf_op wf_h2_await_input(wf_h2_stream *stream) {
    return await_condition(&stream->waiters, has_input, stream);
}

wf_op wf_h2_await_room(wf_h2_stream *stream) {
    return await_condition(&stream->waiters, has_room, stream);
}

wf_op wf_h2_await_failure(wf_h2_stream *stream) {
    return await_condition(&stream->waiters, has_failed, stream);
}
