/* The rig for testing a driver. */
#include "driver_rig.h"

#include <stdlib.h>

#include "io/attempts.h"
#include "io/datagram.h"
#include "stream/buffer_cache.h"

/* The period is prime, so that no lost or repeated buffer goes unnoticed. */
enum {
    PERIOD = 251,
    LONGEST_PIECE = 1 << 20,
    MOST_EVENTS = 256
};

struct rig rig;

/* What the driver is given: its own bytes follow `socket`. */
typedef struct probed_socket {
    probe *owner;
    wf_io_socket socket;
} probed_socket;

static probed_socket *probed(wf_io_socket *socket) {
    return WF_CONTAINER_OF(socket, probed_socket, socket);
}

char *pattern_at(size_t offset) {
    static char pattern[LONGEST_PIECE + PERIOD];

    if (pattern[1] == 0) {
        for (size_t index = 0; index < sizeof pattern; index++)
            pattern[index] = (char)(index % PERIOD);
    }
    return &pattern[offset % PERIOD];
}

wf_address loopback(wf_family family, uint16_t port) {
    if (family == WF_FAMILY_IPV4)
        return (wf_address){.family = WF_FAMILY_IPV4, .port = port, .ip = {127, 0, 0, 1}};
    return (wf_address){.family = WF_FAMILY_IPV6, .port = port, .ip = {[15] = 1}};
}

probe *probe_make(wf_descriptor descriptor) {
    probe *self = calloc(1, sizeof *self);
    probed_socket *block = calloc(1, sizeof *block + rig.driver->socket_size);
    if (!self || !block) abort();

    *block = (probed_socket){self, {.descriptor = descriptor}};
    *self = (probe){.older = rig.newest, .socket = &block->socket, .descriptor = descriptor};
    rig.newest = self;
    return self;
}

probe *probe_open(wf_family family) {
    wf_descriptor descriptor;
    wf_status status = rig.system->open(family, WF_IO_STREAM, &descriptor);
    if (status == WF_UNSUPPORTED && family == WF_FAMILY_IPV6) skip();

    assert_int_equal(status, WF_OK);
    assert_int_equal(rig.system->set_option(descriptor, WF_IO_NO_DELAY, 1), WF_OK);
    return probe_make(descriptor);
}

probe *probe_listen(wf_family family) {
    probe *self = probe_open(family);
    wf_address address = loopback(family, 0);
    assert_int_equal(rig.system->set_option(self->descriptor, WF_IO_REUSE_ADDRESS, 1), WF_OK);

    wf_status status = rig.system->bind(self->descriptor, &address);
    if (status == WF_NOT_FOUND && family == WF_FAMILY_IPV6) skip();

    assert_int_equal(status, WF_OK);
    assert_int_equal(rig.system->listen(self->descriptor, 1024), WF_OK);
    assert_int_equal(rig.system->local_address(self->descriptor, &self->target), WF_OK);
    return self;
}

probe *probe_dial(const wf_address *address) {
    probe *self = probe_open(address->family);
    self->target = *address;
    probe_command(self, (wf_io_command){.action = WF_IO_CONNECT, .address = &self->target});
    return self;
}

void probe_pair(probe **client, probe **server) {
    probe *listener = probe_listen(WF_FAMILY_IPV4);
    probe_submit(listener, WF_IO_ACCEPT);
    *client = probe_dial(&listener->target);

    WAIT_UNTIL(listener->accepted && !(*client)->outbound_busy);
    assert_int_equal((*client)->outbound.status, WF_OK);
    *server = listener->accepted;

    probe_submit(listener, WF_IO_CLOSE);
    WAIT_UNTIL(listener->ended);
}

static bool is_inbound(wf_io_action action) {
    return wf_action_goes_on((uint8_t)action) || action == WF_IO_READABLE;
}

static bool is_outbound(wf_io_action action) {
    return action == WF_IO_CONNECT || action == WF_IO_SEND || action == WF_IO_SEND_DATAGRAMS ||
           action == WF_IO_WRITABLE;
}

void probe_command(probe *self, wf_io_command command) {
    assert_false(self->ending);
    self->inbound_busy |= is_inbound(command.action);
    self->outbound_busy |= is_outbound(command.action);
    self->ending = command.action == WF_IO_CLOSE || command.action == WF_IO_FORGET;

    if (is_inbound(command.action) || command.action == WF_IO_CANCEL_INBOUND || self->ending)
        self->renews = command.action == WF_IO_RECEIVE;

    command.socket = self->socket;
    rig.driver->submit(rig.driver, &command);
}

void probe_submit(probe *self, wf_io_action action) {
    probe_command(self, (wf_io_command){.action = action});
}

