/* Files as POSIX has them: links, devices, and paths beneath a root. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <weft/runtime.h>

#include "os/filesystem.h"
#include "scratch.h"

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

/* ---- Beneath a root ---- */

static const struct {
    const char *path;
    wf_status status;
} paths_beneath[] = {
    {"", WF_OK},
    {"folder/", WF_OK},
    {"folder/..", WF_OK},
    {"folder/page", WF_OK},
    {"./folder//../folder/./page", WF_OK},
    {"shortcut/page", WF_OK},
    {"folder/up/folder/page", WF_OK},
    {"absent", WF_NOT_FOUND},
    {"dangling", WF_NOT_FOUND},
    {"folder/page/", WF_NOT_FOUND},
    {"..", WF_DENIED},
    {"../outside", WF_DENIED},
    {"../root/folder/page", WF_DENIED},
    {"folder/up/../outside", WF_DENIED},
    {"/", WF_DENIED},
    {"leaving", WF_DENIED},
    {"absolute", WF_DENIED},
    {"loop", WF_TOO_LARGE},
};

static void make_tree(void) {
    EXPECT(mkdir("root", 0700) == 0 && mkdir("root/folder", 0700) == 0);
    make_numbered_file("root/folder/page", 5, false);
    make_numbered_file("outside", 5, false);
    EXPECT(symlink("folder", "root/shortcut") == 0 && symlink("..", "root/folder/up") == 0);
    EXPECT(symlink("../outside", "root/leaving") == 0 && symlink("/", "root/absolute") == 0);
    EXPECT(symlink("loop", "root/loop") == 0 && symlink("absent", "root/dangling") == 0);
    EXPECT(mkfifo("root/pipe", 0600) == 0);
}

WF_TASK(no_path_leaves_its_root, {
    wf_file root, file;
    wf_metadata metadata;
    wf_listing listing;
    size_t index;
}) {
    make_tree();
    WF_TRY(wf_file_open("root", WF_FILE_READ, &self->root));
    for (self->index = 0; self->index < WF_COUNT_OF(paths_beneath); self->index++)
        EXPECT_RESULT(
            paths_beneath[self->index].status,
            wf_file_open_beneath(self->root, paths_beneath[self->index].path, &self->file, NULL));
    EXPECT_RESULT(WF_DENIED, wf_file_open_beneath(self->root, "pipe", &self->file, NULL));

    WF_TRY(wf_file_open_beneath(self->root, "shortcut", &self->file, &self->metadata));
    WF_TRY(wf_file_list(self->file, &self->listing));
    EXPECT(self->metadata.kind == WF_FILE_DIRECTORY && self->listing.count == 2);

    wf_close(self->root);
    EXPECT_RESULT(WF_CLOSED, wf_file_open_beneath(self->root, "", &self->file, NULL));
}
WF_END;
FILE_TEST(no_path_leaves_its_root, 0)

/* The kernel's short cut answers most of the test above. */
WF_TASK(the_portable_walk_gives_the_same_answers, {}) {
    make_tree();
    wf_descriptor root, file;
    EXPECT_EQUAL(wf_os_open("root", WF_FILE_READ, &root), WF_OK);

    for (size_t index = 0; index < WF_COUNT_OF(paths_beneath); index++) {
        wf_status status = wf_os_open_beneath(root, paths_beneath[index].path, &file);
        expect_status(status, paths_beneath[index].status, paths_beneath[index].path, 0);
        if (status == WF_OK) wf_os_close(file);
    }

    static char long_path[20000];
    memset(long_path, 'a', sizeof long_path - 1);
    EXPECT_EQUAL(wf_os_open_beneath(root, long_path, &file), WF_TOO_LARGE);
    EXPECT_EQUAL(wf_os_open_beneath(root, long_path + sizeof long_path - 300, &file), WF_TOO_LARGE);
    wf_os_close(root);
}
WF_END;
FILE_TEST(the_portable_walk_gives_the_same_answers, 0)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_metadata_tells_apart_files_of_one_size_and_time),
        cmocka_unit_test(test_a_link_is_listed_and_removed_as_itself),
        cmocka_unit_test(test_an_endless_file_is_too_large),
        cmocka_unit_test(test_no_path_leaves_its_root),
        cmocka_unit_test(test_the_portable_walk_gives_the_same_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
