/* Splits a list or a line into words. */
#ifndef WF_WORDS_H
#define WF_WORDS_H

#include <weft/base.h>

/* What stands between the items of a list that a person wrote. */
#define WF_LIST_SEPARATORS ", \t\r\n"

/* Takes the next word from the front of `*text`; it is empty if there is none left. */
static inline wf_bytes wf_take_word(wf_bytes *text, const char *separators) {
    const char *start = text->data, *end = text->data + text->size;
    while (start < end && strchr(separators, *start))
        start++;

    const char *stop = start;
    while (stop < end && !strchr(separators, *stop))
        stop++;

    *text = (wf_bytes){stop, (size_t)(end - stop)};
    return (wf_bytes){start, (size_t)(stop - start)};
}

#endif
