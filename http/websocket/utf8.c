/* The well-formed byte sequences of RFC 3629 section 4.
 *
 * Whether a byte is right depends only on the three before it. So sixteen are judged at once, with
 * no branch that follows the text. */
#include "websocket/utf8.h"

#include "message/syntax.h"

enum {
    BLOCK_BYTES = 16
};

typedef uint8_t block __attribute__((vector_size(BLOCK_BYTES)));

static inline block block_at(const char *text) {
    block bytes;
    memcpy(&bytes, text, sizeof bytes);
    return bytes;
}

static inline bool has_high_bit(block bytes) {
    uint64_t halves[2];
    memcpy(halves, &bytes, sizeof halves);
    return (halves[0] | halves[1]) & UINT64_C(0x8080808080808080);
}

/* All bits are set for each wrong byte of the block at `text`. It reads the three before that. */
static inline block faults_at(const char *text) {
    block byte = block_at(text), previous = block_at(text - 1);

    block is_due =
        (block)((previous >= 0xc0) | (block_at(text - 2) >= 0xe0) | (block_at(text - 3) >= 0xf0));
    block continues = (block)((byte & 0xc0) == 0x80);
    block is_never_used = (block)(((byte & 0xfe) == 0xc0) | (byte >= 0xf5));

    /* These rule out overlong forms, surrogates and what lies past U+10FFFF. */
    block is_out_of_range =
        (block)(((previous == 0xe0) & (byte <= 0x9f)) | ((previous == 0xed) & (byte >= 0xa0)) |
                ((previous == 0xf0) & (byte <= 0x8f)) | ((previous == 0xf4) & (byte >= 0x90)));

    return (is_due ^ continues) | is_never_used | is_out_of_range;
}

/* For at most a block, which is copied so that nothing outside it is read. */
static bool edge_continues(wf_utf8_state *state, wf_bytes edge) {
    static const block places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    char window[sizeof state->last + BLOCK_BYTES] = {0};

    memcpy(window, state->last, sizeof state->last);
    memcpy(window + sizeof state->last, edge.data, edge.size);
    memcpy(state->last, window + edge.size, sizeof state->last);

    block is_present = (block)(places < (uint8_t)edge.size);
    return !has_high_bit(faults_at(window + sizeof state->last) & is_present);
}

static wf_bytes skip_ascii(wf_bytes text) {
    while (text.size >= BLOCK_BYTES && !has_high_bit(block_at(text.data)))
        text = wf_skip(text, BLOCK_BYTES);
    while (text.size > 0 && (uint8_t)*text.data < 0x80)
        text = wf_skip(text, 1);
    return text;
}

bool wf_utf8_continues(wf_utf8_state *state, wf_bytes piece) {
    if (wf_utf8_is_between_characters(state)) piece = skip_ascii(piece);
    if (piece.size <= BLOCK_BYTES) return piece.size == 0 || edge_continues(state, piece);
    if (!edge_continues(state, (wf_bytes){piece.data, BLOCK_BYTES})) return false;

    block faults = {0};
    piece = wf_skip(piece, BLOCK_BYTES);
    for (; piece.size >= BLOCK_BYTES; piece = wf_skip(piece, BLOCK_BYTES)) {
        block nearby = block_at(piece.data - sizeof state->last) | block_at(piece.data);
        if (has_high_bit(nearby)) faults |= faults_at(piece.data);
    }

    memcpy(state->last, piece.data - sizeof state->last, sizeof state->last);
    return !has_high_bit(faults) && edge_continues(state, piece);
}
