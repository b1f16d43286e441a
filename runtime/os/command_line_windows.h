/* A command in the forms that CreateProcessW() takes. */
#ifndef WF_OS_COMMAND_LINE_WINDOWS_H
#define WF_OS_COMMAND_LINE_WINDOWS_H

#include "os/call_windows.h"
#include "os/spawn.h"

typedef struct wf_wide_command {
    wchar_t *program, *line, *environment;
    wchar_t *directory; /* may be NULL */
} wf_wide_command;

/* Finds the program, and converts the rest. `wide` is to be freed even after a failure. */
wf_status wf_wide_command_make(const wf_os_command *command, wf_wide_command *wide);
void wf_wide_command_free(wf_wide_command *wide);

#endif
