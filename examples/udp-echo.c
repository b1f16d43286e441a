/* A UDP server that returns each datagram to its sender, from every worker. */
#include <weft/net.h>

#include "support/program.h"

WF_TASK(close_at_shutdown, { wf_udp socket; }) {
    WF_TRY(wf_shutdown_requested());
    wf_close(self->socket);
}
WF_END;

WF_TASK(echo, {
    wf_udp socket;
    wf_status status;
    wf_datagram request;
    char buffer[WF_LARGEST_DATAGRAM];
}) {
    wf_spawn(close_at_shutdown, .socket = self->socket);

    /* Any other failure, such as a lack of memory, costs only that datagram. */
    while (self->status != WF_CLOSED) {
        WF_AWAIT(self->status,
                 wf_udp_receive(self->socket, self->buffer, sizeof self->buffer, &self->request));
        if (self->status != WF_OK) continue;

        WF_AWAIT(self->status, wf_udp_reply(self->socket, &self->request, self->request.data));
    }
}
WF_END;

static wf_op echo(wf_udp socket, void *context) {
    (void)context;
    return wf_call(echo, .socket = socket);
}

WF_TASK(serve, {
    const char *address;
    wf_udp socket;
}) {
    WF_TRY(wf_udp_bind(self->address, NULL, &self->socket));
    WF_TRY(example_announce_udp(self->socket));
    WF_TRY(wf_udp_serve(self->socket, echo, NULL));
}
WF_END;

int main(int argc, char **argv) {
    example_program program = {
        .name = "udp-echo",
        .summary = "Returns each datagram to its sender.",
        .listen = "127.0.0.1:7000",
    };
    example_parse(&program, argc, argv);

    return wf_main(NULL, serve, .address = program.listen);
}
