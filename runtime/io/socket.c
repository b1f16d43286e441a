/* The transport of a stream socket: a continuous receive, one send in flight, and a careful close.
 */
#include "io/socket.h"

#include <weft/memory.h>

#include "stream/output.h"

/* The state of the inbound lane. */
enum {
    IDLE,
    RECEIVING,
    PAUSING,
    RESUMING,
    ENDED
};

/* Closing a socket that gets more input resets it, which destroys the output that the peer has yet
 * to read. Where that is likely, the socket says that it is done, and drops input until the peer
 * is done too or this time has passed. */
#define LINGER_LIMIT WF_SECONDS(2)

/* From this much output on, its tail may still wait in the kernel at the close. */
enum {
    LONG_OUTPUT_BYTES = 16 * 1024
};

typedef struct wf_linger {
    wf_timer timer;
    wf_socket *socket;
} wf_linger;

typedef struct transport_state {
    wf_socket *socket;
} transport_state;

_Static_assert(sizeof(wf_stream_state) + sizeof(transport_state) <= 64, "an idle stream is small");
_Static_assert(sizeof(wf_socket) <= 48, "an idle socket is small");

static void submit(wf_socket *socket, wf_io_action action) {
    wf_io_submit((wf_io_command){.socket = &socket->io, .action = action});
}

const char *wf_io_cause(const wf_io_event *event) {
    return event->error ? wf_socket_system()->describe(event->error)
                        : wf_status_text(event->status);
}

/* ---- The socket's life ---- */

/* Only its own worker writes the load, so it needs no locked instruction. */
static void change_load(wf_worker *worker, int change) {
    size_t load = atomic_load_explicit(&worker->load, memory_order_relaxed);
    atomic_store_explicit(&worker->load, load + (size_t)change, memory_order_relaxed);
}

wf_socket *wf_socket_make(wf_descriptor descriptor) {
    wf_worker *worker = wf_this_worker;
    size_t size = sizeof(wf_socket) + worker->driver->socket_size;

    wf_socket *socket = wf_alloc(size);
    if (!socket) return NULL;

    memset(socket, 0, size);
    socket->io = (wf_io_socket){wf_socket_handle, descriptor};
    worker->statistics.live.sockets++;
    return socket;
}

static void destroy(wf_socket *socket) {
    wf_worker *worker = wf_this_worker;

    wf_output_free_chain(socket->orphans);
    wf_free(socket, sizeof *socket + worker->driver->socket_size);
    worker->statistics.live.sockets--;
}

void wf_socket_close(wf_socket *socket, bool abort) {
    socket->user = NULL;
    socket->receiving = ENDED;
    if (socket->linger) {
        wf_timer_stop(&socket->linger->timer);
        wf_free(socket->linger, sizeof *socket->linger);
        socket->linger = NULL;
    }

    wf_io_submit((wf_io_command){.socket = &socket->io, .action = WF_IO_CLOSE, .abort = abort});
}

/* ---- Receiving ---- */

static void receive(wf_socket *socket) {
    if (socket->receiving == IDLE) {
        socket->receiving = RECEIVING;
        submit(socket, WF_IO_RECEIVE);
    } else if (socket->receiving == PAUSING) {
        socket->receiving = RESUMING;
    }
}

static void deliver(wf_socket *socket, wf_buffer *buffer) {
    if (!socket->user) {
        wf_buffer_free(buffer);
        return;
    }

    wf_transport_deliver(socket->user, buffer);
    if (WF_LIKELY(wf_transport_wants_input(socket->user))) return;

    if (socket->receiving == RECEIVING) submit(socket, WF_IO_CANCEL_INBOUND);
    socket->receiving = PAUSING;
}

static void end_input(wf_socket *socket, const wf_io_event *event) {
    socket->receiving = ENDED;
    if (!socket->user) {
        wf_socket_close(socket, false);
        return;
    }

    /* The kernel reports a reset once. If a send got it, the receive sees what looks like an end.
     */
    wf_status send_error = wf_stream_served_by(socket->user)->error;
    if (event->status != WF_OK) {
        wf_transport_fail(socket->user, event->status, wf_io_cause(event));
    } else if (send_error != WF_OK) {
        wf_transport_fail(socket->user, send_error, NULL);
    } else {
        wf_transport_end(socket->user);
    }
}

