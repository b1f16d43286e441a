/* The limits of a WebSocket, tried on the server's end with frames written by hand. */
#include <stdlib.h>

#include "origin.h"
#include "script.h"

#define HANDSHAKE(target)                                                                 \
    "GET " target " HTTP/1.1\r\nHost: h\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n" \
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"

/* First bytes of frames. */
enum {
    BINARY = 0x82,
    CLOSE = 0x88,
    PING = 0x89
};

/* Succeeds at the end of the connection, or at a message with this tally. */
WF_TASK(hear, {
    wf_stream server;
    uint64_t tally;
    uint8_t kind;
    wf_bytes got;
}) {
    WF_TRY(wf_read_exactly(self->server, 2, &self->got));
    if (!self->got.data) WF_RETURN(ok_or(self->tally == 0, "Closed"));

    self->kind = (uint8_t)self->got.data[0];
    WF_TRY(wf_read_exactly(self->server, (uint8_t)self->got.data[1], &self->got));
    if (self->kind == PING) WF_RETURN(outcome("Pinged"));

    const uint8_t *code = (const uint8_t *)self->got.data;
    if (self->kind == CLOSE) WF_RETURN(outcome("%d", code[0] << 8 | code[1]));
    WF_RETURN(ok_or(strtoull(self->got.data, NULL, 10) == self->tally, "a wrong tally"));
}
WF_END;

/* With a mask of zeros, the payload goes as it is. */
static wf_status put_frame_head(wf_stream server, uint8_t kind, uint64_t size) {
    bool is_short = size < 126;
    uint8_t head[14] = {kind, 0x80 | (is_short ? size : 127)};
    for (int index = 0; index < 8 && !is_short; index++)
        head[2 + index] = (uint8_t)(size >> (56 - 8 * index));

    return wf_stream_put(server, (wf_bytes){(const char *)head, is_short ? 6 : sizeof head});
}

WF_TASK(send_frame, {
    wf_stream server;
    uint8_t kind;
    const script *payload;
    bool is_late;
}) {
    if (self->is_late) WF_TRY(wf_sleep((wf_duration)amount));

    WF_TRY(put_frame_head(self->server, self->kind,
                          self->is_late ? strlen(self->payload->text) : amount));
    WF_TRY(script_play(self->payload, self->server));
}
WF_END;

/* Sends one frame, which is as large as the amount or as late, and hears the answer. */
WF_TASK(converse, {
    const char *handshake;
    bool lets_server_begin;
    uint8_t kind;
    script payload;
    wf_stream server;
    wf_bytes head;
    wf_status status;
}) {
    WF_TRY(wf_connect(ORIGIN_ADDRESS, NULL, &self->server));
    WF_TRY(wf_write(self->server, wf_string(self->handshake)));
    WF_TRY(wf_read_until(self->server, wf_string("\r\n\r\n"), 1024, &self->head));
    if (self->lets_server_begin) WF_AWAIT(self->status, wf_call(hear, .server = self->server));

    restart_stopwatch();
    WF_AWAIT(self->status,
             wf_race(NULL,
                     wf_call(send_frame, self->server, self->kind, &self->payload,
                             .is_late = !self->payload.unit),
                     wf_call(hear, self->server,
                             self->payload.unit ? amount : tally(wf_string(self->payload.text)))));
    WF_RETURN(self->status == WF_RESET ? outcome("Closed") : self->status);
}
WF_END;

WF_TASK(give_reason, { wf_websocket socket; }) {
    WF_TRY(wf_websocket_connect(WF_DEFAULT_CLIENT, "ws://origin/socket", NULL, &self->socket));
    WF_TRY(wf_websocket_close(self->socket, WF_WEBSOCKET_NORMAL, script_text(&(script){"@", "~"})));
}
WF_END;

const probe websocket_probes[] = {
    PROBE("A received message, after joining and inflating", converse, HANDSHAKE("/socket"),
          .kind = BINARY, .payload = {"@", "~"}),
    PROBE("The reason of a close", give_reason),
    PROBE("A peer's silence", converse, HANDSHAKE("/socket"), .kind = BINARY, .payload = {"~"}),
    PROBE("Its silence after a ping", converse, HANDSHAKE("/socket"), .lets_server_begin = true,
          .kind = BINARY, .payload = {"~"}),
    PROBE("A close handshake without progress", converse, HANDSHAKE("/socket?close"),
          .lets_server_begin = true, .kind = CLOSE, .payload = {""}),
    {0},
};
