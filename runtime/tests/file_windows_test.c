/* Files as Windows has them: UTF-16 names, long paths, and its other spellings of a path. */
#include <stdio.h>

#include <weft/runtime.h>

#include "beneath.h"
#include "os/call_windows.h"

WF_TASK(a_name_in_utf8_is_the_same_name_in_utf16, { wf_metadata metadata; }) {
    WF_TRY(wf_write_file("\xe6\x97\xa5\xd0\xb6", wf_string("text")));
    EXPECT(GetFileAttributesW(L"\x65e5\x0436") != INVALID_FILE_ATTRIBUTES);

    WF_TRY(wf_path_metadata("\xe6\x97\xa5\xd0\xb6", &self->metadata));
    EXPECT(self->metadata.kind == WF_FILE_REGULAR && self->metadata.size == 4);

    EXPECT_RESULT(WF_INVALID, wf_write_file("\xff", wf_string("text")));
    EXPECT_CONTAINS(wf_message(WF_INVALID), "not valid UTF-8");
}
WF_END;
FILE_TEST(a_name_in_utf8_is_the_same_name_in_utf16, 0)

WF_TASK(a_path_may_be_longer_than_260_characters, {
    char directory[201], path[402];
    wf_contents contents;
}) {
    memset(self->directory, 'a', sizeof self->directory - 1);
    snprintf(self->path, sizeof self->path, "%s/%s", self->directory, self->directory);

    WF_TRY(wf_make_directory(self->directory));
    WF_TRY(wf_write_file("short", wf_string("text")));
    WF_TRY(wf_rename("short", self->path));
    WF_TRY(wf_read_file(self->path, 10, &self->contents));
    EXPECT_EQUAL(self->contents.bytes.size, 4);
}
WF_END;
FILE_TEST(a_path_may_be_longer_than_260_characters, 0)

WF_TASK(metadata_has_times_since_1970_and_tells_files_apart, { wf_metadata one, other; }) {
    WF_TRY(wf_all(wf_write_file("one", wf_string("1")), wf_write_file("other", wf_string("2"))));

    {
        HANDLE file = CreateFileW(L"one", GENERIC_WRITE, 0, NULL, OPEN_EXISTING, 0, NULL);
        FILETIME time;
        SystemTimeToFileTime(&(SYSTEMTIME){.wYear = 1970, .wMonth = 1, .wDay = 2}, &time);
        EXPECT(SetFileTime(file, NULL, NULL, &time) && CloseHandle(file));
    }

    WF_TRY(wf_all(wf_path_metadata("one", &self->one), wf_path_metadata("other", &self->other)));
    EXPECT_EQUAL(self->one.modified, WF_SECONDS(24 * 3600));
    EXPECT(self->one.device == self->other.device && self->one.inode != self->other.inode);
}
WF_END;
FILE_TEST(metadata_has_times_since_1970_and_tells_files_apart, 0)

static const path_case spellings[] = {
    {"folder/a~1", WF_OK},
    {"absent~1", WF_NOT_FOUND},
    {"\xc0\xae\xc0\xae/outside", WF_NOT_FOUND},
    {"..\\outside", WF_DENIED},
    {"folder\\page", WF_DENIED},
    {".. /outside", WF_DENIED},
    {"\\\\?\\C:\\", WF_DENIED},
    {"C:", WF_DENIED},
    {"C:/Windows", WF_DENIED},
    {"folder/page::$DATA", WF_DENIED},
    {"folder::$INDEX_ALLOCATION/page", WF_DENIED},
    {"folder/page.", WF_DENIED},
    {"folder/page ", WF_DENIED},
    {"folder/pa<", WF_DENIED},
    {"NUL", WF_DENIED},
    {"folder/con", WF_DENIED},
    {"COM1", WF_DENIED},
    {0},
};

WF_TASK(no_spelling_of_a_path_leaves_its_root, { wf_file root; }) {
    WF_TRY(make_root(&self->root));
    make_numbered_file("root/folder/a~1", 5, false);
    WF_TRY(expect_beneath(self->root, spellings));
}
WF_END;
FILE_TEST(no_spelling_of_a_path_leaves_its_root, 0)

WF_TASK(a_short_name_does_not_open_a_hidden_file, {
    wf_file root, file;
    WIN32_FIND_DATAA found;
}) {
    WF_TRY(make_root(&self->root));
    make_numbered_file("root/.private-notes", 5, false);
    EXPECT(FindClose(FindFirstFileA("root/.private-notes", &self->found)));

    /* A volume may have been told to make none. */
    if (self->found.cAlternateFileName[0] == '\0') WF_RETURN(WF_OK);
    EXPECT_RESULT(WF_DENIED, wf_file_open_beneath(self->root, self->found.cAlternateFileName,
                                                  &self->file, NULL));
    EXPECT_CONTAINS(wf_message(WF_DENIED), "short form");
}
WF_END;
FILE_TEST(a_short_name_does_not_open_a_hidden_file, 0)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_name_in_utf8_is_the_same_name_in_utf16),
        cmocka_unit_test(test_a_path_may_be_longer_than_260_characters),
        cmocka_unit_test(test_metadata_has_times_since_1970_and_tells_files_apart),
        cmocka_unit_test(test_no_spelling_of_a_path_leaves_its_root),
        cmocka_unit_test(test_a_short_name_does_not_open_a_hidden_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
