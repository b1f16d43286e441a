/* Reads the parameters of a header's value (RFC 9110 section 5.6.6). */
#include "message/media_type.h"

#include "message/text.h"

bool wf_media_type_is(wf_bytes value, const char *wanted) {
    return wf_http_same_word(wf_trim(wf_cut(&value, ';')), wf_string(wanted));
}

/* Browsers do not escape a backslash, so one before the very last quote escapes nothing. */
static bool take_quoted(wf_bytes *rest, wf_bytes *value) {
    size_t end = 1;
    while (end < rest->size && rest->data[end] != '"')
        end += rest->data[end] == '\\' && end + 2 < rest->size ? 2 : 1;
    if (end == rest->size) return false;

    *value = (wf_bytes){rest->data + 1, end - 1};
    *rest = wf_skip(*rest, end);
    wf_cut(rest, ';');
    return true;
}

bool wf_media_parameter(wf_bytes value, const char *name, wf_bytes *found) {
    wf_cut(&value, ';');
    while (value.size > 0) {
        wf_bytes after = value;
        wf_bytes plain = wf_cut(&after, ';');
        wf_bytes key = wf_cut(&plain, '=');
        *found = wf_trim(plain);

        if (found->size > 0 && found->data[0] == '"') {
            after = wf_trim(wf_skip(value, key.size + 1));
            if (!take_quoted(&after, found)) return false;
        }
        if (plain.data && wf_http_same_word(wf_trim(key), wf_string(name))) return true;
        value = after;
    }
    return false;
}
