/* The subject of the application and feature benchmarks: a route for each thing that they time. */
#include <stdio.h>
#include <stdlib.h>

#include "support/http_program.h"

enum {
    MOST_RESOURCES = 10000,
    MOST_CERTIFICATES = 1000,
    LARGEST_BODY = 16 * 1024 * 1024
};

#define READS_BODY .reads_body = true, .max_body_size = LARGEST_BODY

static size_t number(const char *text) {
    return text ? strtoul(text, NULL, 10) : 0;
}

static wf_status reply_text(wf_request *request, const char *text) {
    return text ? wf_reply(request, 200, wf_string(text)) : wf_refuse(request, 400, "missing");
}

/* ---- Requests ---- */

static wf_status name_item(wf_request *request) {
    return reply_text(request, wf_param(request, "item"));
}

static wf_status acknowledge(wf_request *request) {
    return reply_text(request, "ok");
}

static wf_status greet(wf_request *request) {
    return reply_text(request, "Hello, World!");
}

WF_TASK(wait_briefly, { wf_request *request; }) {
    WF_TRY(wf_sleep(WF_MILLIS(1)));
    WF_RETURN(acknowledge(self->request));
}
WF_END;

static wf_status search(wf_request *request) {
    const char *term = wf_query(request, "q"), *session = wf_cookie(request, "session");
    if (!term || !session) return wf_refuse(request, 400, "missing");

    wf_set_cookie(request, "seen", session, NULL);
    return wf_replyf(request, 200, "%s: %s", wf_param(request, "user"), term);
}

static wf_status submit(wf_request *request) {
    return reply_text(request, wf_form(request, "last"));
}

WF_TASK(count_parts, {
    wf_request *request;
    const wf_form_field *part;
    wf_bytes piece;
    size_t size;
}) {
    for (;;) {
        WF_TRY(wf_next_part(self->request, &self->part));
        if (!self->part) WF_RETURN(wf_replyf(self->request, 200, "%zu", self->size));

        do {
            WF_TRY(wf_read_part(self->request, &self->piece));
            self->size += self->piece.size;
        } while (self->piece.size > 0);
    }
}
WF_END;

/* ---- Replies ---- */

static wf_status echo(wf_request *request) {
    return wf_reply(request, 200, wf_body(request));
}

WF_TASK(stream_pieces, {
    wf_request *request;
    wf_stream body;
    wf_bytes piece;
    size_t left;
}) {
    static const char zeros[64 * 1024];
    self->piece = (wf_bytes){zeros, number(wf_param(self->request, "size"))};
    if (self->piece.size > sizeof zeros) WF_RETURN(wf_refuse(self->request, 400, "too large"));

    WF_TRY(wf_reply_stream(self->request, 200, WF_UNKNOWN_LENGTH, &self->body));
    for (self->left = number(wf_param(self->request, "count")); self->left > 0; self->left--)
        WF_TRY(wf_write(self->body, self->piece));
}
WF_END;

WF_TASK(send_ticks, {
    wf_request *request;
    size_t left;
}) {
    for (; self->left > 0; self->left--)
        WF_TRY(wf_send_event(self->request, (wf_event){.name = "tick", .data = "{\"price\": 42}"}));
}
WF_END;

static wf_status events(wf_request *request) {
    return wf_reply_events(request, send_ticks, .request = request,
                           .left = number(wf_param(request, "count")));
}

static wf_broadcast feed;

WF_TASK(follow_feed, {
    wf_request *request;
    wf_subscription subscription;
    wf_bytes message;
}) {
    WF_TRY(wf_broadcast_subscribe(feed, &self->subscription));
    WF_TRY(wf_send_event(self->request, (wf_event){.data = "joined"}));
    for (;;) {
        WF_TRY(wf_subscription_receive(self->subscription, &self->message));
        WF_TRY(wf_send_event(self->request, (wf_event){.data = self->message.data}));
    }
}
WF_END;

static wf_status subscribe(wf_request *request) {
    return wf_reply_events(request, follow_feed, .request = request);
}

static wf_status publish(wf_request *request) {
    wf_bytes text = wf_body(request);
    wf_status status = wf_broadcast_publish(feed, (wf_bytes){text.data, text.size + 1});
    return status == WF_OK ? acknowledge(request) : status;
}

/* ---- The log and the metrics ---- */

static wf_status write_log(wf_request *request) {
    const char *user = wf_param(request, "user");
    for (size_t left = number(wf_param(request, "count")); left > 0; left--)
        wf_log(WF_LOG_INFO, "order %zu of %s was shipped to %s", left, user, "Zürich, Main Street");
    return acknowledge(request);
}

