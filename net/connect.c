/* Connecting by name: a staggered race between the name's addresses (RFC 8305). */
#include <weft/connect.h>

#include <weft/endpoint.h>
#include <weft/primitive.h>
#include <weft/tcp.h>

#include "target.h"

#define ATTEMPT_DELAY WF_MILLIS(250)

enum {
    /* With this many running, the next attempt waits for one to fail. */
    MOST_RUNNING = 16
};

typedef struct attempts {
    wf_op ops[MOST_RUNNING + 1]; /* those that run; then room for the delay */
    size_t address_indices[MOST_RUNNING];
    size_t running, started;
} attempts;

static void add_attempt(attempts *self, wf_op op) {
    self->ops[self->running] = wf_start(op);
    self->address_indices[self->running++] = self->started++;
}

static void remove_attempt(attempts *self, size_t index) {
    for (self->running--; index < self->running; index++) {
        self->ops[index] = self->ops[index + 1];
        self->address_indices[index] = self->address_indices[index + 1];
    }
}

static bool may_start_another(const attempts *self, size_t address_count) {
    return self->started < address_count && self->running < MOST_RUNNING;
}

/* Ready when an attempt ends or the next is due. The others keep running. */
static wf_op next_event(attempts *self, size_t address_count, int *winner) {
    uint32_t mark = wf_op_mark();
    size_t count = self->running;
    if (may_start_another(self, address_count)) self->ops[count++] = wf_sleep(ATTEMPT_DELAY);

    *winner = (int)self->running;
    return wf_first_of(winner, mark, self->ops, count);
}

WF_TASK(connect_by_name, {
    wf_target target;
    wf_socket_options options;
    wf_stream *result;
    wf_addresses addresses;
    attempts attempts;
    wf_misses misses;
    wf_address address;
    wf_status status;
    int winner;
}) {
    WF_AWAIT(self->status, wf_lookup(self->target.host, WF_FAMILY_NONE, &self->addresses));
    if (self->status != WF_OK) {
        WF_RETURN(
            wf_target_fail(&self->target, "connect to", self->status, wf_message(self->status)));
    }

    while (self->attempts.running > 0 || self->attempts.started < self->addresses.count) {
        if (may_start_another(&self->attempts, self->addresses.count)) {
            self->address =
                wf_target_address(&self->target, &self->addresses, self->attempts.started);
            add_attempt(&self->attempts,
                        wf_socket_connect(&self->address, &self->options, self->result));
        }

        WF_AWAIT(self->status, next_event(&self->attempts, self->addresses.count, &self->winner));
        if ((size_t)self->winner == self->attempts.running) {
            WF_TRY(self->status);
            continue;
        }
        if (self->status == WF_OK) {
            wf_give_back(*self->result);
            WF_RETURN(WF_OK);
        }

        wf_misses_add(&self->misses,
                      &self->addresses.items[self->attempts.address_indices[self->winner]],
                      self->status);
        remove_attempt(&self->attempts, (size_t)self->winner);
    }
    WF_RETURN(wf_target_fail(&self->target, "connect to", self->misses.status, self->misses.text));
}
WF_END;

static wf_op refuse(wf_status status) {
    return wf_always(wf_fail(status, "connect: %s", wf_message(status)));
}

wf_op wf_connect_host(wf_bytes host, uint16_t port, const wf_socket_options *options,
                      wf_stream *stream) {
    wf_check_output(stream);

    wf_address address;
    if (wf_ip_parse(host, &address)) {
        address.port = port;
        return wf_connect_to(&address, options, stream);
    }

    wf_target target;
    wf_status status = wf_target_make(host, port, &target);
    if (status != WF_OK) return refuse(status);

    return wf_call(connect_by_name, .target = target, .result = stream,
                   .options = options ? *options : (wf_socket_options){0});
}

wf_op wf_connect(const char *address, const wf_socket_options *options, wf_stream *stream) {
    if (strncmp(address, "unix:", strlen("unix:")) == 0) {
        wf_address path;
        wf_status status = wf_address_parse(address, &path);
        return status == WF_OK ? wf_connect_to(&path, options, stream) : refuse(status);
    }

    wf_bytes host;
    uint16_t port;
    wf_status status = wf_host_port_split(address, &host, &port);
    return status == WF_OK ? wf_connect_host(host, port, options, stream) : refuse(status);
}
