/* A server with a route for each thing that a handler can do, right or wrong. The end-to-end tests
 * drive it, and follow its handlers by the lines that they print. */
#include <locale.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "echo_task.h"
#include "support/http_program.h"

static void report(const char *event) {
    (void)puts(event);
    (void)fflush(stdout);
}

static int number(const wf_request *request, const char *name) {
    return (int)strtol(wf_param(request, name), NULL, 10);
}

static const char *with_fields(wf_request *request, const char *text, wf_fields fields) {
    for (size_t i = 0; i < fields.count; i++) {
        text = wf_request_format(request, "%s%s: %s\n", text, fields.items[i].name.data,
                                 fields.items[i].value.data);
    }
    return text;
}

/* ---- The head ---- */

static wf_status say(wf_request *request) {
    return wf_reply(request, 200, wf_string(wf_route_context(request)));
}

static wf_status describe(wf_request *request) {
    wf_bytes path = wf_raw_path(request);
    return wf_replyf(request, 200, "%s|%s|%.*s|%s|%s|%s|%s", wf_method(request), wf_host(request),
                     (int)path.size, path.data, wf_raw_query(request), wf_route_pattern(request),
                     wf_param(request, "name"), wf_param(request, "rest"));
}

static wf_status list_headers(wf_request *request) {
    return wf_replyf(request, 200, "%s", with_fields(request, "", wf_headers(request)));
}

static wf_status give_status(wf_request *request) {
    return wf_reply(request, number(request, "code"), wf_string("text"));
}

static wf_status set_header(wf_request *request) {
    wf_set_header(request, wf_param(request, "name"), "replaced");
    wf_set_header(request, wf_param(request, "name"), wf_param(request, "value"));
    return wf_reply(request, 200, wf_string("set"));
}

static wf_status set_cookies(wf_request *request) {
    wf_add_header(request, "Set-Cookie", "a=1");
    wf_add_header(request, "Set-Cookie", "b=2");
    wf_remove_header(request, "server");
    return wf_reply(request, 200, wf_string("set"));
}

static wf_status redirect(wf_request *request) {
    return wf_redirect(request, 303, wf_param(request, "to"));
}

static wf_status page(wf_request *request) {
    return wf_replyf(request, 200, "<p>%s</p>", wf_html(request, wf_param(request, "text")));
}

/* ---- Bodies ---- */

static wf_status give_body(wf_request *request) {
    return wf_reply(request, 200, wf_body(request));
}

static wf_status list_trailers(wf_request *request) {
    const char *head = with_fields(request, "", wf_headers(request));
    return wf_replyf(request, 200, "%s--\n%s", head,
                     with_fields(request, "", wf_trailers(request)));
}

WF_TASK(count_lines, {
    wf_request *request;
    wf_stream body;
    wf_bytes line;
    int count;
}) {
    WF_TRY(wf_body_stream(self->request, &self->body));
    for (;; self->count++) {
        WF_TRY(wf_read_line(self->body, 1024 * 1024, &self->line));
        if (!self->line.data) WF_RETURN(wf_replyf(self->request, 200, "%d", self->count));
    }
}
WF_END;

/* Declares {length}, which may be -1, and writes "x", nothing and "y", a turn apart. */
WF_TASK(write_pieces, {
    wf_request *request;
    wf_stream body;
}) {
    WF_TRY(wf_reply_stream(self->request, 200, number(self->request, "length"), &self->body));
    WF_TRY(wf_pause());
    WF_TRY(wf_write(self->body, wf_string("x")));
    WF_TRY(wf_flush(self->body));
    WF_TRY(wf_write(self->body, wf_string("")));
    WF_TRY(wf_write(self->body, wf_string("y")));
    WF_TRY(wf_add_trailer(self->request, "X-Sum", "2"));
}
WF_END;

static wf_status stream_without_waiting(wf_request *request) {
    wf_stream body;
    wf_status status = wf_reply_stream(request, 200, WF_UNKNOWN_LENGTH, &body);
    return status == WF_OK ? wf_stream_put(body, wf_string("at once")) : status;
}

