/* The small parsers of header values and paths: lists, media types, Accept-Encoding, the WebSocket
 * handshake, a site's paths and escaping. Letter case changes nothing where HTTP says so, and no
 * spelling gets past a check. */
#include "fuzz.h"
#include "handlers/negotiation.h"
#include "handlers/site_path.h"
#include "message/media_type.h"
#include "message/text.h"
#include "server/exchange.h"
#include "websocket/handshake.h"

static void check_list(wf_bytes text) {
    for (wf_bytes rest = text, item; wf_http_list_next(&rest, &item);)
        REQUIRE(item.size > 0 && lies_within(item, text) && wf_trim(item).size == item.size);
}

static void check_media_type(wf_bytes text, wf_bytes shouted) {
    wf_bytes found, found_again;
    bool is_found = wf_media_parameter(text, "boundary", &found);
    REQUIRE(is_found == wf_media_parameter(shouted, "boundary", &found_again));
    REQUIRE(!is_found || (lies_within(found, text) && wf_http_same_word(found, found_again)));

    REQUIRE(wf_media_type_is(text, "text/html") == wf_media_type_is(shouted, "text/html"));
    REQUIRE(wf_type_compresses(text.data) == wf_type_compresses(shouted.data));
}

static bool accepts_gzip(wf_bytes value) {
    const wf_field field = {WF_LITERAL("Accept-Encoding"), value};
    return wf_accepts_coding(&(wf_request){.head.fields = {&field, 1}}, "gzip");
}

static void check_codings(wf_bytes text, wf_bytes shouted) {
    bool accepts = accepts_gzip(text);
    REQUIRE(accepts == accepts_gzip(shouted));
    REQUIRE(!accepts || strstr(shouted.data, "GZIP") || strchr(text.data, '*'));
}

static bool is_window(int bits) {
    return bits == 0 || (bits >= 8 && bits <= 15);
}

static void check_handshake(wf_bytes text, wf_bytes shouted) {
    int server = 0, client = 0, server_again = 0, client_again = 0;
    REQUIRE(wf_handshake_read_deflate(text, &server, &client) ==
            wf_handshake_read_deflate(shouted, &server_again, &client_again));
    REQUIRE(is_window(server) && is_window(client));
    REQUIRE(server == server_again && client == client_again);

    const wf_field field = {WF_LITERAL(WF_HANDSHAKE_PROTOCOL), text};
    wf_bytes chosen = wf_handshake_choose_protocol("chat, feed", (wf_fields){&field, 1});
    REQUIRE(chosen.size == 0 || strstr(text.data, chosen.data[0] == 'c' ? "chat" : "feed"));

    char accept[WF_HANDSHAKE_ACCEPT_SIZE];
    if (wf_handshake_is_key(text.data)) {
        REQUIRE(wf_handshake_answer_key(text.data, accept) == WF_OK);
        REQUIRE(strlen(accept) == sizeof accept - 1);
    }
}

static void check_origin(wf_bytes origin, const char *shouted) {
    if (!wf_handshake_allows_origin(origin, WF_LITERAL("a.test"), true, "https://b.test/")) return;

    REQUIRE(origin.size == strlen(shouted));
    REQUIRE(strcmp(shouted, "HTTPS://A.TEST") == 0 || strcmp(shouted, "HTTPS://A.TEST:443") == 0 ||
            strcmp(shouted, "HTTPS://B.TEST") == 0);
}

static void check_site_path(wf_bytes text) {
    char *path = copy_of(text);
    size_t size;

    if (wf_percent_decode(text, path, &size) == WF_OK) {
        REQUIRE(size <= text.size);
        path[size] = '\0';

        bool is_public = wf_site_path_is_public(path, false);
        REQUIRE(!is_public || (wf_site_path_is_public(path, true) && !strchr(path, '\\')));
        for (wf_bytes rest = wf_string(path); is_public && rest.size > 0;) {
            wf_bytes name = wf_cut(&rest, '/');
            REQUIRE(name.size == 0 || name.data[0] != '.' ||
                    wf_same_bytes(name, WF_LITERAL(".well-known")));
        }
    }
    free(path);
}

static void check_html(wf_bytes text) {
    char escaped[64];
    size_t size = wf_html_escape(text, escaped, sizeof escaped);
    REQUIRE(size >= text.size && !strpbrk(escaped, "<>\"'"));

    const char *last_entity = strrchr(escaped, '&');
    REQUIRE(!last_entity || strchr(last_entity, ';'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    wf_bytes input = {(const char *)data, size};
    check_list(input);
    check_site_path(input);
    check_html(input);

    /* A field's value has no zero in it, and one after it. */
    char *text = copy_of(input), *shouted = upper_case_copy_of(input);
    check_media_type(wf_string(text), wf_string(shouted));
    check_codings(wf_string(text), wf_string(shouted));
    check_handshake(wf_string(text), wf_string(shouted));
    check_origin(wf_string(text), shouted);

    free(text);
    free(shouted);
    return 0;
}
