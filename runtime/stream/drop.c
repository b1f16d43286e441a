/* Reading a stream only to get to its end. */
#include <weft/stream.h>

WF_TASK(drop_input, {
    wf_stream stream;
    uint64_t limit, total;
    wf_bytes data;
}) {
    for (; self->total < self->limit; self->total += self->data.size) {
        WF_TRY(wf_read(self->stream, &self->data));
        if (self->data.size == 0) break;
    }
}
WF_END;

wf_op wf_drop_input(wf_stream stream, uint64_t limit) {
    return wf_call(drop_input, .stream = stream, .limit = limit);
}
