/* Serves one port from every worker.
 *
 * The first socket was bound without sharing, so a port that anything else holds has been refused.
 * Only now is it opened to the siblings. */
#include "io/udp/socket.h"

typedef struct service {
    wf_udp socket;
    wf_op (*serve)(wf_udp socket, void *context);
    void *context;

    int home; /* the worker of `socket` */
    wf_address address;
    wf_udp_options options;
} service;

static wf_status fail_to_share(const service *plan, wf_status status) {
    char text[WF_ADDRESS_TEXT_SIZE];
    return wf_fail(status, "share %s between workers: %s", wf_address_format(&plan->address, text),
                   wf_message(status));
}

WF_TASK(serve_datagrams_here, { service plan; }) {
    if (wf_worker_index() != self->plan.home) {
        wf_status status =
            wf_udp_open_sibling(&self->plan.address, &self->plan.options, &self->plan.socket);
        if (status != WF_OK) WF_RETURN(fail_to_share(&self->plan, status));
    }
    WF_TRY(self->plan.serve(self->plan.socket, self->plan.context));
}
WF_END;

/* WF_UNSUPPORTED if this worker has to serve alone. */
static wf_status share(service *plan) {
    const wf_udp_socket *socket = wf_udp_socket_of(plan->socket);
    if (!socket) return wf_udp_refuse("serve datagrams", WF_CLOSED);
    if (wf_worker_count() == 1 || socket->peer.family != WF_FAMILY_NONE) return WF_UNSUPPORTED;

    plan->home = wf_worker_index();
    plan->address = socket->local;
    plan->options = socket->options;

    wf_status status = wf_socket_system()->set_option(socket->io.descriptor, WF_IO_SHARE_PORT, 1);
    return status == WF_OK ? WF_OK : fail_to_share(plan, status);
}

WF_TASK(serve_datagrams, {
    service plan;
    wf_status status;
}) {
    self->status = share(&self->plan);
    if (self->status == WF_UNSUPPORTED) {
        WF_TRY(self->plan.serve(self->plan.socket, self->plan.context));
        WF_RETURN(WF_OK);
    }

    WF_TRY(self->status);
    WF_TRY(wf_on_every_worker(wf_call(serve_datagrams_here, .plan = self->plan)));
}
WF_END;

wf_op wf_udp_serve(wf_udp socket, wf_op (*serve)(wf_udp socket, void *context), void *context) {
    return wf_call(serve_datagrams, .plan = {.socket = socket, .serve = serve, .context = context});
}
