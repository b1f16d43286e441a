/* Runs both ends of a handshake in one task's children. */
#include "tls_ends.h"

#include <stdio.h>

WF_TASK(open_both, { tls_ends *ends; }) {
    WF_TRY(wf_all(wf_tls_server_open(&self->ends->server_options, &self->ends->server),
                  wf_tls_client_open(&self->ends->client_options, &self->ends->client)));
    wf_give_back(self->ends->server);
    wf_give_back(self->ends->client);
}
WF_END;

wf_op open_tls_ends(tls_ends *ends) {
    wf_tls_certificate *certificate = &ends->server_options.certificate;
    wf_status status = certificate->chain.text.data ? WF_OK : wf_tls_self_signed(NULL, certificate);
    if (status != WF_OK) return wf_always(status);

    if (!ends->client_options.roots.text.data) ends->client_options.roots = certificate->chain;
    return wf_call(open_both, .ends = ends);
}

static wf_op handshake_of(tls_ends *ends, bool is_server) {
    if (is_server) {
        return wf_tls_accept(ends->server, ends->at_server, &ends->accept_options,
                             &ends->at_server);
    }
    return wf_tls_connect(ends->client, ends->at_client, ends->host ? ends->host : "localhost",
                          &ends->connect_options, &ends->at_client);
}

WF_TASK(shake_hands, {
    tls_ends *ends;
    bool is_server;
    wf_status status;
}) {
    WF_AWAIT(self->status, handshake_of(self->ends, self->is_server));

    tls_ends *ends = self->ends;
    *(self->is_server ? &ends->server_status : &ends->client_status) = self->status;
    snprintf(self->is_server ? ends->server_message : ends->client_message, WF_MESSAGE_SIZE, "%s",
             wf_message(self->status));
    if (self->status == WF_OK) wf_give_back(self->is_server ? ends->at_server : ends->at_client);
}
WF_END;

wf_op secure_tls_ends(tls_ends *ends) {
    return wf_all(wf_call(shake_hands, .ends = ends, .is_server = true),
                  wf_call(shake_hands, .ends = ends));
}

WF_TASK(connect_both, { tls_ends *ends; }) {
    WF_TRY(connect_over_loopback(NULL, &self->ends->at_client, &self->ends->at_server));
    WF_TRY(secure_tls_ends(self->ends));
    wf_give_back(self->ends->at_client);
    wf_give_back(self->ends->at_server);
}
WF_END;

wf_op connect_tls_ends(tls_ends *ends) {
    return wf_call(connect_both, .ends = ends);
}

WF_TASK(close_both, { tls_ends *ends; }) {
    WF_TRY(wf_half_close(self->ends->at_server));
    WF_TRY(wf_half_close(self->ends->at_client));
    WF_TRY(read_numbered(self->ends->at_client, 0));
    WF_TRY(read_numbered(self->ends->at_server, 0));
    wf_close(self->ends->at_client);
    wf_close(self->ends->at_server);
}
WF_END;

wf_op close_tls_ends(tls_ends *ends) {
    return wf_call(close_both, .ends = ends);
}
