/* Refuses hidden names, and the other spellings that Windows has for a name. */
#include "handlers/site_path.h"

#include <weft/http_message.h>

#include "message/text.h"

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

/* A digit, or a superscript 1, 2 or 3. */
static bool is_port_number(wf_bytes text) {
    if (text.size == 1) return is_digit(text.data[0]);
    return text.size == 2 && text.data[0] == '\xc2' && strchr("\xb9\xb2\xb3", text.data[1]);
}

static bool is_device(wf_bytes stem) {
    static const char *const devices[] = {"con", "prn", "aux", "nul", "conin$", "conout$"};
    for (size_t i = 0; i < WF_COUNT_OF(devices); i++) {
        if (wf_http_same_word(stem, wf_string(devices[i]))) return true;
    }
    if (stem.size < 4 || !is_port_number(wf_skip(stem, 3))) return false;

    wf_bytes kind = {stem.data, 3};
    return wf_http_same_word(kind, WF_LITERAL("com")) || wf_http_same_word(kind, WF_LITERAL("lpt"));
}

/* Such as GIT~1, which is .git. */
static bool is_short_alias(wf_bytes stem, wf_bytes extension) {
    size_t digits = stem.size;
    while (digits > 0 && is_digit(stem.data[digits - 1]))
        digits--;

    bool is_numbered = digits > 0 && digits < stem.size && stem.data[digits - 1] == '~';
    return is_numbered && stem.size <= 8 && extension.size <= 3;
}

static bool is_public(wf_bytes name, bool dotfiles) {
    if (name.data[0] == '.' && !dotfiles) return wf_same_bytes(name, WF_LITERAL(".well-known"));

    /* Windows drops these from the end of a name. */
    if (name.data[name.size - 1] == '.' || name.data[name.size - 1] == ' ') return false;

    wf_bytes stem = wf_trim(wf_cut(&name, '.'));
    return !is_device(stem) && !is_short_alias(stem, name);
}

bool wf_site_path_is_public(const char *path, bool dotfiles) {
    /* A colon marks a drive, or an alternate stream of a file. */
    if (strpbrk(path, "\\:")) return false;

    for (wf_bytes rest = wf_string(path); rest.size > 0;) {
        wf_bytes name = wf_cut(&rest, '/');
        if (name.size > 0 && !is_public(name, dotfiles)) return false;
    }
    return true;
}
