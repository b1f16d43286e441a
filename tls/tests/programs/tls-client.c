/* A TLS client for the end-to-end tests. Each visit sends some text, prints a line about the
 * connection, and prints what the server sends until it ends. */
#include <stdio.h>

#include <weft/tls.h>

#include "support/program.h"

typedef struct settings {
    wf_tls_client_options client;
    wf_tls_options handshake;
    const char *text;
    bool twice;
    bool only_writes;
} settings;

static void print_connection(wf_stream stream) {
    wf_tls_info info;
    wf_tls_peer peer;
    if (!wf_tls_describe(stream, &info) || wf_tls_peer_certificate(stream, &peer) != WF_OK) return;

    printf("%s %s alpn=%.*s %s\n", info.version, info.resumed ? "resumed" : "new",
           (int)info.alpn.size, info.alpn.data, peer.subject);
}

WF_TASK(visit, {
    const settings *settings;
    const char *address;
    wf_tls_client client;
    wf_stream stream;
    wf_bytes data;
}) {
    WF_TRY(wf_tls_dial(self->client, self->address, &self->settings->handshake, &self->stream));
    print_connection(self->stream);
    WF_TRY(wf_write(self->stream, wf_string(self->settings->text)));
    if (self->settings->only_writes) WF_RETURN(WF_OK);

    for (;;) {
        WF_TRY(wf_read(self->stream, &self->data));
        if (self->data.size == 0) break;
        fwrite(self->data.data, 1, self->data.size, stdout);
    }
}
WF_END;

WF_TASK(run, {
    const settings *settings;
    const char *address;
    wf_tls_client client;
    int count;
}) {
    WF_TRY(wf_tls_client_open(&self->settings->client, &self->client));
    for (; self->count < (self->settings->twice ? 2 : 1); self->count++) {
        WF_TRY(wf_call(visit, self->settings, self->address, self->client));
    }
}
WF_END;

int main(int argc, char **argv) {
    settings chosen = {.text = ""};
    wf_tls_certificate *own = &chosen.client.certificate;
    const example_flag flags[] = {
        {"cacert", "FILE", "the roots", example_text, .target = &chosen.client.roots.file},
        {"cert", "FILE", "a client certificate", example_text, .target = &own->chain.file},
        {"key", "FILE", "its key", example_text, .target = &own->key.file},
        {"passphrase", "TEXT", "of that key", example_text, .target = &own->passphrase},
        {"alpn", "LIST", "protocols to offer", example_text, .target = &chosen.handshake.alpn},
        {"send", "TEXT", "what to send", example_text, .target = &chosen.text},
        {"tls13", NULL, "refuse TLS 1.2", example_switch, .target = &chosen.client.require_tls13},
        {"twice", NULL, "visit again", example_switch, .target = &chosen.twice},
        {"only-write", NULL, "read nothing", example_switch, .target = &chosen.only_writes},
        {0},
    };
    example_program program = {
        .name = "tls-client",
        .summary = "Visits a TLS server.",
        .flags = flags,
        .operand_name = "HOST:PORT",
    };
    example_parse(&program, argc, argv);

    return wf_main(NULL, run, .settings = &chosen, .address = program.operand);
}
