/* Refuses hidden names. What Windows would take for a device, a stream or another name is refused
 * there by wf_file_open_beneath(), and is an ordinary name elsewhere. */
#include "handlers/site_path.h"

#include "message/text.h"

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

/* Such as GIT~1, which is .git on a volume from Windows, wherever that is mounted. */
static bool is_short_alias(wf_bytes stem, wf_bytes extension) {
    size_t digits = stem.size;
    while (digits > 0 && is_digit(stem.data[digits - 1]))
        digits--;

    bool is_numbered = digits > 0 && digits < stem.size && stem.data[digits - 1] == '~';
    return is_numbered && stem.size <= 8 && extension.size <= 3;
}

static bool is_public(wf_bytes name, bool dotfiles) {
    if (name.data[0] == '.' && !dotfiles) return wf_same_bytes(name, WF_LITERAL(".well-known"));

    wf_bytes stem = wf_trim(wf_cut(&name, '.'));
    return !is_short_alias(stem, name);
}

bool wf_site_path_is_public(const char *path, bool dotfiles) {
    if (strchr(path, '\\')) return false;

    for (wf_bytes rest = wf_string(path); rest.size > 0;) {
        wf_bytes name = wf_cut(&rest, '/');
        if (name.size > 0 && !is_public(name, dotfiles)) return false;
    }
    return true;
}
