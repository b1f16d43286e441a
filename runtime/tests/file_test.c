/* Files and directories, on every system. */
#include <weft/runtime.h>

#include "allocation_sweep.h"
#include "scratch.h"

static bool equals(wf_bytes bytes, const char *text) {
    return bytes.size == strlen(text) && memcmp(bytes.data, text, bytes.size + 1) == 0;
}

WF_TASK(expect_file, {
    const char *path, *text;
    wf_contents contents;
}) {
    WF_TRY(wf_read_file(self->path, 100, &self->contents));
    EXPECT(equals(self->contents.bytes, self->text));
}
WF_END;

WF_TASK(write_in_mode, {
    wf_file_mode mode;
    uint64_t offset;
    const char *expected;
    wf_file file;
}) {
    WF_TRY(wf_file_open("file", self->mode, &self->file));
    WF_TRY(wf_file_write(self->file, self->offset, (wf_bytes){(char[]){'x', 'y'}, 2}));
    WF_TRY(wf_file_sync(self->file));
    WF_TRY(wf_call(expect_file, .path = "file", .text = self->expected));
}
WF_END;

WF_TASK(each_mode_writes_where_it_says, {}) {
    WF_TRY(wf_call(write_in_mode, .mode = WF_FILE_WRITE_NEW, .expected = "xy"));
    WF_TRY(wf_call(write_in_mode, .mode = WF_FILE_APPEND, .expected = "xyxy"));
    WF_TRY(wf_call(write_in_mode, .mode = WF_FILE_UPDATE, .offset = 1, .expected = "xxyy"));
    WF_TRY(wf_call(write_in_mode, .mode = WF_FILE_WRITE, .expected = "xy"));

    EXPECT_RESULT(WF_EXISTS, wf_call(write_in_mode, .mode = WF_FILE_WRITE_NEW));
    EXPECT_RESULT(WF_INVALID, wf_call(write_in_mode, .mode = WF_FILE_READ));
    EXPECT_CONTAINS(wf_message(WF_INVALID), "write file: it is open only for reading");
    EXPECT_RESULT(WF_INVALID, wf_call(write_in_mode, .mode = WF_FILE_UPDATE, .offset = UINT64_MAX));
    EXPECT_RESULT(WF_INVALID, wf_call(write_in_mode, .mode = (wf_file_mode)7));
}
WF_END;
FILE_TEST(each_mode_writes_where_it_says, 0)

WF_TASK(read_tail, {
    wf_file file;
    char buffer[20000];
    size_t count;
}) {
    WF_TRY(wf_file_read(self->file, 90000, self->buffer, sizeof self->buffer, &self->count));
    EXPECT_EQUAL(self->count, 10000);
    EXPECT(is_numbered((wf_bytes){self->buffer, self->count}, 90000));

    wf_status status = wf_file_read_cached(self->file, 95000, self->buffer, 10, &self->count);
    EXPECT(status == WF_WOULD_BLOCK ||
           (status == WF_OK && is_numbered((wf_bytes){self->buffer, 10}, 95000)));
}
WF_END;

WF_TASK(every_worker_reads_one_cold_file_to_its_end, { wf_file file; }) {
    make_numbered_file("file", 100000, true);
    WF_TRY(wf_file_open("file", WF_FILE_READ, &self->file));
    WF_TRY(wf_on_every_worker(wf_call(read_tail, .file = self->file)));

    wf_close(self->file);
    EXPECT_RESULT(WF_CLOSED, wf_call(read_tail, .file = self->file));
}
WF_END;
FILE_TEST(every_worker_reads_one_cold_file_to_its_end, 4)

WF_TASK(closing_or_cancelling_pulls_no_file_from_under_a_write, {
    wf_file file;
    wf_op write;
}) {
    WF_TRY(wf_file_open("file", WF_FILE_WRITE, &self->file));
    WF_TRY(wf_race(NULL, wf_file_sync(self->file), wf_pause()));

    self->write = wf_start(wf_file_write(self->file, 0, wf_string("kept")));
    wf_close(self->file);
    WF_TRY(self->write);
    WF_TRY(wf_call(expect_file, .path = "file", .text = "kept"));
}
WF_END;
FILE_TEST(closing_or_cancelling_pulls_no_file_from_under_a_write, 0)

