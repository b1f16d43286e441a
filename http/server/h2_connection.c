/* The task of an HTTP/2 connection: it pumps the session, starts each stream's handlers, and keeps
 * the deadlines. Handlers that wait are its children. */
#include "server/h2_connection.h"

#include "server/h2_exchange.h"
#include "server/idle.h"
#include "server/linger.h"

/* How long the answer to a PING is waited for. */
#define LONGEST_ROUND_TRIP WF_SECONDS(1)

typedef struct h2_connection {
    wf_h2_exchanges exchanges;
    wf_h2_pump pump;

    /* One timer serves every deadline. It is moved only to make it sooner, so requests never touch
     * it, and it often fires with nothing to do. A drain has it fire at once. */
    wf_idle_timer alarm;
    wf_time alarm_time; /* WF_FOREVER while it does not run */
    bool alarm_has_fired;

    wf_time notice_time;
    wf_time stalls_checked; /* no reply has been stalled since before this */
} h2_connection;

/* ---- Deadlines ---- */

static wf_time after(wf_time start, wf_duration duration) {
    return start > WF_FOREVER - duration ? WF_FOREVER : start + duration;
}

static const wf_http_options *options_of(const h2_connection *connection) {
    return &connection->exchanges.service->options;
}

static wf_time head_deadline(const h2_connection *connection) {
    return after(connection->pump.session.outline.head_began, options_of(connection)->head_timeout);
}

/* For the first GOAWAY, or else for the second. */
static wf_time farewell_deadline(const h2_connection *connection) {
    const wf_h2_session *session = &connection->pump.session;
    if (session->farewell == WF_H2_GAVE_NOTICE) return connection->notice_time + LONGEST_ROUND_TRIP;
    if (session->farewell == WF_H2_LEAVING || session->stream_count > 0) return WF_FOREVER;

    return after(session->last_closed, options_of(connection)->idle_timeout);
}

static wf_time stall_deadline(const h2_connection *connection) {
    if (connection->pump.session.stream_count == 0) return WF_FOREVER;
    return after(connection->stalls_checked, options_of(connection)->stall_timeout);
}

static wf_time decline_deadline(const h2_connection *connection) {
    return after(connection->pump.session.declining_since, LONGEST_ROUND_TRIP);
}

static void give_notice(h2_connection *connection) {
    if (connection->pump.session.farewell != WF_H2_STAYING) return;

    connection->notice_time = wf_recent();
    wf_h2_give_notice(&connection->pump.session);
}

static void enforce_deadlines(h2_connection *connection) {
    wf_h2_session *session = &connection->pump.session;
    connection->alarm_has_fired = false;

    if (wf_recent() >= head_deadline(connection)) {
        wf_h2_expel(session, "a head took too long to arrive");
        return;
    }

    if (wf_recent() >= farewell_deadline(connection)) {
        if (session->farewell == WF_H2_GAVE_NOTICE) wf_h2_leave(session);
        give_notice(connection);
    }
    if (wf_recent() >= decline_deadline(connection)) wf_h2_decline_uploads(session);
    connection->stalls_checked =
        wf_h2_reset_stalled(session, options_of(connection)->stall_timeout);
}

static wf_time sooner(wf_time one, wf_time other) {
    return one < other ? one : other;
}

static void set_alarm(h2_connection *connection) {
    wf_time deadline = sooner(sooner(head_deadline(connection), farewell_deadline(connection)),
                              sooner(stall_deadline(connection), decline_deadline(connection)));
    if (deadline >= connection->alarm_time) return;

    connection->alarm_time = deadline;
    wf_timer_start(&connection->alarm.timer, deadline > wf_recent() ? deadline - wf_recent() : 0);
}

static void fire_alarm(wf_timer *timer) {
    h2_connection *connection = WF_CONTAINER_OF(timer, h2_connection, alarm.timer);
    connection->alarm_time = WF_FOREVER;
    connection->alarm_has_fired = true;
    wf_h2_stir(&connection->pump.session);
}

/* ---- Serving ---- */

static wf_h2_limits limits_of(const wf_http_options *options) {
    return (wf_h2_limits){.head_size = options->max_head_size,
                          .fields = options->max_fields,
                          .stream_window = options->http2.stream_window,
                          .streams = options->http2.max_streams,
                          .reset_burst = options->http2.reset_burst,
                          .resets_per_second = options->http2.resets_per_second};
}

static void close_connection(void *pointer) {
    h2_connection *connection = pointer;
    wf_idle_timer_release(&connection->alarm);
    wf_h2_close(&connection->pump.session);
}

static wf_status open_connection(h2_connection *connection, wf_http_service *service,
                                 wf_stream peer) {
    connection->exchanges = (wf_h2_exchanges){.service = service, .pump = &connection->pump};
    connection->stalls_checked = wf_recent();

    connection->alarm_time = WF_FOREVER;
    connection->alarm.timer.fire = fire_alarm;
    wf_list_append(&service->idle, &connection->alarm.link);

    wf_status opened = wf_h2_pump_open(&connection->pump, peer, true, limits_of(&service->options));
    if (!service->options.tls.handle.node) {
        wf_h2_receive(&connection->pump.session, wf_string(NGHTTP2_CLIENT_MAGIC));
    }

    wf_status owned = wf_own(connection, close_connection, NULL);
    return opened != WF_OK ? opened : owned;
}

/* Does all that needs no wait. False once the session is over. */
static bool attend(h2_connection *connection) {
    wf_h2_session *session = &connection->pump.session;
    bool had_violation = session->violation;

    wf_h2_pump_in(&connection->pump);
    if (connection->alarm_has_fired) enforce_deadlines(connection);
    if (connection->exchanges.service->draining) give_notice(connection);

    wf_h2_start_exchanges(&connection->exchanges);
    wf_h2_pump_out(&connection->pump);
    set_alarm(connection);

    if (session->violation && !had_violation) {
        wf_log_limited(WF_LOG_WARNING, "serve HTTP/2: ending a connection: %s", session->violation);
    }
    return !wf_h2_is_over(session);
}

WF_TASK(serve_streams, {
    wf_http_service *service;
    wf_stream peer;
    h2_connection connection;
    wf_status status, verdict;
}) {
    WF_TRY(open_connection(&self->connection, self->service, self->peer));

    while (attend(&self->connection)) {
        WF_AWAIT(self->status, wf_h2_await_work(&self->connection.pump));
    }

    self->verdict = wf_h2_pump_close(&self->connection.pump);
    if (self->verdict == WF_OK && !self->connection.pump.peer_has_finished) {
        WF_AWAIT(self->status, wf_linger(self->peer));
    }

    /* A handler may have work left after its reply, or may be one that survives a reset. */
    WF_TRY(wf_children());
    WF_RETURN(self->verdict == WF_OK ? WF_CLOSED : self->verdict);
}
WF_END;

wf_op wf_h2_serve(wf_http_service *service, wf_stream peer) {
    return wf_call(serve_streams, .service = service, .peer = peer);
}