static void report_text(void *text) {
    report(text);
}

WF_TASK(flood, {
    wf_request *request;
    wf_stream body;
    char block[16384];
}) {
    static char ended[] = "flood ended";
    WF_TRY(wf_own(ended, report_text, NULL));
    WF_TRY(wf_reply_stream(self->request, 200, WF_UNKNOWN_LENGTH, &self->body));
    for (;;)
        WF_TRY(wf_write(self->body, (wf_bytes){self->block, sizeof self->block}));
}
WF_END;

static void release_block(void *block) {
    free(block);
    report("released");
}

static wf_status lend(wf_request *request) {
    size_t size = (size_t)number(request, "size");
    char *block = malloc(size);
    if (!block) return WF_NO_MEMORY;

    memset(block, 'b', size);
    return wf_reply_borrowed(request, 200, (wf_bytes){block, size}, release_block, block);
}

WF_TASK(upgrade_to_echo, {
    wf_request *request;
    wf_stream peer;
}) {
    if (!wf_wants_upgrade(self->request, "echo")) {
        WF_RETURN(wf_refuse(self->request, 426, "only echo is spoken here"));
    }
    WF_TRY(wf_upgrade(self->request, "echo", &self->peer));
    WF_TRY(wf_copy(self->peer, self->peer, WF_NO_LIMIT, NULL));
}
WF_END;

/* ---- Waiting ---- */

WF_TASK(sleep_and_reply, { wf_request *request; }) {
    WF_TRY(wf_sleep(WF_MILLIS(number(self->request, "millis"))));
    WF_RETURN(wf_replyf(self->request, 200, "slept %s", wf_param(self->request, "millis")));
}
WF_END;

static atomic_bool gate_is_open;

static wf_status open_gate(wf_request *request) {
    gate_is_open = true;
    return wf_reply(request, 204, (wf_bytes){0});
}

WF_TASK(wait_at_gate, { wf_request *request; }) {
    static char ended[] = "left";
    WF_TRY(wf_own(ended, report_text, NULL));
    report("waiting");

    while (!gate_is_open)
        WF_TRY(wf_sleep(WF_MILLIS(1)));
    report("passed");
    WF_RETURN(wf_reply(self->request, 200, wf_string("passed")));
}
WF_END;

WF_TASK(reply_at_shutdown, { wf_request *request; }) {
    report("waiting");
    WF_TRY(wf_shutdown_requested());
    WF_RETURN(wf_reply(self->request, 200, wf_string("goodbye")));
}
WF_END;

WF_TASK(say_later, {
    wf_request *request;
    const char *text;
}) {
    WF_TRY(wf_pause());
    WF_RETURN(wf_reply(self->request, 200, wf_string(self->text)));
}
WF_END;

static wf_status decide_to_wait(wf_request *request) {
    return wf_continue(request, say_later, .request = request, .text = "continued");
}

/* ---- Mistakes ---- */

static wf_status fail(wf_request *request) {
    wf_set_header(request, "Cache-Control", "max-age=3600");
    return wf_fail(WF_FAILED, "open the vault: it is jammed");
}

static wf_status forget(wf_request *request) {
    (void)request;
    return WF_OK;
}

static wf_status reply_twice(wf_request *request) {
    wf_reply(request, 200, wf_string("first"));
    return wf_reply(request, 200, wf_string("second"));
}

WF_TASK(fail_midway, {
    wf_request *request;
    wf_stream body;
}) {
    WF_TRY(wf_reply_stream(self->request, 200, WF_UNKNOWN_LENGTH, &self->body));
    WF_TRY(wf_write(self->body, wf_string("half")));
    WF_TRY(wf_flush(self->body));
    WF_RETURN(wf_fail(WF_FAILED, "read the rest: it is lost"));
}
WF_END;

