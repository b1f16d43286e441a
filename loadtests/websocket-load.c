/* Loads a WebSocket server, and checks every message that comes back.
 *
 *     websocket-load echo|broadcast URL CONNECTIONS DEPTH SECONDS
 *
 * For an echo each connection keeps DEPTH messages in flight. For a broadcast, to a room of the
 * chat example, one connection keeps that many lines ahead of what the room has heard. It prints a
 * line once it has connected and warmed up, and at the end the number of messages since. */
#include <stdio.h>
#include <stdlib.h>

#include <weft/http.h>

#define LINE "The quick brown fox jumps over the lazy dog, and then does it again."
#define HEARD_LINE "{\"from\":\"anonymous\",\"text\":\"" LINE "\"}"
#define WARM_UP WF_MILLIS(500)

typedef struct workload {
    const char *url;
    bool is_broadcast;
    long connections, depth;
    wf_duration duration;
    wf_websocket speaker;
    long received;
    bool has_stopped;
} workload;

static wf_op say_line(wf_websocket socket) {
    return wf_websocket_send(socket, WF_WEBSOCKET_TEXT, wf_string(LINE));
}

WF_TASK(listen_and_answer, {
    workload *load;
    wf_websocket socket;
    wf_websocket_message message;
}) {
    while (!self->load->has_stopped) {
        WF_TRY(wf_websocket_receive(self->socket, &self->message));
        if (strncmp(self->message.data.data, "{\"members\"", strlen("{\"members\"")) == 0) continue;
        if (strcmp(self->message.data.data, self->load->is_broadcast ? HEARD_LINE : LINE) != 0)
            WF_RETURN(wf_fail(WF_PROTOCOL, "a wrong message: %.60s", self->message.data.data));

        self->load->received++;
        if (!self->load->is_broadcast) {
            WF_TRY(say_line(self->socket));
        } else if (self->load->received % self->load->connections == 0) {
            WF_TRY(say_line(self->load->speaker));
        }
    }
}
WF_END;

WF_TASK(fill_pipeline, {
    const workload *load;
    long count;
}) {
    while (self->count++ < self->load->depth)
        WF_TRY(say_line(self->load->speaker));
}
WF_END;

static void report(long count) {
    printf("%ld\n", count);
    (void)fflush(stdout);
}

WF_TASK(generate, {
    workload *load;
    long count;
}) {
    for (; self->count < self->load->connections; self->count++) {
        WF_TRY(
            wf_websocket_connect(WF_DEFAULT_CLIENT, self->load->url, NULL, &self->load->speaker));
        wf_spawn(listen_and_answer, .load = self->load, .socket = self->load->speaker);
        if (!self->load->is_broadcast) WF_TRY(wf_call(fill_pipeline, .load = self->load));
    }
    if (self->load->is_broadcast) WF_TRY(wf_call(fill_pipeline, .load = self->load));

    WF_TRY(wf_sleep(WARM_UP));
    self->count = self->load->received;
    report(0);
    WF_TRY(wf_sleep(self->load->duration));
    report(self->load->received - self->count);

    /* Closing would cost the server time, so the load only stops, and the harness ends it. */
    self->load->has_stopped = true;
    WF_TRY(wf_sleep(WF_SECONDS(10)));
    WF_RETURN(wf_fail(WF_TIMED_OUT, "nothing ended the load"));
}
WF_END;

WF_TASK(generate_in_scope, { workload *load; }) {
    WF_TRY(wf_scope(wf_call(generate, .load = self->load)));
}
WF_END;

int main(int argc, char **argv) {
    if (argc != 6) {
        (void)fputs("usage: websocket-load echo|broadcast URL CONNECTIONS DEPTH SECONDS\n", stderr);
        return 2;
    }

    workload load = {.url = argv[2],
                     .is_broadcast = strcmp(argv[1], "broadcast") == 0,
                     .connections = strtol(argv[3], NULL, 10),
                     .depth = strtol(argv[4], NULL, 10),
                     .duration = WF_SECONDS(strtod(argv[5], NULL))};
    return wf_main(&(wf_config){.workers = 1}, generate_in_scope, .load = &load);
}
