/* Starts an example HTTP server from its command line. */
#include "support/http_program.h"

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
        {0},
    };

    if (!server->program.listen) server->program.listen = "127.0.0.1:8080";
    server->program.flags = flags;
    example_parse(&server->program, argc, argv);
    server->program.flags = own;
}

WF_TASK(serve, {
    const example_http *server;
    const wf_route *routes;
    wf_http_options options;
    wf_listener listener;
}) {
    self->options = self->server->options;
    WF_TRY(example_tls_open(&self->server->tls, &self->options.tls));

    WF_TRY(wf_listen(self->server->program.listen, NULL, &self->listener));
    WF_TRY(
        example_announce(example_tls_is_on(&self->server->tls) ? "https" : "http", self->listener));
    WF_TRY(wf_http_serve(self->listener, self->routes, &self->options));
}
WF_END;

wf_op example_http_serve(const example_http *server, const wf_route *routes) {
    return wf_call(serve, .server = server, .routes = routes);
}

int example_http_main(const example_http *server, const wf_route *routes) {
    return wf_main(NULL, serve, .server = server, .routes = routes);
}
