/* Writing a kind of stream.
 *
 * The queues, leases, loans, sticky errors and stall timeout of stream.h are written once, over a
 * *transport* that only moves bytes. It needs no task of its own: it is asked to `fill` the input
 * queue and to `drain` the output queue, and reports back with the wf_transport_ functions, from
 * those callbacks or at any later time on the same worker. None of those calls it back.
 *
 * A *layer*, such as TLS, is a transport that sits on a lower stream. Its `fill` uses
 * wf_stream_peek() and wf_stream_consume() on that stream, and its `drain` wf_stream_has_room(),
 * wf_stream_reserve() and wf_stream_advance(). The rest happens by itself: news of the lower stream
 * has both callbacks tried again, its failure breaks the upper one, a flush covers both, and it is
 * closed or aborted after the upper one. */
#ifndef WF_TRANSPORT_H
#define WF_TRANSPORT_H

#include <weft/buffer.h>
#include <weft/stream.h>

WF_PUBLIC_BEGIN

/* Each callback gets the transport's state. Only `name` is required; without `drain`, the stream
 * refuses writes. */
typedef struct wf_transport {
    /* The subject of messages, as in "read from NAME: cause". */
    const char *name;

    /* The reader wants more than is queued: deliver some, end the input or fail; or do nothing now,
     * and do one of those or call wf_transport_wake() later. It runs in the reader's turn, and not
     * after the input has ended or failed. */
    void (*fill)(void *state);

    /* Output is queued: see wf_transport_output(). It runs when the batch of turns that wrote it
     * ends, and again after any progress that leaves some. */
    void (*drain)(void *state);

    /* All output has been sent, and wf_half_close() says that no more will come. Runs once. */
    void (*half_close)(void *state);

    /* Makes the operation that says goodbye, when a stream that has not failed is closed
     * gracefully. It runs after a flush, for at most the stall timeout, and may use `stream`.
     * A layer's input ends early if so much goes unread that the peer would have to wait. */
    wf_op (*finish)(void *state, wf_stream stream);

    /* Frees what the state holds. `clean` is false if the stream failed or was aborted. */
    void (*release)(void *state, bool clean);

    /* A large wf_write() has found nothing queued: send what can go at once, which spares it a
     * copy, and say how much that was. It runs in the writer's turn, and may fail the output. */
    size_t (*send_at_once)(void *state, wf_bytes data);

    /* Writers wait while this much is queued. At least 64 KiB, which is the default. */
    size_t queue_bytes;

    /* A large wf_stream_receive() has found nothing queued: put what can be had at once in `space`,
     * and say how much that was. It runs where `fill` could, and may fail the stream. */
    size_t (*receive_at_once)(void *state, char *space, size_t size);
} wf_transport;

/* Makes a stream that the running task owns, and returns `size` zeroed bytes of state for the
 * transport, aligned for a pointer. NULL if there is no memory. */
void *wf_stream_make(const wf_transport *transport, size_t size, wf_stream *stream);

/* The same for a layer, which takes `lower` from its task: that handle goes stale, and unread input
 * stays for the layer. On failure (WF_CLOSED or WF_NO_MEMORY) `lower` is as it was. */
wf_status wf_stream_make_layer(const wf_transport *transport, size_t size, wf_stream lower,
                               wf_stream *stream, void **state);

/* The state of `transport` in `stream` or in a stream below it. NULL if there is none, or if the
 * stream is closed. */
void *wf_stream_find(wf_stream stream, const wf_transport *transport);

/* The stream that a layer sits on. */
wf_stream wf_transport_lower(const void *state);

/* ---- Input ---- */

/* Adds a buffer from wf_buffer_make() to the input, and takes it over. It may be empty. */
void wf_transport_deliver(void *state, wf_buffer *buffer);

/* Adds a copy of `data`, all or nothing. Fails only with WF_NO_MEMORY. */
wf_status wf_transport_deliver_copy(void *state, wf_bytes data);

/* False once enough input is queued. A transport that delivers unasked then stops until `fill`. */
bool wf_transport_wants_input(const void *state);

/* The peer has finished: readers see the end after what is queued. */
void wf_transport_end(void *state);

/* ---- Output ---- */

/* The next bytes to send, as a chain of buffers; NULL if there are none. The chain stays the
 * stream's, and does not change until wf_transport_sent() or `release`. */
const wf_buffer *wf_transport_output(void *state);

/* Drops the first `size` bytes of that chain. Ask for the chain again afterwards. */
void wf_transport_sent(void *state, size_t size);

/* The same for the whole of its first buffer, which becomes the caller's. NULL, and nothing
 * changes, if that is borrowed or short enough to copy. */
wf_buffer *wf_transport_take(void *state);

/* ---- Both ---- */

/* Something has changed: has `fill` tried again if a reader waits, and `drain` if output does. */
void wf_transport_wake(void *state);

/* Breaks the stream: writes fail from now on, and reads once the queued input is used up, unless
 * the input had ended. The first failure is kept. `cause` is copied; NULL means the status's text.
 */
void wf_transport_fail(void *state, wf_status status, const char *cause);

/* The same for writes alone: the input goes on until the transport ends or fails it. */
void wf_transport_fail_output(void *state, wf_status status, const char *cause);

WF_PUBLIC_END

#endif
