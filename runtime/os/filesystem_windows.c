/* Open files on Windows: opening, reading, writing and describing them. */
#include "os/filesystem.h"

#include <stdlib.h>

#include "os/time_windows.h"

/* As on other systems, a file may be written, renamed and removed while it is open. */
#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

#define MOST_BYTES_AT_ONCE ((size_t)1 << 30)

static wf_status open_path(const char *path, DWORD access, DWORD creation, wf_descriptor *file) {
    wchar_t *wide;
    wf_status status = wf_widen_path(path, &wide);
    if (status != WF_OK) return status;

    /* The flag lets it open a directory too. */
    DWORD flags = creation == OPEN_EXISTING ? FILE_FLAG_BACKUP_SEMANTICS : FILE_ATTRIBUTE_NORMAL;
    HANDLE opened = CreateFileW(wide, access, SHARE_ALL, NULL, creation, flags, NULL);
    status = wf_os_checked(opened != INVALID_HANDLE_VALUE);
    if (status == WF_OK) *file = (wf_descriptor)opened;

    free(wide);
    return status;
}

wf_status wf_os_open(const char *path, wf_file_mode mode, wf_descriptor *file) {
    static const struct {
        DWORD access, creation;
    } ways[] = {
        [WF_FILE_READ] = {GENERIC_READ, OPEN_EXISTING},
        [WF_FILE_WRITE] = {GENERIC_WRITE, CREATE_ALWAYS},
        [WF_FILE_APPEND] = {FILE_GENERIC_WRITE & ~FILE_WRITE_DATA, OPEN_ALWAYS},
        [WF_FILE_UPDATE] = {GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS},
        [WF_FILE_WRITE_NEW] = {GENERIC_WRITE, CREATE_NEW},
    };
    return open_path(path, ways[mode].access | FILE_READ_ATTRIBUTES, ways[mode].creation, file);
}

wf_status wf_os_open_relative(wf_descriptor directory, const wchar_t *name, ULONG options,
                              wf_descriptor *file) {
    UNICODE_STRING counted;
    RtlInitUnicodeString(&counted, name);

    OBJECT_ATTRIBUTES object;
    InitializeObjectAttributes(&object, &counted, OBJ_CASE_INSENSITIVE,
                               wf_windows_handle(directory), NULL);

    HANDLE opened;
    IO_STATUS_BLOCK outcome;
    wf_status status =
        wf_os_checked_native(NtOpenFile(&opened, FILE_GENERIC_READ, &object, &outcome, SHARE_ALL,
                                        options | FILE_SYNCHRONOUS_IO_NONALERT));
    if (status == WF_OK) *file = (wf_descriptor)opened;
    return status;
}

wf_status wf_os_open_standard(int number, wf_descriptor *file) {
    static const DWORD names[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};

    HANDLE self = GetCurrentProcess(), original = GetStdHandle(names[number]), copy;
    if (!original || original == INVALID_HANDLE_VALUE) return wf_os_failure(EBADF);

    wf_status status = wf_os_checked(
        DuplicateHandle(self, original, self, &copy, 0, false, DUPLICATE_SAME_ACCESS));
    if (status == WF_OK) *file = (wf_descriptor)copy;
    return status;
}

wf_status wf_os_close(wf_descriptor file) {
    return wf_os_checked(CloseHandle(wf_windows_handle(file)));
}

/* Keeps the last error. */
static bool is_directory(wf_descriptor file) {
    DWORD error = GetLastError();
    wf_metadata metadata;
    bool found = wf_os_describe(file, &metadata) == WF_OK && metadata.kind == WF_FILE_DIRECTORY;
    SetLastError(error);
    return found;
}

/* A directory cannot be flushed, and NTFS keeps its names in a journal. */
wf_status wf_os_sync(wf_descriptor file) {
    return wf_os_checked(FlushFileBuffers(wf_windows_handle(file)) || is_directory(file));
}

/* ---- Reading and writing ---- */

static DWORD capped(size_t size) {
    return (DWORD)(size < MOST_BYTES_AT_ONCE ? size : MOST_BYTES_AT_ONCE);
}

static OVERLAPPED position_at(uint64_t offset) {
    return (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
}

static wf_status read_from(wf_descriptor file, OVERLAPPED *position, void *buffer, size_t size,
                           size_t *count) {
    DWORD moved = 0;
    bool succeeded = ReadFile(wf_windows_handle(file), buffer, capped(size), &moved, position);
    *count = moved;
    if (succeeded) return WF_OK;

    /* The end, and a part of a pipe's message, come as errors. */
    DWORD error = GetLastError();
    if (error == ERROR_HANDLE_EOF || error == ERROR_BROKEN_PIPE || error == ERROR_MORE_DATA)
        return WF_OK;
    return wf_os_failure(is_directory(file) ? EISDIR : wf_errno_from_windows(error));
}

static wf_status write_to(wf_descriptor file, OVERLAPPED *position, wf_bytes data, size_t *count) {
    DWORD moved = 0;
    bool succeeded =
        WriteFile(wf_windows_handle(file), data.data, capped(data.size), &moved, position);
    *count = moved;
    return wf_os_checked(succeeded);
}

wf_status wf_os_read_at(wf_descriptor file, uint64_t offset, void *buffer, size_t size,
                        size_t *count) {
    OVERLAPPED position = position_at(offset);
    return read_from(file, &position, buffer, size, count);
}

wf_status wf_os_write_at(wf_descriptor file, uint64_t offset, wf_bytes data, size_t *count) {
    OVERLAPPED position = position_at(offset);
    return write_to(file, &position, data, count);
}

wf_status wf_os_read(wf_descriptor file, void *buffer, size_t size, size_t *count) {
    return read_from(file, NULL, buffer, size, count);
}

wf_status wf_os_write(wf_descriptor file, bool is_inherited, wf_bytes data, size_t *count) {
    (void)is_inherited;
    return write_to(file, NULL, data, count);
}

/* ---- Metadata ---- */

wf_status wf_os_describe(wf_descriptor file, wf_metadata *metadata) {
    HANDLE handle = wf_windows_handle(file);
    *metadata = (wf_metadata){.kind = WF_FILE_OTHER};

    DWORD type = GetFileType(handle);
    if (type != FILE_TYPE_DISK)
        return wf_os_checked(type != FILE_TYPE_UNKNOWN || GetLastError() == 0);

    BY_HANDLE_FILE_INFORMATION facts;
    FILE_BASIC_INFO times;
    if (!GetFileInformationByHandle(handle, &facts) ||
        !GetFileInformationByHandleEx(handle, FileBasicInfo, &times, sizeof times))
        return wf_os_checked(false);

    *metadata = (wf_metadata){
        .kind =
            facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? WF_FILE_DIRECTORY : WF_FILE_REGULAR,
        .size = (uint64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow,
        .device = facts.dwVolumeSerialNumber,
        .inode = (uint64_t)facts.nFileIndexHigh << 32 | facts.nFileIndexLow,
        .modified = wf_unix_time_of(times.LastWriteTime.QuadPart),
        .changed = wf_unix_time_of(times.ChangeTime.QuadPart),
    };
    return WF_OK;
}

wf_status wf_os_describe_path(const char *path, wf_metadata *metadata) {
    wf_descriptor file;
    wf_status status = open_path(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, &file);
    if (status != WF_OK) return status;

    status = wf_os_describe(file, metadata);
    wf_os_close(file);
    return status;
}
