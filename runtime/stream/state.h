/* The inside of a stream, shared by the files of this folder and by the socket transport.
 *
 * An idle connection pays for wf_stream_state alone. Whatever concerns writing exists only while
 * something is queued or waited for, and the ties only once one of them is needed. */
#ifndef WF_STREAM_STATE_H
#define WF_STREAM_STATE_H

#include <weft/primitive.h>
#include <weft/transport.h>

#include "task/lock.h"
#include "task/worker.h"

enum {
    /* Fewer bytes are not worth holding a whole buffer for. */
    WF_LEAST_TAKEN_BYTES = WF_BUFFER_RECEIVE_CAPACITY / 2,

    /* From this size on, a copy costs more than a system call of its own. */
    WF_LEAST_AT_ONCE_BYTES = 32 * 1024
};

typedef struct wf_stream_state wf_stream_state;

typedef struct wf_stream_output {
    wf_buffer *first, *last;       /* the queue, which may still grow */
    wf_buffer *taken, *taken_last; /* before it: what the transport is sending */
    wf_buffer *reserved;           /* joins the queue once it holds a byte */
    size_t size;                   /* of both chains */
    wf_stream_state *stream;
    void *writer;  /* the armed primitive that has the write lease */
    void *watcher; /* an armed wf_broken() */
    wf_chore drain;
    wf_timer stall;
} wf_stream_output;

typedef struct wf_stream_ties {
    wf_stream_state *upper;
    wf_stream lower;
    struct wf_read_loan *loans;
    struct wf_read_loan *tenant; /* the one whose bytes lie in the oldest input buffer */
    char *cause;                 /* of the failure */
} wf_stream_ties;

/* The transport's state follows this. */
struct wf_stream_state {
    const wf_transport *transport;
    wf_buffer *input; /* the newest buffer of a ring, so its `next` is the oldest; none is empty */
    void *reader;     /* the armed primitive that has the read lease */
    wf_stream_output *output;
    wf_stream_ties *ties;
    uint32_t input_size;
    uint32_t input_version; /* changes whenever input is taken */
    uint32_t stall_millis;
    int16_t error; /* the first failure; writes report it */
    bool input_ended : 1;
    bool input_failed : 1; /* reads report `error` too */
    bool discarding : 1;   /* it is closing, and nothing will read it */
    bool discarded : 1;    /* some input was never read */
    bool sheds_input : 1;  /* a layer above is closing: see wf_input_shed() */
    bool half_closed : 1;
    bool half_close_due : 1;  /* the transport has yet to hear of it */
    bool loss_unreported : 1; /* the failure cost output, and no operation has said so */
};

extern const wf_resource_kind wf_stream_kind;

/* NULL once the stream is closed. */
static inline wf_stream_state *wf_stream_state_of(wf_stream stream) {
    /* An engine comes here several times for each message. A misused handle is a panic, so no path
     * returns from a call, and the callers need save no registers. */
    wf_node *node = wf_node_find(wf_worker_required(), stream.handle);
    if (WF_UNLIKELY(!node)) return NULL;

    if (WF_UNLIKELY(node->resource_kind != &wf_stream_kind)) wf_panic_wrong_kind(&wf_stream_kind);
    return wf_node_state(node);
}

static inline void *wf_stream_transport_state(wf_stream_state *stream) {
    return stream + 1;
}

static inline wf_stream_state *wf_stream_served_by(const void *transport_state) {
    return (wf_stream_state *)transport_state - 1;
}

static inline wf_stream_state *wf_stream_above(const wf_stream_state *stream) {
    return stream->ties ? stream->ties->upper : NULL;
}

static inline wf_stream_state *wf_stream_below(const wf_stream_state *stream) {
    if (!stream->ties || !stream->ties->lower.handle.node) return NULL;
    return wf_stream_state_of(stream->ties->lower);
}

/* How many bytes can be appended to a buffer. A borrowed one has no `end`. */
static inline size_t wf_buffer_room(const wf_buffer *buffer) {
    return buffer && buffer->end ? (size_t)(buffer->end - buffer->data) - buffer->size : 0;
}

static inline void wf_buffer_append(wf_buffer *buffer, const char *data, size_t size) {
    char *place = buffer->data + buffer->size;
    buffer->size += size;
    memcpy(place, data, size);
}

/* Counts bytes that a system call has moved as waits that have passed, so that a task which moves
 * many still ends its turn in time. */
static inline void wf_charge_turn(size_t size) {
    size_t waits = size / 4096;
    wf_this_worker->budget -= waits < WF_TURN_BUDGET ? (int)waits : WF_TURN_BUDGET;
}

/* The stream's ties, made if need be; NULL if there is no memory. */
wf_stream_ties *wf_stream_tie(wf_stream_state *stream);

/* Fail as "ACTION NAME: cause", with the stream's own failure or with `status`. */
wf_status wf_stream_report(wf_stream_state *stream, const char *action);
wf_status wf_stream_refuse(const wf_stream_state *stream, const char *action, wf_status status);

#define WF_STREAM_READ "read from"
#define WF_STREAM_WRITE "write to"

#endif
