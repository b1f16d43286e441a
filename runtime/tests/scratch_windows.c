/* Scratch directories and numbered files, on Windows. */
#include "scratch.h"

#include <stdio.h>

#include "os/call_windows.h"
#include "os/filesystem.h"

static char scratch[MAX_PATH];
static wchar_t earlier_directory[MAX_PATH];
static int earlier_handles;

/* Handles are multiples of four. Those of files and pipes count. */
static int count_handles(void) {
    int count = 0;
    for (wf_descriptor handle = 4; handle < 2048; handle += 4)
        count += GetFileType(wf_windows_handle(handle)) != FILE_TYPE_UNKNOWN;
    return count;
}

void enter_scratch(void) {
    static int made;
    snprintf(scratch, sizeof scratch, "%s/weft-%lu-%llu-%d", wf_temporary_directory(),
             GetCurrentProcessId(), GetTickCount64(), made++);
    assert_int_equal(wf_os_make_directory(scratch), WF_OK);

    wchar_t *wide;
    assert_int_equal(wf_widen_path(scratch, &wide), WF_OK);
    GetCurrentDirectoryW(MAX_PATH, earlier_directory);
    assert_true(SetCurrentDirectoryW(wide));
    free(wide);

    earlier_handles = count_handles();
}

static wf_status remove_tree(void *parent, wf_entry entry) {
    char path[1024];
    snprintf(path, sizeof path, "%s/%s", (const char *)parent, entry.name);

    wf_descriptor directory;
    if (entry.kind == WF_FILE_DIRECTORY && wf_os_open(path, WF_FILE_READ, &directory) == WF_OK) {
        wf_os_list(directory, remove_tree, path);
        wf_os_close(directory);
    }
    return wf_os_remove(path);
}

void leave_scratch(void) {
    assert_int_equal(count_handles(), earlier_handles);
    assert_true(SetCurrentDirectoryW(earlier_directory));
    assert_int_equal(remove_tree(scratch, (wf_entry){"", WF_FILE_DIRECTORY}), WF_OK);
}

void make_numbered_file(const char *path, size_t size, bool cold) {
    (void)cold;

    FILE *file = fopen(path, "wb");
    if (!EXPECT(file)) return;

    for (size_t offset = 0; offset < size; offset++)
        putc(numbered_byte(offset), file);
    EXPECT_EQUAL(fclose(file), 0);
}
