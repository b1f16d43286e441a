/* The reads that lend bytes: whatever has come, a line, a delimited record, or an exact length.
 *
 * Bytes stay in the input queue until a read commits, so one that loses or fails takes none. */
#include "stream/input.h"
#include "stream/lease.h"
#include "stream/loan.h"

/* Keeps the queue's size, with any overshoot, well within its 32 bits. */
#define RECORD_MAX_BYTES ((size_t)1 << 30)

typedef struct reading {
    wf_stream_wait wait;
    wf_bytes *result;
    size_t size; /* the exact size, or the limit */
} reading;

/* How far the search for a delimiter has come, so that a trickle is not searched over again. */
typedef struct search_cursor {
    const wf_buffer *buffer; /* NULL before the first byte */
    size_t offset;           /* in that buffer */
    size_t position;         /* in the queue */
    uint32_t input_version;
} search_cursor;

typedef struct searching {
    reading reading;
    search_cursor cursor;
    bool is_line;
    size_t delimiter_size;
    char delimiter[];
} searching;

/* A record's buffer serves for the next too, unless it is larger than this. */
enum {
    REUSED_BUFFER_BYTES = 4096
};

/* ---- Lending. Every outcome but a refusal ends the running task's last loan ---- */

static wf_status refuse(const reading *read, const wf_stream_state *stream) {
    return stream ? wf_stream_refuse(stream, WF_STREAM_READ, WF_BUSY)
                  : wf_stream_wait_fail(&read->wait, WF_STREAM_READ);
}

static inline wf_read_loan *open_loan(wf_stream_state *stream) {
    wf_read_loan *loan = wf_read_loan_find(stream);
    return loan ? loan : wf_read_loan_make(stream);
}

static inline bool can_serve_again(const wf_buffer *buffer, size_t size) {
    size_t capacity = (size_t)(buffer->end - buffer->data);
    return size <= capacity && capacity <= REUSED_BUFFER_BYTES;
}

/* Gives the loan an empty buffer for `size` bytes, or NULL. */
static inline wf_buffer *renew_buffer(wf_read_loan *loan, size_t size) {
    wf_buffer *last = loan->buffer;
    if (last && can_serve_again(last, size)) {
        last->size = 0;
        return last;
    }

    wf_read_loan_end(loan);
    return loan->buffer = wf_buffer_make(size);
}

/* Takes `size` bytes and the `ending_size` after them. Lends the first, followed by a zero. */
static WF_ALWAYS_INLINE wf_status lend_copy(const reading *read, wf_stream_state *stream,
                                            size_t size, size_t ending_size) {
    wf_read_loan *loan = open_loan(stream);
    wf_buffer *record = loan ? renew_buffer(loan, size + ending_size + 1) : NULL;
    if (WF_UNLIKELY(!record)) return wf_stream_refuse(stream, WF_STREAM_READ, WF_NO_MEMORY);

    *read->result = (wf_bytes){record->data, size};
    wf_input_take(stream, size + ending_size, record);
    record->data[size] = '\0';
    return WF_OK;
}

/* The same without a copy, for the stream's tenant. The zero takes the place of the ending. */
static inline wf_status lend_in_place(const reading *read, wf_stream_state *stream, size_t size,
                                      size_t ending_size) {
    char *record = wf_input_first(stream)->data;

    *read->result = (wf_bytes){record, size};
    wf_input_take_few(stream, size + ending_size, NULL);
    record[size] = '\0';
    return WF_OK;
}

/* Makes the running task's loan the tenant, unless another's is. */
static bool move_in(wf_stream_state *stream) {
    wf_read_loan *loan = wf_read_loan_find(stream);
    wf_read_loan_end(loan);
    if (!loan || stream->ties->tenant) return false;

    stream->ties->tenant = loan;
    return true;
}

/* A buffer's last record is copied, so that a task which goes on to wait keeps no large buffer. */
static wf_status lend_record(const reading *read, wf_stream_state *stream, size_t size,
                             size_t ending_size) {
    bool leaves_some = size + ending_size < wf_input_first(stream)->size;
    if (leaves_some && move_in(stream)) return lend_in_place(read, stream, size, ending_size);

    return lend_copy(read, stream, size, ending_size);
}

