/* A server with each ready-made handler, for test_handlers.py. It prints its access log as JSON. */
#include <stdlib.h>

#include "support/http_program.h"

static const char *or_else(const char *text, const char *otherwise) {
    return text ? text : otherwise;
}

/* Replies with `size` bytes of text, and with each other field of the query as a header. */
static wf_status text(wf_request *request) {
    wf_field_set query;
    wf_query_fields(request, &query);
    for (size_t i = 0; i < query.count; i++)
        wf_set_header(request, query.items[i].name, query.items[i].value.data);

    int size = (int)strtol(or_else(wf_query(request, "size"), "1000"), NULL, 10);
    return wf_replyf(request, 200, "%0*d", size, 7);
}

static wf_status fail(wf_request *request) {
    (void)request;
    return wf_fail(WF_TIMED_OUT, "on purpose");
}

static wf_status lookup(wf_request *request) {
    const wf_form_field *file = wf_form_file(request, "a");
    return wf_replyf(request, 200, "%s|%s|%s|%s", or_else(wf_query(request, "a"), "none"),
                     or_else(wf_form(request, "a"), "none"), file ? file->filename : "none",
                     or_else(wf_cookie(request, "a"), "none"));
}

static wf_status set_cookies(wf_request *request) {
    const char *value = wf_query(request, "value");
    wf_set_cookie(request, "plain", value, NULL);
    wf_set_cookie(request, "gone", "", &(wf_cookie_options){.max_age = -1});
    wf_set_cookie(request, "full", wf_url_encode(request, value),
                  &(wf_cookie_options){"/a", "example.test", WF_MILLIS(1500), WF_SAME_SITE_NONE,
                                       .visible_to_scripts = true});
    return wf_reply(request, 204, (wf_bytes){0});
}

/* Lists the parts with the first piece of each, and leaves the rest of each unread. */
WF_TASK(parts, {
    wf_request *request;
    const wf_form_field *part;
    wf_bytes piece;
    const char *list;
}) {
    for (self->list = "";;) {
        WF_TRY(wf_next_part(self->request, &self->part));
        if (!self->part) WF_RETURN(wf_reply(self->request, 200, wf_string(self->list)));

        WF_TRY(wf_read_part(self->request, &self->piece));
        self->list =
            wf_request_format(self->request, "%s%s|%s|%s|%.*s\n", self->list, self->part->name,
                              or_else(self->part->filename, "none"), self->part->content_type,
                              self->piece.size > 0, self->piece.data);
    }
}
WF_END;

WF_TASK(never, { wf_request *request; }) {
    WF_TRY(wf_never());
}
WF_END;

WF_TASK(hold, {
    wf_request *request;
    wf_stream out;
}) {
    WF_TRY(wf_reply_stream(self->request, 200, WF_UNKNOWN_LENGTH, &self->out));
    WF_TRY(wf_write(self->out, wf_string("begun")));
    WF_TRY(wf_read_body(self->request, NULL));
}
WF_END;

WF_TASK(one_event, { wf_request *request; }) {
    WF_TRY(wf_send_event(self->request,
                         (wf_event){wf_query(self->request, "data"),
                                    wf_query(self->request, "name"), "7", WF_SECONDS(2)}));
}
WF_END;

static wf_status event(wf_request *request) {
    return wf_reply_events(request, one_event, .request = request);
}

static const wf_cors_options friends = {.origins = "https://a.test/, https://b.test",
                                        .exposed_headers = "X-Request-ID",
                                        .credentials = true};
static const wf_cors_options anyone = {.origins = "*", .methods = "GET", .headers = "X-A"};
static const wf_cors_options reckless = {.origins = "*", .credentials = true};
static wf_concurrency two = {.most = 2};
static wf_access_log access_log;

static const wf_route routes[] = {
    WF_REQUEST_ID,
    WF_GZIP,
    WF_ROUTE("/text", text),
    WF_ROUTE("/lookup", lookup, .reads_body = true),
    WF_ROUTE("/cookies", set_cookies),
    WF_ROUTE("/parts", WF_TASK_HANDLER(parts)),
    WF_ROUTE("/event", event),
    WF_GROUP(WF_CORS(&friends), WF_ROUTE("PUT /friends", text), WF_ROUTE("/friends/fail", fail)),
    WF_GROUP(WF_CORS(&anyone), WF_ROUTE("/anyone", text)),
    WF_GROUP(WF_CORS(&reckless), WF_ROUTE("/reckless", text)),
    WF_GROUP(WF_DEADLINE(WF_MILLIS(20)), WF_ROUTE("/late", WF_TASK_HANDLER(never)),
             WF_ROUTE("/late/begun", WF_TASK_HANDLER(hold))),
    WF_GROUP(WF_DEADLINE(WF_SECONDS(60)), WF_ROUTE("/timely", text),
             WF_ROUTE("/timely/fail", fail)),
    WF_GROUP(WF_CONCURRENCY_LIMIT(&two), WF_ROUTE("/hold", WF_TASK_HANDLER(hold))),
    WF_GROUP(WF_ACCESS_LOG(&access_log), WF_ROUTE("/logged", text)),
    {0},
};

WF_TASK(run, {
    const example_http *server;
    wf_stream output;
}) {
    WF_TRY(wf_standard_output(&self->output));
    WF_TRY(wf_access_log_open(self->output, WF_ACCESS_JSON, &access_log));
    WF_TRY(example_http_serve(self->server, routes));
}
WF_END;

int main(int argc, char **argv) {
    static example_http server = {.program = {.name = "outfitted", .summary = "For tests."}};
    example_http_parse(&server, argc, argv);
    return wf_main(NULL, run, .server = &server);
}
