/* Connects to an origin, over TLS if it is secure, within the client's time limit. */
#include "client/dial.h"

#include <weft/connect.h>

WF_TASK(load_system_roots, {
    wf_client_branch *branch;
    wf_tls_client tls;
}) {
    if (!self->branch->system_tls_lock.handle.node) {
        wf_mutex lock;
        wf_status status = wf_mutex_open(&lock);
        if (status != WF_OK) WF_RETURN(status);
        self->branch->system_tls_lock.handle = wf_resource_detach(lock.handle);
    }

    WF_TRY(wf_mutex_lock(self->branch->system_tls_lock, NULL));
    if (self->branch->system_tls.handle.node) WF_RETURN(WF_OK);

    WF_TRY(wf_tls_client_open(NULL, &self->tls));
    self->branch->system_tls.handle = wf_resource_detach(self->tls.handle);
}
WF_END;

static wf_tls_client tls_of(const wf_client_branch *branch) {
    return branch->options.tls.handle.node ? branch->options.tls : branch->system_tls;
}

WF_TASK(connect_securely, {
    const wf_origin *origin;
    const char *alpn;
    wf_stream *connection;
    wf_stream socket;
}) {
    WF_TRY(wf_connect_host(self->origin->host, self->origin->port, NULL, &self->socket));
    WF_TRY(wf_tls_connect(tls_of(self->origin->branch), self->socket, self->origin->host.data,
                          &(wf_tls_options){.alpn = self->alpn, .timeout = WF_FOREVER},
                          self->connection));
    wf_give_back(*self->connection);
}
WF_END;

static wf_op connect_to(const wf_origin *origin, const char *alpn, wf_stream *connection) {
    if (!origin->secure) return wf_connect_host(origin->host, origin->port, NULL, connection);

    return wf_call(connect_securely, .origin = origin, .alpn = alpn, .connection = connection);
}

WF_TASK(dial_origin, {
    const wf_origin *origin;
    const wf_client_options *options;
    const char *alpn;
    wf_stream *connection;
    wf_status status;
}) {
    if (self->origin->secure && !tls_of(self->origin->branch).handle.node) {
        WF_TRY(wf_call(load_system_roots, .branch = self->origin->branch));
    }

    WF_AWAIT(self->status, wf_within(self->options->connect_timeout,
                                     connect_to(self->origin, self->alpn, self->connection)));
    if (self->status == WF_TIMED_OUT) WF_RETURN(wf_fail(WF_TIMED_OUT, "connecting timed out"));
    if (self->status != WF_OK) WF_RETURN(self->status);

    wf_give_back(*self->connection);
    WF_RETURN(wf_stream_set_stall_timeout(*self->connection, self->options->stall_timeout));
}
WF_END;

wf_op wf_dial_origin(wf_origin *origin, const char *alpn, wf_stream *connection) {
    return wf_call(dial_origin, .origin = origin, .options = &origin->branch->options, .alpn = alpn,
                   .connection = connection);
}
