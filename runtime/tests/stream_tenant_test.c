/* Lines that are lent where they arrived, while other things happen to their buffer. */
#include "stream/loan.h"
#include "streams.h"

enum {
    /* Enough that the buffer would be handed on whole. */
    TAIL_BYTES = 12000
};

typedef struct scene {
    wf_stream stream, sink, far;
    void *source;
    wf_bytes line, data;
} scene;

/* Three lines and then numbered bytes, all in one buffer. */
static void set_scene(scene *on) {
    static const wf_transport transport = {.name = "source"};
    on->source = wf_stream_make(&transport, 0, &on->stream);

    wf_buffer *buffer = wf_buffer_make(WF_BUFFER_RECEIVE_CAPACITY);
    wf_bytes lines = wf_string("first\nmine\r\ntheirs\n");
    wf_buffer_append(buffer, lines.data, lines.size);
    wf_buffer_append(buffer, numbered_bytes(0, TAIL_BYTES).data, TAIL_BYTES);
    wf_transport_deliver(on->source, buffer);
    wf_transport_end(on->source);
}

#define BECOME_TENANT(on)                                \
    set_scene(on);                                       \
    WF_TRY(wf_read_line((on)->stream, 99, &(on)->line)); \
    WF_TRY(wf_read_line((on)->stream, 99, &(on)->line)); \
    EXPECT(wf_read_loan_tenant(wf_stream_state_of((on)->stream)) != NULL)

/* If the line's buffer was freed, this is the one that comes next. */
static void expect_line_intact(const scene *on) {
    wf_buffer *next = wf_buffer_make(WF_BUFFER_RECEIVE_CAPACITY);
    memset(next->data, '?', WF_BUFFER_RECEIVE_CAPACITY);
    wf_buffer_free(next);

    EXPECT(strcmp(on->line.data, "mine") == 0);
}

WF_TASK(read_the_rest, { scene *on; }) {
    WF_TRY(wf_read_line(self->on->stream, 99, &self->on->data));
    EXPECT_BYTES(self->on->data, "theirs");
    WF_TRY(read_numbered(self->on->stream, TAIL_BYTES));
}
WF_END;

WF_TASK(a_line_outlasts_the_reads_of_other_tasks, { scene on; }) {
    BECOME_TENANT(&self->on);
    WF_TRY(wf_call(read_the_rest, &self->on));
    expect_line_intact(&self->on);
}
WF_END;

WF_TASK(a_line_outlasts_a_copy_of_the_rest, { scene on; }) {
    BECOME_TENANT(&self->on);
    wf_stream_consume(self->on.stream, strlen("theirs\n"));

    WF_TRY(wf_stream_pair(&self->on.sink, &self->on.far));
    WF_TRY(wf_copy(self->on.stream, self->on.sink, WF_NO_LIMIT, NULL));
    WF_TRY(wf_half_close(self->on.sink));
    WF_TRY(read_numbered(self->on.far, TAIL_BYTES));
    expect_line_intact(&self->on);
}
WF_END;

WF_TASK(its_buffer_can_be_taken_only_once_the_loan_has_ended, { scene on; }) {
    BECOME_TENANT(&self->on);
    WF_TRY(wf_stream_peek(self->on.stream, &self->on.data));
    EXPECT(wf_stream_take(self->on.stream, self->on.data) == NULL);

    wf_read_release(self->on.stream);
    wf_buffer *taken = wf_stream_take(self->on.stream, self->on.data);
    EXPECT(taken != NULL);
    wf_buffer_free(taken);
}
WF_END;

WF_TASK(close_stream, {
    wf_stream stream;
    bool aborts;
}) {
    if (self->aborts)
        wf_abort(self->stream);
    else
        wf_close(self->stream);
}
WF_END;

