/* The byte stream: one interface for TCP, Unix sockets, pipes, TLS and message bodies.
 *
 * A stream has one read lease and one write lease: a second operation in the same direction, while
 * the first still waits, gives WF_BUSY. An operation that is not committed leaves the stream as it
 * was. A task that succeeds flushes its streams before it ends, and fails if that fails; failure or
 * cancellation aborts them, so that a peer never takes a cut stream for a whole one. */
#ifndef WF_STREAM_H
#define WF_STREAM_H

#include <weft/clock.h>
#include <weft/resource.h>

WF_PUBLIC_BEGIN

/* A resource, which the tasks of its owner's worker may use. */
typedef struct wf_stream {
    wf_handle handle;
} wf_stream;

/* Makes two streams in memory, on this worker: each reads what the other writes. */
wf_status wf_stream_pair(wf_stream *one, wf_stream *other);

/* Waits for bytes and lends them to this task, until its next read of the stream starts, a
 * wf_read_release(), its own close of the stream, or its end. No bytes means that the peer has
 * finished. */
WF_MUST_USE wf_op wf_read(wf_stream stream, wf_bytes *data);

/* Waits for a line, and lends it as wf_read() does, without its LF or CRLF and followed by a zero.
 * A last line needs no ending; after it, `line->data` is NULL. A line of more than `limit` bytes is
 * WF_TOO_LARGE. On any failure the bytes stay in the stream. */
WF_MUST_USE wf_op wf_read_line(wf_stream stream, size_t limit, wf_bytes *line);

/* The same for the bytes before `delimiter`, which is copied, and is dropped from the stream. If
 * the stream ends within a record, that is WF_TRUNCATED. */
WF_MUST_USE wf_op wf_read_until(wf_stream stream, wf_bytes delimiter, size_t limit,
                                wf_bytes *record);

/* The same for exactly `size` bytes. If the stream ends before the first, `data->data` is NULL; if
 * it ends among them, that is WF_TRUNCATED. */
WF_MUST_USE wf_op wf_read_exactly(wf_stream stream, size_t size, wf_bytes *data);

/* Ends the loan of the last read early. */
void wf_read_release(wf_stream stream);

/* Waits for room, then copies all of `data` to the stream's queue, which goes out when this batch
 * of turns ends. `data` must last until the wait ends, unless it is a local, which is copied. A
 * failure to send is reported by every later write and flush. */
WF_MUST_USE wf_op wf_write(wf_stream stream, wf_bytes data);

/* Like wf_write(), without the copy. release(context) is called exactly once, on this worker, when
 * `data` is no longer needed, whether or not it was written. It must not use the stream. */
WF_MUST_USE wf_op wf_write_borrowed(wf_stream stream, wf_bytes data, void (*release)(void *),
                                    void *context);

/* Waits until the kernel has all that is queued. */
WF_MUST_USE wf_op wf_flush(wf_stream stream);

/* Moves bytes from one stream to another, without copying them, until `from` ends or `limit` have
 * moved; `to` is neither flushed nor half-closed. However it ends, `*copied` (which may be NULL)
 * has how many were queued on `to`, and the rest are still in `from`. */
WF_MUST_USE wf_op wf_copy(wf_stream from, wf_stream to, uint64_t limit, uint64_t *copied);

/* For a copy that goes on to the end. */
#define WF_NO_LIMIT UINT64_MAX

/* Reads and drops what arrives, until the stream ends or at least `limit` bytes have gone. */
WF_MUST_USE wf_op wf_drop_input(wf_stream stream, uint64_t limit);

/* Tells the peer, after what is queued, that nothing more will be written. Reading goes on. */
wf_status wf_half_close(wf_stream stream);

/* Fails with the stream's error once it breaks, as by a reset; the peer's half-close is no break.
 * It needs neither lease, and one may wait at a time. */
WF_MUST_USE wf_op wf_broken(wf_stream stream);

/* How long queued bytes may make no progress before the stream fails with WF_TIMED_OUT. By default
 * 30 seconds; WF_FOREVER lifts the limit. */
wf_status wf_stream_set_stall_timeout(wf_stream stream, wf_duration limit);

/* ---- For protocol engines: the same without waiting, and without copies ---- */

/* Ready when wf_stream_peek() would not give WF_WOULD_BLOCK. Holds the read lease. */
WF_MUST_USE wf_op wf_readable(wf_stream stream);

/* Shows the next run of received bytes and leaves them in the stream; none at its end. They stay
 * where they are until they are consumed, or the stream is read or closed. */
wf_status wf_stream_peek(wf_stream stream, wf_bytes *data);

/* Drops the first `size` of the bytes that wf_stream_peek() showed. */
void wf_stream_consume(wf_stream stream, size_t size);

/* If `tail` is the end of those bytes, and too long to copy cheaply: consumes them all, and gives
 * the caller their buffer (buffer.h), with just `tail` in it. If not, gives NULL and takes none. */
struct wf_buffer *wf_stream_take(wf_stream stream, wf_bytes tail);

/* For a large body that has a place to go: if nothing is queued, may receive up to `size` bytes
 * straight into `space`, and says how many. After 0, go on with wf_stream_peek(), which also tells
 * of the end or a failure. */
size_t wf_stream_receive(wf_stream stream, char *space, size_t size);

/* Ready when the queue has room; fails if the stream has. Holds the write lease. */
WF_MUST_USE wf_op wf_writable(wf_stream stream);
bool wf_stream_has_room(wf_stream stream);

/* Queues a copy of `data`, room or not: the caller applies the backpressure. */
wf_status wf_stream_put(wf_stream stream, wf_bytes data);

/* The same by reference, as wf_write_borrowed() does it. */
wf_status wf_stream_put_borrowed(wf_stream stream, wf_bytes data, void (*release)(void *),
                                 void *context);

/* The same in place: points `*space` at `size` bytes at the end of the queue. Fill some, and say
 * how many with wf_stream_advance() before any other use of the stream. */
wf_status wf_stream_reserve(wf_stream stream, size_t size, char **space);
void wf_stream_advance(wf_stream stream, size_t size);

WF_PUBLIC_END

#endif
