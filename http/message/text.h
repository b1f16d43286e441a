/* Taking text apart, and putting it together in two passes: one to measure, and one to write. */
#ifndef WF_MESSAGE_TEXT_H
#define WF_MESSAGE_TEXT_H

#include <weft/http_message.h>

#include "message/syntax.h"

/* Takes what stands before the first `separator` off `text`, and drops the separator. Without one
 * it takes everything, and `text->data` becomes NULL. */
static inline wf_bytes wf_cut(wf_bytes *text, char separator) {
    const char *found = text->size > 0 ? memchr(text->data, separator, text->size) : NULL;
    wf_bytes before = {text->data, found ? (size_t)(found - text->data) : text->size};
    *text = found ? wf_skip(*text, before.size + 1) : (wf_bytes){0};
    return before;
}

/* Without the quotes around it, if it has both. Escapes inside stay as they are. */
static inline wf_bytes wf_unquoted(wf_bytes text) {
    bool is_quoted = text.size >= 2 && text.data[0] == '"' && text.data[text.size - 1] == '"';
    return is_quoted ? (wf_bytes){text.data + 1, text.size - 2} : text;
}

/* Whether `text` begins with `prefix`, in any letter case. */
static inline bool wf_begins_with(wf_bytes text, wf_bytes prefix) {
    return text.size >= prefix.size &&
           wf_http_same_word((wf_bytes){text.data, prefix.size}, prefix);
}

/* With no `data` it only counts. */
typedef struct wf_composer {
    char *data;
    size_t size;
} wf_composer;

static inline void wf_compose(wf_composer *text, wf_bytes piece) {
    if (text->data && piece.size > 0) memcpy(text->data + text->size, piece.data, piece.size);
    text->size += piece.size;
}

/* The last `digits` hexadecimal digits of `number`. */
static inline void wf_compose_hex(wf_composer *text, uint64_t number, size_t digits) {
    char *start = text->data ? text->data + text->size : NULL;
    text->size += digits;

    for (; start && digits-- > 0; number >>= 4)
        start[digits] = "0123456789ABCDEF"[number & 15];
}

/* In decimal, with zeros before it if it has fewer than `least_digits`, which is at most 20. */
static inline void wf_compose_number(wf_composer *text, uint64_t number, size_t least_digits) {
    char digits[20];
    size_t count = 0;
    do {
        digits[sizeof digits - ++count] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0 || count < least_digits);

    wf_compose(text, (wf_bytes){digits + sizeof digits - count, count});
}

#endif
