/* Splits a Cookie header. */
#include "message/cookie.h"

#include "message/text.h"

bool wf_cookie_next(wf_bytes *list, wf_bytes *name, wf_bytes *value) {
    while (list->size > 0) {
        wf_bytes pair = wf_cut(list, ';');
        *name = wf_trim(wf_cut(&pair, '='));
        if (name->size == 0 || !pair.data) continue;

        *value = wf_unquoted(wf_trim(pair));
        return true;
    }
    return false;
}
