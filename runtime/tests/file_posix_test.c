/* Files as POSIX has them: links, devices, and paths beneath a root. */
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <weft/runtime.h>

#include "beneath.h"

WF_TASK(metadata_tells_apart_files_of_one_size_and_time, {
    wf_file file;
    wf_metadata before, after;
}) {
    WF_TRY(wf_write_file("old", wf_string("v1")));
    WF_TRY(wf_write_file("new", wf_string("v2")));
    EXPECT_EQUAL(utimensat(AT_FDCWD, "old", (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
    EXPECT_EQUAL(utimensat(AT_FDCWD, "new", (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);

    WF_TRY(wf_file_open("old", WF_FILE_READ, &self->file));
    WF_TRY(wf_rename("new", "old"));
    WF_TRY(
        wf_all(wf_file_metadata(self->file, &self->before), wf_path_metadata("old", &self->after)));

    EXPECT(self->after.kind == WF_FILE_REGULAR && self->after.size == 2);
    EXPECT_EQUAL(self->after.modified, WF_SECONDS(1));
    EXPECT(self->after.changed > WF_SECONDS(1) && self->after.inode != self->before.inode);

    /* The blocking pool gives these, and the short cut for a cached file must agree. */
    struct stat facts;
    EXPECT_EQUAL(stat("old", &facts), 0);
    EXPECT(self->after.device == (uint64_t)facts.st_dev && self->after.inode == facts.st_ino);
    EXPECT_EQUAL(self->after.changed / WF_SECONDS(1), facts.st_ctime);
}
WF_END;
FILE_TEST(metadata_tells_apart_files_of_one_size_and_time, 0)

WF_TASK(a_link_is_listed_and_removed_as_itself, { wf_listing listing; }) {
    WF_TRY(wf_make_directory("b"));
    EXPECT_EQUAL(symlink("b", "a"), 0);

    WF_TRY(wf_list_directory(".", &self->listing));
    EXPECT(self->listing.count == 2 && self->listing.items[0].kind == WF_FILE_LINK);

    WF_TRY(wf_remove("a"));
    WF_TRY(wf_list_directory("b", &self->listing));
}
WF_END;
FILE_TEST(a_link_is_listed_and_removed_as_itself, 0)

WF_TASK(an_endless_file_is_too_large, { wf_contents contents; }) {
    EXPECT_RESULT(WF_TOO_LARGE, wf_read_file("/dev/zero", 100000, &self->contents));
    EXPECT_CONTAINS(wf_message(WF_TOO_LARGE), "read /dev/zero: it has more than 100000 bytes");
}
WF_END;
TASK_TEST(an_endless_file_is_too_large, 0)

WF_TASK(a_named_pipe_is_read_whole_once_its_writer_is_done, {
    wf_op reading;
    wf_contents contents;
    int writer;
}) {
    EXPECT_EQUAL(mkfifo("pipe", 0600), 0);
    self->writer = open("pipe", O_RDWR);
    EXPECT_EQUAL(write(self->writer, "text", 4), 4);
    self->reading = wf_start(wf_read_file("pipe", 100, &self->contents));

    while (poll(&(struct pollfd){.fd = self->writer, .events = POLLIN}, 1, 0) > 0)
        WF_TRY(wf_sleep(WF_MILLIS(1)));
    close(self->writer);

    WF_TRY(self->reading);
    EXPECT_BYTES(self->contents.bytes, "text");
}
WF_END;
FILE_TEST(a_named_pipe_is_read_whole_once_its_writer_is_done, 0)

/* ---- Beneath a root ---- */

static const path_case paths_with_links[] = {
    {"shortcut/page", WF_OK},   {"folder/up/folder/page", WF_OK},
    {"dangling", WF_NOT_FOUND}, {"folder/up/../outside", WF_DENIED},
    {"leaving", WF_DENIED},     {"absolute", WF_DENIED},
    {"loop", WF_TOO_LARGE},     {0},
};

static void add_links(void) {
    EXPECT(symlink("folder", "root/shortcut") == 0 && symlink("..", "root/folder/up") == 0);
    EXPECT(symlink("../outside", "root/leaving") == 0 && symlink("/", "root/absolute") == 0);
    EXPECT(symlink("loop", "root/loop") == 0 && symlink("absent", "root/dangling") == 0);
    EXPECT(mkfifo("root/pipe", 0600) == 0);
}

WF_TASK(no_path_leaves_its_root, {
    wf_file root, file;
    wf_metadata metadata;
    wf_listing listing;
}) {
    WF_TRY(make_root(&self->root));
    add_links();
    WF_TRY(expect_beneath(self->root, paths_with_links));
    EXPECT_RESULT(WF_DENIED, wf_file_open_beneath(self->root, "pipe", &self->file, NULL));

    WF_TRY(wf_file_open_beneath(self->root, "shortcut", &self->file, &self->metadata));
    WF_TRY(wf_file_list(self->file, &self->listing));
    EXPECT(self->metadata.kind == WF_FILE_DIRECTORY && self->listing.count == 2);

    wf_close(self->root);
    EXPECT_RESULT(WF_CLOSED, wf_file_open_beneath(self->root, "", &self->file, NULL));
}
WF_END;
FILE_TEST(no_path_leaves_its_root, 0)

WF_TASK(a_path_or_a_name_that_is_too_long_is_refused, { wf_file root; }) {
    static char path[20000];
    static const path_case cases[] = {
        {path, WF_TOO_LARGE}, {path + sizeof path - 300, WF_TOO_LARGE}, {0}};

    memset(path, 'a', sizeof path - 1);
    WF_TRY(make_root(&self->root));
    WF_TRY(expect_beneath(self->root, cases));
}
WF_END;
FILE_TEST(a_path_or_a_name_that_is_too_long_is_refused, 0)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_metadata_tells_apart_files_of_one_size_and_time),
        cmocka_unit_test(test_a_link_is_listed_and_removed_as_itself),
        cmocka_unit_test(test_an_endless_file_is_too_large),
        cmocka_unit_test(test_a_named_pipe_is_read_whole_once_its_writer_is_done),
        cmocka_unit_test(test_no_path_leaves_its_root),
        cmocka_unit_test(test_a_path_or_a_name_that_is_too_long_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
