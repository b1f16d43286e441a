/* read-record line|exactly SIZE: passes a record of that size through a stream, and checks it. */
#include <stdlib.h>

#include <weft/runtime.h>

static char piece[60000];

WF_TASK(write_record, {
    wf_stream stream;
    size_t left, step;
}) {
    for (; self->left > 0; self->left -= self->step) {
        self->step = self->left < sizeof piece ? self->left : sizeof piece;
        WF_TRY(wf_write(self->stream, (wf_bytes){piece, self->step}));
    }
    WF_TRY(wf_write(self->stream, wf_string("\r\n")));
    WF_TRY(wf_never());
}
WF_END;

static bool is_whole(wf_bytes record, size_t size) {
    for (size_t offset = 0; offset < record.size; offset += sizeof piece) {
        size_t rest = record.size - offset;
        if (memcmp(record.data + offset, piece, rest < sizeof piece ? rest : sizeof piece) != 0)
            return false;
    }
    return record.size == size;
}

WF_TASK(pass_record, {
    bool is_line;
    size_t size;
    wf_stream ends[2];
    wf_bytes record;
}) {
    WF_TRY(wf_stream_pair(&self->ends[0], &self->ends[1]));
    WF_TRY(wf_race(NULL, wf_call(write_record, .stream = self->ends[0], .left = self->size),
                   self->is_line ? wf_read_line(self->ends[1], SIZE_MAX, &self->record)
                                 : wf_read_exactly(self->ends[1], self->size, &self->record)));

    if (!is_whole(self->record, self->size)) WF_RETURN(wf_fail(WF_FAILED, "the record differs"));
    wf_abort(self->ends[0]);
}
WF_END;

int main(int count, char **arguments) {
    if (count != 3) return 2;

    for (size_t index = 0; index < sizeof piece; index++)
        piece[index] = (char)('a' + index % 23);

    const wf_config config = {.workers = 1, .long_turn = WF_FOREVER};
    return wf_main(&config, pass_record, .is_line = strcmp(arguments[1], "line") == 0,
                   .size = (size_t)strtoull(arguments[2], NULL, 10));
}
