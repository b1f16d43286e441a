/* Child processes on Windows. */
#include "os/spawn.h"

#include <signal.h>
#include <stdlib.h>

#include <weft/memory.h>

#include "os/command_line_windows.h"
#include "os/filesystem.h"

enum {
    PIPE_BYTES = 64 * 1024
};

/* The exit code of a child that was terminated. It is in the range that is left to programs. */
#define TERMINATED 0xE0574654

static wf_status make_pipe(bool is_input, wf_descriptor *own, wf_descriptor *given) {
    HANDLE reading, writing;
    if (!CreatePipe(&reading, &writing, NULL, PIPE_BYTES)) return wf_os_checked(false);

    *own = (wf_descriptor)(is_input ? writing : reading);
    *given = (wf_descriptor)(is_input ? reading : writing);
    return WF_OK;
}

/* Opens what the child is given as its stream `number`, and this process's end if it is a pipe. */
static wf_status redirect(int number, wf_redirection how, wf_descriptor *own,
                          wf_descriptor *given) {
    if (how == WF_REDIRECT_PIPE) return make_pipe(number == 0, own, given);

    /* A service has no streams to pass on. */
    if (how == WF_REDIRECT_INHERIT && wf_os_open_standard(number, given) == WF_OK) return WF_OK;
    return wf_os_open("NUL", WF_FILE_UPDATE, given);
}

/* The list keeps every other inheritable handle from the child. */
static wf_status create(const wf_wide_command *command, HANDLE *streams, size_t count,
                        wf_os_child *child) {
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW startup = {
        .StartupInfo = {.cb = sizeof startup,
                        .dwFlags = STARTF_USESTDHANDLES,
                        .hStdInput = streams[0],
                        .hStdOutput = streams[1],
                        .hStdError = streams[count - 1]},
        .lpAttributeList = wf_alloc_shared(size),
    };
    if (!startup.lpAttributeList) return wf_os_failure(ENOMEM);

    PROCESS_INFORMATION made = {0};
    InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size);
    wf_status status = wf_os_checked(
        UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  streams, count * sizeof *streams, NULL, NULL) &&
        CreateProcessW(command->program, command->line, NULL, NULL, true,
                       EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT,
                       command->environment, command->directory, &startup.StartupInfo, &made));
    DeleteProcThreadAttributeList(startup.lpAttributeList);
    free(startup.lpAttributeList);
    if (status != WF_OK) return status;

    CloseHandle(made.hThread);
    child->handle = (intptr_t)made.hProcess;
    child->id = made.dwProcessId;
    return WF_OK;
}

static wf_status redirect_and_create(const wf_wide_command *command,
                                     const wf_redirection *redirects, wf_os_child *child) {
    HANDLE streams[WF_STANDARD_STREAMS];
    size_t count = 0;
    wf_status status = WF_OK;

    for (; count < WF_STANDARD_STREAMS && redirects[count] != WF_REDIRECT_OUTPUT; count++) {
        wf_descriptor given;
        status = redirect((int)count, redirects[count], &child->pipes[count], &given);
        if (status != WF_OK) break;

        streams[count] = wf_windows_handle(given);
        SetHandleInformation(streams[count], HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    }

    if (status == WF_OK) status = create(command, streams, count, child);
    while (count > 0)
        CloseHandle(streams[--count]);
    return status;
}

wf_status wf_os_spawn(const wf_os_command *command, wf_os_child *child) {
    *child = (wf_os_child){.pipes = {WF_NO_DESCRIPTOR, WF_NO_DESCRIPTOR, WF_NO_DESCRIPTOR}};

    wf_wide_command wide;
    wf_status status = wf_wide_command_make(command, &wide);
    if (status == WF_OK) status = redirect_and_create(&wide, command->redirects, child);
    wf_wide_command_free(&wide);

    for (int number = 0; number < WF_STANDARD_STREAMS && status != WF_OK; number++) {
        if (child->pipes[number] != WF_NO_DESCRIPTOR) wf_os_close(child->pipes[number]);
        child->pipes[number] = WF_NO_DESCRIPTOR;
    }
    return status;
}

void wf_os_await_end(const wf_os_child *child) {
    WaitForSingleObject(wf_windows_handle(child->handle), INFINITE);
}

bool wf_os_reap(const wf_os_child *child, wf_exit *exit) {
    DWORD code = 0;
    bool is_known = GetExitCodeProcess(wf_windows_handle(child->handle), &code);
    wf_os_close(child->handle);

    *exit = code == TERMINATED ? (wf_exit){-1, SIGTERM} : (wf_exit){(int)code, 0};
    return is_known;
}

/* Windows has no way to ask just any process to end. */
wf_status wf_os_terminate(const wf_os_child *child, bool by_force) {
    (void)by_force;

    /* The handle has every right, so access is denied only to one that is ending already. */
    return wf_os_checked(TerminateProcess(wf_windows_handle(child->handle), TERMINATED) ||
                         GetLastError() == ERROR_ACCESS_DENIED);
}
