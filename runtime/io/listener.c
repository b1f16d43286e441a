/* The workers' half of a listener: opening one, accepting from it, and closing it. */
#include "io/listener.h"

#include <limits.h>
#include <stdlib.h>

#include <weft/log.h>
#include <weft/memory.h>

#include "os/supervisor.h"

static bool remove_file(const wf_address *address, bool only_if_abandoned) {
    const wf_io_system *system = wf_socket_system();

    return address->family == WF_FAMILY_UNIX && system->remove_socket_file &&
           system->remove_socket_file(address, only_if_abandoned);
}

static void dismiss(void *state) {
    wf_listener_queue_wake_all(&(*(wf_listener_state **)state)->queue);
}

static void release(void *state, bool clean) {
    wf_listener_state *listener = *(wf_listener_state **)state;
    (void)clean;

    /* Here and not on the hub, where it might remove the file of a successor. */
    if (listener->made_file && !wf_has_successor()) remove_file(&listener->address, false);
    wf_listener_stop(listener);
}

static const wf_resource_kind listener_kind = {
    .name = "listener",
    .shared = true,
    .dismiss = dismiss,
    .release = release,
};

wf_listener_state *wf_listener_lock(wf_handle handle, void **lock) {
    *lock = wf_resource_lock(handle, &listener_kind);
    return *lock ? *(wf_listener_state **)*lock : NULL;
}

/* ---- Opening ---- */

static wf_listener_state *make_state(const wf_worker *worker) {
    size_t size = sizeof(wf_listener_state) + worker->driver->socket_size;
    wf_listener_state *listener = wf_alloc_shared(size);
    if (!listener) return NULL;

    memset(listener, 0, size);
    if (wf_listener_queue_init(&listener->queue, worker->runtime)) return listener;

    free(listener);
    return NULL;
}

typedef enum socket_origin {
    OPENED_HERE,
    FROM_ELSEWHERE
} socket_origin;

/* Makes a listener that takes over `descriptor`, unless it fails. */
static wf_status make(wf_descriptor descriptor, socket_origin origin, wf_listener *result) {
    const wf_worker *worker = wf_this_worker;
    const wf_io_system *system = worker->driver->system;

    wf_address address;
    wf_status status = system->local_address(descriptor, &address);
    if (status != WF_OK) return status;

    wf_listener_state *listener = make_state(worker);
    if (!listener) return wf_fail(WF_NO_MEMORY, "out of memory");

    wf_listener_state **state = wf_resource_make(&listener_kind, sizeof *state, &listener->handle);
    if (!state) {
        wf_listener_queue_destroy(&listener->queue, system);
        free(listener);
        return wf_fail(WF_NO_MEMORY, "out of memory");
    }

    *state = listener;
    listener->hub = worker->runtime->hub;
    listener->address = address;
    listener->is_shared = origin == FROM_ELSEWHERE;
    listener->made_file = origin == OPENED_HERE && address.family == WF_FAMILY_UNIX;
    listener->io.descriptor = descriptor;

    result->handle = listener->handle;
    wf_listener_start(listener);
    return WF_OK;
}

static wf_status bind_to(wf_descriptor descriptor, const wf_address *address,
                         const wf_socket_options *options) {
    const wf_io_system *system = wf_socket_system();
    wf_status status = WF_OK;

    if (address->family != WF_FAMILY_UNIX) {
        status = system->set_option(descriptor, WF_IO_REUSE_ADDRESS, true);
    }

    /* Always, because systems differ in their default. */
    if (status == WF_OK && address->family == WF_FAMILY_IPV6) {
        status = system->set_option(descriptor, WF_IO_IPV6_ONLY, options->ipv6_only);
    }
    if (status != WF_OK) return status;

    status = system->bind(descriptor, address);
    bool is_worth_a_retry = status == WF_ADDRESS_IN_USE && remove_file(address, true);
    return is_worth_a_retry ? system->bind(descriptor, address) : status;
}

/* Takes over a socket that this process was given, or closes it. */
static wf_status take_over(wf_descriptor descriptor, const wf_socket_options *options,
                           wf_listener *listener) {
    wf_status status = wf_socket_adopt(descriptor, true, options);
    if (status == WF_OK) status = make(descriptor, FROM_ELSEWHERE, listener);
    if (status != WF_OK) wf_socket_system()->close(descriptor);
    return status;
}

