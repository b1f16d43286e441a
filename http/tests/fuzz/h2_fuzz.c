/* Whatever a peer sends, the engine writes whole frames, holds to its limits and frees everything.
 * The first byte chooses the side, the size of the pieces, and what becomes of each stream. */
#include <weft/run.h>
#include <weft/simulation.h>

#include "fuzz.h"
#include "h2/stream.h"
#include "message/syntax.h"

enum {
    STREAMS = 4,
    HEAD_BYTES = 600,
    FIELDS = 10,
    WINDOW_BYTES = 65535
};

typedef struct rig {
    wf_h2_session session;
    wf_h2_stream *streams[STREAMS];
    uint8_t choices;

    /* Where the output stands within a frame. */
    size_t header_size, payload_left;
    uint8_t header[WF_H2_FRAME_HEADER_BYTES];
} rig;

static const wf_field some_field = {{"X-Field", 7}, {"1", 1}};
static const wf_h2_message some_message = {
    .fields = {&some_field, 1}, .length = WF_UNKNOWN_LENGTH, .has_body = true};

static wf_status follow_output(void *context, wf_bytes data) {
    rig *on = context;
    while (data.size > 0) {
        on->payload_left -= take_piece(&data, on->payload_left).size;
        if (data.size == 0) break;

        on->header[on->header_size++] = (uint8_t)*take_piece(&data, 1).data;
        if (on->header_size < sizeof on->header) continue;

        REQUIRE(on->header[3] <= NGHTTP2_CONTINUATION);
        on->payload_left = (size_t)(on->header[0] << 16 | on->header[1] << 8 | on->header[2]);
        on->header_size = 0;
    }
    return on->choices & 2 ? WF_WOULD_BLOCK : WF_OK;
}

static void check_fields(wf_fields fields) {
    REQUIRE(fields.count <= FIELDS);
    for (size_t i = 0; i < fields.count; i++) {
        wf_field field = fields.items[i];
        REQUIRE(wf_span_of(WF_IN_TOKEN, field.name.data) == field.name.size);
        REQUIRE(wf_span_of(WF_IN_VALUE, field.value.data) == field.value.size);
        REQUIRE(field.name.size + field.value.size <= HEAD_BYTES);
    }
}

static void open_stream(rig *on, wf_h2_stream **stream) {
    const wf_head head = {
        .method = WF_LITERAL("PUT"), .target = WF_LITERAL("/"), .host = WF_LITERAL("h")};

    if (!on->session.is_server) {
        if (wf_h2_vacancies(&on->session) == 0) return;
        wf_h2_request(&on->session, true, &head, &some_message, stream);
    } else if ((*stream = wf_h2_accept(&on->session))) {
        const wf_head *arrived = &(*stream)->head;
        REQUIRE((*stream)->refusal || strlen(arrived->target.data) == arrived->target.size);
        if (arrived->expects_continue) wf_h2_send_continue(*stream);
        wf_h2_respond(*stream, 200, &some_message);
    }
}

/* Echoes the body; or by choice ends at once, with trailers, or gives up. */
static bool use_stream(const rig *on, wf_h2_stream *stream) {
    if (stream->has_head && !stream->refusal) check_fields(stream->head.fields);
    REQUIRE(stream->input.size <= WINDOW_BYTES);

    int way = (on->choices / 4 + stream->id / 2) % 4;
    if (way == 0) return false;

    wf_bytes piece = {0};
    wf_status status = WF_OK;
    while (way > 1 && (status = wf_h2_read(stream, &piece)) == WF_OK && piece.size > 0)
        wf_h2_write(stream, piece);
    if (status != WF_OK) return status == WF_WOULD_BLOCK;

    check_fields(stream->trailers);
    wf_h2_finish(stream, WF_LITERAL("end"), (wf_fields){&some_field, (size_t)way % 2});
    return false;
}

static void attend(rig *on, wf_h2_stream **stream) {
    bool is_new = !*stream;
    if (is_new) open_stream(on, stream);
    if (!*stream || (is_new && !on->session.is_server) || use_stream(on, *stream)) return;

    wf_h2_release(*stream);
    *stream = NULL;
}

static void converse(rig *on, wf_bytes input) {
    wf_h2_session *session = &on->session;
    const wf_h2_limits limits = {HEAD_BYTES, FIELDS, WINDOW_BYTES, STREAMS, 5, 1};

    bool is_server = on->choices & 1;
    on->payload_left = is_server ? 0 : NGHTTP2_CLIENT_MAGIC_LEN;
    REQUIRE(wf_h2_open(session, is_server, limits, follow_output, on) == WF_OK);
    if (is_server) wf_h2_receive(session, wf_string(NGHTTP2_CLIENT_MAGIC));

    while (input.size > 0 && !wf_h2_is_over(session)) {
        for (size_t i = 0; i < STREAMS; i++)
            attend(on, &on->streams[i]);
        wf_h2_send(session);

        wf_h2_receive(session, take_piece(&input, (size_t)1 << on->choices / 16));
        REQUIRE(session->stream_count <= STREAMS || !is_server);
    }

    if (is_server) wf_h2_give_notice(session);
    wf_h2_reset_stalled(session, 0);
    do {
        wf_h2_send(session);
    } while (wf_h2_has_output(session) && session->sink_is_full);
    REQUIRE(on->header_size == 0 && on->payload_left == 0);

    wf_h2_close(session);
    for (size_t i = 0; i < STREAMS; i++) {
        if (on->streams[i]) wf_h2_release(on->streams[i]);
    }
}

/* The engine takes its memory from a worker. */
WF_TASK(on_worker, {
    wf_bytes input;
    rig on;
}) {
    converse(&self->on, self->input);
}
WF_END;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;

    wf_counts leaks;
    const wf_config config = {.simulation = &(wf_simulation){0}, .leaks = &leaks};
    REQUIRE(wf_run(&config, on_worker, .input = {(const char *)data + 1, size - 1},
                   .on.choices = data[0]) == WF_OK);
    REQUIRE(leaks.heap_blocks == 0);
    return 0;
}
