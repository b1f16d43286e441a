/* Splits a Cookie header. */
#include "message/cookie.h"

#include "message/text.h"

static wf_bytes unquoted(wf_bytes text) {
    bool is_quoted = text.size >= 2 && text.data[0] == '"' && text.data[text.size - 1] == '"';
    return is_quoted ? (wf_bytes){text.data + 1, text.size - 2} : text;
}

bool wf_cookie_next(wf_bytes *list, wf_bytes *name, wf_bytes *value) {
    while (list->size > 0) {
        wf_bytes pair = wf_cut(list, ';');
        *name = wf_trim(wf_cut(&pair, '='));
        if (name->size == 0 || !pair.data) continue;

        *value = unquoted(wf_trim(pair));
        return true;
    }
    return false;
}
