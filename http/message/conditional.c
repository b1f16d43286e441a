/* Evaluates preconditions in the order of RFC 9110 section 13.2.2, and then the range. */
#include "message/conditional.h"

#include "message/text.h"

/* ---- Conditions ---- */

typedef enum tag_verdict {
    NOT_ASKED,
    LISTED,
    NOT_LISTED
} tag_verdict;

static bool tag_matches(wf_bytes tag, wf_bytes etag, bool weakly) {
    if (weakly && tag.size > 2 && memcmp(tag.data, "W/", 2) == 0) tag = wf_skip(tag, 2);
    return wf_same_bytes(tag, etag) || wf_same_bytes(tag, WF_LITERAL("*"));
}

static tag_verdict find_tag(wf_fields headers, wf_bytes name, wf_bytes etag, bool weakly) {
    tag_verdict verdict = NOT_ASKED;
    for (size_t i = 0; i < headers.count; i++) {
        if (!wf_http_same_word(headers.items[i].name, name)) continue;

        verdict = NOT_LISTED;
        for (wf_bytes list = headers.items[i].value, tag; wf_http_list_next(&list, &tag);) {
            if (tag_matches(tag, etag, weakly)) return LISTED;
        }
    }
    return verdict;
}

/* False if either side lacks a date to compare. */
static bool date_of(const char *value, const wf_representation *subject, int64_t *date) {
    return value && subject->modified != 0 && wf_http_date_parse(wf_string(value), date);
}

static bool precondition_fails(wf_fields headers, const wf_representation *subject) {
    tag_verdict tag = find_tag(headers, WF_LITERAL("if-match"), subject->etag, false);
    if (tag != NOT_ASKED) return tag == NOT_LISTED;

    int64_t date;
    return date_of(wf_fields_get(headers, "If-Unmodified-Since"), subject, &date) &&
           subject->modified > date;
}

static bool client_has_it(wf_fields headers, const wf_representation *subject) {
    tag_verdict tag = find_tag(headers, WF_LITERAL("if-none-match"), subject->etag, true);
    if (tag != NOT_ASKED) return tag == LISTED;

    int64_t date;
    return date_of(wf_fields_get(headers, "If-Modified-Since"), subject, &date) &&
           subject->modified <= date;
}

static bool client_has_the_rest(wf_fields headers, const wf_representation *subject) {
    const char *value = wf_fields_get(headers, "If-Range");
    if (!value || wf_same_bytes(wf_string(value), subject->etag)) return true;

    int64_t date;
    return date_of(value, subject, &date) && subject->modified == date;
}

/* ---- Ranges ---- */

/* A number that does not fit becomes the largest that does, which is past the end of any file. */
static bool read_position(wf_bytes text, uint64_t *position) {
    *position = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9') return false;

        uint64_t digit = (uint64_t)(text.data[i] - '0');
        *position = *position > (UINT64_MAX - digit) / 10 ? UINT64_MAX : *position * 10 + digit;
    }
    return text.size > 0;
}

static wf_selection select_range(wf_bytes value, wf_selection whole) {
    wf_bytes range, another;
    if (!wf_http_same_word(wf_trim(wf_cut(&value, '=')), WF_LITERAL("bytes")) ||
        !wf_http_list_next(&value, &range) || wf_http_list_next(&value, &another)) {
        return whole;
    }

    wf_bytes from = wf_trim(wf_cut(&range, '-')), to = wf_trim(range);
    if (!range.data) return whole;

    uint64_t first, last = UINT64_MAX, suffix;
    if (from.size == 0) {
        if (!read_position(to, &suffix) || whole.size == 0) return whole;
        first = suffix < whole.size ? whole.size - suffix : 0;
    } else if (!read_position(from, &first) || (to.size > 0 && !read_position(to, &last)) ||
               last < first) {
        return whole;
    }

    if (first >= whole.size) return (wf_selection){.status = 416};
    return (wf_selection){206, first, (last < whole.size ? last + 1 : whole.size) - first};
}

wf_selection wf_select(wf_fields headers, const wf_representation *subject) {
    if (precondition_fails(headers, subject)) return (wf_selection){.status = 412};
    if (client_has_it(headers, subject)) return (wf_selection){.status = 304};

    wf_selection whole = {200, 0, subject->size};
    const char *range = wf_fields_get(headers, "Range");
    if (!range || !client_has_the_rest(headers, subject)) return whole;

    return select_range(wf_string(range), whole);
}
