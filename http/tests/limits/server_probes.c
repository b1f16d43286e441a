/* The limits of the server over HTTP/1.1, and of its handlers. */
#include <inttypes.h>
#include <stdlib.h>

#include "origin.h"
#include "script.h"

#define REQUEST(method, path) method " " path " HTTP/1.1\r\nHost: h\r\n"
#define GET(path) REQUEST("GET", path)
#define POST(path) REQUEST("POST", path) "Content-Length: #\r\n"
#define CHUNKED(path) REQUEST("POST", path) "Transfer-Encoding: chunked\r\n\r\n"
#define FORM(type) POST("/form") "Content-Type: " type "\r\n\r\n"
#define PART(name) "Content-Disposition: form-data; name=" name "\r\n\r\n"

enum {
    LONGEST_HEAD = 16 * 1024,
    CONNECTIONS_PER_HOST = 300,
    LARGE_REPLY_BYTES = 2 * 1024 * 1024
};

/* ---- One request ---- */

/* Reads the head of a reply, and gives its tally if it is a 200. */
WF_TASK(hear, {
    wf_stream server;
    uint64_t *tally;
    wf_bytes head;
    wf_status status;
}) {
    WF_AWAIT(self->status,
             wf_read_until(self->server, wf_string("\r\n\r\n"), LONGEST_HEAD, &self->head));
    if (self->status != WF_OK || !self->head.data) WF_RETURN(outcome("Closed"));

    const char *code = self->head.data + strlen("HTTP/1.1 ");
    if (strncmp(code, "200", 3) != 0) WF_RETURN(outcome("%.3s", code));
    if (strstr(code, "Connection: close") && !wf_shutting_down()) WF_RETURN(outcome("Closed"));

    const char *header = strstr(code, TALLY_HEADER);
    if (header && self->tally) *self->tally = strtoull(header + sizeof TALLY_HEADER, NULL, 10);
}
WF_END;

WF_TASK(hear_all, {
    wf_stream server;
    bool is_twice;
    uint64_t *tally;
}) {
    if (self->is_twice) WF_TRY(wf_call(hear, .server = self->server));
    WF_TRY(wf_call(hear, .server = self->server, .tally = self->tally));
}
WF_END;

WF_TASK(ask, {
    script lines;
    bool is_twice;
    const char *if_changed; /* the outcome of a tally that differs */
    wf_stream server;
    uint64_t tally;
}) {
    WF_TRY(wf_connect(ORIGIN_ADDRESS, NULL, &self->server));
    WF_TRY(wf_race(NULL, script_play(&self->lines, self->server),
                   wf_call(hear_all, self->server, self->is_twice, &self->tally)));
    wf_abort(self->server);

    WF_RETURN(ok_or(self->tally == script_tally(&self->lines),
                    self->if_changed ? self->if_changed : "a wrong tally"));
}
WF_END;

/* ---- Connections ---- */

WF_TASK(leave_reply_unread, {
    wf_stream server;
    char request[64];
    wf_time end;
    wf_bytes reply;
}) {
    snprintf(self->request, sizeof self->request, GET("/produce/%d") "\r\n", LARGE_REPLY_BYTES);
    WF_TRY(wf_connect(ORIGIN_ADDRESS, NULL, &self->server));
    WF_TRY(wf_write(self->server, wf_string(self->request)));

    for (self->end = wf_now() + (wf_duration)amount; wf_now() < self->end;) {
        WF_TRY(wf_sleep(WF_MILLIS(100)));
        WF_TRY(ok_or(origin.running == 1, "Closed"));
    }
    WF_TRY(wf_read_until(self->server, wf_string("\r\n0\r\n\r\n"), 2 * (size_t)LARGE_REPLY_BYTES,
                         &self->reply));
}
WF_END;

WF_TASK(talk_on, {
    wf_stream server;
    wf_time end;
    wf_status status;
}) {
    WF_TRY(wf_connect(ORIGIN_ADDRESS, NULL, &self->server));
    for (self->end = wf_now() + (wf_duration)amount; wf_now() < self->end;) {
        WF_AWAIT(self->status, wf_write(self->server, wf_string("no request\r\n")));
        WF_TRY(ok_or(self->status == WF_OK, "Closed"));
        WF_TRY(wf_sleep(WF_MILLIS(100)));
    }
    wf_abort(self->server);
}
WF_END;

WF_TASK(outlast_drain, { wf_op request; }) {
    self->request = wf_start(wf_call(ask, .lines = {GET("/doze") "\r\n"}));
    WF_TRY(wf_sleep(WF_MILLIS(1)));

    wf_shutdown();
    WF_TRY(self->request);
}
WF_END;

/* A simulated host is slow to find a free port among many. */
WF_TASK(crowd, {
    uint64_t count;
    char host[32];
    wf_address address;
    wf_stream server;
}) {
    WF_TRY(wf_simulated_lookup("origin", WF_FAMILY_IPV4, &self->address, &(size_t){1}));
    self->address.port = 80;

    for (; self->count + 1 < amount; self->count++) {
        if (self->count % CONNECTIONS_PER_HOST == 0) {
            snprintf(self->host, sizeof self->host, "client%" PRIu64, self->count);
            WF_TRY(wf_simulate_host(self->host));
        }
        WF_TRY(wf_connect_to(&self->address, NULL, &self->server));
    }
    WF_TRY(wf_call(ask, .lines = {GET("/") "\r\n"}));
}
WF_END;

/* ---- The access log ---- */