WF_TASK(a_listing_is_sorted_and_names_come_and_go, {
    wf_listing listing;
    const char *directory;
}) {
    WF_TRY(wf_make_directory("b"));
    WF_TRY(wf_write_file("b/inner", (wf_bytes){0}));
    WF_TRY(wf_write_file("\xc3\xa9 c", (wf_bytes){0}));
    WF_TRY(wf_write_file("a", (wf_bytes){0}));

    WF_TRY(wf_list_directory(".", &self->listing));
    if (!EXPECT_EQUAL(self->listing.count, 3)) WF_RETURN(WF_FAILED);
    EXPECT(self->listing.items[0].kind == WF_FILE_REGULAR);
    EXPECT(self->listing.items[1].kind == WF_FILE_DIRECTORY);
    EXPECT_CONTAINS(self->listing.items[2].name, "\xc3\xa9 c");

    EXPECT_RESULT(WF_EXISTS, wf_make_directory("b"));
    EXPECT_RESULT(WF_EXISTS, wf_remove("b"));
    WF_TRY(wf_all(wf_remove("b/inner"), wf_remove("a"), wf_remove("\xc3\xa9 c")));
    WF_TRY(wf_remove("b"));

    WF_TRY(wf_working_directory(&self->directory));
    EXPECT_CONTAINS(self->directory, "weft-");
    WF_TRY(wf_list_directory(self->directory, &self->listing));
    EXPECT_EQUAL(self->listing.count, 0);
}
WF_END;
FILE_TEST(a_listing_is_sorted_and_names_come_and_go, 0)

WF_TASK(a_failure_names_the_operation_the_path_and_the_cause, { wf_contents contents; }) {
    EXPECT_RESULT(WF_NOT_FOUND, wf_read_file("absent", 10, &self->contents));
    EXPECT_CONTAINS(wf_message(WF_NOT_FOUND), "read absent: no such file or directory");
    EXPECT_RESULT(WF_NOT_FOUND, wf_rename("absent", "other"));
    EXPECT_CONTAINS(wf_message(WF_NOT_FOUND), "rename absent: to other: no such file");
    EXPECT_RESULT(WF_INVALID, wf_read_file(".", 10, &self->contents));
    EXPECT_RESULT(WF_INVALID, wf_remove(NULL));

    WF_TRY(wf_write_file("file", wf_string("four")));
    WF_TRY(wf_read_file("file", 4, &self->contents));
    EXPECT_RESULT(WF_TOO_LARGE, wf_read_file("file", 3, &self->contents));
}
WF_END;
FILE_TEST(a_failure_names_the_operation_the_path_and_the_cause, 0)

WF_TASK(lines_lose_their_endings_and_byte_order_mark, { wf_lines lines; }) {
    WF_TRY(wf_write_file("file", wf_string("\xef\xbb\xbfone\r\n\ntwo\nlast")));
    WF_TRY(wf_read_file_lines("file", 100, &self->lines));
    if (!EXPECT_EQUAL(self->lines.count, 4)) WF_RETURN(WF_FAILED);
    EXPECT(equals(self->lines.items[0], "one") && equals(self->lines.items[1], ""));
    EXPECT(equals(self->lines.items[2], "two") && equals(self->lines.items[3], "last"));

    WF_TRY(wf_write_file("file", wf_string("")));
    WF_TRY(wf_read_file_lines("file", 100, &self->lines));
    EXPECT_EQUAL(self->lines.count, 0);
}
WF_END;
FILE_TEST(lines_lose_their_endings_and_byte_order_mark, 0)

enum {
    LARGE = 1000000
};

