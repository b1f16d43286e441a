/* The limits of HTTP/2, tried with frames written by hand. */
#include <nghttp2/nghttp2.h>

#include "origin.h"
#include "script.h"

/* In HPACK: POST, http, the path /hold and the host h; and the status 204. */
#define HELD_REQUEST "\x83\x86\x04\x05/hold\x01\x01h"
#define NO_CONTENT "\x89"

enum {
    FRAME_HEAD_BYTES = 9,
    LARGEST_PAYLOAD = 16384
};

/* ---- Frames ---- */

typedef struct h2_frame {
    uint8_t type;
    uint32_t stream;
    wf_bytes payload;
} h2_frame;

static uint32_t number_at(const char *bytes, int size) {
    uint32_t number = 0;
    while (size-- > 0)
        number = number << 8 | (uint8_t)*bytes++;
    return number;
}

/* A failure is left for the reader to meet. */
static void put_frame(wf_stream peer, uint8_t type, uint8_t flags, uint64_t stream,
                      wf_bytes payload) {
    const uint8_t head[FRAME_HEAD_BYTES] = {0, payload.size >> 8, payload.size, type,  flags,
                                            0, stream >> 16,      stream >> 8,  stream};
    wf_stream_put(peer, (wf_bytes){(const char *)head, sizeof head});
    wf_stream_put(peer, payload);
}

static void put_reset(wf_stream peer, uint64_t stream, char error) {
    put_frame(peer, NGHTTP2_RST_STREAM, 0, stream, (wf_bytes){(char[]){0, 0, 0, error}, 4});
}

static void put_request(wf_stream peer, uint64_t stream) {
    put_frame(peer, NGHTTP2_HEADERS, NGHTTP2_FLAG_END_HEADERS, stream, wf_string(HELD_REQUEST));
}

WF_TASK(read_frame, {
    wf_stream peer;
    h2_frame *got;
    wf_bytes head;
}) {
    WF_TRY(wf_read_exactly(self->peer, FRAME_HEAD_BYTES, &self->head));
    WF_TRY(ok_or(self->head.data, "Closed"));

    *self->got = (h2_frame){(uint8_t)self->head.data[3], number_at(self->head.data + 5, 4)};
    WF_TRY(wf_read_exactly(self->peer, number_at(self->head.data, 3), &self->got->payload));
    if (self->got->type != NGHTTP2_RST_STREAM && self->got->type != NGHTTP2_GOAWAY)
        WF_RETURN(WF_OK);

    uint32_t error =
        number_at(self->got->payload.data + 4 * (self->got->type == NGHTTP2_GOAWAY), 4);
    WF_RETURN(outcome("%s", error ? nghttp2_http2_strerror(error) : "Closed"));
}
WF_END;

/* ---- The server ---- */

WF_TASK(await_complaint, {
    wf_stream server;
    h2_frame got;
}) {
    for (;;)
        WF_TRY(wf_call(read_frame, .peer = self->server, .got = &self->got));
}
WF_END;

/* Does `deed`, and succeeds if the server has not complained a moment later. */
WF_TASK(dare, {
    wf_op (*deed)(wf_stream server);
    wf_stream server;
    wf_op complaint;
    int winner;
}) {
    WF_TRY(wf_connect(ORIGIN_ADDRESS, NULL, &self->server));
    WF_TRY(wf_write(self->server, wf_string(NGHTTP2_CLIENT_MAGIC)));
    put_frame(self->server, NGHTTP2_SETTINGS, 0, 0, wf_string(""));
    WF_TRY(wf_sleep(WF_MILLIS(1)));

    self->complaint = wf_call(await_complaint, .server = self->server);
    WF_TRY(wf_first(&self->winner, self->complaint, self->deed(self->server)));
    WF_TRY(wf_first(&self->winner, self->complaint, wf_sleep(MOMENT)));
    wf_abort(self->server);
}
WF_END;

static wf_op open_streams(wf_stream server) {
    for (uint64_t index = 0; index < amount; index++)
        put_request(server, 2 * index + 1);
    return wf_always(WF_OK);
}