/* The outcome when the queue does not hold what is wanted. */
static wf_status fall_short(const reading *read, wf_stream_state *stream) {
    wf_read_loan_end(wf_read_loan_find(stream));

    if (stream->input_failed) return wf_stream_report(stream, WF_STREAM_READ);
    if (!stream->input_ended) return WF_PENDING;
    if (stream->input) {
        return wf_fail(WF_TRUNCATED, WF_STREAM_READ " %s: it ended %zu bytes into a record",
                       stream->transport->name, (size_t)stream->input_size);
    }

    *read->result = (wf_bytes){NULL, 0};
    return WF_OK;
}

static wf_status commit_some(void *state) {
    const reading *read = state;
    wf_stream_state *stream = wf_stream_state_of(read->wait.stream);
    if (WF_UNLIKELY(!stream || stream->reader)) return refuse(read, stream);

    /* Before the fill, which can then use the same buffer. */
    wf_read_loan_end(wf_read_loan_find(stream));
    if (!stream->input && !wf_input_fill(stream)) return fall_short(read, stream);
    if (WF_UNLIKELY(wf_read_loan_tenant(stream)))
        return lend_copy(read, stream, wf_input_first(stream)->size, 0);

    wf_read_loan *loan = open_loan(stream);
    if (WF_UNLIKELY(!loan)) return wf_stream_refuse(stream, WF_STREAM_READ, WF_NO_MEMORY);

    loan->buffer = wf_input_pop(stream);
    *read->result = (wf_bytes){loan->buffer->data, loan->buffer->size};
    return WF_OK;
}

static wf_status commit_exactly(void *state) {
    const reading *read = state;
    wf_stream_state *stream = wf_stream_state_of(read->wait.stream);
    if (WF_UNLIKELY(!stream || stream->reader)) return refuse(read, stream);

    while (stream->input_size < read->size) {
        if (!wf_input_fill(stream)) return fall_short(read, stream);
    }
    return lend_copy(read, stream, read->size, 0);
}

/* ---- Searching for a delimiter ---- */

/* Whether the queue, which has enough bytes from the cursor on, has the delimiter there. */
static bool is_at_delimiter(const searching *search) {
    const wf_buffer *buffer = search->cursor.buffer;
    size_t offset = search->cursor.offset;

    for (size_t i = 0; i < search->delimiter_size; i++, offset++) {
        if (offset == buffer->size) {
            buffer = buffer->next;
            offset = 0;
        }
        if (buffer->data[offset] != search->delimiter[i]) return false;
    }
    return true;
}

static void move(search_cursor *cursor, size_t distance) {
    cursor->offset += distance;
    cursor->position += distance;
}

/* Moves the cursor to the first delimiter, or else past every byte that cannot begin one. */
static bool find_delimiter(searching *search, const wf_stream_state *stream) {
    search_cursor *at = &search->cursor;
    if (!at->buffer || at->input_version != stream->input_version) {
        *at = (search_cursor){.buffer = wf_input_first(stream),
                              .input_version = stream->input_version};
    }

    while (at->buffer && at->position < stream->input_size) {
        if (at->offset == at->buffer->size) {
            at->buffer = at->buffer->next;
            at->offset = 0;
        }

        const char *start = at->buffer->data + at->offset;
        size_t left = at->buffer->size - at->offset;
        const char *candidate = memchr(start, search->delimiter[0], left);
        move(at, candidate ? (size_t)(candidate - start) : left);
        if (!candidate) continue;

        if (stream->input_size - at->position < search->delimiter_size) return false;
        if (is_at_delimiter(search)) return true;
        move(at, 1);
    }
    return false;
}

static char byte_at(const wf_stream_state *stream, size_t position) {
    const wf_buffer *buffer = wf_input_first(stream);

    for (; position >= buffer->size; buffer = buffer->next)
        position -= buffer->size;
    return buffer->data[position];
}

/* The size of a record that ends at the cursor: a line's CR belongs to its ending. */
static size_t record_size(const searching *search, const wf_stream_state *stream) {
    size_t size = search->cursor.position;
    bool has_return = search->is_line && size > 0 && byte_at(stream, size - 1) == '\r';
    return size - has_return;
}

static wf_status refuse_as_too_long(const searching *search, wf_stream_state *stream) {
    wf_read_loan_end(wf_read_loan_find(stream));

    return wf_fail(WF_TOO_LARGE, WF_STREAM_READ " %s: a %s is longer than %zu bytes",
                   stream->transport->name, search->is_line ? "line" : "record",
                   search->reading.size);
}