wf_status wf_listener_open(const wf_address *address, const wf_socket_options *options,
                           wf_listener *listener) {
    static const wf_socket_options defaults;
    if (!options) options = &defaults;

    const wf_io_system *system = wf_socket_system();
    bool may_come_free = wf_listeners_are_closing();

    wf_descriptor descriptor;
    if (!wf_current_config()->simulation && wf_os_take_handed_listener(address, &descriptor)) {
        return take_over(descriptor, options, listener);
    }

    wf_status status = wf_socket_open(address->family, options, &descriptor);
    if (status != WF_OK) return status;

    int backlog = options->backlog ? options->backlog : INT_MAX;
    status = bind_to(descriptor, address, options);
    if (status == WF_OK) status = system->listen(descriptor, backlog);
    if (status == WF_OK) status = make(descriptor, OPENED_HERE, listener);
    if (status == WF_OK) return WF_OK;

    system->close(descriptor);
    if (status != WF_ADDRESS_IN_USE || !may_come_free) return status;
    return wf_fail(WF_WOULD_BLOCK, "%s", wf_message(status));
}

wf_status wf_listener_adopt(wf_descriptor descriptor, wf_listener *listener) {
    wf_status status = wf_socket_adopt(descriptor, true, NULL);
    if (status == WF_OK) status = make(descriptor, FROM_ELSEWHERE, listener);
    return wf_socket_adoption_result(status, descriptor);
}

wf_status wf_listener_inherit(const char *name, const wf_socket_options *options,
                              wf_listener *listener) {
    const wf_io_system *system = wf_socket_system();
    if (!system->inherit) return wf_fail(WF_UNSUPPORTED, "this system passes no sockets");

    wf_descriptor descriptor;
    wf_status status = system->inherit(name, &descriptor);
    return status == WF_OK ? take_over(descriptor, options, listener) : status;
}

wf_status wf_listener_address(wf_listener handle, wf_address *address) {
    void *lock;
    const wf_listener_state *listener = wf_listener_lock(handle.handle, &lock);
    if (!listener) return wf_fail(WF_CLOSED, "get a listener's address: it is closed");

    *address = listener->address;
    wf_resource_unlock(lock);
    return WF_OK;
}

/* ---- Accepting ---- */

void wf_listener_retire(wf_listener handle) {
    void *lock;
    wf_listener_state *listener = wf_listener_lock(handle.handle, &lock);
    if (!listener) return;

    wf_listener_begin_to_retire(listener);
    wf_resource_unlock(lock);
}

static bool is_spent(const wf_listener_state *listener) {
    return listener->is_retired && listener->queue.count == 0;
}

typedef struct accepting {
    wf_waiter waiter;
    wf_listener listener;
    wf_stream *result;
} accepting;

static wf_status take_connection(wf_listener handle, wf_descriptor *connection) {
    void *lock;
    wf_listener_state *listener = wf_listener_lock(handle.handle, &lock);
    if (!listener) return wf_fail(WF_CLOSED, "accept: the listener is closed");

    bool taken = wf_listener_queue_take(&listener->queue, wf_this_worker->index, connection);
    if (taken) wf_listener_note_room(listener);

    bool is_over = is_spent(listener);
    if (is_over) wf_listener_queue_wake_all(&listener->queue);
    wf_resource_unlock(lock);

    if (taken) return WF_OK;
    return is_over ? wf_fail(WF_CLOSED, "accept: the listener has retired") : WF_PENDING;
}

static wf_status commit_accept(void *state) {
    accepting *accept = state;

    for (;;) {
        wf_descriptor connection = 0;
        wf_status status = take_connection(accept->listener, &connection);
        if (status != WF_OK) return status;
        if (wf_descriptor_stream(connection, accept->result) == WF_OK) return WF_OK;

        /* Failing would end the server, and keeping the connection would spin. */
        wf_socket_system()->close(connection);
        wf_log_limited(WF_LOG_WARNING, "accept: out of memory; a connection was dropped");
    }
}

static void arm_accept(void *state) {
    accepting *accept = state;
    void *lock;

    wf_listener_state *listener = wf_listener_lock(accept->listener.handle, &lock);
    if (!listener) {
        wf_op_wake(accept);
        return;
    }

    wf_listener_queue_wait(&listener->queue, wf_this_worker->index, &accept->waiter);
    if (is_spent(listener)) wf_listener_queue_wake_all(&listener->queue);
    wf_resource_unlock(lock);
}

static void withdraw_accept(void *state) {
    accepting *accept = state;
    void *lock;
    if (!wf_listener_lock(accept->listener.handle, &lock)) return;

    wf_waiter_withdraw(accept);
    wf_resource_unlock(lock);
}

wf_op wf_accept(wf_listener listener, wf_stream *stream) {
    static const wf_op_kind kind = {
        .name = "accept",
        .external = true,
        .commit = commit_accept,
        .arm = arm_accept,
        .withdraw = withdraw_accept,
    };

    wf_check_output(stream);

    wf_op op;
    accepting *accept = wf_op_make(&kind, sizeof *accept, &op);
    if (accept) *accept = (accepting){.listener = listener, .result = stream};
    return op;
}
