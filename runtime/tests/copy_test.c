/* What wf_copy() holds for a peer that has stopped reading. */
#include "streams.h"

enum {
    PIECE_BYTES = 1024,
    COPIED_BYTES = 48 * PIECE_BYTES
};

/* As a socket does that has gone from bulk data to a trickle. */
static void deliver_little_in_a_large_buffer(void *state) {
    uint64_t *position = state;
    wf_buffer *buffer = wf_buffer_make(WF_BUFFER_BULK_CAPACITY);
    if (!EXPECT(buffer != NULL)) return;

    memcpy(buffer->data, numbered_bytes(*position, PIECE_BYTES).data, PIECE_BYTES);
    buffer->size = PIECE_BYTES;
    *position += PIECE_BYTES;
    wf_transport_deliver(state, buffer);
}

static void send_nothing(void *state) {
    (void)state;
}

static void expect_dense_sequence(const wf_buffer *chain) {
    size_t position = 0, held = 0;

    for (; chain; chain = chain->next) {
        EXPECT(is_numbered((wf_bytes){chain->data, chain->size}, position));
        position += chain->size;
        held += (size_t)(chain->end - chain->data);
    }
    EXPECT_EQUAL(position, COPIED_BYTES);
    EXPECT(held <= 2 * (size_t)WF_BUFFER_BULK_CAPACITY);
}

WF_TASK(a_trickle_does_not_pin_a_buffer_for_each_piece, {
    wf_stream from, to;
    void *sink;
}) {
    static const wf_transport trickle = {"trickle", .fill = deliver_little_in_a_large_buffer};
    static const wf_transport stalled = {"stalled peer", .drain = send_nothing};

    self->sink = wf_stream_make(&stalled, 0, &self->to);
    if (!self->sink || !wf_stream_make(&trickle, sizeof(uint64_t), &self->from))
        WF_RETURN(WF_NO_MEMORY);

    WF_TRY(wf_copy(self->from, self->to, COPIED_BYTES, NULL));
    expect_dense_sequence(wf_transport_output(self->sink));
    wf_abort(self->to);
}
WF_END;
TASK_TEST(a_trickle_does_not_pin_a_buffer_for_each_piece, 1)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_trickle_does_not_pin_a_buffer_for_each_piece),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
