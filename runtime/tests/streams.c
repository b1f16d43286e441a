/* Connected streams and numbered bytes, for tests. */
#include "streams.h"

#include <pthread.h>
#include <stdio.h>

enum {
    PERIOD = 65521, /* a prime, so that no lost buffer goes unnoticed */
    LONGEST_PIECE = 64 * 1024
};

static char sequence[PERIOD + LONGEST_PIECE];

bool expect_bytes(wf_bytes actual, const char *expected, const char *file, int line) {
    char text[256];
    snprintf(text, sizeof text, "\"%.*s\" to be \"%s\"", (int)actual.size,
             actual.data ? actual.data : "", expected);

    bool same = actual.data && actual.size == strlen(expected) &&
                memcmp(actual.data, expected, actual.size) == 0;
    return expect_true(same, text, file, line);
}

wf_status listen_on_loopback(const wf_socket_options *options, wf_listener *listener,
                             wf_address *address) {
    *address = (wf_address){.family = WF_FAMILY_IPV4, .ip = {127, 0, 0, 1}};

    wf_status status = wf_listener_open(address, options, listener);
    return status == WF_OK ? wf_listener_address(*listener, address) : status;
}

WF_TASK(connect_over_loopback, {
    const wf_socket_options *options;
    wf_stream *client, *server;
    wf_listener listener;
    wf_address address;
}) {
    WF_TRY(listen_on_loopback(self->options, &self->listener, &self->address));
    WF_TRY(wf_socket_connect(&self->address, self->options, self->client));
    WF_TRY(wf_accept(self->listener, self->server));

    wf_give_back(*self->client);
    wf_give_back(*self->server);
}
WF_END;

wf_op connect_over_loopback(const wf_socket_options *options, wf_stream *client,
                            wf_stream *server) {
    return wf_call(connect_over_loopback, .options = options, .client = client, .server = server);
}

static void make_sequence(void) {
    uint32_t state = 1;

    for (size_t i = 0; i < sizeof sequence; i++) {
        state = state * 1664525 + 1013904223;
        sequence[i] = (char)(i < PERIOD ? (int)(state >> 24) : sequence[i - PERIOD]);
    }
}

wf_bytes numbered_bytes(uint64_t position, size_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_sequence);

    return (wf_bytes){sequence + position % PERIOD, size < LONGEST_PIECE ? size : LONGEST_PIECE};
}

bool is_numbered(wf_bytes bytes, uint64_t position) {
    for (size_t done = 0; done < bytes.size; done += LONGEST_PIECE) {
        wf_bytes expected = numbered_bytes(position + done, bytes.size - done);
        if (memcmp(bytes.data + done, expected.data, expected.size) != 0) return false;
    }
    return true;
}

WF_TASK(write_numbered, {
    wf_stream stream;
    uint64_t size, written;
    unsigned count;
    wf_bytes piece;
}) {
    for (; self->written < self->size; self->written += self->piece.size) {
        self->piece = numbered_bytes(self->written, ((size_t)1 << self->count++ % 17) + 3);
        if (self->piece.size > self->size - self->written) {
            self->piece.size = (size_t)(self->size - self->written);
        }
        WF_TRY(wf_write(self->stream, self->piece));
    }
}
WF_END;

wf_op write_numbered(wf_stream stream, uint64_t size) {
    return wf_call(write_numbered, .stream = stream, .size = size);
}

WF_TASK(write_and_half_close, {
    wf_stream stream;
    uint64_t size;
}) {
    WF_TRY(write_numbered(self->stream, self->size));
    WF_TRY(wf_half_close(self->stream));
}
WF_END;

wf_op write_and_half_close(wf_stream stream, uint64_t size) {
    return wf_call(write_and_half_close, .stream = stream, .size = size);
}

WF_TASK(read_numbered, {
    wf_stream stream;
    uint64_t size, position;
    wf_bytes data;
}) {
    do {
        WF_TRY(wf_read(self->stream, &self->data));
        if (!is_numbered(self->data, self->position)) WF_RETURN(wf_fail(WF_FAILED, "wrong bytes"));
        self->position += self->data.size;
    } while (self->data.size > 0);

    EXPECT_EQUAL(self->position, self->size);
}
WF_END;

wf_op read_numbered(wf_stream stream, uint64_t size) {
    return wf_call(read_numbered, .stream = stream, .size = size);
}

WF_TASK(write_until_full, {
    wf_stream stream;
    uint64_t *written;
    wf_status status;
}) {
    for (*self->written = 0;; *self->written += LONGEST_PIECE) {
        if (*self->written > 256 << 20) WF_RETURN(wf_fail(WF_FAILED, "nothing pushes back"));

        WF_AWAIT(self->status,
                 wf_within(WF_MILLIS(20),
                           wf_write(self->stream, numbered_bytes(*self->written, LONGEST_PIECE))));
        if (self->status != WF_OK) WF_RETURN(self->status == WF_TIMED_OUT ? WF_OK : self->status);
    }
}
WF_END;

wf_op write_until_full(wf_stream stream, uint64_t *written) {
    return wf_call(write_until_full, .stream = stream, .written = written);
}
