/* The limits of the client; and those of the server that it can try over HTTP/2. */
#include <inttypes.h>
#include <stdlib.h>

#include "origin.h"
#include "script.h"

#define OK "HTTP/1.1 200 OK\r\n"
#define EMPTY OK "Content-Length: 0\r\n"

static wf_status open_client(wf_client_versions versions, wf_client *client) {
    return wf_client_open(&(wf_client_options){.versions = versions}, client);
}

/* ---- Against a script ---- */

WF_TASK(answer, {
    wf_listener listener;
    const script *lines;
    wf_stream client;
    wf_bytes head;
}) {
    WF_TRY(wf_accept(self->listener, &self->client));
    WF_TRY(wf_read_until(self->client, wf_string("\r\n\r\n"), SIZE_MAX, &self->head));
    WF_TRY(script_play(self->lines, self->client));
}
WF_END;

WF_TASK(get, {
    script lines;
    script url;
    wf_listener listener;
    wf_response *response;
}) {
    WF_TRY(wf_listen(":80", NULL, &self->listener));
    WF_TRY(wf_race(NULL, wf_call(answer, .listener = self->listener, .lines = &self->lines),
                   wf_http_get(WF_DEFAULT_CLIENT,
                               self->url.text ? script_text(&self->url) : "http://localhost/",
                               &self->response)));

    uint64_t count =
        tally_fields(wf_response_headers(self->response)) + tally(wf_response_body(self->response));
    WF_RETURN(ok_or(count == script_tally(&self->lines), "a wrong tally"));
}
WF_END;

/* ---- Against the server ---- */

WF_TASK(follow_redirects, { wf_response *response; }) {
    WF_TRY(wf_http_get(WF_DEFAULT_CLIENT, ORIGIN_URL "/hop/0", &self->response));
}
WF_END;

static wf_op download(wf_client client, bool is_left_unread, wf_response **response) {
    char url[64];
    snprintf(url, sizeof url, ORIGIN_URL "/produce/%" PRIu64, amount);

    const wf_client_request request = {
        .url = url, .verbatim = is_left_unread, .streams_response = is_left_unread};
    return wf_http_send(client, &request, response);
}

WF_TASK(inflate_body, { wf_response *response; }) {
    WF_TRY(download(WF_DEFAULT_CLIENT, false, &self->response));
    WF_RETURN(ok_or(tally(wf_response_body(self->response)) == amount, "a wrong tally"));
}
WF_END;

WF_TASK(leave_body_unread, {
    wf_client client;
    wf_response *response;
}) {
    WF_TRY(open_client(WF_CLIENT_HTTP2_ONLY, &self->client));
    WF_TRY(download(self->client, true, &self->response));
    WF_TRY(wf_sleep(MOMENT));
    WF_RETURN(ok_or(origin.running == 0, "Waits"));
}
WF_END;

WF_TASK(heal_later, { int unused; }) {
    WF_TRY(wf_sleep((wf_duration)amount));
    WF_TRY(wf_simulate_heal("main", "origin"));
    WF_TRY(wf_never());
}
WF_END;

WF_TASK(connect_slowly, {
    wf_response *response;
    wf_status status;
}) {
    WF_TRY(wf_simulate_partition("main", "origin"));
    WF_AWAIT(self->status,
             wf_race(NULL, wf_call(heal_later),
                     wf_http_get(WF_DEFAULT_CLIENT, ORIGIN_URL "/port", &self->response)));
    WF_TRY(wf_simulate_heal("main", "origin"));
    WF_RETURN(self->status);
}
WF_END;

/* ---- The pool ---- */

WF_TASK(call_at_once, {
    wf_client client;
    wf_response *never_given;
    wf_op latest;
}) {
    WF_TRY(open_client(WF_CLIENT_HTTP1_ONLY, &self->client));
    for (uint64_t index = 0; index < amount; index++)
        self->latest = wf_start(wf_http_get(self->client, ORIGIN_URL "/hold", &self->never_given));

    WF_TRY(wf_sleep(MOMENT));
    WF_RETURN(ok_or(origin.running == amount, "Waits"));
}
WF_END;

