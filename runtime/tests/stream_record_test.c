/* Reading lines, delimited records and exact lengths. */
#include "stream/state.h"
#include "streams.h"

/* A transport that gives its text a few bytes at a time, each time in a buffer that is full, so
 * that records straddle buffers. */
typedef struct source {
    wf_bytes text;
    size_t step;
    bool stays_open;
} source;

static void fill(void *state) {
    source *self = state;
    size_t size = self->text.size < self->step ? self->text.size : self->step;
    if (size == 0) {
        if (!self->stays_open) wf_transport_end(self);
        return;
    }

    wf_buffer *buffer = wf_buffer_make(size);
    buffer->data = memcpy(buffer->end - size, self->text.data, size);
    buffer->size = size;
    self->text = (wf_bytes){self->text.data + size, self->text.size - size};
    wf_transport_deliver(self, buffer);
}

static const wf_transport source_transport = {.name = "source", .fill = fill};

/* Every test runs with each step. */
static size_t step;

static source *open_source(const char *text, wf_stream *stream) {
    source *made = wf_stream_make(&source_transport, sizeof *made, stream);
    *made = (source){.text = wf_string(text), .step = step};
    return made;
}

#define EXPECT_RECORD(text, ...)                      \
    do {                                              \
        WF_TRY(__VA_ARGS__);                          \
        EXPECT_BYTES(self->data, text);               \
        EXPECT(strcmp(self->data.data, (text)) == 0); \
    } while (0)

WF_TASK(lines_end_in_lf_or_crlf_or_the_end, {
    wf_stream stream;
    wf_bytes data;
}) {
    open_source("one\r\ntwo\n\r\n\nin\rside\r\r\nlast", &self->stream);

    EXPECT_RECORD("one", wf_read_line(self->stream, 99, &self->data));
    EXPECT_RECORD("two", wf_read_line(self->stream, 99, &self->data));
    EXPECT_RECORD("", wf_read_line(self->stream, 99, &self->data));
    EXPECT_RECORD("", wf_read_line(self->stream, 99, &self->data));
    EXPECT_RECORD("in\rside\r", wf_read_line(self->stream, 99, &self->data));
    EXPECT_RECORD("last", wf_read_line(self->stream, SIZE_MAX, &self->data));

    WF_TRY(wf_read_line(self->stream, 99, &self->data));
    EXPECT(self->data.data == NULL);
}
WF_END;

WF_TASK(a_limit_counts_no_ending_and_takes_no_bytes, {
    wf_stream stream;
    wf_bytes data;
}) {
    open_source("1234\r\n12345\n123456", &self->stream)->stays_open = true;

    EXPECT_RECORD("1234", wf_read_line(self->stream, 4, &self->data));
    EXPECT_RESULT(WF_TOO_LARGE, wf_read_line(self->stream, 4, &self->data));
    EXPECT_CONTAINS(wf_message(WF_TOO_LARGE), "read from source: a line is longer than 4 bytes");
    EXPECT_RECORD("12345", wf_read_line(self->stream, 5, &self->data));
    EXPECT_RESULT(WF_TOO_LARGE, wf_read_line(self->stream, 5, &self->data));
}
WF_END;

WF_TASK(a_delimiter_is_found_after_a_false_start, {
    wf_stream stream;
    wf_bytes data;
}) {
    open_source("xaaabaabab aaabcutaa", &self->stream);

    EXPECT_RECORD("xa", wf_read_until(self->stream, wf_string("aab"), 2, &self->data));
    EXPECT_RECORD("", wf_read_until(self->stream, wf_string("aab"), 0, &self->data));
    EXPECT_RESULT(WF_TOO_LARGE, wf_read_until(self->stream, wf_string("aab"), 3, &self->data));
    EXPECT_RECORD("ab a", wf_read_until(self->stream, wf_string("aab"), 4, &self->data));
    EXPECT_RESULT(WF_TRUNCATED, wf_read_until(self->stream, wf_string("aab"), 9, &self->data));
    EXPECT_RESULT(WF_INVALID, wf_read_until(self->stream, wf_string(""), 9, &self->data));
    EXPECT_RECORD("cutaa", wf_read_exactly(self->stream, 5, &self->data));
}
WF_END;

WF_TASK(an_exact_read_tells_an_end_from_a_cut, {
    wf_stream stream;
    wf_bytes data;
}) {
    open_source("abcdefg", &self->stream);

    EXPECT_RECORD("", wf_read_exactly(self->stream, 0, &self->data));
    EXPECT_RECORD("abcd", wf_read_exactly(self->stream, 4, &self->data));
    EXPECT_RESULT(WF_TRUNCATED, wf_read_exactly(self->stream, 4, &self->data));
    EXPECT_CONTAINS(wf_message(WF_TRUNCATED), "3 bytes into a record");
    EXPECT_RESULT(WF_TOO_LARGE, wf_read_exactly(self->stream, SIZE_MAX, &self->data));
    EXPECT_RECORD("efg", wf_read_exactly(self->stream, 3, &self->data));

    WF_TRY(wf_read_exactly(self->stream, 1, &self->data));
    EXPECT(self->data.data == NULL);
    EXPECT_RESULT(WF_CLOSED, wf_write(self->stream, wf_string("no drain")));
}
WF_END;

WF_TASK(a_line_that_lost_a_race_follows_what_was_read_since, {
    wf_stream stream;
    wf_bytes data;
    source *source;
    wf_op line;
    int winner;
}) {
    self->source = open_source("half a li", &self->stream);
    self->source->stays_open = true;
    self->line = wf_read_line(self->stream, 99, &self->data);
    WF_TRY(wf_first(&self->winner, self->line, wf_sleep(1)));
    EXPECT_EQUAL(self->winner, 1);

    EXPECT_RECORD("half a ", wf_read_exactly(self->stream, 7, &self->data));
    self->source->text = wf_string("ne\n");
    EXPECT_RECORD("line", self->line);
}
WF_END;

WF_TASK(a_trickle_shares_buffers, {
    wf_stream stream;
    void *source;
    size_t buffers;
}) {
    self->source = open_source("", &self->stream);
    for (int i = 0; i < 5000; i++)
        wf_transport_deliver_copy(self->source, wf_string("x"));

    const wf_buffer *last = wf_stream_state_of(self->stream)->input;
    for (const wf_buffer *buffer = last->next; buffer != last; buffer = buffer->next)
        self->buffers++;
    EXPECT(self->buffers < 10);
}
WF_END;

TASK_TEST(lines_end_in_lf_or_crlf_or_the_end, 0)
TASK_TEST(a_limit_counts_no_ending_and_takes_no_bytes, 0)
TASK_TEST(a_delimiter_is_found_after_a_false_start, 0)
TASK_TEST(an_exact_read_tells_an_end_from_a_cut, 0)
TASK_TEST(a_line_that_lost_a_race_follows_what_was_read_since, 0)
TASK_TEST(a_trickle_shares_buffers, 0)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_lines_end_in_lf_or_crlf_or_the_end),
        cmocka_unit_test(test_a_limit_counts_no_ending_and_takes_no_bytes),
        cmocka_unit_test(test_a_delimiter_is_found_after_a_false_start),
        cmocka_unit_test(test_an_exact_read_tells_an_end_from_a_cut),
        cmocka_unit_test(test_a_line_that_lost_a_race_follows_what_was_read_since),
        cmocka_unit_test(test_a_trickle_shares_buffers),
    };
    const size_t steps[] = {1, 2, 3, 100};

    int failures = 0;
    for (size_t i = 0; i < WF_COUNT_OF(steps); i++) {
        step = steps[i];
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    return failures;
}
