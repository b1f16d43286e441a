/* Sending datagrams: a bounded queue that goes to the driver once for each batch of turns. */
#include <weft/log.h>

#include "io/udp/socket.h"

#define ACTION "send a datagram"

enum {
    LARGEST_OVER_IPV4 = WF_LARGEST_DATAGRAM - 20
};

typedef struct sending {
    wf_udp_wait wait;
    bool is_reply;
    wf_udp_queue copies; /* until they are committed */
    wf_status *results;  /* may be NULL */
} sending;

/* ---- To the driver ---- */

static void send_next(wf_udp_socket *socket) {
    wf_udp_output *output = &socket->output;
    if (!output->in_flight) {
        output->in_flight = output->queue.front;
        output->queue.front = NULL;
    }

    wf_io_submit((wf_io_command){
        .socket = &socket->io, .action = WF_IO_SEND_DATAGRAMS, .buffers = output->in_flight});
}

static void send_queue(wf_chore *chore) {
    wf_udp_socket *socket = WF_CONTAINER_OF(chore, wf_udp_socket, output.chore);
    if (!socket->output.in_flight && socket->output.queue.front) send_next(socket);
}

/* A peer can cause these, as by asking from an address that has no route. */
static void note_failure(wf_udp_socket *socket, const wf_io_event *event) {
    bool is_connected = socket->peer.family != WF_FAMILY_NONE;
    wf_udp_failure failure = {
        *event, is_connected ? socket->peer : wf_envelope_of(socket->output.in_flight)->peer};

    if (socket->output.failure.event.status == WF_OK) socket->output.failure = failure;
    if (is_connected) wf_udp_fail_input(socket, failure);
    wf_log_limited(WF_LOG_INFO, "a datagram is lost: %s",
                   wf_message(wf_udp_failure_report(&failure, ACTION)));
}

void wf_udp_on_send(wf_udp_socket *socket, const wf_io_event *event) {
    wf_udp_output *output = &socket->output;
    if (socket->phase == WF_UDP_CLOSING) return;
    if (event->status != WF_OK) note_failure(socket, event);

    for (size_t left = event->status == WF_OK ? event->size : 1; left > 0; left--) {
        output->weight -= WF_UDP_OVERHEAD + output->in_flight->size;
        output->in_flight = wf_datagram_drop(output->in_flight);
    }

    if (output->weight > 0) {
        send_next(socket);
    } else if (socket->phase == WF_UDP_DRAINING) {
        wf_udp_close_now(socket);
    }

    if (output->weight > WF_UDP_QUEUE_LIMIT / 2) return;
    wf_waiters_wake(&output->repliers);
    if (output->lease) wf_op_wake(output->lease);
}

/* ---- From the task ---- */

/* Makes a datagram's envelope fit for the driver, or says why it cannot be sent. */
static wf_status check(const wf_udp_socket *socket, wf_buffer *datagram) {
    wf_envelope *envelope = wf_envelope_of(datagram);
    bool is_connected = socket->peer.family != WF_FAMILY_NONE;
    uint16_t family = envelope->peer.family ? envelope->peer.family : socket->peer.family;

    size_t largest = family == WF_FAMILY_IPV4 ? LARGEST_OVER_IPV4 : WF_LARGEST_DATAGRAM;
    if (datagram->size > largest) {
        return wf_fail(WF_TOO_LARGE, ACTION ": it has more than %lu bytes", (unsigned long)largest);
    }
    if (!socket->is_wildcard || envelope->local.family != family ||
        wf_ip_is_wildcard(&envelope->local)) {
        envelope->local = (wf_ip_address){0};
    }
    if (is_connected && envelope->peer.family == WF_FAMILY_NONE) return WF_OK;

    const char *flaw = wf_udp_fit_peer(socket, &envelope->peer);
    if (!flaw && is_connected) {
        bool is_other = memcmp(&envelope->peer, &socket->peer, sizeof socket->peer) != 0;
        if (is_other) flaw = "the socket is connected to another peer";
        envelope->peer = (wf_ip_address){0};
    }
    return flaw ? wf_fail(WF_INVALID, ACTION ": %s", flaw) : WF_OK;
}

/* Gives the first failure, with its message. */
static wf_status queue_copies(wf_udp_socket *socket, sending *self) {
    wf_udp_output *output = &socket->output;
    wf_status *result = self->results;
    wf_buffer *first_refused = NULL;

    for (wf_buffer *copy; (copy = self->copies.front);) {
        self->copies.front = copy->next;
        wf_envelope given = *wf_envelope_of(copy);
        wf_status status = check(socket, copy);
        if (result) *result++ = status;

        if (status == WF_OK) {
            output->weight += WF_UDP_OVERHEAD + copy->size;
            wf_udp_queue_add(&output->queue, copy);
        } else if (!first_refused) {
            *wf_envelope_of(copy) = given;
            first_refused = copy;
        } else {
            wf_buffer_free(copy);
        }
    }

    output->chore.run = send_queue;
    wf_chore_request(&output->chore);
    if (!first_refused) return WF_OK;

    wf_status status = check(socket, first_refused);
    wf_buffer_free(first_refused);
    return status;
}

