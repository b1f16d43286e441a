/* Turns the error codes of Windows into errno values, so that a failure has the same status and
 * words on every system. */
#include "os/call_windows.h"

#include <stdio.h>

enum {
    FIRST_FOREIGN = 1 << 16
};

static const struct {
    int error;
    const char *text;
    WORD codes[5];
} failures[] = {
    {EAGAIN, "resource temporarily unavailable", {WSAEWOULDBLOCK}},
    {ECANCELED, "operation canceled", {ERROR_OPERATION_ABORTED, WSAEINTR}},
    {ETIMEDOUT, "connection timed out", {WSAETIMEDOUT, ERROR_SEM_TIMEOUT}},
    {EBADF, "bad file descriptor", {ERROR_INVALID_HANDLE, WSAEBADF, WSAENOTSOCK}},
    {EBUSY, "in use by another program", {ERROR_SHARING_VIOLATION, ERROR_LOCK_VIOLATION}},
    {ENOMEM, "out of memory", {ERROR_NOT_ENOUGH_MEMORY, ERROR_OUTOFMEMORY}},
    {ENOBUFS, "no buffer space available", {WSAENOBUFS, ERROR_NO_SYSTEM_RESOURCES}},
    {EMFILE, "too many open files", {WSAEMFILE, ERROR_TOO_MANY_OPEN_FILES}},
    {EINVAL, "invalid argument", {WSAEINVAL, WSAEFAULT, ERROR_INVALID_PARAMETER}},
    {EISDIR, "is a directory", {0}},
    {EMSGSIZE, "message too long", {WSAEMSGSIZE, ERROR_MORE_DATA}},
    {ENAMETOOLONG, "file name too long", {ERROR_FILENAME_EXCED_RANGE}},
    {ELOOP, "too many levels of symbolic links", {ERROR_CANT_RESOLVE_FILENAME}},
    {ENOENT,
     "no such file or directory",
     {ERROR_FILE_NOT_FOUND, ERROR_PATH_NOT_FOUND, ERROR_INVALID_NAME, ERROR_INVALID_DRIVE,
      ERROR_DELETE_PENDING}},
    {ENOTDIR, "not a directory", {ERROR_DIRECTORY}},
    {EEXIST, "file exists", {ERROR_FILE_EXISTS, ERROR_ALREADY_EXISTS}},
    {ENOTEMPTY, "directory not empty", {ERROR_DIR_NOT_EMPTY}},
    {ENOSPC, "no space left on device", {ERROR_DISK_FULL, ERROR_HANDLE_DISK_FULL}},
    {EACCES, "permission denied", {ERROR_ACCESS_DENIED, WSAEACCES, ERROR_PRIVILEGE_NOT_HELD}},
    {EROFS, "read-only file system", {ERROR_WRITE_PROTECT}},
    {EOPNOTSUPP, "operation not supported", {ERROR_NOT_SUPPORTED, WSAEOPNOTSUPP}},
    {EAFNOSUPPORT, "address family not supported", {WSAEAFNOSUPPORT}},
    {EPROTONOSUPPORT, "protocol not supported", {WSAEPROTONOSUPPORT}},
    {ENOPROTOOPT, "protocol not available", {WSAENOPROTOOPT}},
    {EADDRINUSE, "address already in use", {WSAEADDRINUSE}},
    {EADDRNOTAVAIL, "cannot assign requested address", {WSAEADDRNOTAVAIL}},
    {ECONNREFUSED, "connection refused", {WSAECONNREFUSED, ERROR_CONNECTION_REFUSED}},
    {ECONNRESET, "connection reset by peer", {WSAECONNRESET, WSAENETRESET, ERROR_NETNAME_DELETED}},
    {ECONNABORTED, "connection aborted", {WSAECONNABORTED, ERROR_CONNECTION_ABORTED}},
    {ENOTCONN, "socket is not connected", {WSAENOTCONN}},
    {EPIPE,
     "broken pipe",
     {WSAESHUTDOWN, ERROR_BROKEN_PIPE, ERROR_NO_DATA, ERROR_PIPE_NOT_CONNECTED}},
    {EHOSTUNREACH, "no route to host", {WSAEHOSTUNREACH, ERROR_HOST_UNREACHABLE}},
    {ENETUNREACH, "network is unreachable", {WSAENETUNREACH, ERROR_NETWORK_UNREACHABLE}},
    {ENETDOWN, "network is down", {WSAENETDOWN}},
};

int wf_errno_from_windows(DWORD code) {
    for (size_t row = 0; code != 0 && row < WF_COUNT_OF(failures); row++) {
        for (size_t column = 0; column < WF_COUNT_OF(failures[row].codes); column++)
            if (failures[row].codes[column] == code) return failures[row].error;
    }
    return FIRST_FOREIGN + LOWORD(code);
}

const char *wf_os_error_text(int error) {
    for (size_t row = 0; row < WF_COUNT_OF(failures); row++)
        if (failures[row].error == error) return failures[row].text;
    if (error < FIRST_FOREIGN) return strerror(error);

    /* Only the English words are sure to be UTF-8. */
    char words[160] = "";
    DWORD code = (DWORD)(error - FIRST_FOREIGN);
    FormatMessageA(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL, code,
                   MAKELANGID(LANG_ENGLISH, SUBLANG_ENGLISH_US), words, sizeof words, NULL);
    words[strcspn(words, ".\r\n")] = '\0';

    static _Thread_local char text[sizeof words + 32];
    snprintf(text, sizeof text, "Windows error %lu%s%s", code, *words ? ": " : "", words);
    return text;
}

wf_status wf_os_failure(int error) {
    return wf_fail(wf_status_from_errno(error), "%s", wf_os_error_text(error));
}

wf_status wf_os_checked(bool succeeded) {
    return succeeded ? WF_OK : wf_os_failure(wf_last_errno());
}

wf_status wf_os_checked_native(NTSTATUS result) {
    if (NT_SUCCESS(result)) return WF_OK;
    return wf_os_failure(wf_errno_from_windows(RtlNtStatusToDosError(result)));
}
