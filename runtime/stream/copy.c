/* Copying between streams, by handing buffers from one queue to the other. */
#include "stream/input.h"
#include "stream/loan.h"
#include "stream/output.h"

/* What fits in the sink's last buffer is copied there, so a trickle pins no buffer per piece. */
static bool is_worth_handing_over(wf_stream_state *sink, size_t size) {
    const wf_stream_output *output = size >= WF_OUTPUT_COPY_BYTES ? wf_output_of(sink) : NULL;
    return output && size > wf_buffer_room(output->last);
}

/* Moves up to `limit` of the bytes in `data`, which is what wf_stream_peek() showed. */
static wf_status move_run(wf_stream from, wf_stream to, wf_bytes data, uint64_t limit,
                          uint64_t *copied) {
    wf_stream_state *sink = wf_stream_state_of(to);
    wf_status status = wf_output_check(sink);
    if (status != WF_OK) return status;

    wf_stream_state *source = wf_stream_state_of(from);
    if (data.size <= limit && !wf_read_loan_tenant(source) &&
        is_worth_handing_over(sink, data.size)) {
        wf_output_hand_over(sink, wf_input_pop(source));
    } else {
        if (data.size > limit) data.size = (size_t)limit;
        status = wf_output_copy(sink, data);
        if (status != WF_OK) return status;
        wf_stream_consume(from, data.size);
    }

    *copied += data.size;
    return wf_output_check(sink);
}

WF_TASK(copy, {
    wf_stream from, to;
    uint64_t limit, *copied, unreported;
    wf_bytes data;
}) {
    if (!self->copied) self->copied = &self->unreported;

    while (*self->copied < self->limit) {
        WF_TRY(wf_readable(self->from));
        WF_TRY(wf_stream_peek(self->from, &self->data));
        if (self->data.size == 0) break;

        if (wf_stream_has_room(self->to)) {
            WF_TRY(move_run(self->from, self->to, self->data, self->limit - *self->copied,
                            self->copied));
        } else {
            WF_TRY(wf_writable(self->to));
        }
    }
}
WF_END;

wf_op wf_copy(wf_stream from, wf_stream to, uint64_t limit, uint64_t *copied) {
    /* Now, because a copy may be cancelled before its first line. */
    if (copied) *copied = 0;

    return wf_call(copy, .from = from, .to = to, .limit = limit, .copied = copied);
}