/* Ends its body by hand, with more queued than the connection has room for. */
WF_TASK(end_by_hand, {
    wf_request *request;
    wf_stream body;
}) {
    static const char zeros[1000000];
    WF_TRY(wf_reply_stream(self->request, 200, WF_UNKNOWN_LENGTH, &self->body));
    WF_TRY(wf_stream_put(self->body, (wf_bytes){zeros, sizeof zeros}));

    const char *how = wf_param(self->request, "how");
    if (strcmp(how, "half-close") == 0) wf_half_close(self->body);
    if (strcmp(how, "close") == 0) wf_close(self->body);
    if (strcmp(how, "abort") == 0) wf_abort(self->body);
}
WF_END;

/* ---- Middleware and state ---- */

static char user_key;

static void stamp(wf_request *request, void *context) {
    (void)context;
    wf_set_header(request, "X-Seen", wf_request_format(request, "%d", wf_reply_status(request)));
}

static void report_end(wf_request *request, void *context) {
    (void)context;
    report(wf_request_format(request, "%s %d %d %s", wf_target(request), wf_reply_status(request),
                             (int)wf_reply_bytes_sent(request),
                             wf_reply_is_complete(request) ? "complete" : "cut"));
}

static wf_status observe(wf_request *request) {
    if (wf_header(request, "X-Observe")) {
        wf_on_head(request, stamp, NULL);
        wf_on_end(request, report_end, NULL);
    }
    return wf_pass(request);
}

WF_TASK(authenticate, { wf_request *request; }) {
    WF_TRY(wf_pause());
    const char *user = wf_header(self->request, "x-user");
    if (!user) {
        wf_set_header(self->request, "WWW-Authenticate", "Specimen");
        wf_set_header(self->request, "Content-Encoding", "br"); /* which the refusal must drop */
        WF_RETURN(wf_refuse(self->request, 401, "say who you are"));
    }

    wf_request_set(self->request, &user_key, (void *)user);
    WF_RETURN(wf_pass(self->request));
}
WF_END;

static wf_status greet_user(wf_request *request) {
    return wf_replyf(request, 200, "%s of %s", (const char *)wf_request_get(request, &user_key),
                     wf_param(request, "team"));
}

WF_TASK(hurry, {
    wf_request *request;
    wf_status status;
}) {
    WF_AWAIT(self->status, wf_within(WF_MILLIS(20), wf_next(self->request)));
    if (self->status != WF_TIMED_OUT) WF_RETURN(self->status);
    WF_RETURN(wf_reply(self->request, 504, wf_string(wf_route_context(self->request))));
}
WF_END;

/* Writes each byte twice, and a full stop at the end. */
static wf_status write_doubled(wf_body_filter *filter, wf_bytes data, bool last) {
    for (size_t i = 0; i < data.size; i++) {
        char pair[] = {data.data[i], data.data[i]};
        wf_status status = wf_filter_emit(filter, (wf_bytes){pair, sizeof pair}, false);
        if (status != WF_OK) return status;
    }
    return last ? wf_filter_emit(filter, wf_string("."), true) : WF_OK;
}

static void add_doubling(wf_request *request, void *context) {
    (void)context;
    wf_body_filter *filter = wf_request_alloc(request, sizeof *filter);
    if (!filter) return;

    filter->write = write_doubled;
    wf_filter_body(request, filter);
}

static wf_status double_body(wf_request *request) {
    wf_on_head(request, add_doubling, NULL);
    return wf_pass(request);
}

static wf_status start_worker(void *state, void **worker_state) {
    (void)state;
    int *index = *worker_state = wf_task_alloc(sizeof *index, NULL);
    if (!index) return WF_NO_MEMORY;

    *index = wf_worker_index();
    return WF_OK;
}

static wf_status show_state(wf_request *request) {
    bool own = *(int *)wf_worker_state(request) == wf_worker_index();
    return wf_replyf(request, 200, "%s, %s", (const char *)wf_app_state(request),
                     own ? "this worker's" : "another worker's");
}

/* ---- The program ---- */

static const wf_route team_routes[] = {
    WF_USE(WF_TASK_HANDLER(authenticate)),
    WF_ROUTE("GET /me", greet_user),
    {0},
};

static const wf_route hurried_routes[] = {
    WF_USE(WF_TASK_HANDLER(hurry), .context = "too slow"),
    WF_ROUTE("GET /now", say, .context = "in time"),
    WF_ROUTE("GET /{millis}", WF_TASK_HANDLER(sleep_and_reply)),
    {0},
};

