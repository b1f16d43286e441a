/* Whole numbers in a request's path, query and form. */
#include <inttypes.h>

#include <weft/http_form.h>
#include <weft/http_reply.h>

#include "message/syntax.h"

static bool parse_integer(wf_bytes text, int64_t *value) {
    bool is_negative = text.size > 0 && text.data[0] == '-';
    if (is_negative || (text.size > 0 && text.data[0] == '+')) text = wf_skip(text, 1);

    *value = 0;
    for (size_t i = 0; i < text.size; i++) {
        int digit = text.data[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, is_negative ? -digit : digit, value)) {
            return false;
        }
    }
    return text.size > 0;
}

static wf_status read_integer(wf_request *request, const char *name, const char *text,
                              int64_t least, int64_t most, int64_t *value) {
    int64_t number;
    if (!parse_integer(wf_trim(wf_string(text)), &number) || number < least || number > most) {
        return wf_refuse(request, 400, "%s must be a whole number from %" PRId64 " to %" PRId64,
                         name, least, most);
    }

    *value = number;
    return WF_OK;
}

/* A browser sends an input that was left blank as an empty field. */
static bool is_given(const char *text) {
    return text && wf_trim(wf_string(text)).size > 0;
}

wf_status wf_param_integer(wf_request *request, const char *name, int64_t least, int64_t most,
                           int64_t *value) {
    const char *text = wf_param(request, name);
    if (!text) return wf_fail(WF_INVALID, "read {%s}: the route has no such parameter", name);

    return read_integer(request, name, text, least, most, value);
}

wf_status wf_query_integer(wf_request *request, const char *name, int64_t least, int64_t most,
                           int64_t *value) {
    const char *text = wf_query(request, name);
    return is_given(text) ? read_integer(request, name, text, least, most, value)
                          : wf_query_fields(request, &(wf_field_set){0});
}

wf_status wf_form_integer(wf_request *request, const char *name, int64_t least, int64_t most,
                          int64_t *value) {
    const char *text = wf_form(request, name);
    return is_given(text) ? read_integer(request, name, text, least, most, value)
                          : wf_form_fields(request, &(wf_field_set){0});
}
