/* An exchange: one request and its reply, as they stand between an engine and the handlers.
 *
 * An engine embeds a wf_request, and for each request it:
 *
 * 1. fills in `head`, with strings in `arena`;
 * 2. calls wf_request_start(), and if that does not finish the work, runs wf_request_finish();
 * 3. aborts the response unless wf_reply_is_complete();
 * 4. calls wf_request_release(), however it ended.
 *
 * Meanwhile the handlers reach the engine through its wf_exchange_kind, and no other way. */
#ifndef WF_SERVER_EXCHANGE_H
#define WF_SERVER_EXCHANGE_H

#include <stdarg.h>

#include <weft/file.h>
#include <weft/http_middleware.h>
#include <weft/http_reply.h>

#include "message/fields.h"
#include "message/head.h"
#include "server/service.h"

/* Only those that give an operation wait. */
typedef struct wf_exchange_kind {
    /* Lends the next piece of the request's body, until the next call; an empty one at its end,
     * with `body.trailers` set. WF_WOULD_BLOCK if none has arrived. A fault of the client's is
     * reported through wf_request_refuse(). */
    wf_status (*receive)(wf_request *request, wf_bytes *piece);
    wf_op (*receivable)(wf_request *request);
    wf_status (*send_continue)(wf_request *request);

    /* Optional. wf_stream_take() for the piece that was lent last. */
    wf_buffer *(*take_piece)(wf_request *request, wf_bytes piece);

    /* Sends the head that `reply` describes. With `last`, `body` is all that follows; without, it
     * is empty. */
    wf_status (*send_head)(wf_request *request, wf_bytes body, bool last);

    /* Queues a copy of `data`, which may be empty, room or not. `last` adds the trailers. */
    wf_status (*send_body)(wf_request *request, wf_bytes data, bool last);

    /* Optional. The same for a piece that is not the last, in a buffer that it takes over. */
    wf_status (*send_buffer)(wf_request *request, wf_buffer *buffer);

    /* Queues the whole body by reference, and sees to it that `release` is called. */
    wf_status (*send_borrowed)(wf_request *request, wf_bytes body, void (*release)(void *),
                               void *context);

    /* Ready when there is room for more of the body. */
    wf_op (*sendable)(wf_request *request);

    /* Whether `sendable` would not wait. */
    bool (*has_room)(wf_request *request);

    /* Optional. Sends part of a body whose length is known, straight from a file. */
    wf_op (*send_file)(wf_request *request, wf_file file, uint64_t offset, uint64_t size);

    /* Optional. Whether the connection can be switched now; and sends the 101 that does so. */
    bool (*can_upgrade)(const wf_request *request);
    wf_status (*upgrade)(wf_request *request);
} wf_exchange_kind;

/* The headers that an engine adds, unless the handler has set or removed them. */
typedef enum wf_default_header {
    WF_DEFAULT_DATE = 1,
    WF_DEFAULT_SERVER = 2,
    WF_DEFAULT_CONTENT_TYPE = 4
} wf_default_header;

#define WF_SERVER_NAME "Weft"
#define WF_PLAIN_TEXT "text/plain; charset=utf-8"

typedef enum wf_reply_stage {
    WF_REPLY_NONE,
    WF_REPLY_IN_HOOKS,
    WF_REPLY_SENDING,
    WF_REPLY_UPGRADED,
    WF_REPLY_COMPLETE,
    WF_REPLY_BROKEN /* it can never be completed */
} wf_reply_stage;

typedef struct wf_reply_state {
    wf_reply_stage stage;
    int16_t status;
    uint8_t overridden; /* a set of wf_default_header */
    bool has_body;
    bool closes_connection;
    bool peer_is_gone;
    int64_t length;
    uint64_t bytes_sent;
    wf_field_list headers, trailers;
    wf_body_filter *filters;
    struct wf_reply_pipe *pipe; /* of a streamed body */
} wf_reply_state;

typedef struct wf_chain_state {
    const wf_chain_step *step; /* the one that is running */
    const wf_task_type *task;  /* what a plain handler asked to continue as, with `frame` */
    const void *frame;
    bool passed;
} wf_chain_state;