WF_TASK(a_file_goes_through_a_stream_and_over_a_socket, {
    wf_stream input, output, client, server;
    wf_file file;
    wf_bytes data;
}) {
    make_numbered_file("file", LARGE, false);
    WF_TRY(wf_file_open_stream("file", WF_FILE_READ, &self->input));
    WF_TRY(wf_file_open_stream("copy", WF_FILE_WRITE, &self->output));
    WF_TRY(wf_copy(self->input, self->output, WF_NO_LIMIT, NULL));
    WF_TRY(wf_flush(self->output));

    WF_TRY(connect_over_loopback(NULL, &self->client, &self->server));
    WF_TRY(wf_file_open("copy", WF_FILE_READ, &self->file));
    WF_TRY(wf_all(wf_send_file(self->server, self->file, 7, LARGE - 7),
                  wf_read_exactly(self->client, LARGE - 7, &self->data)));
    EXPECT(self->data.size == LARGE - 7 && is_numbered(self->data, 7));
}
WF_END;
FILE_TEST(a_file_goes_through_a_stream_and_over_a_socket, 0)

/* Reading a cold file's start has the system cache some more of it, but not all. */
WF_TASK(a_file_reads_the_same_however_much_is_cached, {
    size_t round;
    wf_file file;
    char start[16];
    size_t count;
    wf_stream stream;
    wf_contents contents;
}) {
    for (; self->round < 6; self->round++) {
        make_numbered_file("file", LARGE, self->round % 3 < 2);
        WF_TRY(wf_file_open("file", WF_FILE_READ, &self->file));
        if (self->round % 3 == 1)
            WF_TRY(wf_file_read(self->file, 0, self->start, sizeof self->start, &self->count));
        wf_close(self->file);

        if (self->round < 3) {
            WF_TRY(wf_read_file("file", LARGE, &self->contents));
            EXPECT(self->contents.bytes.size == LARGE && is_numbered(self->contents.bytes, 0));
        } else {
            WF_TRY(wf_file_open_stream("file", WF_FILE_READ, &self->stream));
            WF_TRY(read_numbered(self->stream, LARGE));
            wf_close(self->stream);
        }
    }
}
WF_END;
FILE_TEST(a_file_reads_the_same_however_much_is_cached, 0)

WF_TASK(note_turn, { bool *has_run; }) {
    *self->has_run = true;
}
WF_END;

WF_TASK(reading_much_from_the_cache_lets_other_tasks_run, {
    wf_contents contents;
    bool has_run;
}) {
    make_numbered_file("file", 768 << 10, false);
    wf_spawn(note_turn, &self->has_run);

    WF_TRY(wf_read_file("file", 1 << 20, &self->contents));
    WF_TRY(wf_read_file("file", 1 << 20, &self->contents));
    EXPECT(self->has_run);
}
WF_END;
FILE_TEST(reading_much_from_the_cache_lets_other_tasks_run, 1)

WF_TASK(use_files, {
    wf_file root, file;
    wf_listing listing;
    wf_lines lines;
}) {
    WF_TRY(wf_call(write_in_mode, .mode = WF_FILE_WRITE, .expected = "xy"));
    WF_TRY(wf_file_open(".", WF_FILE_READ, &self->root));
    WF_TRY(wf_file_open_beneath(self->root, "file", &self->file, NULL));
    WF_TRY(wf_file_list(self->root, &self->listing));
    WF_TRY(wf_read_file_lines("file", 100, &self->lines));
}
WF_END;

static void test_any_allocation_may_fail(void **state) {
    (void)state;
    enter_scratch();
    SWEEP_ALLOCATIONS(0, use_files);
    leave_scratch();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_mode_writes_where_it_says),
        cmocka_unit_test(test_every_worker_reads_one_cold_file_to_its_end),
        cmocka_unit_test(test_closing_or_cancelling_pulls_no_file_from_under_a_write),
        cmocka_unit_test(test_a_listing_is_sorted_and_names_come_and_go),
        cmocka_unit_test(test_a_failure_names_the_operation_the_path_and_the_cause),
        cmocka_unit_test(test_lines_lose_their_endings_and_byte_order_mark),
        cmocka_unit_test(test_a_file_goes_through_a_stream_and_over_a_socket),
        cmocka_unit_test(test_a_file_reads_the_same_however_much_is_cached),
        cmocka_unit_test(test_reading_much_from_the_cache_lets_other_tasks_run),
        cmocka_unit_test(test_any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
