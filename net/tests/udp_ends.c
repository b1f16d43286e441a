/* Opens UDP sockets for tests, and receives on them. */
#include "udp_ends.h"

#include <stdio.h>

WF_TASK(open_end, {
    udp_end *end;
    bool connects;
    wf_udp_options options;
}) {
    WF_TRY((self->connects ? wf_udp_connect : wf_udp_bind)(self->end->text, &self->options,
                                                           &self->end->socket));
    WF_TRY(wf_udp_local_address(self->end->socket, &self->end->address));
    wf_address_format(&self->end->address, self->end->text);
    wf_give_back(self->end->socket);
}
WF_END;

wf_op bind_end(udp_end *end, const char *address, const wf_udp_options *options) {
    snprintf(end->text, sizeof end->text, "%s", address);
    return wf_call(open_end, end, .options = options ? *options : (wf_udp_options){0});
}

wf_op connect_end(udp_end *end, const char *host, const udp_end *peer) {
    snprintf(end->text, sizeof end->text, "%s:%d", host, peer->address.port);
    return wf_call(open_end, end, .connects = true);
}

wf_op bind_ends(udp_end *one, udp_end *other) {
    return wf_all(bind_end(one, "127.0.0.1:0", NULL), bind_end(other, "127.0.0.1:0", NULL));
}

wf_op receive_at(udp_end *end) {
    return wf_udp_receive(end->socket, end->buffer, sizeof end->buffer, &end->got);
}

WF_TASK(expect_at, {
    udp_end *end;
    const char *text;
}) {
    WF_TRY(receive_at(self->end));
    EXPECT_BYTES(self->end->got.data, self->text);
    EXPECT(!self->end->got.cut);
}
WF_END;

wf_op expect_at(udp_end *end, const char *text) {
    return wf_call(expect_at, end, text);
}
