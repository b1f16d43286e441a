/* A server as a whole program, with or without TLS. */
#include <weft/http.h>

static void log_address(const char *scheme, const wf_address *address) {
    char text[WF_ADDRESS_TEXT_SIZE];
    wf_log(WF_LOG_INFO, "listening on %s://%s", scheme, wf_address_format(address, text));
}

/* Gives its caller the server. */
WF_TASK(open_tls, {
    const wf_tls_server_options *options;
    wf_tls_server *server;
    wf_tls_server_options self_signed;
}) {
    if (!self->options) {
        WF_TRY(wf_tls_self_signed(NULL, &self->self_signed.certificate));
        wf_log(WF_LOG_WARNING, "the certificate is self-signed, and only for localhost");
        self->options = &self->self_signed;
    }

    WF_TRY(wf_tls_server_open(self->options, self->server));
    WF_TRY(wf_tls_server_reload_on_signal(*self->server));
    wf_give_back(*self->server);
}
WF_END;

WF_TASK(http_program, {
    const char *address;
    bool is_secure;
    const wf_tls_server_options *tls;
    const wf_route *routes;
    const wf_http_options *given;
    wf_http_options options;
    wf_listener listener;
}) {
    if (self->given) self->options = *self->given;
    if (!self->options.announce) self->options.announce = log_address;
    if (self->is_secure) {
        WF_TRY(wf_call(open_tls, .options = self->tls, .server = &self->options.tls));
    }

    WF_TRY(wf_listen(self->address, NULL, &self->listener));
    WF_TRY(wf_http_serve(self->listener, self->routes, &self->options));
}
WF_END;

int wf_http_main(const char *address, const wf_route *routes, const wf_http_options *options) {
    return wf_main(NULL, http_program, .address = address, .routes = routes, .given = options);
}

int wf_https_main(const char *address, const wf_tls_server_options *tls, const wf_route *routes,
                  const wf_http_options *options) {
    return wf_main(NULL, http_program, .address = address, .is_secure = true, .tls = tls,
                   .routes = routes, .given = options);
}
