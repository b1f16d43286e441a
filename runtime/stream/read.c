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

/* What one attempt at a commit works on. */
typedef struct read_attempt {
    wf_stream_state *stream;
    wf_loan *loan;
    wf_bytes *result;
} read_attempt;

/* False, with the reason in `*refusal`, if the stream cannot be read now. */
static bool begin(reading *read, read_attempt *attempt, wf_status *refusal) {
    wf_stream_state *stream = wf_stream_state_of(read->wait.stream);
    *attempt = (read_attempt){.stream = stream, .result = read->result};

    if (!stream || stream->reader) {
        *refusal = stream ? wf_stream_refuse(stream, WF_STREAM_READ, WF_BUSY)
                          : wf_stream_wait_fail(&read->wait, WF_STREAM_READ);
        return false;
    }

    attempt->loan = wf_loan_end(stream);
    return true;
}

static bool open_loan(read_attempt *attempt) {
    if (!attempt->loan) attempt->loan = wf_loan_make(attempt->stream);
    return attempt->loan != NULL;
}

static wf_status lend(read_attempt *attempt, wf_buffer *buffer) {
    attempt->loan->buffer = buffer;
    *attempt->result = (wf_bytes){buffer->data, buffer->size};
    return WF_OK;
}

/* Lends the first `size` bytes, followed by a zero, and drops `skipped` more. */
static wf_status lend_record(read_attempt *attempt, size_t size, size_t skipped) {
    wf_buffer *record = open_loan(attempt) ? wf_buffer_make(size + 1) : NULL;
    if (!record) return wf_stream_refuse(attempt->stream, WF_STREAM_READ, WF_NO_MEMORY);

    wf_input_take(attempt->stream, size, record);
    wf_input_take(attempt->stream, skipped, NULL);
    record->data[size] = '\0';
    return lend(attempt, record);
}

/* The outcome when the queue does not hold what is wanted. */
static wf_status fall_short(read_attempt *attempt) {
    wf_stream_state *stream = attempt->stream;

    if (stream->input_failed) return wf_stream_report(stream, WF_STREAM_READ);
    if (!stream->input_ended) return WF_PENDING;
    if (stream->input) {
        return wf_fail(WF_TRUNCATED, WF_STREAM_READ " %s: it ended %zu bytes into a record",
                       stream->transport->name, (size_t)stream->input_size);
    }

    *attempt->result = (wf_bytes){NULL, 0};
    return WF_OK;
}

static wf_status commit_some(void *state) {
    read_attempt attempt;
    wf_status status;
    if (!begin(state, &attempt, &status)) return status;

    if (!attempt.stream->input && !wf_input_fill(attempt.stream)) return fall_short(&attempt);
    if (!open_loan(&attempt)) return wf_stream_refuse(attempt.stream, WF_STREAM_READ, WF_NO_MEMORY);

    return lend(&attempt, wf_input_pop(attempt.stream));
}

static wf_status commit_exactly(void *state) {
    reading *read = state;
    read_attempt attempt;
    wf_status status;
    if (!begin(read, &attempt, &status)) return status;

    while (attempt.stream->input_size < read->size) {
        if (!wf_input_fill(attempt.stream)) return fall_short(&attempt);
    }
    return lend_record(&attempt, read->size, 0);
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

static wf_status commit_search(void *state) {
    searching *search = state;
    read_attempt attempt;
    wf_status status;
    if (!begin(&search->reading, &attempt, &status)) return status;

    wf_stream_state *stream = attempt.stream;
    size_t limit = search->reading.size;
    bool found;
    do {
        found = find_delimiter(search, stream);
        if (search->cursor.position > limit && record_size(search, stream) > limit) {
            return wf_fail(WF_TOO_LARGE, WF_STREAM_READ " %s: a %s is longer than %zu bytes",
                           stream->transport->name, search->is_line ? "line" : "record", limit);
        }
    } while (!found && wf_input_fill(stream));

    bool is_last_line = search->is_line && stream->input_ended && stream->input;
    if (!found && !is_last_line) return fall_short(&attempt);

    size_t size = record_size(search, stream);
    size_t end = search->cursor.position + (found ? search->delimiter_size : 0);
    return lend_record(&attempt, size, end - size);
}

/* ---- Making the operations ---- */

#define READ_KIND(name_, commit_)                                                          \
    {                                                                                      \
        .name = (name_), .external = true, .commit = (commit_), .arm = wf_read_lease_take, \
        .withdraw = wf_read_lease_return                                                   \
    }

static const wf_op_kind some_kind = READ_KIND("read", commit_some);
static const wf_op_kind exactly_kind = READ_KIND("read exactly", commit_exactly);
static const wf_op_kind line_kind = READ_KIND("read line", commit_search);
static const wf_op_kind until_kind = READ_KIND("read until", commit_search);

static wf_op make_reading(const wf_op_kind *kind, wf_stream stream, size_t size, wf_bytes *result) {
    wf_check_output(result);

    wf_op op;
    reading *read = wf_op_make(kind, sizeof *read, &op);
    if (read) *read = (reading){{stream}, result, size};
    return op;
}

static wf_op make_search(const wf_op_kind *kind, wf_stream stream, wf_bytes delimiter, size_t limit,
                         wf_bytes *result) {
    wf_check_output(result);

    wf_op op;
    searching *search = wf_op_make(kind, sizeof *search + delimiter.size, &op);
    if (!search) return op;

    *search = (searching){
        .reading = {{stream}, result, limit < RECORD_MAX_BYTES ? limit : RECORD_MAX_BYTES},
        .is_line = kind == &line_kind,
        .delimiter_size = delimiter.size,
    };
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
