/* Opening one name in a directory on Windows, which has many ways to spell a path.
 *
 * The native call takes a name as it is, relative to a handle. What would still reach something
 * else, or the same file past a check of its name, is refused: backslashes, drives and streams,
 * devices, trailing dots and spaces, and short names. Links and junctions are not followed. */
#include "os/beneath.h"

#include <stdlib.h>

#include "os/call_windows.h"

/* <winternl.h> lacks these. */
ULONG NTAPI RtlIsDosDeviceName_U(const wchar_t *name);
NTSTATUS NTAPI NtQueryDirectoryFile(HANDLE, HANDLE, PIO_APC_ROUTINE, void *, IO_STATUS_BLOCK *,
                                    void *, ULONG, FILE_INFORMATION_CLASS, BOOLEAN,
                                    UNICODE_STRING *, BOOLEAN);

static bool is_plain(const wchar_t *name) {
    for (const wchar_t *letter = name; *letter; letter++)
        if (*letter < L' ' || wcschr(L"\\:*?\"<>|", *letter)) return false;

    wchar_t last = name[wcslen(name) - 1];
    return last != L'.' && last != L' ' && !RtlIsDosDeviceName_U(name);
}

/* "GIT~1" can be ".git". A search by either name gives the long one. */
static wf_status refuse_short_name(wf_descriptor directory, const wchar_t *name) {
    wf_descriptor own;
    wf_status status = wf_os_open_relative(directory, L"", FILE_DIRECTORY_FILE, &own);
    if (status != WF_OK) return status;

    UNICODE_STRING wanted;
    RtlInitUnicodeString(&wanted, name);

    union {
        FILE_BOTH_DIR_INFORMATION entry;
        char room[sizeof(FILE_BOTH_DIR_INFORMATION) + MAX_PATH * sizeof(wchar_t)];
    } answer;
    IO_STATUS_BLOCK outcome;
    status = wf_os_checked_native(
        NtQueryDirectoryFile(wf_windows_handle(own), NULL, NULL, NULL, &outcome, &answer,
                             sizeof answer, FileBothDirectoryInformation, true, &wanted, true));
    wf_os_close(own);
    if (status != WF_OK) return status;

    int length = (int)(answer.entry.FileNameLength / sizeof(wchar_t));
    if (CompareStringOrdinal(answer.entry.FileName, length, name, -1, true) == CSTR_EQUAL)
        return WF_OK;
    return wf_fail(WF_DENIED, "it is a short form of another name");
}

/* Takes over `point`. One that is no link, such as a file kept in a cloud, is opened in earnest. */
static wf_status pass_reparse_point(wf_descriptor point, DWORD tag, ULONG options,
                                    wf_descriptor *file) {
    wf_status status = IsReparseTagNameSurrogate(tag)
                           ? wf_fail(WF_DENIED, "it is a link, which could lead outside its root")
                           : wf_os_open_relative(point, L"", options, file);
    wf_os_close(point);
    return status;
}

static wf_status open_name(wf_descriptor directory, const wchar_t *name, ULONG options,
                           wf_descriptor *file) {
    if (wcscmp(name, L".") == 0) return wf_os_open_relative(directory, L"", options, file);
    if (wcslen(name) > 255) return wf_os_failure(ENAMETOOLONG);
    if (!is_plain(name)) return wf_fail(WF_DENIED, "Windows gives that name another meaning");

    wf_descriptor opened;
    wf_status status = wcschr(name, L'~') ? refuse_short_name(directory, name) : WF_OK;
    if (status == WF_OK)
        status = wf_os_open_relative(directory, name, options | FILE_OPEN_REPARSE_POINT, &opened);
    if (status != WF_OK) return status;

    /* A file system that cannot answer has no reparse points. */
    FILE_ATTRIBUTE_TAG_INFO facts = {0};
    GetFileInformationByHandleEx(wf_windows_handle(opened), FileAttributeTagInfo, &facts,
                                 sizeof facts);
    if (facts.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT)
        return pass_reparse_point(opened, facts.ReparseTag, options, file);

    *file = opened;
    return WF_OK;
}

wf_status wf_os_open_entry(wf_descriptor directory, const char *name, bool is_last,
                           wf_found_entry *entry) {
    wchar_t *wide;
    wf_status status = wf_widen(name, -1, &wide);
    if (status == WF_INVALID) return wf_os_failure(ENOENT); /* no file can have that name */
    if (status != WF_OK) return status;

    status = open_name(directory, wide, is_last ? 0 : FILE_DIRECTORY_FILE, &entry->file);
    free(wide);
    return status;
}
