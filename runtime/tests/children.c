/* Talking to child processes in tests. */
#include "children.h"

#define PASSED_FILE "passed"
#define PASSED_BYTES 1000000

const wf_process_options all_piped = {
    .input = WF_REDIRECT_PIPE, .output = WF_REDIRECT_PIPE, .errors = WF_REDIRECT_PIPE};

WF_TASK(compare_line, {
    wf_stream stream;
    const char *text;
    wf_bytes line;
}) {
    WF_TRY(wf_read_line(self->stream, 1000, &self->line));
    EXPECT_BYTES(self->line, self->text);
}
WF_END;

wf_op expect_line(wf_stream stream, const char *text) {
    return wf_call(compare_line, .stream = stream, .text = text);
}

void make_file_to_pass(void) {
    make_numbered_file(PASSED_FILE, PASSED_BYTES, false);
}

WF_TASK(feed, {
    wf_stream input;
    wf_file file;
}) {
    WF_TRY(wf_file_open(PASSED_FILE, WF_FILE_READ, &self->file));
    WF_TRY(wf_send_file(self->input, self->file, 0, PASSED_BYTES));
    WF_TRY(wf_half_close(self->input));
}
WF_END;

wf_op pass_through(wf_process child) {
    return wf_all(wf_call(feed, .input = child.input), read_numbered(child.output, PASSED_BYTES));
}