static wf_op send_settings(wf_stream server) {
    for (uint64_t index = 0; index < amount; index++)
        put_frame(server, NGHTTP2_SETTINGS, 0, 0, wf_string(""));
    return wf_always(WF_OK);
}

static wf_op stay_idle(wf_stream server) {
    (void)server;
    return wf_sleep((wf_duration)amount);
}

static void reset_streams(wf_stream server, uint64_t first, uint64_t count) {
    for (uint64_t index = first; index < first + count; index++) {
        put_request(server, 2 * index + 1);
        put_reset(server, 2 * index + 1, NGHTTP2_CANCEL);
    }
}

static wf_op reset_at_once(wf_stream server) {
    reset_streams(server, 0, amount);
    return wf_always(WF_OK);
}

/* For long enough that one too many a second uses the burst up. */
WF_TASK(reset_each_second, {
    wf_stream server;
    uint64_t second;
}) {
    for (; self->second < 1500; self->second++) {
        restart_stopwatch();
        reset_streams(self->server, self->second * amount, amount);
        WF_TRY(wf_sleep(WF_SECONDS(1)));
    }
}
WF_END;

static wf_op reset_steadily(wf_stream server) {
    return wf_call(reset_each_second, .server = server);
}

WF_TASK(upload_blindly, {
    wf_stream server;
    uint64_t left;
    wf_bytes piece;
    wf_status status;
}) {
    put_frame(self->server, NGHTTP2_SETTINGS, NGHTTP2_FLAG_ACK, 0, wf_string(""));
    put_request(self->server, 1);

    self->piece = zeros(LARGEST_PAYLOAD);
    for (self->left = amount; self->left > 0 && !self->status; self->left -= self->piece.size) {
        if (self->piece.size > self->left) self->piece.size = self->left;
        put_frame(self->server, NGHTTP2_DATA, 0, 1, self->piece);
        WF_AWAIT(self->status, wf_writable(self->server));
    }
}
WF_END;

static wf_op overrun_window(wf_stream server) {
    return wf_call(upload_blindly, .server = server);
}

/* ---- The client ---- */

WF_TASK(refuse_requests, {
    wf_listener listener;
    wf_stream client;
    h2_frame got;
    uint64_t refusals;
}) {
    WF_TRY(wf_accept(self->listener, &self->client));
    WF_TRY(wf_read_exactly(self->client, NGHTTP2_CLIENT_MAGIC_LEN, &self->got.payload));
    put_frame(self->client, NGHTTP2_SETTINGS, 0, 0, wf_string(""));

    for (;;) {
        WF_TRY(wf_call(read_frame, .peer = self->client, .got = &self->got));
        if (self->got.type != NGHTTP2_HEADERS) continue;

        if (self->refusals++ < amount) {
            put_reset(self->client, self->got.stream, NGHTTP2_REFUSED_STREAM);
        } else {
            put_frame(self->client, NGHTTP2_HEADERS,
                      NGHTTP2_FLAG_END_HEADERS | NGHTTP2_FLAG_END_STREAM, self->got.stream,
                      wf_string(NO_CONTENT));
        }
    }
}
WF_END;

WF_TASK(be_refused, {
    wf_listener listener;
    wf_client client;
    wf_response *response;
}) {
    WF_TRY(wf_listen(":80", NULL, &self->listener));
    WF_TRY(wf_client_open(&(wf_client_options){.versions = WF_CLIENT_HTTP2_ONLY}, &self->client));
    WF_TRY(wf_race(NULL, wf_call(refuse_requests, .listener = self->listener),
                   wf_http_get(self->client, "http://localhost/", &self->response)));
}
WF_END;

const probe h2_probes[] = {
    PROBE("Streams on a connection", dare, open_streams),
    PROBE("An upload ahead of its handler", dare, overrun_window),
    PROBE("Requests that are reset at once", dare, reset_at_once),
    PROBE("Requests that are reset each second", dare, reset_steadily),
    PROBE("Control frames that wait for an answer", dare, send_settings),
    PROBE("The wait between requests", dare, stay_idle),
    PROBE("Resends of a request that the server refused", be_refused),
    {0},
};
