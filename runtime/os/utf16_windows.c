/* Converts between Weft's UTF-8 and the UTF-16 of Windows. */
#include <stdlib.h>
#include <wchar.h>

#include <weft/memory.h>

#include "os/call_windows.h"

/* What the system leaves of MAX_PATH for a directory, so that a short name still fits in it. */
enum {
    LONGEST_PLAIN_PATH = MAX_PATH - 13
};

wf_status wf_widen(const char *text, int size, wchar_t **wide) {
    int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, size, NULL, 0);
    if (length == 0) return wf_fail(WF_INVALID, "it is not valid UTF-8");

    *wide = wf_alloc_shared((size_t)length * sizeof **wide);
    if (!*wide) return wf_os_failure(ENOMEM);

    MultiByteToWideChar(CP_UTF8, 0, text, size, *wide, length);
    return WF_OK;
}

wf_status wf_narrow(const wchar_t *wide, int size, char **text) {
    int length = WideCharToMultiByte(CP_UTF8, 0, wide, size, NULL, 0, NULL, NULL);
    *text = wf_alloc_shared((size_t)length + 1);
    if (!*text) return wf_os_failure(ENOMEM);

    WideCharToMultiByte(CP_UTF8, 0, wide, size, *text, length, NULL, NULL);
    (*text)[length] = '\0';
    return WF_OK;
}

/* `full` has room for the prefix. A path that begins \\?\ or \\.\ needs none. */
static void lift_length_limit(wchar_t *full) {
    bool is_share = wcsncmp(full, L"\\\\", 2) == 0;
    if (is_share && (full[2] == L'?' || full[2] == L'.')) return;

    const wchar_t *prefix = is_share ? L"\\\\?\\UNC" : L"\\\\?\\";
    const wchar_t *rest = full + is_share;
    wmemmove(full + wcslen(prefix), rest, wcslen(rest) + 1);
    wmemcpy(full, prefix, wcslen(prefix));
}

static wf_status make_absolute(const wchar_t *path, wchar_t **full) {
    DWORD room = GetFullPathNameW(path, 0, NULL, NULL);
    if (room == 0) return wf_os_failure(ENOENT);

    *full = wf_alloc_shared(room * sizeof **full + sizeof L"\\\\?\\UNC");
    if (!*full) return wf_os_failure(ENOMEM);

    /* It stays empty if the working directory has changed meanwhile, and then nothing is found. */
    **full = L'\0';
    GetFullPathNameW(path, room, *full, NULL);
    if (wcslen(*full) > LONGEST_PLAIN_PATH) lift_length_limit(*full);
    return WF_OK;
}

wf_status wf_widen_path(const char *path, wchar_t **wide) {
    wchar_t *given;
    wf_status status = wf_widen(path, -1, &given);
    if (status != WF_OK) return status;

    status = make_absolute(given, wide);
    free(given);
    return status;
}