static WF_NOINLINE wf_status search_queue(searching *search, wf_stream_state *stream) {
    const reading *read = &search->reading;

    bool found;
    do {
        found = find_delimiter(search, stream);
        if (search->cursor.position > read->size && record_size(search, stream) > read->size)
            return refuse_as_too_long(search, stream);
    } while (!found && wf_input_fill(stream));

    bool is_last_line = search->is_line && stream->input_ended && stream->input;
    if (!found && !is_last_line) return fall_short(read, stream);

    size_t size = record_size(search, stream);
    size_t end = search->cursor.position + (found ? search->delimiter_size : 0);
    return lend_record(read, stream, size, end - size);
}

/* Most records end with one byte, and follow the one before in the oldest buffer. Those need no
 * cursor, and their reader is the tenant already. */
static WF_ALWAYS_INLINE wf_status commit_search(searching *search, bool is_line) {
    const reading *read = &search->reading;
    wf_stream_state *stream = wf_stream_state_of(read->wait.stream);
    if (WF_UNLIKELY(!stream || stream->reader)) return refuse(read, stream);

    const wf_read_loan *tenant = wf_read_loan_tenant(stream);
    if (!tenant || tenant->borrower != wf_this_worker->task) return search_queue(search, stream);
    if (!is_line && search->delimiter_size > 1) return search_queue(search, stream);

    const wf_buffer *first = stream->input->next;
    const char *start = first->data;
    const char *end = memchr(start, is_line ? '\n' : search->delimiter[0], first->size - 1);
    if (!end || (size_t)(end - start) > read->size) return search_queue(search, stream);

    size_t size = (size_t)(end - start);
    if (is_line && size > 0 && end[-1] == '\r') return lend_in_place(read, stream, size - 1, 2);
    return lend_in_place(read, stream, size, 1);
}

static wf_status commit_line(void *state) {
    return commit_search(state, true);
}

static wf_status commit_until(void *state) {
    return commit_search(state, false);
}

/* ---- Making the operations ---- */

#define READ_KIND(name_, commit_)                                                          \
    {                                                                                      \
        .name = (name_), .external = true, .commit = (commit_), .arm = wf_read_lease_take, \
        .withdraw = wf_read_lease_return                                                   \
    }

static const wf_op_kind some_kind = READ_KIND("read", commit_some);
static const wf_op_kind exactly_kind = READ_KIND("read exactly", commit_exactly);
static const wf_op_kind line_kind = READ_KIND("read line", commit_line);
static const wf_op_kind until_kind = READ_KIND("read until", commit_until);

static inline wf_op make_reading(const wf_op_kind *kind, wf_stream stream, size_t size,
                                 wf_bytes *result) {
    wf_check_output(result);

    wf_op op;
    reading *read = wf_stream_wait_make(kind, sizeof *read, stream, &op);
    if (!read) return op;

    read->result = result;
    read->size = size;
    return op;
}

static inline wf_op make_search(const wf_op_kind *kind, wf_stream stream, wf_bytes delimiter,
                                size_t limit, wf_bytes *result) {
    wf_check_output(result);

    wf_op op;
    searching *search = wf_stream_wait_make(kind, sizeof *search + delimiter.size, stream, &op);
    if (!search) return op;

    search->reading.result = result;
    search->reading.size = limit < RECORD_MAX_BYTES ? limit : RECORD_MAX_BYTES;
    search->cursor.buffer = NULL;
    search->is_line = kind == &line_kind;
    search->delimiter_size = delimiter.size;
    memcpy(search->delimiter, delimiter.data, delimiter.size);
    return op;
}

wf_op wf_read(wf_stream stream, wf_bytes *data) {
    return make_reading(&some_kind, stream, 0, data);
}

wf_op wf_read_exactly(wf_stream stream, size_t size, wf_bytes *data) {
    if (size > RECORD_MAX_BYTES) {
        return wf_always(wf_fail(WF_TOO_LARGE, "read exactly %zu bytes: the most is 1 GiB", size));
    }
    return make_reading(&exactly_kind, stream, size, data);
}

wf_op wf_read_line(wf_stream stream, size_t limit, wf_bytes *line) {
    return make_search(&line_kind, stream, wf_string("\n"), limit, line);
}

wf_op wf_read_until(wf_stream stream, wf_bytes delimiter, size_t limit, wf_bytes *record) {
    if (delimiter.size == 0) {
        return wf_always(wf_fail(WF_INVALID, "read until a delimiter: it is empty"));
    }
    return make_search(&until_kind, stream, delimiter, limit, record);
}