static const wf_route doubled_routes[] = {
    WF_USE(double_body),
    WF_ROUTE("GET /whole", say, .context = "ab"),
    WF_ROUTE("GET /{length}", WF_TASK_HANDLER(write_pieces)),
    {0},
};

static const wf_route routes[] = {
    WF_USE(observe),
    WF_ROUTE("GET /", say, .context = "home"),
    WF_ROUTE("/describe/{name}/{rest...}", describe),
    WF_ROUTE("/headers", list_headers),
    WF_ROUTE("/status/{code}", give_status),
    WF_ROUTE("GET /set/{name}/{value}", set_header),
    WF_ROUTE("GET /cookies", set_cookies),
    WF_ROUTE("GET /redirect/{to...}", redirect),
    WF_ROUTE("GET /page/{text}", page),
    WF_ROUTE("POST /body", give_body, .reads_body = true),
    WF_ROUTE("PUT /body", give_body, .reads_body = true, .max_body_size = 4096),
    WF_ROUTE("POST /unread", give_body),
    WF_ROUTE("POST /trailers", list_trailers, .reads_body = true),
    WF_ROUTE("POST /echo", WF_TASK_HANDLER(echo)),
    WF_ROUTE("PUT /echo", WF_TASK_HANDLER(echo), .reads_body = true),
    WF_ROUTE("POST /lines", WF_TASK_HANDLER(count_lines)),
    WF_ROUTE("GET /pieces/{length}", WF_TASK_HANDLER(write_pieces)),
    WF_ROUTE("GET /plain-stream", stream_without_waiting),
    WF_ROUTE("GET /flood", WF_TASK_HANDLER(flood)),
    WF_ROUTE("GET /lend/{size}", lend),
    WF_ROUTE("GET /upgrade", WF_TASK_HANDLER(upgrade_to_echo)),
    WF_ROUTE("GET /sleep/{millis}", WF_TASK_HANDLER(sleep_and_reply)),
    WF_ROUTE("GET /gate", WF_TASK_HANDLER(wait_at_gate)),
    WF_ROUTE("GET /gate/surviving", WF_TASK_HANDLER(wait_at_gate), .survives_reset = true),
    WF_ROUTE("POST /gate", open_gate),
    WF_ROUTE("GET /until-shutdown", WF_TASK_HANDLER(reply_at_shutdown)),
    WF_ROUTE("GET /continue", decide_to_wait),
    WF_ROUTE("GET /fail", fail),
    WF_ROUTE("GET /forget", forget),
    WF_ROUTE("GET /twice", reply_twice),
    WF_ROUTE("GET /fail-midway", WF_TASK_HANDLER(fail_midway)),
    WF_ROUTE("GET /end/{how}", WF_TASK_HANDLER(end_by_hand)),
    WF_ROUTE("GET /state", show_state),
    WF_MOUNT("/teams/{team}", team_routes),
    WF_MOUNT("/hurried", hurried_routes),
    WF_MOUNT("/doubled", doubled_routes),
    {0},
};

static example_flag timeout_flag(const char *name, wf_duration *timeout) {
    return (example_flag){
        .name = name, .value = "SECONDS", .help = "", .set = example_seconds, .target = timeout};
}

int main(int argc, char **argv) {
    static char state[] = "the application's";
    example_http server = {.options = {.state = state, .start_worker = start_worker}};
    const example_flag flags[] = {
        timeout_flag("head-timeout", &server.options.head_timeout),
        timeout_flag("stall-timeout", &server.options.stall_timeout),
        timeout_flag("drain-timeout", &server.options.drain_timeout),
        {.name = "no-http2",
         .help = "",
         .set = example_switch,
         .target = &server.options.http2.disabled},
        {0},
    };

    (void)setlocale(LC_ALL, "");
    server.program = (example_program){.name = "specimen", .summary = "", .flags = flags};
    example_http_parse(&server, argc, argv);
    return example_http_main(&server, routes);
}
