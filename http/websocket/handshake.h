/* The headers of the opening handshake, for both sides. */
#ifndef WF_WEBSOCKET_HANDSHAKE_H
#define WF_WEBSOCKET_HANDSHAKE_H

#include <weft/http_message.h>

#define WF_HANDSHAKE_KEY "Sec-WebSocket-Key"
#define WF_HANDSHAKE_ACCEPT "Sec-WebSocket-Accept"
#define WF_HANDSHAKE_VERSION "Sec-WebSocket-Version"
#define WF_HANDSHAKE_PROTOCOL "Sec-WebSocket-Protocol"
#define WF_HANDSHAKE_EXTENSIONS "Sec-WebSocket-Extensions"
#define WF_HANDSHAKE_DEFLATE "permessage-deflate"

/* Each with its zero. */
enum {
    WF_HANDSHAKE_KEY_SIZE = 25,
    WF_HANDSHAKE_ACCEPT_SIZE = 29
};

wf_status wf_handshake_make_key(char key[WF_HANDSHAKE_KEY_SIZE]);
bool wf_handshake_is_key(const char *text);

/* What a server answers to a valid key. */
wf_status wf_handshake_answer_key(const char *key, char accept[WF_HANDSHAKE_ACCEPT_SIZE]);

/* Walks the items of every field called `name`. Zero the rest. */
typedef struct wf_handshake_items {
    wf_fields fields;
    const char *name;
    wf_bytes list;
} wf_handshake_items;

bool wf_handshake_next_item(wf_handshake_items *items, wf_bytes *item);

/* The first of `ours`, which may be NULL, that `fields` name as a subprotocol; or nothing. */
wf_bytes wf_handshake_choose_protocol(const char *ours, wf_fields fields);

/* Reads one extension. False unless it is permessage-deflate with valid parameters. The limits on
 * each side's window are 0 where none is named. */
bool wf_handshake_read_deflate(wf_bytes extension, int *server_bits, int *client_bits);

/* Whether a page from `origin` is served by `host`, or is among `others`, which may be NULL. */
bool wf_handshake_allows_origin(wf_bytes origin, wf_bytes host, bool is_tls, const char *others);

#endif
