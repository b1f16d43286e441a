/* A streaming reverse proxy with pooled upstreams. */
#include "support/http_program.h"

enum {
    MOST_UPSTREAMS = 64
};

static const char *upstreams[MOST_UPSTREAMS + 1];
static wf_proxy_options proxy = {.upstreams = upstreams};
static wf_duration timeout = WF_SECONDS(60);
static const char *roots_file;

static const wf_route routes[] = {
    WF_ROUTE("/{path...}", wf_proxy, .context = &proxy),
    {0},
};

WF_TASK(run, {
    const example_http *server;
    wf_client_options options;
}) {
    WF_TRY(wf_proxy_check(&proxy));

    /* A long download holds a connection for as long as it lasts, so there must be plenty. */
    self->options =
        (wf_client_options){.timeout = timeout, .stall_timeout = timeout, .max_connections = 16384};
    if (roots_file) {
        WF_TRY(wf_tls_client_open(&(wf_tls_client_options){.roots.file = roots_file},
                                  &self->options.tls));
    }

    WF_TRY(wf_client_open(&self->options, &proxy.client));
    WF_TRY(example_http_serve(self->server, routes));
}
WF_END;

static const char *add_upstream(const char *url, void *target) {
    size_t *count = target;
    if (*count == MOST_UPSTREAMS) return "at most 64 URLs";

    upstreams[(*count)++] = url;
    return NULL;
}

int main(int argc, char **argv) {
    size_t count = 0;
    const example_flag flags[] = {
        {"upstream", "URL", "where requests go; give several to take turns", add_upstream,
         .target = &count},
        {"timeout", "SECONDS", "how long an upstream may be silent (60)", example_seconds,
         .target = &timeout},
        {"cacert", "FILE", "the certificates to trust in https upstreams", example_text,
         .target = &roots_file},
        {"keep-host", NULL, "pass on the client's Host", example_switch,
         .target = &proxy.keeps_host},
        {0},
    };

    static example_http server = {
        .program = {.name = "proxy", .summary = "Passes requests on to other servers."}};
    server.program.flags = flags;
    example_http_parse(&server, argc, argv);
    return wf_main(NULL, run, .server = &server);
}
