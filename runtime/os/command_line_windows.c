/* Finds a program on Windows, and packs its arguments into the one line that it is given. */
#include "os/command_line_windows.h"

#include <stdlib.h>

#include <weft/memory.h>

enum {
    LONGEST_LINE = 32767
};

/* Writes an argument so that the C library's parser reads it back, and a space. A backslash is
 * special only in a run that a quote follows. */
static char *pack_argument(char *end, const char *argument) {
    if (*argument && !strpbrk(argument, " \t\n\v\"")) {
        end = mempcpy(end, argument, strlen(argument));
    } else {
        *end++ = '"';
        for (; *argument; argument++) {
            char after_run = argument[strspn(argument, "\\")];
            if (after_run == '"' || after_run == '\0') *end++ = '\\';
            *end++ = *argument;
        }
        *end++ = '"';
    }
    *end++ = ' ';
    return end;
}

static char *pack_variable(char *end, const char *variable) {
    return mempcpy(end, variable, strlen(variable) + 1);
}

/* Joins the strings, each of which at most doubles, and ends them with two zeros. */
static wf_status join(char **strings, char *(*pack)(char *end, const char *string),
                      wchar_t **wide) {
    size_t room = 2;
    for (char **string = strings; *string; string++)
        room += 2 * strlen(*string) + 3;
    if (room > INT32_MAX) return wf_fail(WF_TOO_LARGE, "argument list too long");

    char *text = wf_alloc_shared(room), *end = text;
    if (!text) return wf_os_failure(ENOMEM);

    for (char **string = strings; *string; string++)
        end = pack(end, *string);
    if (end > text) end--; /* the last separator */
    end = mempcpy(end, "\0", 2);

    wf_status status = wf_widen(text, (int)(end - text), wide);
    free(text);
    return status;
}

/* The shell would read the arguments of such a script by rules that no quoting is safe from. */
static bool is_batch_file(const wchar_t *path) {
    const wchar_t *ending = wcsrchr(path, L'.');
    return ending && (_wcsnicmp(ending, L".bat", 4) == 0 || _wcsnicmp(ending, L".cmd", 4) == 0) &&
           !wcschr(ending, L'\\');
}

/* Left to itself, the system would look in the working directory before PATH. */
static wf_status search(const wchar_t *places, const wchar_t *name, wchar_t **program) {
    DWORD room = SearchPathW(places, name, L".exe", 0, NULL, NULL);
    if (room == 0) return wf_os_failure(ENOENT);

    *program = wf_alloc_shared(room * sizeof **program);
    if (!*program) return wf_os_failure(ENOMEM);

    DWORD length = SearchPathW(places, name, L".exe", room, *program, NULL);
    if (length == 0 || length >= room) return wf_os_failure(ENOENT);
    return is_batch_file(*program) ? wf_fail(WF_INVALID, "a batch file needs cmd.exe to run it")
                                   : WF_OK;
}

static wf_status find_program(const wf_os_command *command, wchar_t **program) {
    const char *name = command->arguments[0];
    const char *places = strpbrk(name, "/\\") ? "." : wf_environment("PATH");
    if (!places || !*places) return wf_os_failure(ENOENT);

    wchar_t *wide_places = NULL, *wide_name = NULL;
    wf_status status = wf_widen(places, -1, &wide_places);
    if (status == WF_OK) status = wf_widen(name, -1, &wide_name);
    if (status == WF_OK) status = search(wide_places, wide_name, program);

    free(wide_places);
    free(wide_name);
    return status;
}

wf_status wf_wide_command_make(const wf_os_command *command, wf_wide_command *wide) {
    *wide = (wf_wide_command){0};

    wf_status status = find_program(command, &wide->program);
    if (status == WF_OK) status = join(command->arguments, pack_argument, &wide->line);
    if (status == WF_OK && wcslen(wide->line) >= LONGEST_LINE)
        status = wf_fail(WF_TOO_LARGE, "argument list too long");
    if (status == WF_OK) status = join(command->environment, pack_variable, &wide->environment);
    if (status == WF_OK && command->directory)
        status = wf_widen_path(command->directory, &wide->directory);
    return status;
}

void wf_wide_command_free(wf_wide_command *wide) {
    free(wide->program);
    free(wide->line);
    free(wide->environment);
    free(wide->directory);
}
