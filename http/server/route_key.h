/* A segment, a path or a method, in a form that is quick to hash and to compare. */
#ifndef WF_SERVER_ROUTE_KEY_H
#define WF_SERVER_ROUTE_KEY_H

#include "message/syntax.h"

/* Its two ends cover a text of up to 16 bytes, which most are. Nothing here reads beyond the text:
 * memcmp() does, and then stalls on the zero that the parser has just stored there. */
typedef struct wf_route_key {
    wf_bytes text;
    uint64_t first, last;
} wf_route_key;

static inline uint64_t wf_eight_bytes(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline __attribute__((always_inline)) wf_route_key wf_route_key_of(wf_bytes text) {
    const char *end = text.data + text.size;
    if (text.size >= 8) {
        return (wf_route_key){text, wf_eight_bytes(text.data), wf_eight_bytes(end - 8)};
    }
    if (text.size >= 4) {
        return (wf_route_key){text, wf_four_bytes(text.data), wf_four_bytes(end - 4)};
    }
    if (text.size == 0) return (wf_route_key){text, 0, 0};

    const uint8_t *bytes = (const uint8_t *)text.data;
    return (wf_route_key){text, (uint64_t)(bytes[0] | bytes[text.size / 2] << 8), (uint8_t)end[-1]};
}

static inline __attribute__((always_inline)) bool wf_same_key(const wf_route_key *left,
                                                              const wf_route_key *right) {
    size_t size = right->text.size;
    if (left->first != right->first || left->last != right->last || left->text.size != size) {
        return false;
    }

    for (size_t at = 8; at + 8 < size; at += 8) {
        if (wf_eight_bytes(left->text.data + at) != wf_eight_bytes(right->text.data + at)) {
            return false;
        }
    }
    return true;
}

/* Its high bits are the well-mixed ones. */
static inline uint64_t wf_route_key_hash(const wf_route_key *key, uint64_t seed) {
    const uint64_t mixer = UINT64_C(0x9e3779b97f4a7c15), other = UINT64_C(0xd6e8feb86659fd93);
    uint64_t hash = key->first * mixer + (key->last + key->text.size) * other + seed;

    for (size_t at = 8; at + 8 < key->text.size; at += 8)
        hash = (hash ^ hash >> 32 ^ wf_eight_bytes(key->text.data + at)) * mixer;
    return (hash ^ hash >> 32) * mixer;
}

#endif
