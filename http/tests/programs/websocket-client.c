/* Connects to a WebSocket and sends back each message. It prints what was agreed and how it ended.
 */
#include <stdio.h>

#include "support/program.h"
#include <weft/http.h>

WF_TASK(echo, {
    const char *url;
    wf_tls_client_options tls;
    wf_websocket_options options;
    wf_client_options client_options;
    wf_client client;
    wf_websocket socket;
    wf_websocket_message message;
}) {
    if (self->tls.roots.file) WF_TRY(wf_tls_client_open(&self->tls, &self->client_options.tls));
    WF_TRY(wf_client_open(&self->client_options, &self->client));
    WF_TRY(wf_websocket_connect(self->client, self->url, &self->options, &self->socket));
    printf("protocol [%s]\n", wf_websocket_protocol(self->socket));

    for (;;) {
        WF_TRY(wf_websocket_receive(self->socket, &self->message));
        if (self->message.kind == WF_WEBSOCKET_CLOSE) break;
        WF_TRY(wf_websocket_send(self->socket, self->message.kind, self->message.data));
    }
    printf("closed %d [%s]\n", self->message.close_code, self->message.data.data);
}
WF_END;

int main(int argc, char **argv) {
    wf_websocket_options options = {.headers = WF_HEADERS({"X-Token", "secret"})};
    const char *roots = NULL;
    const example_flag flags[] = {
        {.name = "protocols",
         .value = "LIST",
         .help = "subprotocols to offer",
         .set = example_text,
         .target = &options.protocols},
        {.name = "compress",
         .help = "offer permessage-deflate",
         .set = example_switch,
         .target = &options.compression},
        {.name = "cacert",
         .value = "FILE",
         .help = "the roots to trust",
         .set = example_text,
         .target = &roots},
        {0},
    };
    example_program program = {.name = "websocket-client",
                               .summary = "Echoes to a server.",
                               .flags = flags,
                               .operand_name = "URL"};
    example_parse(&program, argc, argv);
    return wf_main(NULL, echo, .url = program.operand, .tls.roots.file = roots, .options = options);
}
