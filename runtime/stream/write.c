/* The operations of the outbound side: writes, flushes, and the watch for a failure. */
#include "stream/input.h"
#include "stream/lease.h"
#include "stream/output.h"

typedef struct writing {
    wf_stream_wait wait;
    wf_bytes data;
    char local_copy[];
} writing;

typedef struct borrowing {
    wf_stream_wait wait;
    wf_bytes data;
    void (*release)(void *context); /* NULL once the queue has it */
    void *context;
} borrowing;

/* Finds the stream of `wait`, and fails unless its write lease is free. */
static wf_status check_lease(const wf_stream_wait *wait, wf_stream_state **found) {
    wf_stream_state *stream = *found = wf_stream_state_of(wait->stream);

    if (!stream) return wf_stream_wait_fail(wait, WF_STREAM_WRITE);
    if (!stream->output || !stream->output->writer) return WF_OK;
    return wf_stream_refuse(stream, WF_STREAM_WRITE, WF_BUSY);
}

static wf_status check_room(const wf_stream_wait *wait, wf_stream_state **found) {
    wf_status status = check_lease(wait, found);
    if (status == WF_OK) status = wf_output_check(*found);

    return status == WF_OK && !wf_stream_has_room(wait->stream) ? WF_PENDING : status;
}

static wf_status commit_writable(void *state) {
    wf_stream_state *stream;
    return check_room(state, &stream);
}

static wf_status commit_write(void *state) {
    writing *write = state;
    wf_stream_state *stream;

    wf_status status = check_room(&write->wait, &stream);
    return status == WF_OK ? wf_output_write(stream, write->data) : status;
}

static wf_status commit_borrowed(void *state) {
    borrowing *write = state;
    wf_stream_state *stream;

    wf_status status = check_room(&write->wait, &stream);
    if (status != WF_OK) return status;

    status =
        wf_stream_put_borrowed(write->wait.stream, write->data, write->release, write->context);
    write->release = NULL;
    return status;
}

static void release_borrowed(void *state) {
    borrowing *write = state;
    if (write->release) write->release(write->context);
}

static wf_status commit_flush(void *state) {
    wf_stream_state *stream;
    wf_status status = check_lease(state, &stream);
    if (status != WF_OK) return status;
    if (stream->error) return wf_stream_report(stream, WF_STREAM_WRITE);

    for (; stream; stream = wf_stream_below(stream)) {
        if (wf_output_size(stream) > 0) return WF_PENDING;
    }
    return WF_OK;
}

static wf_status commit_final_flush(void *state) {
    const wf_stream_state *stream = wf_stream_state_of(((wf_stream_wait *)state)->stream);
    if (stream && stream->error && !stream->loss_unreported) return WF_OK;

    return commit_flush(state);
}

static wf_status commit_broken(void *state) {
    wf_stream_wait *wait = state;
    wf_stream_state *stream = wf_stream_state_of(wait->stream);

    if (!stream) return wf_stream_wait_fail(wait, "watch");
    if (stream->output && stream->output->watcher)
        return wf_stream_refuse(stream, "watch", WF_BUSY);

    /* A socket hears of a reset only while it receives. */
    wf_stream_state *bottom = stream;
    while (wf_stream_below(bottom))
        bottom = wf_stream_below(bottom);
    if (wf_transport_wants_input(wf_stream_transport_state(bottom))) wf_input_fill(bottom);

    return stream->error ? wf_stream_report(stream, "watch") : WF_PENDING;
}

/* ---- Making the operations ---- */

#define WRITE_KIND(name_, commit_, release_)                                                \
    {                                                                                       \
        .name = (name_), .external = true, .commit = (commit_), .arm = wf_write_lease_take, \
        .withdraw = wf_write_lease_return, .release = (release_)                            \
    }

static const wf_op_kind writable_kind = WRITE_KIND("writable", commit_writable, NULL);
static const wf_op_kind write_kind = WRITE_KIND("write", commit_write, NULL);
static const wf_op_kind borrowed_kind = WRITE_KIND("write", commit_borrowed, release_borrowed);
static const wf_op_kind flush_kind = WRITE_KIND("flush", commit_flush, NULL);
static const wf_op_kind final_flush_kind = WRITE_KIND("flush", commit_final_flush, NULL);
static const wf_op_kind broken_kind = {
    .name = "broken",
    .external = true,
    .commit = commit_broken,
    .arm = wf_watch_begin,
    .withdraw = wf_watch_end,
};

static wf_op make_wait(const wf_op_kind *kind, wf_stream stream) {
    wf_op op;
    wf_stream_wait_make(kind, sizeof(wf_stream_wait), stream, &op);
    return op;
}

wf_op wf_writable(wf_stream stream) {
    return make_wait(&writable_kind, stream);
}

wf_op wf_flush(wf_stream stream) {
    return make_wait(&flush_kind, stream);
}

wf_op wf_output_final_flush(wf_stream stream) {
    return make_wait(&final_flush_kind, stream);
}

wf_op wf_broken(wf_stream stream) {
    return make_wait(&broken_kind, stream);
}

wf_op wf_write(wf_stream stream, wf_bytes data) {
    size_t local_size = wf_is_local(data.data) ? data.size : 0;

    wf_op op;
    writing *write = wf_stream_wait_make(&write_kind, sizeof *write + local_size, stream, &op);
    if (!write) return op;

    write->data = data;
    if (local_size > 0) write->data.data = memcpy(write->local_copy, data.data, local_size);
    return op;
}

wf_op wf_write_borrowed(wf_stream stream, wf_bytes data, void (*release)(void *), void *context) {
    if (wf_is_local(data.data)) wf_panic("wf_write_borrowed: the bytes are a local");

    wf_op op;
    borrowing *write = wf_op_make(&borrowed_kind, sizeof *write, &op);
    if (write) {
        *write = (borrowing){{stream}, data, release, context};
    } else if (release) {
        release(context);
    }
    return op;
}