/* Notes an order for each of `count` shops, and its time for every tenth. */
static wf_status note_orders(wf_request *request) {
    static const wf_metric orders = {"shop_orders_total", "Orders.", .labels = {"shop", "state"}};
    static const wf_metric times = {"shop_order_seconds", "Times.", WF_HISTOGRAM,
                                    .labels = {"shop"}};

    for (size_t left = number(wf_param(request, "count")); left > 0; left--) {
        char shop[32];
        snprintf(shop, sizeof shop, "shop%zu", left);
        wf_series_add(wf_series_of(&orders, shop, "paid"), (double)(left * left));
        if (left % 10 == 0) wf_series_observe(wf_series_of(&times, shop), (double)left / 997);
    }
    return acknowledge(request);
}

/* ---- Many certificates ---- */

/* Each of the files FOLDER/0.pem, FOLDER/1.pem and so on has a chain and its key. */
static wf_op open_certificates(const char *folder, size_t count, wf_tls_server *server) {
    static char paths[MOST_CERTIFICATES][256];
    static wf_tls_certificate certificates[MOST_CERTIFICATES];
    if (count > MOST_CERTIFICATES) return wf_always(wf_fail(WF_BAD_SETTING, "--hosts: too many"));

    for (size_t i = 0; i < count; i++) {
        snprintf(paths[i], sizeof paths[i], "%s/%zu.pem", folder, i);
        certificates[i].chain.file = paths[i];
    }

    wf_tls_server_options options = {certificates[0], certificates + 1, .other_count = count - 1};
    return wf_tls_server_open(&options, server);
}

/* ---- The program ---- */

static wf_route resources[MOST_RESOURCES + 1];
static wf_access_log access_log;
static wf_concurrency concurrency = {.most = 10000};
static const wf_cors_options cors = {.origins = "https://admin.example, https://app.example"};

static const wf_route routes[] = {
    WF_MOUNT("/api", resources),
    WF_ROUTE("GET /plaintext", greet),
    WF_ROUTE("GET /wait", WF_TASK_HANDLER(wait_briefly)),
    WF_ROUTE("GET /users/{user}/search/{rest...}", search),
    WF_ROUTE("POST /upload", acknowledge, READS_BODY),
    WF_ROUTE("POST /form", submit, READS_BODY),
    WF_ROUTE("POST /parts", WF_TASK_HANDLER(count_parts)),
    WF_ROUTE("GET /stream/{count}/{size}", WF_TASK_HANDLER(stream_pieces)),
    WF_ROUTE("GET /events/{count}", events),
    WF_ROUTE("GET /feed", subscribe),
    WF_ROUTE("POST /feed", publish, READS_BODY),
    WF_ROUTE("GET /log/{count}/{user}", write_log),
    WF_ROUTE("POST /orders/{count}", note_orders),
    WF_ROUTE("GET /metrics", wf_serve_metrics),
    WF_GROUP(WF_GZIP, WF_ROUTE("POST /echo", echo, READS_BODY)),
    WF_GROUP(WF_USE(wf_measure_requests), WF_ACCESS_LOG(&access_log), WF_REQUEST_ID, WF_CORS(&cors),
             WF_CONCURRENCY_LIMIT(&concurrency), WF_ROUTE("GET /guarded", acknowledge)),
    {0},
};

WF_TASK(run, {
    example_http *server;
    const char *log_path, *certificates;
    size_t host_count;
    wf_stream log;
}) {
    WF_TRY(wf_broadcast_open(NULL, &feed));
    if (self->log_path) {
        WF_TRY(wf_file_open_stream(self->log_path, WF_FILE_APPEND, &self->log));
        WF_TRY(wf_access_log_open(self->log, WF_ACCESS_COMBINED, &access_log));
    }
    if (self->host_count > 0) {
        WF_TRY(open_certificates(self->certificates, self->host_count, &self->server->options.tls));
    }
    WF_TRY(example_http_serve(self->server, routes));
}
WF_END;

int main(int argc, char **argv) {
    const char *log_path = NULL, *resource_count = "100", *certificates = ".", *host_count = NULL;
    const example_flag flags[] = {
        {"log", "FILE", "where /guarded is logged", example_text, .target = &log_path},
        {"routes", "COUNT", "how many are under /api", example_text, .target = &resource_count},
        {"hosts", "COUNT", "use TLS, with this many certificates", example_text,
         .target = &host_count},
        {"certificates", "FOLDER", "where they are", example_text, .target = &certificates},
        {0},
    };

    static example_http server;
    server.program = (example_program){"http-bench", "For `make bench`.", .flags = flags};
    example_http_parse(&server, argc, argv);

    static char patterns[MOST_RESOURCES][32];
    for (size_t i = 0; i < number(resource_count) && i < MOST_RESOURCES; i++) {
        snprintf(patterns[i], sizeof patterns[i], "GET /resource%d/{item}", (int)i);
        resources[i] = (wf_route)WF_ROUTE(patterns[i], name_item);
    }
    return wf_main(NULL, run, .server = &server, .log_path = log_path, .certificates = certificates,
                   .host_count = number(host_count));
}