WF_TASK(a_line_outlasts_a_close_or_an_abort_by_another_task, {
    scene on;
    int round;
}) {
    for (; self->round < 2; self->round++) {
        BECOME_TENANT(&self->on);
        WF_TRY(wf_call(close_stream, self->on.stream, .aborts = self->round == 1));
        WF_TRY(wf_pause());
        expect_line_intact(&self->on);
    }
}
WF_END;

static wf_op say_goodbye(void *state, wf_stream stream) {
    (void)state, (void)stream;
    return wf_sleep(WF_MILLIS(1));
}

WF_TASK(read_two_lines_and_have_it_closed, { scene *on; }) {
    WF_TRY(wf_read_line(self->on->stream, 99, &self->on->line));
    WF_TRY(wf_read_line(self->on->stream, 99, &self->on->line));
    WF_TRY(wf_call(close_stream, self->on->stream));
    expect_line_intact(self->on);
}
WF_END;

WF_TASK(a_borrower_may_end_while_the_stream_is_still_closing, { scene on; }) {
    static const wf_transport transport = {.name = "slow to close", .finish = say_goodbye};
    self->on.source = wf_stream_make(&transport, 0, &self->on.stream);

    WF_TRY(wf_transport_deliver_copy(self->on.source, wf_string("first\nmine\nunread")));
    WF_TRY(wf_call(read_two_lines_and_have_it_closed, &self->on));
}
WF_END;

WF_TASK(a_tenant_goes_on_with_any_kind_of_read, { scene on; }) {
    BECOME_TENANT(&self->on);
    EXPECT_RESULT(WF_TOO_LARGE, wf_read_line(self->on.stream, 5, &self->on.data));
    WF_TRY(wf_read_until(self->on.stream, wf_string("e"), 99, &self->on.data));
    EXPECT_BYTES(self->on.data, "th");
    WF_TRY(wf_read_until(self->on.stream, wf_string("r"), 99, &self->on.data));
    EXPECT(strcmp(self->on.data.data, "i") == 0);
    WF_TRY(wf_read_exactly(self->on.stream, 2, &self->on.data));
    EXPECT(strcmp(self->on.data.data, "s\n") == 0);

    WF_TRY(wf_read(self->on.stream, &self->on.data));
    EXPECT(self->on.data.size == TAIL_BYTES && is_numbered(self->on.data, 0));
}
WF_END;

WF_TASK(the_last_line_of_a_buffer_does_not_keep_it, { scene on; }) {
    BECOME_TENANT(&self->on);
    WF_TRY(wf_read_until(self->on.stream, numbered_bytes(0, TAIL_BYTES), 99, &self->on.data));
    EXPECT_BYTES(self->on.data, "theirs\n");
    EXPECT(self->on.data.data != self->on.line.data + strlen("mine\r\n"));
}
WF_END;

TASK_TEST(a_line_outlasts_the_reads_of_other_tasks, 0)
TASK_TEST(a_line_outlasts_a_copy_of_the_rest, 0)
TASK_TEST(its_buffer_can_be_taken_only_once_the_loan_has_ended, 0)
TASK_TEST(a_line_outlasts_a_close_or_an_abort_by_another_task, 0)
TASK_TEST(a_borrower_may_end_while_the_stream_is_still_closing, 0)
TASK_TEST(a_tenant_goes_on_with_any_kind_of_read, 0)
TASK_TEST(the_last_line_of_a_buffer_does_not_keep_it, 0)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_line_outlasts_the_reads_of_other_tasks),
        cmocka_unit_test(test_a_line_outlasts_a_copy_of_the_rest),
        cmocka_unit_test(test_its_buffer_can_be_taken_only_once_the_loan_has_ended),
        cmocka_unit_test(test_a_line_outlasts_a_close_or_an_abort_by_another_task),
        cmocka_unit_test(test_a_borrower_may_end_while_the_stream_is_still_closing),
        cmocka_unit_test(test_a_tenant_goes_on_with_any_kind_of_read),
        cmocka_unit_test(test_the_last_line_of_a_buffer_does_not_keep_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
