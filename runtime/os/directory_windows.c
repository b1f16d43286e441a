/* Names on Windows: making, renaming, removing and listing them. */
#include "os/filesystem.h"

#include <stdlib.h>

#include <weft/memory.h>

#include "os/call_windows.h"

static wf_status on_path(const char *path, bool (*act)(const wchar_t *path)) {
    wchar_t *wide;
    wf_status status = wf_widen_path(path, &wide);
    if (status != WF_OK) return status;

    status = wf_os_checked(act(wide));
    free(wide);
    return status;
}

static bool remove_entry(const wchar_t *path) {
    DWORD attributes = GetFileAttributesW(path);
    if (attributes == INVALID_FILE_ATTRIBUTES) return false;
    return attributes & FILE_ATTRIBUTE_DIRECTORY ? RemoveDirectoryW(path) : DeleteFileW(path);
}

wf_status wf_os_remove(const char *path) {
    return on_path(path, remove_entry);
}

static bool make_directory(const wchar_t *path) {
    return CreateDirectoryW(path, NULL);
}

wf_status wf_os_make_directory(const char *path) {
    return on_path(path, make_directory);
}

/* FileRenameInfoEx, which mingw-w64 hides behind a wrong test of the version. */
#define RENAME_WITH_FLAGS ((FILE_INFO_BY_HANDLE_CLASS)22)

/* Unlike MoveFileExW(), this can replace a file that is open; but not every file system has it. */
static bool rename_as_posix_does(const wchar_t *from, const wchar_t *to) {
    size_t name_size = wcslen(to) * sizeof *to;
    FILE_RENAME_INFO *request = calloc(1, sizeof *request + name_size);
    if (!request) return false;

    request->Flags = FILE_RENAME_FLAG_REPLACE_IF_EXISTS | FILE_RENAME_FLAG_POSIX_SEMANTICS;
    request->FileNameLength = (DWORD)name_size;
    memcpy((char *)request + offsetof(FILE_RENAME_INFO, FileName), to, name_size);

    HANDLE file =
        CreateFileW(from, DELETE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                    OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT, NULL);
    bool renamed = false;
    if (file != INVALID_HANDLE_VALUE) {
        renamed = SetFileInformationByHandle(file, RENAME_WITH_FLAGS, request,
                                             (DWORD)(sizeof *request + name_size));
        CloseHandle(file);
    }
    free(request);
    return renamed;
}

wf_status wf_os_rename(const char *from, const char *to) {
    wchar_t *wide_from = NULL, *wide_to = NULL;
    wf_status status = wf_widen_path(from, &wide_from);
    if (status == WF_OK) status = wf_widen_path(to, &wide_to);
    if (status == WF_OK && !rename_as_posix_does(wide_from, wide_to))
        status = wf_os_checked(MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING));

    free(wide_from);
    free(wide_to);
    return status;
}

/* ---- Listing ---- */

/* For a reparse point, EaSize holds its tag. */
static wf_file_kind kind_of(const FILE_ID_BOTH_DIR_INFO *entry) {
    if (entry->FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT &&
        IsReparseTagNameSurrogate(entry->EaSize))
        return WF_FILE_LINK;
    return entry->FileAttributes & FILE_ATTRIBUTE_DIRECTORY ? WF_FILE_DIRECTORY : WF_FILE_REGULAR;
}

static wf_status visit_page(const char *page, wf_status (*visit)(void *, wf_entry), void *context) {
    for (;;) {
        const FILE_ID_BOTH_DIR_INFO *entry = (const void *)page;

        char *name;
        wf_status status =
            wf_narrow(entry->FileName, (int)(entry->FileNameLength / sizeof(wchar_t)), &name);
        if (status != WF_OK) return status;

        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            status = visit(context, (wf_entry){name, kind_of(entry)});
        free(name);

        if (status != WF_OK || entry->NextEntryOffset == 0) return status;
        page += entry->NextEntryOffset;
    }
}

wf_status wf_os_list(wf_descriptor directory, wf_status (*visit)(void *, wf_entry), void *context) {
    /* Opened anew, for a position of its own. */
    wf_descriptor own;
    wf_status status = wf_os_open_relative(directory, L"", FILE_DIRECTORY_FILE, &own);
    if (status != WF_OK) return status;

    _Alignas(FILE_ID_BOTH_DIR_INFO) char page[16384];
    while (status == WF_OK &&
           GetFileInformationByHandleEx(wf_windows_handle(own), FileIdBothDirectoryInfo, page,
                                        sizeof page))
        status = visit_page(page, visit, context);

    /* An empty drive has not even "." to show. */
    if (status == WF_OK)
        status = wf_os_checked(GetLastError() == ERROR_NO_MORE_FILES ||
                               GetLastError() == ERROR_FILE_NOT_FOUND);
    wf_os_close(own);
    return status;
}

/* ---- The process's own directories ---- */

wf_status wf_os_working_directory(char **path) {
    wchar_t *wide;
    wf_status status = wf_widen_path(".", &wide);
    if (status != WF_OK) return status;

    status = wf_narrow(wide, -1, path);
    free(wide);
    return status;
}

const char *wf_temporary_directory(void) {
    wchar_t wide[MAX_PATH + 1] = L"";
    DWORD length = GetTempPathW(WF_COUNT_OF(wide), wide);
    if (length > 0 && length < WF_COUNT_OF(wide)) wide[length - 1] = L'\0'; /* a backslash */

    static _Thread_local char path[3 * WF_COUNT_OF(wide)];
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, sizeof path, NULL, NULL);
    return path;
}
