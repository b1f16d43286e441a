/* Turning a program's arguments and options into a command that owns its strings. */
#ifndef WF_OS_COMMAND_H
#define WF_OS_COMMAND_H

#include "os/spawn.h"

/* Checks them, and gives one block to free(). */
wf_status wf_command_make(const char *const *arguments, const wf_process_options *options,
                          wf_os_command **command);

#endif
