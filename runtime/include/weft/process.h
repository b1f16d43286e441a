/* This process, and the processes that it starts. */
#ifndef WF_PROCESS_H
#define WF_PROCESS_H

#include <weft/stream.h>

WF_PUBLIC_BEGIN

/* ---- This process ---- */

/* Each makes a stream that this task owns, whether it leads to a pipe, a terminal or a file. The
 * process's own descriptor stays open, and as blocking as it was. Output has no stall timeout. */
wf_status wf_standard_input(wf_stream *stream);
wf_status wf_standard_output(wf_stream *stream);
wf_status wf_standard_error(wf_stream *stream);

/* Write a line to standard output or error, and wait until the system has it. */
WF_MUST_USE wf_op wf_print(const char *format, ...) WF_PRINTF(1);
WF_MUST_USE wf_op wf_print_error(const char *format, ...) WF_PRINTF(1);

/* A variable's value, or NULL. Do not change the environment while a run lasts. */
const char *wf_environment(const char *name);

/* Gives its absolute path, which the waiting task owns. */
WF_MUST_USE wf_op wf_working_directory(const char **path);

/* Fills `bytes` from the system's secure generator. There is no weaker fallback. */
wf_status wf_entropy(void *bytes, size_t size);

/* ---- Child processes ---- */

/* Where one of a child's standard streams leads. By default, where this process's does. */
typedef enum wf_redirection {
    WF_REDIRECT_INHERIT,
    WF_REDIRECT_PIPE,
    WF_REDIRECT_NOTHING, /* empty input, or output that is thrown away */
    WF_REDIRECT_OUTPUT   /* for `errors`: wherever `output` goes */
} wf_redirection;

/* The zero value, or NULL, is the default. */
typedef struct wf_process_options {
    wf_redirection input, output, errors;

    /* Where it runs. By default in this process's working directory. */
    const char *directory;

    /* Changes to this process's environment, ending in NULL: "NAME=value" sets a variable, and
     * "NAME" removes one. With `clear_environment` they are changes to an empty one. */
    const char *const *environment;
    bool clear_environment;

    /* How long it has to end after being asked to, when it is closed. By default 5 seconds. */
    wf_duration grace;
} wf_process_options;

/* A resource. If it still runs when it is closed, it is terminated, killed after its grace, and
 * reaped, all before its owner ends. If it is aborted, it is killed at once, and reaped before the
 * run ends. The streams are resources of their own, and are set only for pipes. */
typedef struct wf_process {
    wf_handle handle;
    int64_t id;
    wf_stream input, output, errors;
} wf_process;

/* How a process ended. */
typedef struct wf_exit {
    int code;   /* -1 if a signal ended it */
    int signal; /* that signal's number, or 0 */
} wf_exit;

/* Starts the program arguments[0], which is looked for in this process's PATH unless it has a
 * slash. No shell reads the arguments. They and the options are copied. The child has only its
 * three standard streams, and the default handling of every signal. The waiting task owns it. */
WF_MUST_USE wf_op wf_process_start(const char *const *arguments, const wf_process_options *options,
                                   wf_process *process);

/* Waits until it has ended, and says how. Without `exit`, any end but code 0 is WF_FAILED.
 * Cancelling the wait leaves the process running. Read its pipes meanwhile, or it may never end. */
WF_MUST_USE wf_op wf_process_wait(wf_process process, wf_exit *exit);

/* Ask it to end (SIGTERM), or make it (SIGKILL). Neither does anything once it has ended. */
wf_status wf_process_terminate(wf_process process);
wf_status wf_process_kill(wf_process process);

WF_PUBLIC_END

#endif
