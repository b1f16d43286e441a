/* The well-formed byte sequences of RFC 3629 section 4. */
#include "websocket/utf8.h"

/* The bounds on a second byte rule out overlong forms, surrogates and what lies past U+10FFFF. */
static inline bool begin_character(wf_utf8_state *state, uint8_t lead) {
    state->missing = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
    state->least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    state->most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    return lead >= 0xc2 && lead <= 0xf4;
}

static inline size_t skip_ascii(wf_bytes text, size_t at) {
    for (uint64_t words[2]; text.size - at >= sizeof words; at += sizeof words) {
        memcpy(words, text.data + at, sizeof words);
        if ((words[0] | words[1]) & UINT64_C(0x8080808080808080)) break;
    }
    while (at < text.size && (uint8_t)text.data[at] < 0x80)
        at++;
    return at;
}

bool wf_utf8_continues(wf_utf8_state *state, wf_bytes piece) {
    wf_utf8_state now = *state;

    for (size_t at = 0; at < piece.size;) {
        uint8_t byte = (uint8_t)piece.data[at++];
        if (now.missing > 0) {
            if (byte < now.least || byte > now.most) return false;
            now = (wf_utf8_state){(uint8_t)(now.missing - 1), 0x80, 0xbf};
        } else if (byte < 0x80) {
            at = skip_ascii(piece, at);
        } else if (!begin_character(&now, byte)) {
            return false;
        }
    }

    *state = now;
    return true;
}
