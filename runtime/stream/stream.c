/* A stream's life: making it, stacking it on another, its failure, and its end. */
#include <weft/memory.h>

#include "stream/input.h"
#include "stream/lease.h"
#include "stream/loan.h"
#include "stream/output.h"

wf_stream_ties *wf_stream_tie(wf_stream_state *stream) {
    if (stream->ties) return stream->ties;

    stream->ties = wf_alloc(sizeof *stream->ties);
    if (stream->ties) *stream->ties = (wf_stream_ties){0};
    return stream->ties;
}

void *wf_stream_make(const wf_transport *transport, size_t size, wf_stream *handle) {
    wf_stream_state *stream =
        wf_resource_make(&wf_stream_kind, sizeof *stream + size, &handle->handle);
    if (!stream) return NULL;

    stream->transport = transport;
    stream->half_closed = !transport->drain;
    return wf_stream_transport_state(stream);
}

/* ---- Failure ---- */

static const char *cause_of(const wf_stream_state *stream) {
    if (stream->ties && stream->ties->cause) return stream->ties->cause;
    return wf_status_text(stream->error);
}

wf_status wf_stream_report(wf_stream_state *stream, const char *action) {
    stream->loss_unreported = false;
    return wf_fail(stream->error, "%s %s: %s", action, stream->transport->name, cause_of(stream));
}

wf_status wf_stream_refuse(const wf_stream_state *stream, const char *action, wf_status status) {
    return wf_fail(status, "%s %s: %s", action, stream ? stream->transport->name : "stream",
                   status == WF_BUSY ? "another operation is waiting" : wf_status_text(status));
}

/* Without memory for it, the status's own text has to do. */
static void record_cause(wf_stream_state *stream, const char *cause) {
    if (!cause || !wf_stream_tie(stream)) return;

    size_t size = strlen(cause) + 1;
    stream->ties->cause = wf_alloc(size);
    if (stream->ties->cause) memcpy(stream->ties->cause, cause, size);
}

void wf_transport_fail_output(void *state, wf_status status, const char *cause) {
    wf_stream_state *stream = wf_stream_served_by(state);
    bool lost = false;

    for (; stream && !stream->error; stream = wf_stream_above(stream)) {
        lost = lost || wf_output_size(stream) > 0;
        stream->loss_unreported = lost;
        stream->error = (int16_t)status;
        record_cause(stream, cause);
        if (stream->output) wf_output_abandon(stream->output);
    }
}

void wf_transport_fail(void *state, wf_status status, const char *cause) {
    wf_stream_state *stream = wf_stream_served_by(state);

    wf_transport_fail_output(state, status, cause);
    stream->input_failed = !stream->input_ended;
    wf_transport_wake(state);
}

/* ---- Layers ---- */

wf_status wf_stream_make_layer(const wf_transport *transport, size_t size, wf_stream lower_handle,
                               wf_stream *handle, void **state) {
    wf_stream_state *lower = wf_stream_state_of(lower_handle);
    if (!lower) return wf_fail(WF_CLOSED, "make %s: the stream is closed", transport->name);

    wf_stream made;
    wf_stream_ties *ties = wf_stream_tie(lower) ? wf_alloc(sizeof *ties) : NULL;
    *state = ties ? wf_stream_make(transport, size, &made) : NULL;
    if (!*state) {
        wf_free(ties, sizeof *ties);
        return wf_fail(WF_NO_MEMORY, "make %s: out of memory", transport->name);
    }

    *ties = (wf_stream_ties){.lower = {wf_resource_detach(lower_handle.handle)}};

    wf_stream_state *upper = wf_stream_served_by(*state);
    upper->ties = ties;
    upper->stall_millis = lower->stall_millis;
    lower->ties->upper = upper;
    if (lower->error) wf_transport_fail_output(*state, lower->error, cause_of(lower));

    *handle = made;
    return WF_OK;
}

wf_stream wf_transport_lower(const void *state) {
    const wf_stream_ties *ties = wf_stream_served_by(state)->ties;
    return ties ? ties->lower : (wf_stream){0};
}

void *wf_stream_find(wf_stream handle, const wf_transport *transport) {
    wf_stream_state *stream = wf_stream_state_of(handle);

    while (stream && stream->transport != transport)
        stream = wf_stream_below(stream);
    return stream ? wf_stream_transport_state(stream) : NULL;
}

/* ---- The end ---- */

WF_TASK(finish_stream, {
    wf_stream handle;
    wf_stream_state *stream;
    void *state;
}) {
    WF_TRY(wf_output_final_flush(self->handle));

    if (self->stream->transport->finish && !self->stream->error) {
        WF_TRY(wf_within(wf_output_stall_timeout(self->stream),
                         self->stream->transport->finish(self->state, self->handle)));
    }

    /* As this task's own, the lower stream is closed gracefully, and waited for, as it ends. */
    if (wf_stream_below(self->stream) && !self->stream->error) {
        wf_stream_below(self->stream)->ties->upper = NULL;
        WF_TRY(wf_give(wf_self(), self->stream->ties->lower));
    }
}
WF_END;

/* A peer that finishes writing before it reads must not be kept waiting by a full queue. */
static wf_op finish(void *state, wf_handle handle) {
    wf_stream_state *stream = state;

    if (wf_stream_below(stream)) wf_input_shed(stream);
    if (stream->transport->finish || wf_stream_below(stream)) {
        return wf_call(finish_stream, .handle = {handle}, .stream = stream,
                       .state = wf_stream_transport_state(stream));
    }

    if (!stream->output && !stream->error) return wf_always(WF_OK);

    bool was_full = !wf_transport_wants_input(wf_stream_transport_state(stream));
    wf_input_discard(stream);
    if (was_full || !wf_output_has_room(stream)) wf_input_fill(stream);

    return wf_output_final_flush((wf_stream){handle});
}

static void dismiss(void *state) {
    wf_leases_revoke(state);
}

static void revoke(void *state) {
    wf_stream_state *stream = state;

    wf_read_loans_disown(stream);

    /* A layer has closed the stream under it, and can no longer reach it to let go. */
    wf_stream_state *upper = wf_stream_above(stream);
    if (!upper) return;

    stream->ties->upper = NULL;
    wf_transport_fail(wf_stream_transport_state(upper), WF_CLOSED, NULL);
}

static void untie(wf_stream_state *stream) {
    wf_stream_ties *ties = stream->ties;

    wf_stream_state *lower = wf_stream_below(stream);
    if (lower) {
        lower->ties->upper = NULL;
        wf_abort(ties->lower);
    }

    if (ties->cause) wf_free(ties->cause, strlen(ties->cause) + 1);
    wf_free(ties, sizeof *ties);
}

static void release(void *state, bool clean) {
    wf_stream_state *stream = state;

    /* Again, for a tenant, and because the operation that finished it may have read. */
    wf_input_discard(stream);
    wf_read_loans_disown(stream);

    if (stream->transport->release) {
        stream->transport->release(wf_stream_transport_state(stream), clean && !stream->error);
    }
    if (stream->output) wf_output_destroy(stream->output);
    if (stream->ties) untie(stream);
}

const wf_resource_kind wf_stream_kind = {
    .name = "stream",
    .dismiss = dismiss,
    .revoke = revoke,
    .finish = finish,
    .release = release,
};
