/* Connecting a stream socket to an address. */
#include <weft/memory.h>

#include "io/socket.h"

typedef struct connecting {
    wf_stream *result;
    wf_socket *socket; /* until a stream has it */
    wf_status status;
    wf_address address;
    wf_socket_options options;
    char cause[96];
} connecting;

static void conclude(connecting *connect, wf_status status, const char *cause) {
    connect->status = status;
    strncpy(connect->cause, cause, sizeof connect->cause - 1);
    wf_op_wake(connect);
}

static void handle(const wf_io_event *event) {
    if (event->action != WF_IO_CONNECT) {
        wf_socket_handle(event);
        return;
    }

    wf_socket *socket = wf_socket_of(event);
    wf_free(socket->destination, sizeof *socket->destination);
    socket->destination = NULL;

    if (!socket->user) return;
    conclude(socket->user, event->status, event->status == WF_OK ? "" : wf_io_cause(event));
}

static void start(void *state) {
    connecting *connect = state;

    wf_descriptor descriptor;
    wf_status status = wf_socket_open(connect->address.family, &connect->options, &descriptor);
    if (status != WF_OK) {
        conclude(connect, status, wf_message(status));
        return;
    }

    /* The driver reads the address until its event, which a cancelled connect does not wait for. */
    wf_address *destination = wf_alloc(sizeof *destination);
    wf_socket *socket = destination ? wf_socket_make(descriptor) : NULL;
    if (!socket) {
        wf_free(destination, sizeof *destination);
        wf_socket_system()->close(descriptor);
        conclude(connect, WF_NO_MEMORY, wf_status_text(WF_NO_MEMORY));
        return;
    }

    *destination = connect->address;
    connect->socket = socket;
    socket->user = connect;
    socket->destination = destination;
    socket->io.handle = handle;
    wf_io_submit(
        (wf_io_command){.socket = &socket->io, .action = WF_IO_CONNECT, .address = destination});
}

static wf_status commit(void *state) {
    connecting *connect = state;
    if (connect->status == WF_PENDING) return WF_PENDING;
    if (connect->status != WF_OK) return wf_fail(connect->status, "%s", connect->cause);

    wf_status status = wf_socket_stream(connect->socket, connect->result);
    if (status == WF_OK) connect->socket = NULL;
    return status;
}

static void release(void *state) {
    connecting *connect = state;
    if (connect->socket) wf_socket_close(connect->socket, true);
}

wf_op wf_socket_connect(const wf_address *address, const wf_socket_options *options,
                        wf_stream *stream) {
    static const wf_op_kind kind = {
        .name = "connect",
        .external = true,
        .start = start,
        .commit = commit,
        .release = release,
    };

    wf_check_output(stream);

    wf_op op;
    connecting *connect = wf_op_make(&kind, sizeof *connect, &op);
    if (!connect) return op;

    *connect = (connecting){.result = stream, .status = WF_PENDING, .address = *address};
    if (options) connect->options = *options;
    return op;
}
