/* Two streams in memory, each of which reads what the other writes. */
#include <weft/transport.h>

typedef struct end {
    struct end *other; /* NULL once that is closed */
    bool blocked;      /* its output waits for the other to read */
} end;

static void fill(void *state) {
    end *other = ((end *)state)->other;
    if (!other || !other->blocked) return;

    other->blocked = false;
    wf_transport_wake(other);
}

static void drain(void *state) {
    end *self = state;
    if (!self->other) {
        wf_transport_fail_output(self, WF_RESET, "the other end is closed");
        return;
    }

    self->blocked = !wf_transport_wants_input(self->other);
    if (self->blocked) return;

    const wf_buffer *first = wf_transport_output(self);
    wf_bytes piece = {first->data, first->size};
    if (piece.size > WF_BUFFER_RECEIVE_CAPACITY) piece.size = WF_BUFFER_RECEIVE_CAPACITY;

    if (wf_transport_deliver_copy(self->other, piece) != WF_OK) {
        wf_transport_fail(self, WF_NO_MEMORY, NULL);
        wf_transport_fail(self->other, WF_NO_MEMORY, NULL);
        return;
    }
    wf_transport_sent(self, piece.size);
}

static void half_close(void *state) {
    end *other = ((end *)state)->other;
    if (other) wf_transport_end(other);
}

static void release(void *state, bool clean) {
    end *other = ((end *)state)->other;
    if (!other) return;

    other->other = NULL;
    if (clean) {
        wf_transport_end(other);
        wf_transport_wake(other);
    } else {
        wf_transport_fail(other, WF_RESET, "the other end was aborted");
    }
}

static const wf_transport pair_transport = {
    .name = "stream pair",
    .fill = fill,
    .drain = drain,
    .half_close = half_close,
    .release = release,
};

wf_status wf_stream_pair(wf_stream *one, wf_stream *other) {
    end *first = wf_stream_make(&pair_transport, sizeof *first, one);
    end *second = first ? wf_stream_make(&pair_transport, sizeof *second, other) : NULL;
    if (!second) {
        if (first) wf_abort(*one);
        return wf_fail(WF_NO_MEMORY, "make a stream pair: out of memory");
    }

    first->other = second;
    second->other = first;
    return WF_OK;
}
