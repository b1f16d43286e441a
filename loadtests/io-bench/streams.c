/* Trials of streams. Both ends are in this process, connected through the address SUBJECT.
 *
 *     bulk        writes of SIZE bytes; counts bytes
 *     copy        the same through a relay
 *     queue       SIZE pieces of 1 KiB are queued by reference, and then flushed; counts bytes
 *     lines       writes of SIZE bytes are read as short lines; counts those
 *     records     the same, each as a length and then that many bytes
 *     long-line   lines of SIZE bytes, which arrive in pieces; counts bytes */
#include <stdlib.h>

#include "trial.h"

enum {
    SHORTEST_LINE = 16,
    LINE_SPREAD = 90,
    QUEUED_PIECE_BYTES = 1024,
    LONG_LINE_PIECE_BYTES = 60000
};

wf_status make_lines(size_t size, wf_bytes *lines) {
    char *text = malloc(size + SHORTEST_LINE + LINE_SPREAD);
    if (!text) return WF_NO_MEMORY;

    size_t used = 0;
    for (size_t index = 0; used < size; index++) {
        size_t length = SHORTEST_LINE + index * index % 997 % LINE_SPREAD;
        memset(text + used, 'x', length);
        text[used] = (char)(length - 1);
        used += length;
        text[used - 1] = '\n';
    }

    *lines = (wf_bytes){text, used};
    return wf_own(text, free, NULL);
}

/* ---- Readers ---- */

WF_TASK(read_bytes, {
    trial_state *trial;
    wf_stream stream;
    wf_bytes data;
}) {
    do {
        WF_TRY(wf_read(self->stream, &self->data));
        self->trial->count += self->data.size;
        self->trial->bytes_read += self->data.size;
    } while (self->data.size > 0);
}
WF_END;

WF_TASK(read_lines, {
    trial_state *trial;
    wf_stream stream;
    wf_bytes line;
}) {
    for (;; self->trial->count++) {
        WF_TRY(wf_read_line(self->stream, SIZE_MAX, &self->line));
        if (!self->line.data) break;
        self->trial->bytes_read += self->line.size + 1;
    }
}
WF_END;

WF_TASK(read_records, {
    trial_state *trial;
    wf_stream stream;
    wf_bytes data;
}) {
    for (;; self->trial->count++) {
        WF_TRY(wf_read_exactly(self->stream, 1, &self->data));
        if (!self->data.data) break;

        WF_TRY(wf_read_exactly(self->stream, (size_t)self->data.data[0], &self->data));
        self->trial->bytes_read += 1 + self->data.size;
    }
}
WF_END;

wf_op count_bytes(trial_state *trial, wf_stream stream) {
    return wf_call(read_bytes, .trial = trial, .stream = stream);
}

wf_op count_lines(trial_state *trial, wf_stream stream) {
    return wf_call(read_lines, .trial = trial, .stream = stream);
}

static wf_op count_records(trial_state *trial, wf_stream stream) {
    return wf_call(read_records, .trial = trial, .stream = stream);
}

/* ---- Writers ---- */

typedef struct sender {
    trial_state *trial;
    wf_stream stream;
    wf_bytes lines;
    uint64_t bytes_sent;
} sender;

static wf_op write_block(sender *self) {
    self->bytes_sent += self->lines.size;
    return wf_write(self->stream, self->lines);
}

static wf_op queue_pieces(sender *self) {
    static const char zeros[QUEUED_PIECE_BYTES];
    wf_bytes piece = {zeros, sizeof zeros};

    for (size_t count = 0; count < self->trial->size; count++) {
        wf_status status = wf_stream_put_borrowed(self->stream, piece, NULL, NULL);
        if (status != WF_OK) return wf_always(status);
        self->bytes_sent += piece.size;
    }
    return wf_flush(self->stream);
}

WF_TASK(long_line, {
    sender *sender;
    size_t written;
    char piece[LONG_LINE_PIECE_BYTES];
}) {
    memset(self->piece, 'x', sizeof self->piece);
    for (; self->written < self->sender->trial->size; self->written += sizeof self->piece)
        WF_TRY(wf_write(self->sender->stream, (wf_bytes){self->piece, sizeof self->piece}));

    WF_TRY(wf_write(self->sender->stream, wf_string("\n")));
    self->sender->bytes_sent += self->written + 1;
}
WF_END;

static wf_op write_long_line(sender *self) {
    return wf_call(long_line, .sender = self);
}

/* ---- Joining them ---- */

typedef wf_op writer(sender *self);
typedef wf_op reader(trial_state *trial, wf_stream stream);

WF_TASK(keep_writing, {
    sender *sender;
    writer *write;
}) {
    while (goes_on(self->sender->trial))
        WF_TRY(self->write(self->sender));
    WF_RETURN(wf_half_close(self->sender->stream));
}
WF_END;

WF_TASK(relay, { wf_stream from, to; }) {
    WF_TRY(wf_copy(self->from, self->to, WF_NO_LIMIT, NULL));
    WF_RETURN(wf_half_close(self->to));
}
WF_END;

WF_TASK(transfer, {
    sender sender;
    writer *write;
    reader *read;
    bool is_relayed;
    wf_listener listener;
    wf_address address;
    wf_stream received, onward;
}) {
    WF_TRY(make_lines(self->sender.trial->size, &self->sender.lines));
    WF_TRY(wf_listen(self->sender.trial->subject, NULL, &self->listener));
    WF_TRY(wf_listener_address(self->listener, &self->address));
    WF_TRY(wf_connect_to(&self->address, NULL, &self->sender.stream));
    WF_TRY(wf_accept(self->listener, &self->received));

    if (self->is_relayed) {
        WF_TRY(wf_connect_to(&self->address, NULL, &self->onward));
        wf_spawn(relay, .from = self->received, .to = self->onward);
        WF_TRY(wf_accept(self->listener, &self->received));
    }

    WF_TRY(wf_all(wf_call(keep_writing, .sender = &self->sender, .write = self->write),
                  self->read(self->sender.trial, self->received)));
    WF_RETURN(expect(self->sender.trial->bytes_read, self->sender.bytes_sent));
}
WF_END;

static wf_op between(writer *write, reader *read, trial_state *trial) {
    return wf_call(transfer, .sender.trial = trial, .write = write, .read = read);
}

static wf_op run_bulk(trial_state *trial) {
    return between(write_block, count_bytes, trial);
}

static wf_op run_copy(trial_state *trial) {
    return wf_call(transfer, .sender.trial = trial, .write = write_block, .read = count_bytes,
                   .is_relayed = true);
}

static wf_op run_queue(trial_state *trial) {
    return between(queue_pieces, count_bytes, trial);
}

static wf_op run_lines(trial_state *trial) {
    return between(write_block, count_lines, trial);
}

static wf_op run_records(trial_state *trial) {
    return between(write_block, count_records, trial);
}

WF_TASK(weigh_lines, {
    trial_state *trial;
    wf_stream stream;
}) {
    WF_TRY(count_lines(self->trial, self->stream));
    self->trial->count = self->trial->bytes_read;
}
WF_END;

static wf_op count_bytes_of_lines(trial_state *trial, wf_stream stream) {
    return wf_call(weigh_lines, .trial = trial, .stream = stream);
}

static wf_op run_long_line(trial_state *trial) {
    return between(write_long_line, count_bytes_of_lines, trial);
}

const trial_kind stream_trials[] = {
    {"bulk", run_bulk},
    {"copy", run_copy},
    {"queue", run_queue},
    {"lines", run_lines},
    {"records", run_records},
    {"long-line", run_long_line},
    {0},
};
