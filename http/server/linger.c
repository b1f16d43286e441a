/* Reads, and drops, what a client still sends after its last reply. */
#include "server/linger.h"

#define LINGER_QUIET WF_SECONDS(2)
#define LINGER_TOTAL WF_SECONDS(10)

WF_TASK(read_until_quiet, {
    wf_stream peer;
    size_t size;
    wf_bytes data;
}) {
    wf_half_close(self->peer);
    do {
        WF_TRY(wf_within(LINGER_QUIET, wf_read(self->peer, &self->data)));
        self->size += self->data.size;
    } while (self->data.size > 0 && self->size < WF_MAX_DROPPED_BYTES);
}
WF_END;

wf_op wf_linger(wf_stream peer) {
    return wf_within(LINGER_TOTAL, wf_call(read_until_quiet, .peer = peer));
}
