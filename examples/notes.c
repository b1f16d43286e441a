/* A REST service that keeps notes in SQLite. A note is any JSON object, and is given an "id".
 *
 * SQLite blocks, so it has an executor to itself, whose one thread is the only one to touch the
 * database. A write is on the disk before it is acknowledged.
 *
 * A note stays the text that was sent, so its numbers keep their digits. Jansson only checks it. */
#include <inttypes.h>
#include <jansson.h>
#include <sqlite3.h>

#include "support/http_program.h"

/* A list ends once it has this much, and its Link header leads to the rest. */
#define PAGE_BYTES (1024 * 1024)

typedef struct notebook {
    const char *path;
    sqlite3 *database;
    wf_executor executor;
} notebook;

/* What every statement gives. */
#define ROW "id, json_set(note, '$.id', id)"

/* What a route does. In its SQL, ?1 is an ID and ?2 a note. */
typedef struct action {
    const char *sql;
    int status;
    bool takes_note, lists;
} action;

typedef struct query {
    const notebook *book;
    const action *action;
    int64_t id;
    const char *note;

    /* The notes that were found, between commas, and the ID of the last; 0 if there are none. */
    sqlite3_str *found;
    int64_t last_id;
} query;

/* ---- On the executor ---- */

static wf_status database_failure(const notebook *book) {
    return wf_fail(WF_FAILED, "use %s: %s", book->path, sqlite3_errmsg(book->database));
}

static wf_status open_database(void *context) {
    static const char schema[] = "PRAGMA busy_timeout = 5000;"
                                 "PRAGMA journal_mode = WAL;"
                                 "PRAGMA synchronous = FULL;"
                                 "PRAGMA fullfsync = ON;"
                                 "CREATE TABLE IF NOT EXISTS notes"
                                 " (id INTEGER PRIMARY KEY AUTOINCREMENT,"
                                 "  note TEXT NOT NULL CHECK (json_valid(note)))";
    notebook *book = context;
    bool is_open = sqlite3_open(book->path, &book->database) == SQLITE_OK &&
                   sqlite3_exec(book->database, schema, NULL, NULL, NULL) == SQLITE_OK;
    return is_open ? WF_OK : database_failure(book);
}

static wf_status close_database(void *context) {
    notebook *book = context;
    return sqlite3_close(book->database) == SQLITE_OK ? WF_OK : database_failure(book);
}

/* The last step commits, so a write has succeeded only if that one has. */
static wf_status take_rows(query *asked, sqlite3_stmt *statement) {
    while (!asked->action->lists || sqlite3_str_length(asked->found) < PAGE_BYTES) {
        int code = sqlite3_step(statement);
        if (code == SQLITE_DONE) break;
        if (code == SQLITE_CONSTRAINT) return WF_TOO_LARGE;
        if (code != SQLITE_ROW) return database_failure(asked->book);

        const unsigned char *note = sqlite3_column_text(statement, 1);
        if (!note) return WF_NO_MEMORY;

        sqlite3_str_appendf(asked->found, "%s%s", asked->last_id ? "," : "", note);
        asked->last_id = sqlite3_column_int64(statement, 0);
    }
    return sqlite3_str_errcode(asked->found) == SQLITE_OK ? WF_OK : WF_NO_MEMORY;
}

static wf_status run_query(void *context) {
    query *asked = context;
    sqlite3_stmt *statement;

    int code = sqlite3_prepare_v2(asked->book->database, asked->action->sql, -1, &statement, NULL);
    if (code != SQLITE_OK) return database_failure(asked->book);

    sqlite3_bind_int64(statement, 1, asked->id);
    if (asked->note) sqlite3_bind_text(statement, 2, asked->note, -1, SQLITE_STATIC);
    wf_status status = take_rows(asked, statement);
    sqlite3_finalize(statement);
    return status;
}

/* ---- On a worker ---- */

static wf_status read_id(wf_request *request, query *asked) {
    if (asked->action->lists) return wf_query_integer(request, "after", 0, INT64_MAX, &asked->id);
    if (!wf_param(request, "id")) return WF_OK;

    return wf_param_integer(request, "id", 0, INT64_MAX, &asked->id);
}

