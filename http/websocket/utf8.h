/* Checks UTF-8 that arrives in pieces, and fails at the first byte that cannot be right. */
#ifndef WF_WEBSOCKET_UTF8_H
#define WF_WEBSOCKET_UTF8_H

#include <weft/base.h>

/* The zero value stands between characters. */
typedef struct wf_utf8_state {
    uint8_t last[3]; /* the latest bytes that matter, the oldest first */
} wf_utf8_state;

bool wf_utf8_continues(wf_utf8_state *state, wf_bytes piece);

static inline bool wf_utf8_is_between_characters(const wf_utf8_state *state) {
    return state->last[0] < 0xf0 && state->last[1] < 0xe0 && state->last[2] < 0xc0;
}

static inline bool wf_utf8_is_valid(wf_bytes text) {
    wf_utf8_state state = {0};
    return wf_utf8_continues(&state, text) && wf_utf8_is_between_characters(&state);
}

#endif