/* Why a request cannot be served. */
typedef struct wf_trouble {
    wf_status failure;
    int status; /* what the client is told; 0 if the fault is the server's, and so is logged */
    const char *message;
} wf_trouble;

struct wf_request {
    /* The engine sets these. */
    const wf_exchange_kind *kind;
    wf_http_service *service;
    wf_stream connection;
    wf_head head;
    wf_arena arena;

    /* wf_request_start() sets the rest. */
    wf_match match;
    wf_chain_state chain;
    wf_reply_state reply;
    struct wf_body_state *body; /* NULL until a handler asks for it */
    struct wf_attachment *attachments;
    const wf_trouble *refusal; /* applies if its failure ends the handlers */
    const wf_trouble *failure; /* applies whatever they do */
    wf_task task;              /* that of wf_request_finish(), once it runs */
};

/* The request's body, as far as it has been read. */
typedef struct wf_body_state {
    wf_fields trailers;
    const wf_trouble *trouble;

    /* What wf_gather_body() has. */
    char *data;
    size_t size, capacity;
    bool whole;

    /* The stream, its transport's state while it is open, and the task that waits on its behalf. */
    wf_stream stream;
    void *transport;
    wf_task watcher;
} wf_body_state;

/* ---- For engines ---- */

/* Routes the request, and runs its handlers as far as they do not wait. True if that was all. */
bool wf_request_start(wf_request *request);

/* Runs the rest. It fails only if it is cancelled, or there is no memory to make it. */
WF_MUST_USE wf_op wf_request_finish(wf_request *request);

/* In place of both, for a request that no handler may see: answers it with `status`. */
void wf_request_turn_away(wf_request *request, int status, const char *reason);

/* Runs the end hooks, and closes the request's streams. The arena is the engine's to release. */
void wf_request_release(wf_request *request);

/* wf_refuse(), with a `failure` of the caller's choice. `message` is copied. */
wf_status wf_request_refuse(wf_request *request, wf_status failure, int status,
                            const char *message);

static inline bool wf_reply_wants_default(const wf_request *request, wf_default_header header) {
    return !(request->reply.overridden & header);
}

/* ---- Between the files of the server ---- */

/* Makes the request fail with `failure` and its current message, whatever its handlers do next.
 * Returns `failure`. */
wf_status wf_request_fail(wf_request *request, wf_status failure);
wf_status wf_request_out_of_memory(wf_request *request);

/* What `format` gives, in the arena; its data is NULL if the request has failed for want of it. */
wf_bytes wf_request_vformat(wf_request *request, const char *format, va_list arguments)
    __attribute__((format(WF_PRINTF_DIALECT, 2, 0)));

void wf_run_head_hooks(wf_request *request);
void wf_run_end_hooks(wf_request *request);

/* Reads what has arrived of the body; WF_WOULD_BLOCK until it is whole. */
wf_status wf_gather_body(wf_request *request);

/* Checks that a reply may begin, and settles its head. */
wf_status wf_reply_begin(wf_request *request, int status, int64_t length);

/* Sends the head alone; a reply without a body is then complete. */
wf_status wf_reply_send_head(wf_request *request);

/* Sends a piece of the body through the filters. */
wf_status wf_reply_send(wf_request *request, wf_bytes data, bool last);

/* The same by reference, for a reply that is being sent, has no filter, and whose engine can. It
 * takes over `buffer`. */
wf_status wf_reply_send_buffer(wf_request *request, wf_buffer *buffer);

/* Takes the outcome of a wait for room, and gives it back. A failure there is the client's, and so
 * is not logged. */
static inline wf_status wf_reply_note_room(wf_request *request, wf_status outcome) {
    request->reply.peer_is_gone = outcome != WF_OK && outcome != WF_NO_MEMORY;
    return outcome;
}

/* Replies with the status's phrase as text, and `detail` unless it is NULL. */
wf_status wf_reply_with_reason(wf_request *request, int status, const char *detail);

/* For a reply with a pipe: starts the child of `request->task` that empties it; tells it that the
 * handlers have ended; and frees it. */
void wf_reply_pipe_start(wf_request *request);
void wf_reply_pipe_end(wf_request *request, bool succeeded);
void wf_reply_pipe_release(wf_request *request);

#endif
