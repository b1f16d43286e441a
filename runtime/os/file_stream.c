/* A file, a pipe or a terminal as a stream, in one direction.
 *
 * A *pump* task moves the bytes whenever the transport is asked to: on the blocking pool if a disk
 * could be involved, and waiting through the driver while the other end is not ready. It lives in
 * the service scope, since the stream may change owners, and is shielded, so only the stream's end
 * stops it. What the system has cached of a regular file is read without it. */
#include <weft/memory.h>
#include <weft/primitive.h>
#include <weft/simulation.h>

#include "os/transfer.h"
#include "stream/output.h"

enum {
    TRANSFER_BYTES = WF_BUFFER_BULK_CAPACITY,

    /* A regular file takes all that it is given, so more can share one trip to the pool. */
    REGULAR_WRITE_BYTES = 512 * 1024
};

/* What the stream and its pump share. The last of the two frees it. */
typedef struct file_port {
    wf_transport transport;
    wf_open_file *file;
    void *stream; /* the transport's state; NULL once the stream has gone */
    bool is_regular;
    bool has_pump;
    bool is_wanted;
    wf_link waiters;
} file_port;

static bool is_for_reading(const file_port *port) {
    return port->file->mode == WF_FILE_READ;
}

static void free_if_unused(file_port *port) {
    if (port->stream || port->has_pump) return;

    wf_open_file_let_go(port->file);
    wf_free(port, sizeof *port);
}

/* ---- The pump ---- */

typedef struct news {
    wf_waiter waiter;
    file_port *port;
    bool includes_work;
} news;

static wf_status commit_news(void *state) {
    const news *self = state;
    return !self->port->stream || (self->includes_work && self->port->is_wanted) ? WF_OK
                                                                                 : WF_PENDING;
}

static void arm_news(void *state) {
    news *self = state;
    wf_list_append(&self->port->waiters, &self->waiter.link);
}

/* Ready when the stream has gone; with `includes_work`, also when there are bytes to move. */
static wf_op news_of(file_port *port, bool includes_work) {
    static const wf_op_kind kind = {
        .name = "idle",
        .commit = commit_news,
        .arm = arm_news,
        .withdraw = wf_waiter_withdraw,
    };

    wf_op op;
    news *self = wf_op_make(&kind, sizeof *self, &op);
    if (self) *self = (news){.port = port, .includes_work = includes_work};
    return op;
}

static wf_op other_end_ready(file_port *port) {
    wf_descriptor descriptor = port->file->descriptor;
    wf_op ready = is_for_reading(port) ? wf_descriptor_readable(descriptor)
                                       : wf_descriptor_writable(descriptor);
    return wf_race(NULL, news_of(port, false), ready);
}

/* One read or write. It has a buffer of its own, as the stream's may be freed under a job. */
typedef struct transfer {
    const file_port *port; /* the job reads only what never changes */
    wf_buffer *buffer;
    size_t count;
} transfer;

static wf_status run_transfer(void *context) {
    transfer *self = context;
    const wf_open_file *file = self->port->file;

    if (file->mode == WF_FILE_READ)
        return wf_os_read(file->descriptor, self->buffer->data, TRANSFER_BYTES, &self->count);

    wf_bytes data = {self->buffer->data, self->buffer->size};
    bool may_block = file->is_inherited && !self->port->is_regular;
    return wf_os_write(file->descriptor, may_block, data, &self->count);
}

static wf_buffer *copy_output(const file_port *port) {
    size_t size = wf_output_size(wf_stream_served_by(port->stream));
    size_t most = port->is_regular ? REGULAR_WRITE_BYTES : TRANSFER_BYTES;
    if (size > most) size = most;

    wf_buffer *copy = wf_buffer_make(size);
    const wf_buffer *piece = copy ? wf_transport_output(port->stream) : NULL;
    for (; piece && copy->size < size; piece = piece->next) {
        size_t room = size - copy->size;
        wf_buffer_append(copy, piece->data, piece->size < room ? piece->size : room);
    }
    return copy;
}

static wf_op begin_transfer(file_port *port, transfer *self) {
    wf_buffer *buffer = is_for_reading(port) ? wf_buffer_make(TRANSFER_BYTES) : copy_output(port);
    *self = (transfer){.port = port, .buffer = buffer};
    if (!buffer) return wf_always(WF_NO_MEMORY);

    return wf_race(NULL, wf_os_transfer(port->file, run_transfer, self), news_of(port, false));
}