/* Only while the lane is free. */
static size_t receive_directly(wf_socket *socket, char *space, size_t size) {
    size_t count = 0;
    wf_status status = wf_socket_system()->receive(socket->io.descriptor, space, size, &count);
    if (status == WF_OK) return count;

    socket->receiving = ENDED;
    wf_transport_fail(socket->user, status, wf_message(status));
    return 0;
}

/* Whether the lane can stay free, for a reader that would receive for itself. That takes some input
 * to bring the reader back, and nobody who waits to hear of a reset. */
static bool leave_lane_to_reader(wf_socket *socket) {
    bool is_wanted = socket->reader_wants_lane && socket->user;
    socket->reader_wants_lane = false;
    if (WF_LIKELY(!is_wanted)) return false;

    const wf_stream_state *stream = wf_stream_served_by(socket->user);
    if (wf_stream_above(stream) || (stream->output && stream->output->watcher)) return false;

    wf_buffer *buffer = stream->input ? NULL : wf_buffer_make(WF_BUFFER_RECEIVE_CAPACITY);
    if (buffer) {
        buffer->size = receive_directly(socket, buffer->data, WF_BUFFER_RECEIVE_CAPACITY);
        wf_transport_deliver(socket->user, buffer);
    }
    if (!stream->input) return false;

    /* It may be waiting for more than is queued, and must then ask again. */
    wf_transport_wake(socket->user);
    return true;
}

static void on_receive(wf_socket *socket, const wf_io_event *event) {
    bool has_data = event->status == WF_OK && event->buffer;
    if (has_data) deliver(socket, event->buffer);
    if (WF_LIKELY(event->more) || socket->receiving == ENDED) return;

    if (!has_data && event->status != WF_CANCELLED) {
        end_input(socket, event);
        return;
    }

    /* It was cancelled from here, or has used up its credit. */
    bool wanted = socket->receiving != PAUSING;
    socket->receiving = IDLE;
    if (wanted && !leave_lane_to_reader(socket)) receive(socket);
}

/* ---- Sending ---- */

static void count_sent(wf_socket *socket, size_t size) {
    if (socket->sent_bytes < LONG_OUTPUT_BYTES)
        socket->sent_bytes += size < LONG_OUTPUT_BYTES ? size : LONG_OUTPUT_BYTES;
}

/* What the peer sent before it left, such as its reason, can still be read. But after a failure of
 * this host's the peer knows nothing, and a reader would wait for an answer that never comes. */
static void fail_send(wf_socket *socket, wf_status status, const char *cause) {
    bool is_local = status == WF_NO_MEMORY || status == WF_FAILED;
    (is_local ? wf_transport_fail : wf_transport_fail_output)(socket->user, status, cause);
}

static void on_send(wf_socket *socket, const wf_io_event *event) {
    socket->sending = false;
    if (!socket->user) return;

    if (WF_UNLIKELY(event->status != WF_OK)) {
        fail_send(socket, event->status, wf_io_cause(event));
        return;
    }

    count_sent(socket, event->size);
    wf_transport_sent(socket->user, event->size);
}

void wf_socket_handle(const wf_io_event *event) {
    wf_socket *socket = wf_socket_of(event);

    if (event->action == WF_IO_RECEIVE) {
        on_receive(socket, event);
    } else if (event->action == WF_IO_SEND) {
        on_send(socket, event);
    } else if (event->action == WF_IO_CLOSE) {
        destroy(socket);
    }
}

/* ---- The transport ---- */

static wf_socket *socket_in(void *state) {
    return ((transport_state *)state)->socket;
}

static void fill(void *state) {
    receive(socket_in(state));
}

static size_t receive_at_once(void *state, char *space, size_t size) {
    if (!wf_socket_system()->receive) return 0;

    wf_socket *socket = socket_in(state);
    socket->reader_wants_lane = true;
    return socket->receiving == IDLE ? receive_directly(socket, space, size) : 0;
}

static void drain(void *state) {
    wf_socket *socket = socket_in(state);
    if (socket->sending) return;

    socket->sending = true;
    wf_io_submit((wf_io_command){
        .socket = &socket->io,
        .action = WF_IO_SEND,
        .buffers = (wf_buffer *)wf_transport_output(state),
    });
}

