/* Receiving datagrams: the driver reads ahead into a bounded queue, and a commit copies out of it.
 */
#include "io/udp/socket.h"

#define ACTION "receive a datagram"

typedef struct receiving {
    wf_udp_wait wait;
    char *buffers;
    size_t capacity;
    wf_datagram *datagrams;
    size_t most;
    size_t *count; /* may be NULL */
} receiving;

/* ---- From the driver ---- */

static void keep_reading(wf_udp_socket *socket) {
    wf_udp_input *input = &socket->input;
    if (input->running || input->weight > WF_UDP_QUEUE_LIMIT / 2) return;

    input->running = true;
    wf_io_submit((wf_io_command){.socket = &socket->io, .action = WF_IO_RECEIVE_DATAGRAMS});
}

static void wake_receiver(const wf_udp_input *input) {
    if (input->lease) wf_op_wake(input->lease);
}

void wf_udp_fail_input(wf_udp_socket *socket, wf_udp_failure failure) {
    if (socket->input.failure.event.status == WF_OK) socket->input.failure = failure;
    wake_receiver(&socket->input);
}

/* Once the queue is full, the rest waits in the kernel, which drops what it has no room for. */
static void take_in(wf_udp_socket *socket, wf_buffer *chain) {
    wf_udp_input *input = &socket->input;
    if (!input->queue.front) wake_receiver(input);

    for (wf_buffer *next; chain; chain = next) {
        next = chain->next;
        input->weight += WF_UDP_OVERHEAD + chain->size;
        wf_udp_queue_add(&input->queue, chain);
    }
    if (input->weight < WF_UDP_QUEUE_LIMIT || input->pausing) return;

    input->pausing = true;
    wf_io_submit((wf_io_command){.socket = &socket->io, .action = WF_IO_CANCEL_INBOUND});
}

/* Some systems tell any socket that an earlier datagram met a closed port. That concerns only one
 * that is connected: a server must not stop because a client has left. */
static bool concerns(const wf_udp_socket *socket, wf_status status) {
    bool is_about_a_peer = status == WF_REFUSED || status == WF_RESET || status == WF_UNREACHABLE;
    return status != WF_CANCELLED && (!is_about_a_peer || socket->peer.family != WF_FAMILY_NONE);
}

void wf_udp_on_receive(wf_udp_socket *socket, const wf_io_event *event) {
    if (socket->phase != WF_UDP_OPEN) {
        if (event->more) wf_datagrams_free(event->buffer);
        return;
    }
    if (event->more) {
        take_in(socket, event->buffer);
        return;
    }

    socket->input.running = socket->input.pausing = false;
    if (concerns(socket, event->status)) {
        wf_udp_fail_input(socket, (wf_udp_failure){*event, socket->peer});
    } else {
        keep_reading(socket);
    }
}

/* ---- To the task ---- */

static void read_envelope(const wf_udp_socket *socket, const wf_envelope *envelope,
                          wf_datagram *datagram) {
    wf_ip_address local = envelope->local;
    if (local.family == WF_FAMILY_NONE) local = wf_ip_address_of(&socket->local);
    local.port = socket->local.port;

    wf_ip_address_store(&envelope->peer, &datagram->peer);
    wf_ip_address_store(&local, &datagram->local);
    if (envelope->peer.family == WF_FAMILY_IPV6) {
        wf_address_unmap(&datagram->peer);
        wf_address_unmap(&datagram->local);
    }
}

static void take_one(wf_udp_socket *socket, char *buffer, size_t capacity, wf_datagram *datagram) {
    wf_udp_input *input = &socket->input;
    wf_buffer *front = input->queue.front;
    const wf_envelope *envelope = wf_envelope_of(front);

    size_t size = front->size;
    if (envelope->segment_size > 0 && envelope->segment_size < size) size = envelope->segment_size;

    datagram->cut = size > capacity;
    datagram->data = (wf_bytes){buffer, datagram->cut ? capacity : size};
    memcpy(buffer, front->data, datagram->data.size);
    read_envelope(socket, envelope, datagram);

    front->data += size;
    front->size -= size;
    input->weight -= size;
    if (front->size > 0) return;

    input->weight -= WF_UDP_OVERHEAD;
    input->queue.front = wf_datagram_drop(front);
}

static wf_status commit(void *state) {
    const receiving *self = state;
    wf_udp_socket *socket = wf_udp_socket_of(self->wait.socket);
    if (!socket) return wf_udp_refuse(ACTION, WF_CLOSED);

    wf_udp_input *input = &socket->input;
    if (input->lease || self->wait.refused) return wf_udp_refuse(ACTION, WF_BUSY);
    if (!input->queue.front && input->failure.event.status != WF_OK) {
        return wf_udp_failure_report(&input->failure, ACTION);
    }

    size_t count = 0;
    for (; count < self->most && input->queue.front; count++) {
        take_one(socket, self->buffers + count * self->capacity, self->capacity,
                 &self->datagrams[count]);
    }
    keep_reading(socket);
    if (count == 0) return WF_PENDING;

    if (self->count) *self->count = count;
    return WF_OK;
}

static void arm(void *state) {
    wf_udp_wait *wait = state;
    wf_udp_socket *socket = wf_udp_socket_of(wait->socket);

    if (socket) {
        wf_udp_lease_take(&socket->input.lease, wait);
    } else {
        wf_op_wake(wait);
    }
}

static void withdraw(void *state) {
    const wf_udp_wait *wait = state;
    wf_udp_socket *socket = wf_udp_socket_of(wait->socket);
    if (socket) wf_lease_return(&socket->input.lease, wait);
}

wf_op wf_udp_receive_batch(wf_udp socket, void *buffers, size_t capacity, wf_datagram *datagrams,
                           size_t most, size_t *count) {
    static const wf_op_kind kind = {
        .name = "receive datagram",
        .external = true,
        .commit = commit,
        .arm = arm,
        .withdraw = withdraw,
    };

    if (capacity == 0 || most == 0) {
        return wf_always(wf_fail(WF_INVALID, ACTION ": there is no room for one"));
    }
    wf_check_output(buffers);
    wf_check_output(datagrams);
    wf_check_output(count);

    wf_op op;
    receiving *self = wf_op_make(&kind, sizeof *self, &op);
    if (self) *self = (receiving){{.socket = socket}, buffers, capacity, datagrams, most, count};
    return op;
}

wf_op wf_udp_receive(wf_udp socket, void *buffer, size_t capacity, wf_datagram *datagram) {
    return wf_udp_receive_batch(socket, buffer, capacity, datagram, 1, NULL);
}
