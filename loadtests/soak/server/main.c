/* The server that the soak drives: the same routes with and without TLS, a proxy to itself, and a
 * UDP echo. It prints the three addresses in that order. */
#include <stdio.h>

#include "census.h"
#include "site.h"
#include "support/tls_program.h"

#define LONG_ENOUGH WF_SECONDS(60)

enum {
    LARGEST_CORPUS = 64 * 1024 * 1024
};

static example_tls tls;
static const char *corpus_file, *roots_file;

/* ---- Routes ---- */

/* Lets a client see that a head is the one for its request. */
static wf_status return_token(wf_request *request) {
    const char *token = wf_header(request, "X-Token");
    if (token) wf_set_header(request, "X-Token", token);
    return wf_pass(request);
}

static const wf_route content[] = {
    WF_USE(return_token),
    WF_MOUNT("", soak_downloads),
    WF_MOUNT("", soak_uploads),
    WF_MOUNT("/ws", soak_websockets),
    {0},
};

static const wf_route routes[] = {
    WF_USE(wf_measure_requests),
    WF_REQUEST_ID,
    WF_MOUNT("", content),
    WF_MOUNT("/origin/via/{way}", content),
    WF_ROUTE("/via/h1/{rest...}", wf_proxy, .context = &soak.ways[SOAK_H1].proxy),
    WF_ROUTE("/via/h2/{rest...}", wf_proxy, .context = &soak.ways[SOAK_H2].proxy),
    WF_ROUTE("/via/h1-tls/{rest...}", wf_proxy, .context = &soak.ways[SOAK_H1_TLS].proxy),
    WF_ROUTE("/via/h2-tls/{rest...}", wf_proxy, .context = &soak.ways[SOAK_H2_TLS].proxy),
    WF_ROUTE("GET /census", soak_serve_census),
    WF_ROUTE("GET /metrics", wf_serve_metrics),
    WF_ROUTE("GET /tasks", wf_serve_tasks),
    {0},
};

/* ---- UDP ---- */

WF_TASK(return_datagrams, {
    wf_udp socket;
    wf_datagram datagram;
    char buffer[WF_LARGEST_DATAGRAM];
}) {
    for (;;) {
        WF_TRY(wf_udp_receive(self->socket, self->buffer, sizeof self->buffer, &self->datagram));
        WF_TRY(wf_udp_reply(self->socket, &self->datagram, self->datagram.data));
    }
}
WF_END;

static wf_op echo_until_shutdown(wf_udp socket, void *context) {
    (void)context;
    return wf_race(NULL, wf_call(return_datagrams, .socket = socket), wf_shutdown_requested());
}

/* ---- The program ---- */

static wf_status open_way(soak_way *way, wf_listener listener, wf_tls_client trust,
                          wf_client_versions versions) {
    wf_address address;
    wf_status status = wf_listener_address(listener, &address);
    if (status != WF_OK) return status;

    char text[WF_ADDRESS_TEXT_SIZE];
    (void)snprintf(way->origin, sizeof way->origin, "%s://%s/origin",
                   trust.handle.node ? "https" : "http", wf_address_format(&address, text));
    way->upstreams[0] = way->origin;
    way->proxy.upstreams = way->upstreams;

    /* An idle connection must leave the pool before the server closes it. */
    wf_client_options options = {.connect_timeout = LONG_ENOUGH,
                                 .idle_timeout = soak.deadline / 5,
                                 .tls = trust,
                                 .versions = versions};
    return wf_client_open(&options, &way->proxy.client);
}

static wf_op serve_http(wf_listener listener, wf_tls_server server) {
    wf_http_options options = {.tls = server,
                               .head_timeout = soak.deadline,
                               .idle_timeout = soak.deadline,
                               .stall_timeout = soak.deadline};
    return wf_http_serve(listener, routes, &options);
}

WF_TASK(serve, {
    wf_contents corpus;
    wf_tls_server server, no_server;
    wf_tls_client trust;
    wf_listener plain, secure;
    wf_udp datagrams;
}) {
    WF_TRY(wf_read_file(corpus_file, LARGEST_CORPUS, &self->corpus));
    soak.corpus = self->corpus.bytes;
    WF_TRY(wf_topic_open(&(wf_broadcast_options){.backlog_messages = 8192}, &soak.topic));
    WF_TRY(wf_broadcast_open(NULL, &soak.gate_openings));

    WF_TRY(example_tls_open(&tls, &self->server));
    WF_TRY(wf_tls_client_open(&(wf_tls_client_options){.roots.file = roots_file}, &self->trust));

    WF_TRY(wf_listen("127.0.0.1:0", NULL, &self->plain));
    WF_TRY(wf_listen("127.0.0.1:0", NULL, &self->secure));
    WF_TRY(wf_udp_bind("127.0.0.1:0", NULL, &self->datagrams));

    WF_TRY(open_way(&soak.ways[SOAK_H1], self->plain, (wf_tls_client){0}, WF_CLIENT_HTTP1_ONLY));
    WF_TRY(open_way(&soak.ways[SOAK_H2], self->plain, (wf_tls_client){0}, WF_CLIENT_HTTP2_ONLY));
    WF_TRY(open_way(&soak.ways[SOAK_H1_TLS], self->secure, self->trust, WF_CLIENT_HTTP1_ONLY));
    WF_TRY(open_way(&soak.ways[SOAK_H2_TLS], self->secure, self->trust, WF_CLIENT_NEGOTIATES));

    WF_TRY(example_announce("http", self->plain));
    WF_TRY(example_announce("https", self->secure));
    WF_TRY(example_announce_udp(self->datagrams));

    WF_TRY(wf_all(serve_http(self->plain, self->no_server), serve_http(self->secure, self->server),
                  wf_udp_serve(self->datagrams, echo_until_shutdown, NULL)));
}
WF_END;

/* With the time, to be matched with that of a client's failure. */
static void write_log(void *context, wf_log_level level, const char *line) {
    (void)context;
    (void)level;
    (void)fprintf(stderr, "%.3f %s\n", (double)wf_unix_time() / WF_SECONDS(1), line);
}

int main(int argc, char **argv) {
    static wf_counts leaks;
    soak_print_census_at_exit(&leaks);
    wf_log_set_sink(write_log, NULL);

    const example_flag flags[] = {
        {"corpus", "FILE", "what bodies are cut from", example_text, .target = &corpus_file},
        {"files", "DIR", "what /files/ serves", example_text, .target = &soak.files.root},
        {"cacert", "FILE", "the root of --cert", example_text, .target = &roots_file},
        {"deadline", "SECONDS", "for a head, a stall and an idle connection", example_seconds,
         .target = &soak.deadline},
        {.table = example_tls_flags(&tls)},
        {0},
    };
    example_program program = {.name = "soak-server", .summary = "Is soaked.", .flags = flags};
    example_parse(&program, argc, argv);

    return wf_main(&(wf_config){.leaks = &leaks}, serve);
}
