/* Starts an example HTTP server from its command line. */
#include "support/http_program.h"

#include <stdlib.h>

static const char *set_count(const char *value, void *target) {
    char *end;
    long long count = strtoll(value, &end, 10);
    if (*end != '\0' || count < 1) return "a whole number above 0";

    *(size_t *)target = (size_t)count;
    return NULL;
}

static const char *set_networks(const char *value, void *target) {
    wf_networks networks;
    if (wf_networks_parse(value, &networks) != WF_OK) return "IP addresses or ADDRESS/BITS";

    return example_text(value, target);
}

void example_http_parse(example_http *server, int argc, char **argv) {
    static const example_flag none[] = {{0}};
    const example_flag *own = server->program.flags;
    const example_flag flags[] = {
        {.table = own ? own : none},
        {.table = example_tls_flags(&server->tls)},
        {.name = "idle-timeout",
         .value = "SECONDS",
         .help = "how long a connection is kept between requests",
         .set = example_seconds,
         .target = &server->options.idle_timeout},
        {"drain-delay", "SECONDS", "how long to go on accepting after SIGTERM", example_seconds,
         .target = &server->options.drain_delay},
        {"max-connections", "COUNT", "how many to hold before shedding more", set_count,
         .target = &server->options.max_connections},
        {"trust", "NETWORKS", "the proxies to believe, as in 10.0.0.0/8,::1", set_networks,
         .target = &server->options.trusted_proxies},
        {"proxy-protocol", NULL, "expect a PROXY header from those proxies", example_switch,
         .target = &server->options.proxy_protocol},
        {0},
    };

    if (!server->program.listen) server->program.listen = "127.0.0.1:8080";
    server->program.flags = flags;
    example_parse(&server->program, argc, argv);
    server->program.flags = own;
    server->arguments = (const char *const *)argv;
}

/* Windows has neither signal. */
static wf_status answer_signals(const example_http *server, const wf_listener *listener) {
    wf_status status = wf_dump_tasks_on_signal();
    if (status == WF_OK) status = wf_restart_on_signal(server->arguments, listener, 1);
    return status == WF_UNSUPPORTED ? WF_OK : status;
}

WF_TASK(serve, {
    const example_http *server;
    const wf_route *routes;
    wf_http_options options;
    wf_listener listener;
}) {
    self->options = self->server->options;
    self->options.announce = example_announce_address;
    WF_TRY(example_tls_open(&self->server->tls, &self->options.tls));

    WF_TRY(wf_listen(self->server->program.listen, NULL, &self->listener));
    WF_TRY(answer_signals(self->server, &self->listener));
    WF_TRY(wf_http_serve(self->listener, self->routes, &self->options));
}
WF_END;

wf_op example_http_serve(const example_http *server, const wf_route *routes) {
    return wf_call(serve, .server = server, .routes = routes);
}

int example_http_main(const example_http *server, const wf_route *routes) {
    return wf_main(NULL, serve, .server = server, .routes = routes);
}
