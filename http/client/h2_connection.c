/* Pumps a client's session, keeps its deadlines, and tells the origin when it has room. */
#include "client/h2_connection.h"

#include <weft/memory.h>

#include "client/h2_transfer.h"

enum {
    STREAM_WINDOW = 2 * 1024 * 1024
};

/* ---- In the pool ---- */

static void withdraw(wf_h2_connection *connection) {
    if (!connection->origin) return;

    wf_list_remove(&connection->shared.link);
    wf_waiters_wake(&connection->origin->waiters);
    connection->origin = NULL;
}

static wf_status begin(wf_shared_connection *shared, wf_transfer *transfer) {
    wf_h2_connection *connection = WF_CONTAINER_OF(shared, wf_h2_connection, shared);
    if (wf_h2_vacancies(&connection->pump.session) <= connection->reserved) return WF_WOULD_BLOCK;

    return wf_h2_transfer_begin(transfer, connection);
}

static void retire(wf_shared_connection *shared) {
    wf_h2_connection *connection = WF_CONTAINER_OF(shared, wf_h2_connection, shared);
    withdraw(connection);
    wf_h2_stir(&connection->pump.session);
}

void wf_h2_connection_release(wf_h2_connection *connection) {
    if (--connection->references == 0) wf_free(connection, sizeof *connection);
}

/* ---- Deadlines ---- */

static bool is_in_doubt(const wf_h2_connection *connection) {
    return connection->doubted_at != WF_FOREVER &&
           connection->pump.bytes_received == connection->received_when_doubted;
}

void wf_h2_connection_doubt(wf_h2_connection *connection) {
    wf_h2_session *session = &connection->pump.session;
    if (session->failure != WF_OK || is_in_doubt(connection)) return;

    connection->doubted_at = wf_recent();
    connection->received_when_doubted = connection->pump.bytes_received;
    wf_h2_ping(session, 0);
    wf_h2_stir(session);
}

static wf_duration time_left(wf_time start, wf_duration limit) {
    return limit == WF_FOREVER ? WF_FOREVER : limit - (wf_recent() - start);
}

static wf_duration shorter(wf_duration one, wf_duration other) {
    return one < other ? one : other;
}

/* Acts on those that have passed, and gives the time until the next. */
static wf_duration keep_deadlines(wf_h2_connection *connection, wf_time *stalls_checked) {
    wf_h2_session *session = &connection->pump.session;
    const wf_client_options *options = &connection->options;

    wf_duration doubt = is_in_doubt(connection)
                            ? time_left(connection->doubted_at, options->connect_timeout)
                            : WF_FOREVER;
    if (doubt <= 0) wf_h2_fail(session, WF_RESET, "the server has stopped answering");

    if (session->stream_count > 0 || connection->reserved > 0) {
        if (time_left(*stalls_checked, options->stall_timeout) <= 0) {
            *stalls_checked = wf_h2_reset_stalled(session, options->stall_timeout);
        }
        return shorter(doubt, time_left(*stalls_checked, options->stall_timeout));
    }

    wf_duration idle = time_left(session->last_closed, options->idle_timeout);
    if (idle > 0 && connection->origin) return shorter(doubt, idle);

    wf_h2_leave(session);
    return doubt;
}

/* ---- The task ---- */

/* Does all that needs no wait, and gives how long the next wait may last. */
static wf_duration attend(wf_h2_connection *connection, wf_time *stalls_checked) {
    wf_h2_session *session = &connection->pump.session;
    wf_h2_pump_in(&connection->pump);
    wf_duration patience = keep_deadlines(connection, stalls_checked);

    size_t streams = session->stream_count;
    wf_h2_pump_out(&connection->pump);
    if (session->stream_count < streams) wf_h2_stir(session);

    if (!wf_h2_takes_requests(session)) withdraw(connection);
    if (connection->origin && wf_h2_vacancies(session) > connection->reserved) {
        wf_waiters_wake(&connection->origin->waiters);
    }
    return patience;
}

static void end_connection(void *pointer) {
    wf_h2_connection *connection = pointer;
    withdraw(connection);
    wf_h2_close(&connection->pump.session);
    wf_h2_connection_release(connection);
}

/* What went wrong is for the transfers to report. */
WF_TASK(h2_client_connection, {
    wf_h2_connection *connection;
    wf_time stalls_checked;
    wf_duration patience;
    wf_status ignored;
}) {
    for (;;) {
        self->patience = attend(self->connection, &self->stalls_checked);
        if (wf_h2_is_over(&self->connection->pump.session)) break;

        WF_AWAIT(self->ignored,
                 wf_within(self->patience, wf_h2_await_work(&self->connection->pump)));
    }

    withdraw(self->connection);
    self->ignored = wf_h2_pump_close(&self->connection->pump);
    if (self->ignored == WF_OK)
        WF_AWAIT(self->ignored, wf_flush(self->connection->pump.connection));
    if (self->ignored != WF_OK) wf_abort(self->connection->pump.connection);
}
WF_END;

static wf_status open_connection(wf_origin *origin, wf_stream stream, wf_h2_connection **opened,
                                 wf_resource *ownership) {
    wf_h2_connection *connection = *opened = wf_alloc(sizeof *connection);
    if (!connection) return wf_fail(WF_NO_MEMORY, "out of memory");

    *connection = (wf_h2_connection){
        .shared = {.opened = wf_recent(), .begin = begin, .retire = retire},
        .options = origin->branch->options,
        .references = 1,
        .doubted_at = WF_FOREVER,
    };

    wf_h2_limits limits = {.head_size = connection->options.max_head_size,
                           .fields = connection->options.max_fields,
                           .stream_window = STREAM_WINDOW};
    wf_status status = wf_h2_pump_open(&connection->pump, stream, false, limits);
    wf_status owned = wf_own(connection, end_connection, ownership);
    return status != WF_OK ? status : owned;
}

wf_status wf_h2_connection_start(wf_origin *origin, wf_loan place, wf_stream stream,
                                 wf_transfer *first) {
    wf_h2_connection *connection;
    wf_resource ownership = {0};
    wf_status status = open_connection(origin, stream, &connection, &ownership);
    if (status != WF_OK) return status;

    wf_task task = wf_spawn_in(wf_service(), wf_call(h2_client_connection, .connection = connection,
                                                     .stalls_checked = wf_recent()));
    if (wf_give(task, place) != WF_OK || wf_give(task, stream) != WF_OK ||
        wf_give(task, ownership) != WF_OK) {
        return wf_fail(WF_NO_MEMORY, "out of memory");
    }

    /* The client may have been closed while this was connecting. */
    if (wf_origin_is_open(origin)) {
        connection->origin = origin;
        wf_list_append(&origin->shared, &connection->shared.link);
    }
    return wf_h2_transfer_begin(first, connection);
}