static size_t send_at_once(void *state, wf_bytes data) {
    const wf_io_system *system = wf_socket_system();
    if (!system->send) return 0;

    wf_socket *socket = socket_in(state);
    size_t count = 0;
    wf_status status = system->send(socket->io.descriptor, data, &count);
    if (status != WF_OK) fail_send(socket, status, wf_message(status));

    count_sent(socket, count);
    return count;
}

static void half_close(void *state) {
    wf_socket *socket = socket_in(state);
    if (socket->half_closed) return;

    socket->half_closed = true;
    submit(socket, WF_IO_HALF_CLOSE);
}

static bool output_is_at_risk(const wf_socket *socket, const wf_stream_state *stream) {
    if (socket->sent_bytes == 0 || socket->receiving == ENDED) return false;
    if (stream->discarded || socket->receiving != RECEIVING) return true;
    if (socket->sent_bytes < LONG_OUTPUT_BYTES) return false;

    const wf_io_system *system = wf_socket_system();
    return !system->has_sent_all || !system->has_sent_all(socket->io.descriptor);
}

static void on_linger_limit(wf_timer *timer) {
    wf_socket_close(WF_CONTAINER_OF(timer, wf_linger, timer)->socket, false);
}

static void release(void *state, bool clean) {
    wf_stream_state *stream = wf_stream_served_by(state);
    wf_socket *socket = socket_in(state);

    change_load(wf_this_worker, -1);
    wf_free(socket->known_peer, WF_IP_ADDRESS_BYTES);
    socket->orphans = socket->sending ? wf_output_keep_taken(stream) : NULL;
    if (clean && output_is_at_risk(socket, stream)) socket->linger = wf_alloc(sizeof(wf_linger));
    if (!socket->linger) {
        wf_socket_close(socket, !clean);
        return;
    }

    *socket->linger = (wf_linger){.timer.fire = on_linger_limit, .socket = socket};
    wf_timer_start(&socket->linger->timer, LINGER_LIMIT);
    half_close(state);
    receive(socket);
    socket->user = NULL;
}

static const wf_transport socket_transport = {
    .name = "socket",
    .fill = fill,
    .drain = drain,
    .half_close = half_close,
    .release = release,
    .send_at_once = send_at_once,
    .receive_at_once = receive_at_once,
};

wf_status wf_socket_stream(wf_socket *socket, wf_stream *stream) {
    transport_state *state = wf_stream_make(&socket_transport, sizeof *state, stream);
    if (!state) return wf_fail(WF_NO_MEMORY, "out of memory");

    state->socket = socket;
    socket->user = state;
    socket->io.handle = wf_socket_handle;
    change_load(wf_this_worker, 1);
    return WF_OK;
}

wf_status wf_descriptor_stream(wf_descriptor descriptor, wf_stream *stream) {
    wf_socket *socket = wf_socket_make(descriptor);
    if (!socket) return wf_fail(WF_NO_MEMORY, "out of memory");

    wf_status status = wf_socket_stream(socket, stream);
    if (status != WF_OK) destroy(socket);
    return status;
}

wf_socket *wf_socket_under(wf_stream stream) {
    void *state = wf_stream_find(stream, &socket_transport);
    return state ? socket_in(state) : NULL;
}

bool wf_socket_can_send_file(wf_stream handle) {
    const wf_stream_state *stream = wf_stream_state_of(handle);
    return stream && stream->transport == &socket_transport && wf_socket_system()->send_file;
}

wf_status wf_socket_send_file(wf_stream handle, wf_descriptor file, uint64_t offset, size_t size,
                              size_t *count) {
    wf_stream_state *stream = wf_stream_state_of(handle);
    if (!stream || stream->error || stream->half_closed || wf_output_size(stream) > 0)
        return WF_WOULD_BLOCK;

    /* A file is long output. */
    wf_socket *socket = socket_in(wf_stream_transport_state(stream));
    socket->sent_bytes = LONG_OUTPUT_BYTES;
    return wf_socket_system()->send_file(socket->io.descriptor, file, offset, size, count);
}