static void end_transfer(file_port *port, transfer *self, wf_status status) {
    if (status == WF_OK && port->stream) {
        port->is_wanted = false;

        if (!is_for_reading(port)) {
            /* The stream drops its output if it fails meanwhile. */
            if (wf_transport_output(port->stream)) wf_transport_sent(port->stream, self->count);
        } else if (self->count == 0) {
            wf_transport_end(port->stream);
        } else {
            self->buffer->size = self->count;
            wf_transport_deliver(port->stream, self->buffer);
            return;
        }
    }

    if (self->buffer) wf_buffer_free(self->buffer);
}

WF_TASK(file_pump, {
    file_port *port;
    transfer transfer;
    wf_status status;
}) {
    while (self->status == WF_OK) {
        WF_RESULT(self->status, news_of(self->port, true));
        if (self->status != WF_OK || !self->port->stream) break;

        WF_RESULT(self->status, begin_transfer(self->port, &self->transfer));
        end_transfer(self->port, &self->transfer, self->status);
        if (self->status == WF_WOULD_BLOCK) WF_RESULT(self->status, other_end_ready(self->port));
    }

    if (self->port->stream)
        wf_transport_fail(self->port->stream, self->status, wf_message(self->status));
}
WF_END;

static void pump_ended(void *context) {
    file_port *self = context;
    self->has_pump = false;

    /* A pump that ran has said why it stopped. This is for one that could not be made. */
    if (self->stream) wf_transport_fail(self->stream, WF_NO_MEMORY, NULL);
    free_if_unused(self);
}

static wf_status start_pump(file_port *port) {
    wf_resource hold;
    port->has_pump = true;
    wf_status status = wf_own(port, pump_ended, &hold);
    if (status != WF_OK) return status;

    wf_task pump = wf_spawn_in(wf_service(), wf_shield(wf_call(file_pump, .port = port)));
    return wf_give(pump, hold);
}

/* ---- The transport ---- */

static void want_transfer(void *state) {
    file_port *self = *(file_port **)state;
    self->is_wanted = true;
    wf_waiters_wake(&self->waiters);
}

/* Says whether it could. */
static bool read_at_once(file_port *port) {
    transfer read = {.buffer = wf_buffer_make(TRANSFER_BYTES)};
    if (!read.buffer) return false;

    wf_status status = wf_os_read_cached(port->file->descriptor, WF_OWN_POSITION, read.buffer->data,
                                         TRANSFER_BYTES, &read.count);
    wf_charge_turn(read.count);
    end_transfer(port, &read, status);
    return status == WF_OK;
}

static void fill(void *state) {
    file_port *self = *(file_port **)state;

    /* While the pump is wanted, the file's position is the pump's. */
    bool may_try = self->is_regular && !self->is_wanted && wf_this_worker->budget >= 0;
    if (!may_try || !read_at_once(self)) want_transfer(state);
}

/* A pipe's reader sees its end only when it is closed. A file is left for `finish` to close. */
static void half_close(void *state) {
    file_port *self = *(file_port **)state;

    wf_metadata metadata;
    if (wf_os_describe(self->file->descriptor, &metadata) == WF_OK &&
        metadata.kind == WF_FILE_OTHER)
        wf_open_file_close(self->file);
}

static wf_op finish(void *state, wf_stream stream) {
    (void)stream;
    return wf_open_file_finish((*(file_port **)state)->file);
}

static void release(void *state, bool clean) {
    (void)clean;
    file_port *self = *(file_port **)state;

    self->stream = NULL;
    wf_waiters_wake(&self->waiters);
    free_if_unused(self);
}

/* A stream that is only for writing has nothing to read. */
static void end_input(void *state) {
    wf_transport_end(state);
}

wf_status wf_stream_from_file(wf_open_file *file, wf_stream *stream) {
    file_port *self = wf_alloc(sizeof *self);
    if (!self) return wf_fail(WF_NO_MEMORY, "out of memory");

    bool is_regular = !wf_is_simulated() && wf_os_is_known_regular(file->descriptor);
    wf_transport reader = {.name = file->name, .fill = fill, .release = release};
    wf_transport writer = {
        .name = file->name,
        .fill = end_input,
        .drain = want_transfer,
        .half_close = half_close,
        .finish = finish,
        .release = release,
        .queue_bytes = is_regular ? REGULAR_WRITE_BYTES : 0,
    };
    *self = (file_port){.transport = file->mode == WF_FILE_READ ? reader : writer,
                        .is_regular = is_regular};
    self->file = wf_open_file_hold(file);
    wf_list_init(&self->waiters);

    wf_stream made;
    file_port **state = wf_stream_make(&self->transport, sizeof(file_port *), &made);
    if (!state) {
        free_if_unused(self);
        return wf_fail(WF_NO_MEMORY, "out of memory");
    }
    *state = self;
    self->stream = state;

    if (start_pump(self) != WF_OK) {
        wf_abort(made);
        return wf_fail(WF_NO_MEMORY, "out of memory");
    }

    *stream = made;
    return WF_OK;
}
