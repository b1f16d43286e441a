/* Drives libpq through waits on its descriptor: postgres-client CONNECTION-STRING.
 *
 * Several sessions share one worker. Each gives up a slow query at a deadline, reconnects, which
 * reuses descriptor numbers at once, and prints the answer to a query too large for one write. */
#include <libpq-fe.h>
#include <stdio.h>

#include <weft/runtime.h>

enum {
    SESSIONS = 8,
    PARAMETER_BYTES = 8 << 20
};

static wf_status fail(const PGconn *connection) {
    return wf_fail(WF_FAILED, "postgres: %s", PQerrorMessage(connection));
}

static void finish(void *connection) {
    PQfinish(connection);
}

WF_TASK(log_in, {
    PGconn *connection;
    PostgresPollingStatusType next;
}) {
    for (self->next = PGRES_POLLING_WRITING; self->next != PGRES_POLLING_OK;
         self->next = PQconnectPoll(self->connection)) {
        if (self->next == PGRES_POLLING_FAILED) WF_RETURN(fail(self->connection));

        WF_TRY(self->next == PGRES_POLLING_READING
                   ? wf_descriptor_readable(PQsocket(self->connection))
                   : wf_descriptor_writable(PQsocket(self->connection)));
    }
    if (PQsetnonblocking(self->connection, true) != 0) WF_RETURN(fail(self->connection));
}
WF_END;

static wf_status print_answer(PGconn *connection) {
    PGresult *result = PQgetResult(connection);
    bool succeeded = PQresultStatus(result) == PGRES_TUPLES_OK;
    if (succeeded) puts(PQgetvalue(result, 0, 0));

    PQclear(result);
    return succeeded ? WF_OK : fail(connection);
}

WF_TASK(query, {
    PGconn *connection;
    const char *sql, *parameter;
}) {
    if (!PQsendQueryParams(self->connection, self->sql, 1, NULL, &self->parameter, NULL, NULL, 0)) {
        WF_RETURN(fail(self->connection));
    }

    while (PQflush(self->connection) == 1) {
        WF_TRY(wf_race(NULL, wf_descriptor_readable(PQsocket(self->connection)),
                       wf_descriptor_writable(PQsocket(self->connection))));
        if (!PQconsumeInput(self->connection)) WF_RETURN(fail(self->connection));
    }
    while (PQisBusy(self->connection)) {
        WF_TRY(wf_descriptor_readable(PQsocket(self->connection)));
        if (!PQconsumeInput(self->connection)) WF_RETURN(fail(self->connection));
    }
    WF_TRY(print_answer(self->connection));
}
WF_END;

WF_TASK(ask, {
    const char *target, *sql, *parameter;
    wf_duration limit;
    PGconn *connection;
}) {
    self->connection = PQconnectStart(self->target);
    WF_TRY(wf_own(self->connection, finish, NULL));
    WF_TRY(wf_call(log_in, self->connection));
    WF_TRY(wf_within(self->limit, wf_call(query, self->connection, self->sql, self->parameter)));
}
WF_END;

WF_TASK(session, {
    const char *target, *large;
    wf_status status;
}) {
    WF_AWAIT(self->status, wf_call(ask, self->target, "select pg_sleep($1)", "60", WF_MILLIS(50)));
    puts(wf_status_text(self->status));

    WF_TRY(wf_call(ask, self->target, "select length($1)", self->large, WF_SECONDS(60)));
}
WF_END;

WF_TASK(run_sessions, {
    const char *target;
    char *large;
    wf_op sessions[SESSIONS];
}) {
    self->large = wf_task_alloc(PARAMETER_BYTES + 1, NULL);
    if (!self->large) WF_RETURN(WF_NO_MEMORY);
    memset(self->large, 'x', PARAMETER_BYTES);

    for (int i = 0; i < SESSIONS; i++)
        self->sessions[i] = wf_call(session, self->target, self->large);
    WF_TRY(wf_all_of(NULL, self->sessions, SESSIONS));
}
WF_END;

int main(int argc, char **argv) {
    if (argc == 2) return wf_main(NULL, run_sessions, .target = argv[1]);

    fputs("usage: postgres-client CONNECTION-STRING\n", stderr);
    return 2;
}
