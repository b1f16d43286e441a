/* What the callers of Windows functions have in common: handles, error codes and UTF-16. */
#ifndef WF_OS_CALL_WINDOWS_H
#define WF_OS_CALL_WINDOWS_H

#include <errno.h>

/* It has to come before <windows.h>. */
#include <winsock2.h>

#include <windows.h>
#include <winternl.h>

#include <weft/descriptor.h>

static inline HANDLE wf_windows_handle(wf_descriptor descriptor) {
    return (HANDLE)descriptor;
}

/* The errno value for a code of Windows or Winsock. A code that has none is carried in a number
 * beyond them all, which wf_os_error_text() knows. */
int wf_errno_from_windows(DWORD code);

static inline int wf_last_errno(void) {
    return wf_errno_from_windows(GetLastError());
}

/* The words for such a value. Valid until this thread's next call. */
const char *wf_os_error_text(int error);

/* Fails with the status and the words of such a value. */
wf_status wf_os_failure(int error);

/* WF_OK, or else the failure that GetLastError() names. */
wf_status wf_os_checked(bool succeeded);

/* The same for a call of the native interface. */
wf_status wf_os_checked_native(NTSTATUS result);

/* Each gives a string to free(). `size` counts the units to convert; -1 goes through the zero. */
wf_status wf_widen(const char *text, int size, wchar_t **wide);
wf_status wf_narrow(const wchar_t *wide, int size, char **text);

/* The absolute form of a path, to free(). It works beyond the old limit of 260 characters. */
wf_status wf_widen_path(const char *path, wchar_t **wide);

/* Opens the entry `name` of a directory, or with "" the same file anew, for reading. The name is
 * taken as it is, without the rewriting that a path goes through. */
wf_status wf_os_open_relative(wf_descriptor directory, const wchar_t *name, ULONG options,
                              wf_descriptor *file);

#endif