static wf_status commit_send(void *state) {
    sending *self = state;
    wf_udp_socket *socket = wf_udp_socket_of(self->wait.socket);

    if (!socket) return wf_udp_refuse(ACTION, WF_CLOSED);
    if (self->wait.refused || (socket->output.lease && !self->is_reply)) {
        return wf_udp_refuse(ACTION, WF_BUSY);
    }
    return socket->output.weight < WF_UDP_QUEUE_LIMIT ? queue_copies(socket, self) : WF_PENDING;
}

static wf_status commit_flush(void *state) {
    const sending *self = state;
    wf_udp_socket *socket = wf_udp_socket_of(self->wait.socket);

    if (!socket) return wf_udp_refuse("flush datagrams", WF_CLOSED);
    if (self->wait.refused || socket->output.lease)
        return wf_udp_refuse("flush datagrams", WF_BUSY);
    if (socket->output.weight > 0) return WF_PENDING;
    return wf_udp_failure_report(&socket->output.failure, ACTION);
}

static void arm(void *state) {
    sending *self = state;
    wf_udp_socket *socket = wf_udp_socket_of(self->wait.socket);

    if (!socket) {
        wf_op_wake(self);
    } else if (self->is_reply) {
        wf_list_append(&socket->output.repliers, &self->wait.waiter.link);
    } else {
        wf_udp_lease_take(&socket->output.lease, &self->wait);
    }
}

static void withdraw(void *state) {
    sending *self = state;
    wf_udp_socket *socket = wf_udp_socket_of(self->wait.socket);

    wf_waiter_withdraw(self);
    if (socket) wf_lease_return(&socket->output.lease, &self->wait);
}

static void release(void *state) {
    wf_datagrams_free(((sending *)state)->copies.front);
}

static const wf_op_kind send_kind = {
    .name = "send datagram",
    .external = true,
    .commit = commit_send,
    .arm = arm,
    .withdraw = withdraw,
    .release = release,
};

static const wf_op_kind flush_kind = {
    .name = "flush datagrams",
    .external = true,
    .commit = commit_flush,
    .arm = arm,
    .withdraw = withdraw,
};

/* Of one that is too large, only the size is kept, for check() to refuse. */
static bool add_copy(sending *self, wf_bytes data, const wf_address *peer,
                     const wf_address *local) {
    wf_buffer *copy = wf_datagram_copy(data.size > WF_LARGEST_DATAGRAM ? (wf_bytes){0} : data);
    if (!copy) return false;

    copy->size = data.size;
    if (peer) wf_envelope_of(copy)->peer = wf_ip_address_of(peer);
    if (local) wf_envelope_of(copy)->local = wf_ip_address_of(local);
    wf_udp_queue_add(&self->copies, copy);
    return true;
}

static wf_op out_of_memory(wf_op op) {
    wf_discard(op);
    return wf_always(wf_fail(WF_NO_MEMORY, ACTION ": out of memory"));
}

static wf_op send_one(wf_udp socket, wf_bytes data, const wf_address *peer,
                      const wf_address *asked) {
    wf_op op;
    sending *self = wf_op_make(&send_kind, sizeof *self, &op);
    if (!self) return op;

    *self = (sending){.wait.socket = socket, .is_reply = asked != NULL};
    return add_copy(self, data, peer, asked) ? op : out_of_memory(op);
}

wf_op wf_udp_send(wf_udp socket, wf_bytes data) {
    return send_one(socket, data, NULL, NULL);
}

wf_op wf_udp_send_to(wf_udp socket, const wf_address *peer, wf_bytes data) {
    return send_one(socket, data, peer, NULL);
}

wf_op wf_udp_reply(wf_udp socket, const wf_datagram *request, wf_bytes data) {
    return send_one(socket, data, &request->peer, &request->local);
}

wf_op wf_udp_send_batch(wf_udp socket, const wf_datagram *datagrams, size_t count,
                        wf_status *results) {
    wf_check_output(results);

    wf_op op;
    sending *self = wf_op_make(&send_kind, sizeof *self, &op);
    if (!self) return op;

    *self = (sending){.wait.socket = socket, .results = results};
    for (size_t index = 0; index < count; index++) {
        const wf_datagram *each = &datagrams[index];
        if (!add_copy(self, each->data, &each->peer, &each->local)) return out_of_memory(op);
    }
    return op;
}

wf_op wf_udp_flush(wf_udp socket) {
    wf_op op;
    sending *self = wf_op_make(&flush_kind, sizeof *self, &op);
    if (self) *self = (sending){.wait.socket = socket};
    return op;
}
