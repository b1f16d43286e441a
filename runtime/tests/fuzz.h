/* What the fuzz targets share. */
#ifndef WF_TESTS_FUZZ_H
#define WF_TESTS_FUZZ_H

#include <stdlib.h>

#include <weft/status.h>

/* libFuzzer calls this with each input. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input is saved if this does not hold. */
#define REQUIRE(condition) ((condition) ? (void)0 : __builtin_trap())

/* Adds `text` to an FNV-1a hash, which is the same however the text is cut into pieces. */
static inline void digest_add(uint64_t *digest, wf_bytes text) {
    for (size_t i = 0; i < text.size; i++)
        *digest = (*digest ^ (uint8_t)text.data[i]) * UINT64_C(0x100000001b3);
}

/* Takes at most `size` bytes off `rest`. */
static inline wf_bytes take_piece(wf_bytes *rest, size_t size) {
    wf_bytes piece = {rest->data, size < rest->size ? size : rest->size};
    *rest = (wf_bytes){rest->data + piece.size, rest->size - piece.size};
    return piece;
}

static inline bool lies_within(wf_bytes part, wf_bytes whole) {
    return part.size == 0 ||
           (part.data >= whole.data && part.data + part.size <= whole.data + whole.size);
}

/* A copy of `text` with a zero after it, to free(). */
static inline char *copy_of(wf_bytes text) {
    char *copy = calloc(1, text.size + 1);
    REQUIRE(copy);
    return text.size > 0 ? memcpy(copy, text.data, text.size) : copy;
}

/* The same, with its ASCII letters in upper case. */
static inline char *upper_case_copy_of(wf_bytes text) {
    char *copy = copy_of(text);
    for (size_t i = 0; i < text.size; i++) {
        if (copy[i] >= 'a' && copy[i] <= 'z') copy[i] -= 'a' - 'A';
    }
    return copy;
}

#endif