static wf_status read_note(wf_request *request, query *asked) {
    /* Editors on Windows begin a file with a byte order mark. */
    wf_bytes body = wf_body(request);
    size_t mark = strncmp(body.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;

    json_error_t error;
    json_t *note = json_loadb(body.data + mark, body.size - mark,
                              JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &error);
    if (!note) {
        return wf_refuse(request, 400, "the note is not JSON in UTF-8: line %d, column %d: %s",
                         error.line, error.column, error.text);
    }

    bool is_object = json_is_object(note);
    json_decref(note);

    asked->note = body.data + mark;
    return is_object ? WF_OK : wf_refuse(request, 400, "a note is a JSON object");
}

static wf_status answer(wf_request *request, const query *asked) {
    const action *done = asked->action;
    int64_t last = asked->last_id;
    if (!last && !done->lists)
        return wf_refuse(request, 404, "there is no note %" PRId64, asked->id);

    if (done->status == 201) {
        wf_set_header(request, "Location", wf_request_format(request, "/notes/%" PRId64, last));
    }
    if (last && done->lists) {
        wf_set_header(request, "Link",
                      wf_request_format(request, "</notes?after=%" PRId64 ">; rel=next", last));
    }

    wf_set_header(request, "Content-Type", "application/json");
    return wf_replyf(request, done->status, done->lists ? "[%s]" : "%s",
                     last ? sqlite3_str_value(asked->found) : "");
}

static void free_text(void *text) {
    sqlite3_free(sqlite3_str_finish(text));
}

WF_TASK(perform, {
    wf_request *request;
    query asked;
    wf_status status;
}) {
    self->asked.book = wf_app_state(self->request);
    self->asked.action = wf_route_context(self->request);
    self->asked.found = sqlite3_str_new(NULL);
    WF_TRY(wf_own(self->asked.found, free_text, NULL));

    WF_TRY(read_id(self->request, &self->asked));
    if (self->asked.action->takes_note) {
        WF_TRY(wf_read_body(self->request, NULL));
        WF_TRY(read_note(self->request, &self->asked));
    }

    WF_AWAIT(self->status, wf_offload_to(self->asked.book->executor, run_query, &self->asked));
    if (self->status == WF_TOO_LARGE) {
        WF_RETURN(wf_refuse(self->request, 400, "the note is nested too deeply"));
    }
    WF_RETURN(self->status == WF_OK ? answer(self->request, &self->asked) : self->status);
}
WF_END;

#define ACTION(pattern, ...) \
    WF_ROUTE(pattern, WF_TASK_HANDLER(perform), .context = &(const action){__VA_ARGS__})

static const wf_route routes[] = {
    WF_REQUEST_ID,
    WF_GZIP,
    WF_DEADLINE(WF_SECONDS(30)),
    ACTION("GET /notes", "SELECT " ROW " FROM notes WHERE id > ?1 ORDER BY id", 200, .lists = true),
    ACTION("POST /notes", "INSERT INTO notes (note) VALUES (?2) RETURNING " ROW, 201,
           .takes_note = true),
    ACTION("GET /notes/{id}", "SELECT " ROW " FROM notes WHERE id = ?1", .status = 200),
    ACTION("PUT /notes/{id}", "UPDATE notes SET note = ?2 WHERE id = ?1 RETURNING " ROW, 200,
           .takes_note = true),
    ACTION("DELETE /notes/{id}", "DELETE FROM notes WHERE id = ?1 RETURNING " ROW, .status = 204),
    {0},
};

WF_TASK(run, {
    const example_http *server;
    notebook *book;
}) {
    WF_TRY(wf_executor_open(NULL, &self->book->executor));
    WF_TRY(wf_finally(wf_offload_to(self->book->executor, close_database, self->book)));
    WF_TRY(wf_offload_to(self->book->executor, open_database, self->book));
    WF_TRY(example_http_serve(self->server, routes));
}
WF_END;

/* To SQLite, an empty name is a database that is thrown away at the end. */
static const char *set_path(const char *value, void *target) {
    return *value ? example_text(value, target) : "the name of a file";
}

int main(int argc, char **argv) {
    static notebook book = {.path = "notes.db"};
    static const example_flag flags[] = {
        {"db", "FILE", "the SQLite database (notes.db)", set_path, .target = &book.path},
        {0},
    };
    static example_http server = {
        .program = {.name = "notes", .summary = "Keeps JSON notes under /notes.", .flags = flags},
        .options = {.state = &book},
    };

    example_http_parse(&server, argc, argv);
    return wf_main(NULL, run, .server = &server, .book = &book);
}
