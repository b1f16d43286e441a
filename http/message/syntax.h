/* The character classes of HTTP, and small steps over text. */
#ifndef WF_MESSAGE_SYNTAX_H
#define WF_MESSAGE_SYNTAX_H

#include <weft/base.h>

/* The bytes of a string literal. */
#define WF_LITERAL(text) ((wf_bytes){"" text, sizeof(text) - 1})

typedef enum wf_character_class {
    WF_IN_TOKEN = 1, /* a method, or a field's name */
    WF_IN_VALUE = 2, /* a field's value */
    WF_IN_HOST = 4   /* a host and its port */
} wf_character_class;

extern const uint8_t wf_character_classes[256];

static inline bool wf_character_is(wf_character_class wanted, char character) {
    return wf_character_classes[(uint8_t)character] & wanted;
}

/* How many characters at the start of a C string are of one class. */
static inline size_t wf_span_of(wf_character_class wanted, const char *text) {
    for (size_t size = 0;; size += 4) {
        if (!wf_character_is(wanted, text[size])) return size;
        if (!wf_character_is(wanted, text[size + 1])) return size + 1;
        if (!wf_character_is(wanted, text[size + 2])) return size + 2;
        if (!wf_character_is(wanted, text[size + 3])) return size + 3;
    }
}

/* Whether every character is of one class. It has no branch for each, as wf_span_of() has. */
static inline bool wf_consists_of(wf_character_class wanted, wf_bytes text) {
    const uint8_t *at = (const uint8_t *)text.data, *classes = wf_character_classes;
    uint8_t common = (uint8_t)wanted;

    size_t left = text.size;
    for (; left >= 4; left -= 4, at += 4)
        common &= classes[at[0]] & classes[at[1]] & classes[at[2]] & classes[at[3]];
    if (left > 0) common &= classes[at[0]] & classes[at[left / 2]] & classes[at[left - 1]];
    return common != 0;
}

static inline bool wf_is_blank(char character) {
    return character == ' ' || character == '\t';
}

static inline char wf_lower_case(char character) {
    return (char)(character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
}

static inline wf_bytes wf_skip(wf_bytes text, size_t count) {
    return (wf_bytes){text.data + count, text.size - count};
}

static inline wf_bytes wf_trim(wf_bytes text) {
    while (text.size > 0 && wf_is_blank(text.data[0]))
        text = wf_skip(text, 1);
    while (text.size > 0 && wf_is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

static inline bool wf_same_bytes(wf_bytes left, wf_bytes right) {
    return left.size == right.size && memcmp(left.data, right.data, right.size) == 0;
}

static inline uint32_t wf_four_bytes(const char *at) {
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* Whether the token `name` is `known`, in any letter case. That has only letters and hyphens, and
 * at least four. With a literal this compiles to a few word-sized comparisons. */
static inline __attribute__((always_inline)) bool wf_name_is(wf_bytes name, wf_bytes known) {
    if (name.size != known.size) return false;

    size_t last = known.size - 4;
    uint32_t difference = wf_four_bytes(name.data + last) ^ wf_four_bytes(known.data + last);
    for (size_t at = 0; at < last; at += 4)
        difference |= wf_four_bytes(name.data + at) ^ wf_four_bytes(known.data + at);
    return (difference & ~UINT32_C(0x20202020)) == 0;
}

#endif
