/* Loads a WebSocket server with the message in FILE, and checks every one that comes back.
 *
 *     websocket-load text|binary|compressed|broadcast URL CONNECTIONS DEPTH SECONDS FILE
 *
 * The first three are echoes, for which each connection keeps DEPTH messages in flight. For a
 * broadcast, to a room of the chat example, one connection keeps that many lines ahead of what the
 * room has heard. It counts the messages that it receives. */
#include <stdlib.h>

#include <weft/http.h>

#include "tally.h"

#define HEARD_PREFIX "{\"from\":\"anonymous\",\"text\":\""
#define HEARD_SUFFIX "\"}"

enum {
    MAX_MESSAGE_BYTES = 16 * 1024 * 1024
};

typedef struct workload {
    const char *url;
    bool is_broadcast;
    long connections, depth;
    wf_websocket_options options;
    wf_websocket_kind kind;
    wf_bytes said, heard;

    wf_websocket speaker;
    tally received;
} workload;

static wf_op say(const workload *load, wf_websocket socket) {
    return wf_websocket_send(socket, load->kind, load->said);
}

WF_TASK(listen_and_answer, {
    workload *load;
    wf_websocket socket;
    wf_websocket_message message;
}) {
    while (!self->load->received.is_over) {
        WF_TRY(wf_websocket_receive(self->socket, &self->message));
        if (strncmp(self->message.data.data, "{\"members\"", strlen("{\"members\"")) == 0) continue;
        if (self->message.data.size != self->load->heard.size ||
            memcmp(self->message.data.data, self->load->heard.data, self->load->heard.size) != 0)
            WF_RETURN(wf_fail(WF_PROTOCOL, "a wrong message: %.60s", self->message.data.data));

        self->load->received.count++;
        if (!self->load->is_broadcast) {
            WF_TRY(say(self->load, self->socket));
        } else if (self->load->received.count % self->load->connections == 0) {
            WF_TRY(say(self->load, self->load->speaker));
        }
    }
}
WF_END;

WF_TASK(fill_pipeline, {
    const workload *load;
    long count;
}) {
    while (self->count++ < self->load->depth)
        WF_TRY(say(self->load, self->load->speaker));
}
WF_END;

WF_TASK(generate, {
    workload *load;
    long count;
}) {
    for (; self->count < self->load->connections; self->count++) {
        WF_TRY(wf_websocket_connect(WF_DEFAULT_CLIENT, self->load->url, &self->load->options,
                                    &self->load->speaker));
        wf_spawn(listen_and_answer, .load = self->load, .socket = self->load->speaker);
        if (!self->load->is_broadcast) WF_TRY(wf_call(fill_pipeline, .load = self->load));
    }
    if (self->load->is_broadcast) WF_TRY(wf_call(fill_pipeline, .load = self->load));

    WF_TRY(wf_call(take_tally, .tally = &self->load->received));
}
WF_END;

WF_TASK(generate_in_scope, { workload *load; }) {
    WF_TRY(wf_scope(wf_call(generate, .load = self->load)));
}
WF_END;

/* What a room hears is what was said, with more on either side. */
static bool read_message(const char *path, workload *load) {
    static char text[sizeof HEARD_PREFIX + MAX_MESSAGE_BYTES + sizeof HEARD_SUFFIX];
    FILE *file = fopen(path, "rb");
    if (!file) return false;

    char *said = text + sprintf(text, HEARD_PREFIX);
    size_t size = fread(said, 1, MAX_MESSAGE_BYTES, file);
    memcpy(said + size, HEARD_SUFFIX, sizeof HEARD_SUFFIX);

    load->said = (wf_bytes){said, size};
    load->heard = load->is_broadcast ? wf_string(text) : load->said;
    return fclose(file) == 0;
}

int main(int argc, char **argv) {
    if (argc != 7) {
        (void)fputs("usage: websocket-load MODE URL CONNECTIONS DEPTH SECONDS FILE\n", stderr);
        return 2;
    }

    const char *mode = argv[1];
    workload load = {.url = argv[2],
                     .is_broadcast = strcmp(mode, "broadcast") == 0,
                     .options.compression = strcmp(mode, "compressed") == 0,
                     .kind = strcmp(mode, "binary") == 0 ? WF_WEBSOCKET_BINARY : WF_WEBSOCKET_TEXT,
                     .connections = strtol(argv[3], NULL, 10),
                     .depth = strtol(argv[4], NULL, 10),
                     .received.duration = WF_SECONDS(strtod(argv[5], NULL))};
    if (!read_message(argv[6], &load)) {
        perror(argv[6]);
        return 1;
    }
    return wf_main(&(wf_config){.workers = 1}, generate_in_scope, .load = &load);
}
