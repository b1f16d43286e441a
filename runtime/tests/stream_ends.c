/* The kinds of stream that the tests of streams run on. */
#include "stream_ends.h"

/* ---- A layer that inverts every bit ---- */

static void invert(char *to, wf_bytes from) {
    for (size_t i = 0; i < from.size; i++)
        to[i] = (char)~from.data[i];
}

static void fill_inverted(void *state) {
    wf_bytes data;
    wf_status status = wf_stream_peek(wf_transport_lower(state), &data);
    if (status == WF_WOULD_BLOCK) return;

    wf_buffer *buffer = status == WF_OK ? wf_buffer_make(data.size) : NULL;
    if (!buffer) {
        wf_transport_fail(state, status == WF_OK ? WF_NO_MEMORY : status, NULL);
        return;
    }

    invert(buffer->data, data);
    buffer->size = data.size;
    wf_transport_deliver(state, buffer);
    wf_stream_consume(wf_transport_lower(state), data.size);
    if (data.size == 0) wf_transport_end(state);
}

static void drain_inverted(void *state) {
    wf_stream lower = wf_transport_lower(state);
    if (!wf_stream_has_room(lower)) return;

    const wf_buffer *buffer = wf_transport_output(state);
    char *space;
    wf_status status = wf_stream_reserve(lower, buffer->size, &space);
    if (status != WF_OK) {
        wf_transport_fail(state, status, NULL);
        return;
    }

    invert(space, (wf_bytes){buffer->data, buffer->size});
    wf_stream_advance(lower, buffer->size);
    wf_transport_sent(state, buffer->size);
}

static void half_close_inverted(void *state) {
    wf_half_close(wf_transport_lower(state));
}

static const wf_transport inverted = {
    .name = "inverted stream",
    .fill = fill_inverted,
    .drain = drain_inverted,
    .half_close = half_close_inverted,
};

/* ---- The two ends that each test is given ---- */

static bool over_tcp, layered;

WF_TASK(connect_ends, {
    stream_ends *ends;
    wf_socket_options options;
    void *layer;
}) {
    self->options = (wf_socket_options){.send_buffer_bytes = 65536, .receive_buffer_bytes = 65536};
    WF_TRY(over_tcp ? connect_over_loopback(&self->options, &self->ends->near, &self->ends->far)
                    : wf_always(wf_stream_pair(&self->ends->near, &self->ends->far)));

    if (layered) {
        WF_TRY(
            wf_stream_make_layer(&inverted, 0, self->ends->near, &self->ends->near, &self->layer));
        WF_TRY(wf_stream_make_layer(&inverted, 0, self->ends->far, &self->ends->far, &self->layer));
    }
    wf_give_back(self->ends->near);
    wf_give_back(self->ends->far);
}
WF_END;

wf_op open_ends(stream_ends *ends) {
    return wf_call(connect_ends, .ends = ends);
}

int run_on_each_kind(const struct CMUnitTest *tests, size_t count) {
    const char *const kinds[] = {"pair", "TCP", "a layer over a pair", "a layer over TCP"};

    int failures = 0;
    for (size_t kind = 0; kind < WF_COUNT_OF(kinds); kind++) {
        over_tcp = kind % 2;
        layered = kind / 2;
        failures += _cmocka_run_group_tests(kinds[kind], tests, count, NULL, NULL);
    }
    return failures;
}
