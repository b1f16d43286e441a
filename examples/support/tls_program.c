/* Opens an example's TLS server from its command line, and reloads it on SIGHUP. */
#include "support/tls_program.h"

static const char *add_chain(const char *value, void *target) {
    example_tls *tls = target;
    if (tls->chain_count == EXAMPLE_MOST_CERTIFICATES) return "at most 16 files";

    tls->certificates[tls->chain_count++].chain.file = value;
    return NULL;
}

static const char *add_key(const char *value, void *target) {
    example_tls *tls = target;
    if (tls->key_count == EXAMPLE_MOST_CERTIFICATES) return "at most 16 files";

    tls->certificates[tls->key_count++].key.file = value;
    return NULL;
}

const example_flag *example_tls_flags(example_tls *tls) {
    const example_flag flags[WF_COUNT_OF(tls->flags)] = {
        {"cert", "FILE", "use TLS with this PEM chain; repeat it for more names; SIGHUP reloads",
         add_chain, .target = tls},
        {"key", "FILE", "the key of each --cert, if it is not in that file", add_key,
         .target = tls},
        {"client-ca", "FILE", "require client certificates that lead to one of these", example_text,
         .target = &tls->client_roots},
        {"self-signed", NULL, "use TLS with a new certificate for localhost", example_switch,
         .target = &tls->self_signed},
        {"log-keys", NULL, "append TLS secrets to the file that SSLKEYLOGFILE names",
         example_switch, .target = &tls->log_keys},
    };
    return memcpy(tls->flags, flags, sizeof flags);
}

bool example_tls_is_on(const example_tls *tls) {
    return tls->chain_count > 0 || tls->self_signed;
}

static wf_status check_flags(const example_tls *tls) {
    if (tls->key_count > 0 && tls->key_count != tls->chain_count) {
        return wf_fail(WF_BAD_SETTING, "--key: give one for each --cert");
    }
    if (tls->self_signed && tls->chain_count > 0) {
        return wf_fail(WF_BAD_SETTING, "--self-signed: it cannot go with --cert");
    }
    if (!example_tls_is_on(tls) && (tls->client_roots || tls->log_keys)) {
        return wf_fail(WF_BAD_SETTING, "--%s: it needs --cert or --self-signed",
                       tls->client_roots ? "client-ca" : "log-keys");
    }
    return WF_OK;
}

WF_TASK(open_tls, {
    const example_tls *tls;
    wf_tls_server *server;
    wf_tls_server_options options;
}) {
    WF_TRY(check_flags(self->tls));
    if (!example_tls_is_on(self->tls)) WF_RETURN(WF_OK);

    self->options = (wf_tls_server_options){
        .certificate = self->tls->certificates[0],
        .others = self->tls->certificates + 1,
        .other_count = self->tls->self_signed ? 0 : self->tls->chain_count - 1,
        .client_roots.file = self->tls->client_roots,
        .log_keys = self->tls->log_keys,
    };
    if (self->tls->self_signed) WF_TRY(wf_tls_self_signed(NULL, &self->options.certificate));

    WF_TRY(wf_tls_server_open(&self->options, self->server));
    WF_TRY(wf_tls_server_reload_on_signal(*self->server));
    wf_give_back(*self->server);
}
WF_END;

wf_op example_tls_open(const example_tls *tls, wf_tls_server *server) {
    return wf_call(open_tls, .tls = tls, .server = server);
}