void probe_send(probe *self, size_t size) {
    self->to_send += size;
    if (self->outbound_busy || self->ending || self->sent >= self->to_send) return;

    size_t left = self->to_send - self->sent;
    self->piece = (wf_buffer){.data = pattern_at(self->sent),
                              .size = left < LONGEST_PIECE ? left : LONGEST_PIECE};
    probe_command(self, (wf_io_command){.action = WF_IO_SEND, .buffers = &self->piece});
}

static void record_bytes(probe *self, wf_buffer *buffer) {
    assert_non_null(buffer);
    assert_in_range(buffer->size, 1, WF_BUFFER_BULK_CAPACITY);
    assert_null(buffer->next);
    assert_true(memcmp(buffer->data, pattern_at(self->received), buffer->size) == 0);
    self->received += buffer->size;

    if (self->hoards) {
        buffer->next = self->hoard;
        self->hoard = buffer;
    } else {
        wf_buffer_free(buffer);
    }
}

static void record_datagrams(probe *self, wf_buffer *chain) {
    assert_non_null(chain);
    *(self->datagrams ? self->datagrams_end : &self->datagrams) = chain;

    for (; chain; chain = chain->next) {
        self->datagrams_end = &chain->next;
        self->received++;
    }
}

static void record_inbound(probe *self, const wf_io_event *event) {
    assert_true(self->inbound_busy);
    if (!event->more) {
        assert_null(event->buffer);
        self->inbound_busy = false;
        self->inbound = *event;
        if (self->renews && event->status == WF_CANCELLED) probe_submit(self, WF_IO_RECEIVE);
        return;
    }

    assert_int_equal(event->status, WF_OK);
    if (event->action == WF_IO_RECEIVE) {
        record_bytes(self, event->buffer);
        return;
    }

    if (event->action == WF_IO_RECEIVE_DATAGRAMS) {
        record_datagrams(self, event->buffer);
        return;
    }

    assert_int_equal(event->action, WF_IO_ACCEPT);
    probe *accepted = probe_make(event->accepted);
    accepted->next_accepted = self->accepted;
    self->accepted = accepted;
    self->accepted_count++;
}

static void record_outbound(probe *self, const wf_io_event *event) {
    assert_true(self->outbound_busy);
    assert_false(event->more);
    self->outbound_busy = false;
    self->outbound = *event;

    if (event->action == WF_IO_SEND && event->status == WF_OK) {
        self->sent += event->size;
        probe_send(self, 0);
    }
}

static void record_end(probe *self, const wf_io_event *event) {
    assert_true(self->ending);
    assert_false(self->inbound_busy || self->outbound_busy || event->more);
    assert_int_equal(event->status, WF_OK);

    self->ended = true;
    free(probed(self->socket));
}

size_t rig_wait(wf_duration timeout) {
    wf_io_event events[MOST_EVENTS];
    size_t count = rig.driver->wait(rig.driver, timeout, events, rig.capacity);
    assert_in_range(count, 0, rig.capacity);

    for (const wf_io_event *event = events; event < events + count; event++) {
        probe *self = probed(event->socket)->owner;
        if (is_inbound(event->action))
            record_inbound(self, event);
        else if (is_outbound(event->action))
            record_outbound(self, event);
        else
            record_end(self, event);
    }
    return count;
}

void rig_settle(void) {
    for (int round = 0; round < 2; round++) {
        probe *marker = probe_open(WF_FAMILY_IPV4);
        probe_submit(marker, WF_IO_CLOSE);
        WAIT_UNTIL(marker->ended);
    }
}

int rig_open(void **state) {
    (void)state;
    wf_status status =
        rig.threaded ? wf_io_thread_open(&rig.backend, &rig.driver) : rig.backend.open(&rig.driver);
    if (status != WF_OK) fail_msg("%s", wf_message(status));

    rig.system = rig.driver->system;
    rig.capacity = MOST_EVENTS;
    return 0;
}

/* Closing a listener can still bring connections, so this may be needed again. */
static bool end_probes(void) {
    bool all_ended = true;
    for (probe *self = rig.newest; self; self = self->older) {
        if (!self->ending)
            probe_command(self, (wf_io_command){.action = WF_IO_CLOSE, .abort = true});
        all_ended &= self->ended;
    }
    return all_ended;
}

int rig_close(void **state) {
    (void)state;
    WAIT_UNTIL(end_probes());

    for (probe *older; rig.newest; rig.newest = older) {
        older = rig.newest->older;
        for (wf_buffer *next; rig.newest->hoard; rig.newest->hoard = next) {
            next = rig.newest->hoard->next;
            wf_buffer_free(rig.newest->hoard);
        }
        wf_datagrams_free(rig.newest->datagrams);
        free(rig.newest);
    }

    rig.driver->close(rig.driver);
    wf_buffer_cache_clear();
    return 0;
}
