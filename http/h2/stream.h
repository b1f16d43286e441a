/* An HTTP/2 stream: one message in each direction. Nothing here waits; pump.h has the waits.
 *
 * A stream that wf_h2_accept() or wf_h2_request() gives has an owner, who must wf_h2_release() it,
 * and may do so after the session has closed. What is queued then still goes out. */
#ifndef WF_H2_STREAM_H
#define WF_H2_STREAM_H

#include "h2/queue.h"
#include "h2/session.h"
#include "message/head.h"

enum {
    /* The start of the arena. It holds a browser's head, and a short reply. */
    WF_H2_ARENA_BYTES = 2560
};

typedef struct wf_h2_stream {
    /* For the owner to read. The strings last until the release. */
    bool has_head;
    bool input_ended; /* the peer's message has arrived whole, though it may not have been read */
    wf_head head;
    wf_fields trailers;

    /* The status that answers a request whose head or trailers no handler may see; or 0. */
    int refusal;
    const char *refusal_reason;

    /* Why the stream ended before both messages had. WF_REFUSED promises that the server has not
     * acted on the request. */
    wf_status failure;
    const char *cause;

    wf_link waiters;

    wf_h2_session *session; /* NULL once the stream is closed */
    int32_t id;
    bool has_owner;
    bool head_sent, output_ended, end_sent;
    bool deferred; /* nghttp2 has to be told when there is more of the body */
    wf_link link, arrival;

    size_t section_size;
    wf_h2_queue input, output;
    wf_buffer *lent;
    wf_time progress; /* when `output` last moved, or ceased to be empty */
    nghttp2_nv *last_fields;
    size_t last_field_count;

    wf_arena arena;
    max_align_t storage[WF_H2_ARENA_BYTES / sizeof(max_align_t)];
} wf_h2_stream;

/* The head of a message to send. Fields that describe a connection or a framing are left out. */
typedef struct wf_h2_message {
    wf_fields fields;
    wf_fields constants; /* further ones, in lower case, that outlast the session */
    int64_t length;      /* for Content-Length, unless it is WF_UNKNOWN_LENGTH */
    bool has_body;
} wf_h2_message;

/* ---- A server's ---- */

/* The next stream whose head has arrived, or NULL. */
wf_h2_stream *wf_h2_accept(wf_h2_session *session);

wf_status wf_h2_send_continue(wf_h2_stream *stream);
wf_status wf_h2_respond(wf_h2_stream *stream, int status, const wf_h2_message *message);

/* ---- A client's ---- */

/* Whether it is open for new streams; and how many more the server allows now. */
bool wf_h2_takes_requests(const wf_h2_session *session);
size_t wf_h2_vacancies(const wf_h2_session *session);

/* Opens a stream, with the method, the target and the host of `head`. */
wf_status wf_h2_request(wf_h2_session *session, bool secure, const wf_head *head,
                        const wf_h2_message *message, wf_h2_stream **stream);

/* ---- Both ---- */

/* Lends the next piece of the peer's body until the next call, and lets the peer send as much
 * again; an empty one at its end. WF_WOULD_BLOCK if none has arrived. */
wf_status wf_h2_read(wf_h2_stream *stream, wf_bytes *piece);

/* Queues a copy of `data`, room or not. */
wf_status wf_h2_write(wf_h2_stream *stream, wf_bytes data);

/* The same by reference. `release`, unless it is NULL, is called once whatever happens. */
wf_status wf_h2_write_borrowed(wf_h2_stream *stream, wf_bytes data, void (*release)(void *),
                               void *context);

/* Ends the body with `last`, which may be empty, and `trailers`. Both are copied. */
wf_status wf_h2_finish(wf_h2_stream *stream, wf_bytes last, wf_fields trailers);

/* Gives the stream up. It is reset if its message is not whole, or if its response is not. A
 * server's reply goes out first, and only then is the client told to stop sending. */
void wf_h2_release(wf_h2_stream *stream);

/* Tells the clients that were answered by `declining_since` to stop sending, without waiting any
 * longer for them to show that they have their replies. */
void wf_h2_decline_uploads(wf_h2_session *session);

/* Resets the streams whose peer has left their window shut for `limit`. Gives the earliest time at
 * which one that still waits began to, or else the present. */
wf_time wf_h2_reset_stalled(wf_h2_session *session, wf_duration limit);

/* The stream's failure, with a message; or WF_OK. */
wf_status wf_h2_report(const wf_h2_stream *stream);

#endif