/* Calls twice, with a pause or calls to other origins between, and compares the connections. */
WF_TASK(come_back, {
    bool roams;
    wf_response *first, *latest;
    uint64_t count;
    char name[32], url[64];
}) {
    WF_TRY(wf_http_get(WF_DEFAULT_CLIENT, ORIGIN_URL "/port", &self->first));
    if (!self->roams) WF_TRY(wf_sleep((wf_duration)amount));

    while (self->roams && ++self->count < amount) {
        snprintf(self->name, sizeof self->name, "alias%" PRIu64, self->count);
        snprintf(self->url, sizeof self->url, "http://%s/port", self->name);
        WF_TRY(wf_simulate_name(self->name, "origin"));
        WF_TRY(wf_http_get(WF_DEFAULT_CLIENT, self->url, &self->latest));
    }

    restart_stopwatch();
    WF_TRY(wf_http_get(WF_DEFAULT_CLIENT, ORIGIN_URL "/port", &self->latest));
    WF_RETURN(ok_or(strcmp(wf_text(self->first), wf_text(self->latest)) == 0, "Closed"));
}
WF_END;

/* ---- The server, over HTTP/2 ---- */

WF_TASK(send_over_http2, {
    script body;
    wf_client client;
    wf_stream ends[2];
    wf_client_request request;
    wf_response *response;
    uint64_t expected;
}) {
    WF_TRY(open_client(WF_CLIENT_HTTP2_ONLY, &self->client));
    WF_TRY(wf_stream_pair(&self->ends[0], &self->ends[1]));
    self->request = (wf_client_request){.url = ORIGIN_URL "/", .verbatim = true};

    if (self->body.text) {
        self->request.body_stream = self->ends[1];
        self->request.body_length = (int64_t)(self->expected = amount);
    } else {
        /* The host counts as one. */
        wf_client_header *headers = wf_task_alloc(amount * sizeof *headers, NULL);
        for (self->request.headers = headers; self->expected + 1 < amount; self->expected++)
            headers[self->expected] = (wf_client_header){"A", "~"};
    }

    WF_TRY(wf_race(NULL, self->body.text ? script_play(&self->body, self->ends[0]) : wf_never(),
                   wf_http_send(self->client, &self->request, &self->response)));
    if (wf_response_status(self->response) != 200)
        WF_RETURN(outcome("%d", wf_response_status(self->response)));

    const char *count = wf_response_header(self->response, TALLY_HEADER);
    WF_RETURN(ok_or(strtoull(count, NULL, 10) == self->expected, "a wrong tally"));
}
WF_END;

WF_TASK(get_wide_head, {
    wf_client client;
    wf_response *response;
}) {
    WF_TRY(wf_client_open(&(wf_client_options){.versions = WF_CLIENT_HTTP2_ONLY,
                                               .max_head_size = 2 * amount,
                                               .max_fields = UINT16_MAX},
                          &self->client));
    WF_TRY(wf_http_get(self->client, ORIGIN_URL "/wide", &self->response));
    WF_RETURN(ok_or(wf_response_header(self->response, TALLY_HEADER), "a wrong head"));
}
WF_END;

#define BODY "A response's body that is read whole, after decoding"

const probe client_probes[] = {
    PROBE("A response's head, and again its trailers", get,
          .lines = SIZED("", EMPTY "A: @\r\n\r\n", "")),
    PROBE("A response's headers", get, .lines = {EMPTY "@\r\n", "A: ~\r\n", .given = 1}),
    PROBE(BODY, get, .lines = {OK "Content-Length: #\r\n\r\n@", "~"}),
    PROBE(BODY, inflate_body),
    PROBE("Interim responses", get, .lines = {"@" EMPTY "\r\n", "HTTP/1.1 103 Soon\r\n\r\n"}),
    PROBE("Redirects in a call", follow_redirects),
    PROBE_UP_TO(8000000, "The user and password of a URL", get, .lines = {EMPTY "\r\n"},
                .url = SIZED("http://", "user:@", "@localhost/")),
    PROBE("An HTTP/2 response ahead of its reader", leave_body_unread),
    PROBE("Connections from a worker to an origin", call_at_once),
    PROBE("Origins that a worker keeps idle connections to", come_back, .roams = true),

    PROBE("The time for a call", get, .lines = {"@" EMPTY "\r\n"}),
    PROBE("The time to look up, connect and shake hands", connect_slowly),
    PROBE("A pause in a response's body", get, .lines = {OK "Content-Length: #\r\n\r\nx@x"}),
    PROBE("An unused connection", come_back),

    PROBE_UP_TO(32000000, "A head that is sent", get_wide_head),
    PROBE("A request's headers", send_over_http2),
    PROBE("A request's body that is read whole", send_over_http2, .body = {"@", "~"}),
    {0},
};
