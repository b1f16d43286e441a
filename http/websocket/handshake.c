/* Keys, subprotocols and origins (RFC 6455 section 4), and the terms of compression (RFC 7692). */
#include "websocket/handshake.h"

#include <openssl/evp.h>

#include <weft/process.h>

#include "message/text.h"
#include "websocket/deflate.h"

#define KEY_SUFFIX "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
#define BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

/* ---- Keys ---- */

wf_status wf_handshake_make_key(char key[WF_HANDSHAKE_KEY_SIZE]) {
    unsigned char nonce[16];
    wf_status status = wf_entropy(nonce, sizeof nonce);
    if (status == WF_OK) EVP_EncodeBlock((unsigned char *)key, nonce, sizeof nonce);
    return status;
}

bool wf_handshake_is_key(const char *text) {
    size_t digits = strspn(text, BASE64_DIGITS);
    return digits == WF_HANDSHAKE_KEY_SIZE - sizeof "==" && strcmp(text + digits, "==") == 0;
}

wf_status wf_handshake_answer_key(const char *key, char accept[WF_HANDSHAKE_ACCEPT_SIZE]) {
    char storage[WF_HANDSHAKE_KEY_SIZE + sizeof KEY_SUFFIX];
    wf_composer text = {storage, 0};
    wf_compose(&text, (wf_bytes){key, WF_HANDSHAKE_KEY_SIZE - 1});
    wf_compose(&text, WF_LITERAL(KEY_SUFFIX));

    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size;
    if (!EVP_Digest(text.data, text.size, digest, &size, EVP_sha1(), NULL))
        return wf_fail(WF_NO_MEMORY, "hash a WebSocket key: out of memory, or no SHA-1");

    EVP_EncodeBlock((unsigned char *)accept, digest, (int)size);
    return WF_OK;
}

/* ---- Subprotocols ---- */

bool wf_handshake_next_item(wf_handshake_items *items, wf_bytes *item) {
    while (items->list.size == 0 || !wf_http_list_next(&items->list, item)) {
        if (items->fields.count == 0) return false;

        const wf_field *field = items->fields.items++;
        items->fields.count--;
        bool is_wanted = wf_http_same_word(field->name, wf_string(items->name));
        items->list = is_wanted ? field->value : (wf_bytes){0};
    }
    return true;
}

wf_bytes wf_handshake_choose_protocol(const char *ours, wf_fields fields) {
    wf_bytes list = wf_string(ours ? ours : "");

    for (wf_bytes own, named; wf_http_list_next(&list, &own);) {
        wf_handshake_items theirs = {.fields = fields, .name = WF_HANDSHAKE_PROTOCOL};
        while (wf_handshake_next_item(&theirs, &named)) {
            if (wf_same_bytes(own, named)) return own;
        }
    }
    return WF_LITERAL("");
}

/* ---- Compression ---- */

enum {
    SERVER_WINDOW,
    CLIENT_WINDOW,
    SERVER_FORGETS,
    CLIENT_FORGETS,
    PARAMETER_COUNT
};

static int find_parameter(wf_bytes name) {
    static const char *const names[PARAMETER_COUNT] = {
        "server_max_window_bits", "client_max_window_bits", "server_no_context_takeover",
        "client_no_context_takeover"};

    int index = 0;
    while (index < PARAMETER_COUNT && !wf_http_same_word(name, wf_string(names[index])))
        index++;
    return index;
}

/* 0 unless `value`, which may be quoted, is from 8 to 15. */
static int read_window_bits(wf_bytes value) {
    static const char *const sizes[] = {"15", "14", "13", "12", "11", "10", "9", "8"};
    value = wf_unquoted(value);

    for (size_t i = 0; i < WF_COUNT_OF(sizes); i++) {
        if (wf_same_bytes(value, wf_string(sizes[i]))) return WF_DEFLATE_MAX_WINDOW_BITS - (int)i;
    }
    return 0;
}

/* 0 if `value`, whose data is NULL if there is none, does not suit the parameter. */
static int read_parameter(int index, wf_bytes value) {
    if (index >= SERVER_FORGETS) return !value.data;
    if (value.data) return read_window_bits(wf_trim(value));
    return index == CLIENT_WINDOW ? WF_DEFLATE_MAX_WINDOW_BITS : 0;
}

bool wf_handshake_read_deflate(wf_bytes extension, int *server_bits, int *client_bits) {
    if (!wf_http_same_word(wf_trim(wf_cut(&extension, ';')), WF_LITERAL(WF_HANDSHAKE_DEFLATE)))
        return false;

    int values[PARAMETER_COUNT] = {0};
    while (extension.data) {
        wf_bytes value = wf_cut(&extension, ';');
        int index = find_parameter(wf_trim(wf_cut(&value, '=')));
        if (index == PARAMETER_COUNT || values[index] != 0) return false;

        values[index] = read_parameter(index, value);
        if (values[index] == 0) return false;
    }

    *server_bits = values[SERVER_WINDOW];
    *client_bits = values[CLIENT_WINDOW];
    return true;
}

/* ---- Origins ---- */

static bool take_prefix(wf_bytes *text, wf_bytes prefix) {
    if (!wf_begins_with(*text, prefix)) return false;

    *text = wf_skip(*text, prefix.size);
    return true;
}

static wf_bytes without_suffix(wf_bytes text, wf_bytes suffix) {
    if (text.size >= suffix.size && wf_same_bytes(wf_skip(text, text.size - suffix.size), suffix))
        text.size -= suffix.size;
    return text;
}

/* A secure page may reach a plain server, since a proxy may have taken the TLS off. */
static bool is_same_origin(wf_bytes origin, wf_bytes host, bool is_tls) {
    bool is_secure = take_prefix(&origin, WF_LITERAL("https://"));
    if (!is_secure && (is_tls || !take_prefix(&origin, WF_LITERAL("http://")))) return false;

    wf_bytes usual_port = wf_string(is_secure ? ":443" : ":80");
    return wf_http_same_word(without_suffix(origin, usual_port), without_suffix(host, usual_port));
}

bool wf_handshake_allows_origin(wf_bytes origin, wf_bytes host, bool is_tls, const char *others) {
    wf_bytes list = wf_string(others ? others : "");

    for (wf_bytes other; wf_http_list_next(&list, &other);) {
        if (wf_same_bytes(other, WF_LITERAL("*"))) return true;
        if (wf_http_same_word(without_suffix(other, WF_LITERAL("/")), origin)) return true;
    }
    return is_same_origin(origin, host, is_tls);
}
