/* The read lease, the write lease and the watch for a failure: one armed primitive each. */
#include "stream/lease.h"

#include "stream/output.h"
#include "task/worker.h"

bool wf_lease_take(void **lease, void *wait) {
    if (*lease) return false;

    *lease = wait;
    wf_this_worker->statistics.live.leases++;
    return true;
}

void wf_lease_return(void **lease, const void *wait) {
    if (*lease != wait) return;

    *lease = NULL;
    wf_this_worker->statistics.live.leases--;
}

void wf_lease_revoke(void **lease) {
    if (!*lease) return;

    wf_op_wake(*lease);
    wf_lease_return(lease, *lease);
}

/* ---- Those of a stream ---- */

wf_status wf_stream_wait_fail(const wf_stream_wait *wait, const char *action) {
    bool refused = !wait->refusal.none && wait->refusal.status != WF_OK;
    return wf_stream_refuse(NULL, action, refused ? wait->refusal.status : WF_CLOSED);
}

static void refuse(wf_stream_wait *wait, wf_status status) {
    wait->refusal.none = NULL;
    wait->refusal.status = status;
    wf_op_wake(wait);
}

static void occupy(void **lease, wf_stream_wait *wait) {
    if (WF_UNLIKELY(!wf_lease_take(lease, wait))) refuse(wait, WF_BUSY);
}

static wf_stream_state *stream_to_arm(wf_stream_wait *wait) {
    wf_stream_state *stream = wf_stream_state_of(wait->stream);
    if (WF_UNLIKELY(!stream)) wf_op_wake(wait);
    return stream;
}

static wf_stream_output *output_to_arm(wf_stream_wait *wait) {
    wf_stream_state *stream = stream_to_arm(wait);
    if (!stream) return NULL;

    wf_stream_output *output = wf_output_of(stream);
    if (!output) refuse(wait, WF_NO_MEMORY);
    return output;
}

static wf_stream_output *output_to_withdraw(const wf_stream_wait *wait) {
    wf_stream_state *stream = wf_stream_state_of(wait->stream);
    return stream ? stream->output : NULL;
}

void wf_read_lease_take(void *wait) {
    wf_stream_state *stream = stream_to_arm(wait);
    if (stream) occupy(&stream->reader, wait);
}

void wf_read_lease_return(void *wait) {
    wf_stream_state *stream = wf_stream_state_of(((wf_stream_wait *)wait)->stream);
    if (stream) wf_lease_return(&stream->reader, wait);
}

void wf_write_lease_take(void *wait) {
    wf_stream_output *output = output_to_arm(wait);
    if (output) occupy(&output->writer, wait);
}

void wf_write_lease_return(void *wait) {
    wf_stream_output *output = output_to_withdraw(wait);
    if (!output) return;

    wf_lease_return(&output->writer, wait);
    wf_output_settle(output);
}

void wf_watch_begin(void *wait) {
    wf_stream_output *output = output_to_arm(wait);
    if (output) occupy(&output->watcher, wait);
}

void wf_watch_end(void *wait) {
    wf_stream_output *output = output_to_withdraw(wait);
    if (!output) return;

    wf_lease_return(&output->watcher, wait);
    wf_output_settle(output);
}

void wf_leases_revoke(wf_stream_state *stream) {
    wf_lease_revoke(&stream->reader);
    if (!stream->output) return;

    wf_lease_revoke(&stream->output->writer);
    wf_lease_revoke(&stream->output->watcher);
    wf_output_settle(stream->output);
}
