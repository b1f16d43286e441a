/* A command in one block: the struct, its two lists of pointers, and then their strings. */
#include "os/command.h"

#include <weft/memory.h>

/* Measures what it is given; and once it has places for them, copies it too. */
typedef struct string_packer {
    size_t pointer_count, text_size;
    char **pointers;
    char *text;
} string_packer;

static void pack(string_packer *packer, const char *string) {
    size_t size = string ? strlen(string) + 1 : 0;
    if (packer->pointers)
        packer->pointers[packer->pointer_count] =
            string ? memcpy(packer->text + packer->text_size, string, size) : NULL;

    packer->pointer_count++;
    packer->text_size += size;
}

static bool is_changed_by(const char *variable, const char *const *changes) {
    size_t name_size = strcspn(variable, "=");

    for (; changes && *changes; changes++)
        if (strcspn(*changes, "=") == name_size &&
            wf_os_same_variable(*changes, variable, name_size))
            return true;
    return false;
}

static void pack_environment(string_packer *packer, const wf_process_options *options) {
    char **inherited = options->clear_environment ? NULL : wf_os_environment();
    for (; inherited && *inherited; inherited++)
        if (!is_changed_by(*inherited, options->environment)) pack(packer, *inherited);

    /* Of two changes to one variable, the later stands. */
    for (const char *const *change = options->environment; change && *change; change++)
        if (strchr(*change, '=') && !is_changed_by(*change, change + 1)) pack(packer, *change);
    pack(packer, NULL);
}

/* Packs the directory, the arguments and the environment, and gives where the last begins. */
static size_t pack_command(string_packer *packer, const char *const *arguments,
                           const wf_process_options *options) {
    pack(packer, options->directory);
    for (; *arguments; arguments++)
        pack(packer, *arguments);
    pack(packer, NULL);

    size_t environment_index = packer->pointer_count;
    pack_environment(packer, options);
    return environment_index;
}

static wf_status check(const char *const *arguments, const wf_process_options *options) {
    if (!arguments || !arguments[0] || !arguments[0][0])
        return wf_fail(WF_INVALID, "start a process: no program is named");

    if ((unsigned)options->input >= WF_REDIRECT_OUTPUT ||
        (unsigned)options->output >= WF_REDIRECT_OUTPUT ||
        (unsigned)options->errors > WF_REDIRECT_OUTPUT)
        return wf_fail(WF_INVALID, "start %s: a stream cannot be redirected so", arguments[0]);

    for (const char *const *change = options->environment; change && *change; change++)
        if (strcspn(*change, "=") == 0)
            return wf_fail(WF_INVALID, "start %s: an environment variable has no name",
                           arguments[0]);
    return WF_OK;
}

wf_status wf_command_make(const char *const *arguments, const wf_process_options *options,
                          wf_os_command **command) {
    wf_status status = check(arguments, options);
    if (status != WF_OK) return status;

    string_packer measured = {0};
    pack_command(&measured, arguments, options);
    wf_os_command *made = wf_alloc_shared(sizeof *made + measured.pointer_count * sizeof(char *) +
                                          measured.text_size);
    if (!made) return wf_fail(WF_NO_MEMORY, "start %s: out of memory", arguments[0]);

    char **pointers = (char **)(made + 1);
    string_packer copied = {.pointers = pointers,
                            .text = (char *)(pointers + measured.pointer_count)};
    size_t environment_index = pack_command(&copied, arguments, options);

    *made = (wf_os_command){
        .directory = pointers[0],
        .arguments = pointers + 1,
        .environment = pointers + environment_index,
        .redirects = {options->input, options->output, options->errors},
    };
    *command = made;
    return WF_OK;
}