WF_TASK(log_one, {
    script lines;
    wf_bytes line;
}) {
    WF_TRY(wf_call(ask, .lines = self->lines));
    WF_TRY(wf_read_line(origin.log, LONGEST_HEAD, &self->line));
    WF_RETURN(ok_or(tally(self->line) == script_tally(&self->lines), "Cut"));
}
WF_END;

/* The lines are long, so that the log's stream holds few. */
WF_TASK(log_many, {
    char request[1024];
    wf_stream server;
    uint64_t count;
    wf_bytes line;
    wf_status status;
}) {
    snprintf(self->request, sizeof self->request, GET("/logged?%0900d") "\r\n", 0);
    WF_TRY(wf_connect(ORIGIN_ADDRESS, NULL, &self->server));
    for (; self->count < amount; self->count++) {
        WF_TRY(wf_write(self->server, wf_string(self->request)));
        WF_TRY(wf_call(hear, .server = self->server));
    }

    for (; self->count > 0; self->count--) {
        WF_AWAIT(self->status,
                 wf_within(MOMENT, wf_read_line(origin.log, LONGEST_HEAD, &self->line)));
        WF_TRY(ok_or(self->status == WF_OK, "Dropped"));
    }
}
WF_END;

/* ---- Routes ---- */

WF_TASK(nest_groups, {
    wf_route(*tables)[2];
    wf_listener listener;
    wf_status status;
}) {
    self->tables = wf_task_alloc((amount + 1) * sizeof *self->tables, NULL);
    for (uint64_t depth = 0; depth < amount; depth++)
        self->tables[depth][0] = (wf_route)WF_MOUNT("/a", self->tables[depth + 1]);

    WF_TRY(wf_listen(":80", NULL, &self->listener));
    WF_AWAIT(self->status, wf_within(MOMENT, wf_http_serve(self->listener, *self->tables, NULL)));
    if (self->status != WF_TIMED_OUT) WF_RETURN(self->status);
}
WF_END;

#define HEAD "A request's head, and again its trailers"
#define BODY "A request's body that is read whole"

const probe server_probes[] = {
    PROBE(HEAD, ask, .lines = SIZED("", GET("/") "A: @\r\n\r\n", "")),
    PROBE(HEAD, ask, .lines = SIZED("", GET("/?@") "\r\n", "")),
    PROBE(HEAD, ask, .lines = SIZED(CHUNKED("/") "0\r\n", "A: @\r\n\r\n", "")),
    PROBE("A request's headers", ask, .lines = {GET("/") "@\r\n", "A: ~\r\n", .given = 1}),
    PROBE(BODY, ask, .lines = {POST("/") "\r\n@", "~"}),
    PROBE(BODY, ask, .lines = {CHUNKED("/") "$\r\n@\r\n0\r\n\r\n", "~"}),
    PROBE("A chunk's size and extensions", ask,
          .lines = {CHUNKED("/") "1;@\r\nx\r\n0\r\n\r\n", "x", sizeof "1;\r\n" - 1}),
    PROBE("An unread body of declared length", ask, .lines = {POST("/ignore") "\r\n@", "x"}),
    PROBE("An unread body in chunks", ask, .is_twice = true,
          .lines = {CHUNKED("/ignore") "$\r\n@\r\n0\r\n\r\n" GET("/") "\r\n", "x"}),
    PROBE("Input after a connection's last reply", talk_on),
    PROBE_UP_TO(120000, "Open connections", crowd),

    PROBE("The wait for a connection's first byte", ask, .lines = {"@" GET("/") "\r\n"}),
    PROBE("The time for a request's head", ask, .lines = {GET("/") "@\r\n"}),
    PROBE("The wait between requests", ask, .lines = {GET("/") "\r\n@" GET("/") "\r\n"},
          .is_twice = true),
    PROBE("A pause in a request's body", ask, .lines = {POST("/") "\r\nx@x"}),
    PROBE("The time for a body that is read whole", ask, .lines = {POST("/") "\r\nx@x@x@x@x"}),
    PROBE("A reply that is not being read", leave_reply_unread),
    PROBE("Requests under way in a shutdown", outlast_drain),

    PROBE("The fields of a form or a query", ask,
          .lines = {FORM("application/x-www-form-urlencoded") "@", "~&"}),
    PROBE_UP_TO(
        60000, "A multipart boundary", ask,
        .lines = {FORM("multipart/form-data; boundary=@") "--@\r\n" PART("a") "\r\n--@--", "x"}),
    PROBE_UP_TO(1000000, "The head of a part", ask,
                .lines = SIZED(FORM("multipart/form-data; boundary=b") "--b", "\r\n" PART("@"),
                               "\r\n--b--")),
    PROBE_UP_TO(60000, "The name and value of a cookie that is set", ask,
                .lines = {GET("/cookie") "X-Cookie: @\r\n\r\n", "~", .given = 1}),
    PROBE_UP_TO(60000, "A request ID from the client", ask, .if_changed = "Replaced",
                .lines = {GET("/id") "X-Request-ID: @\r\n\r\n", "~"}),
    PROBE_UP_TO(60000, "A target in the access log", log_one,
                .lines = SIZED("GET ", "/logged?@", " HTTP/1.1\r\nHost: h\r\n\r\n")),
    PROBE_UP_TO(60000, "Any other value in the access log", log_one,
                .lines = {GET("/logged") "User-Agent: @\r\n\r\n", "~"}),
    PROBE_UP_TO(50000, "Lines that wait for the access log", log_many),
    PROBE("Groups of routes within each other", nest_groups),
    {0},
};
