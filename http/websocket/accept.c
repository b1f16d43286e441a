/* The server's side of the opening handshake. */
#include <weft/http_reply.h>
#include <weft/tls_stream.h>

#include "server/exchange.h"
#include "websocket/handshake.h"
#include "websocket/session.h"

static wf_status check_request(wf_request *request, const char *origins) {
    if (strcmp(wf_method(request), "GET") != 0 || request->head.version != WF_HTTP_1_1 ||
        !wf_wants_upgrade(request, "websocket")) {
        wf_set_header(request, "Upgrade", "websocket");
        return wf_refuse(request, 426, "this takes a WebSocket handshake, over HTTP/1.1");
    }

    if (!wf_fields_have_token(wf_headers(request), WF_HANDSHAKE_VERSION, "13")) {
        wf_set_header(request, WF_HANDSHAKE_VERSION, "13");
        return wf_refuse(request, 426, WF_HANDSHAKE_VERSION " must be 13");
    }

    const char *key = wf_header(request, WF_HANDSHAKE_KEY);
    if (!key || !wf_handshake_is_key(key))
        return wf_refuse(request, 400, WF_HANDSHAKE_KEY " must be 16 bytes in base64");

    /* A browser sends its user's cookies here for any page that asks. */
    const char *origin = wf_header(request, "Origin");
    wf_tls_info tls;
    bool is_tls = wf_tls_describe(wf_request_connection(request), &tls);
    if (origin && !wf_handshake_allows_origin(wf_string(origin), wf_string(wf_host(request)),
                                              is_tls, origins))
        return wf_refuse(request, 403, "pages from this origin may not open this WebSocket");
    return WF_OK;
}

/* Accepts the first offer that is valid, and gives this end's window; 0 if there is none. */
static int agree_on_compression(wf_request *request) {
    wf_handshake_items offers = {.fields = wf_headers(request), .name = WF_HANDSHAKE_EXTENSIONS};
    int server_bits, client_bits;

    for (wf_bytes offer; wf_handshake_next_item(&offers, &offer);) {
        if (!wf_handshake_read_deflate(offer, &server_bits, &client_bits)) continue;

        const char *answer = WF_HANDSHAKE_DEFLATE "; server_no_context_takeover";
        if (server_bits > 0)
            answer =
                wf_request_format(request, "%s; server_max_window_bits=%d", answer, server_bits);
        wf_set_header(request, WF_HANDSHAKE_EXTENSIONS, answer);
        return server_bits > 0 ? server_bits : WF_DEFLATE_MAX_WINDOW_BITS;
    }
    return 0;
}

static wf_bytes agree_on_protocol(wf_request *request, const char *ours) {
    wf_bytes name = wf_handshake_choose_protocol(ours, wf_headers(request));
    if (name.size > 0) {
        wf_set_header(request, WF_HANDSHAKE_PROTOCOL,
                      wf_request_format(request, "%.*s", (int)name.size, name.data));
    }
    return name;
}

wf_status wf_websocket_accept(wf_request *request, const wf_websocket_options *options,
                              wf_websocket *socket) {
    static const wf_websocket_options defaults;
    if (!options) options = &defaults;
    *socket = (wf_websocket){0};
    if (!wf_task_is_alive(request->task))
        return wf_fail(WF_INVALID, "accept a WebSocket: the handler must be a task");

    char accept[WF_HANDSHAKE_ACCEPT_SIZE];
    wf_status status = wf_session_check_options(options);
    if (status == WF_OK) status = check_request(request, options->origins);
    if (status == WF_OK)
        status = wf_handshake_answer_key(wf_header(request, WF_HANDSHAKE_KEY), accept);
    if (status != WF_OK) return status;

    wf_set_header(request, WF_HANDSHAKE_ACCEPT, accept);
    wf_session_terms terms = {.request = request};
    terms.protocol = agree_on_protocol(request, options->protocols);
    if (options->compression) terms.window_bits = agree_on_compression(request);

    status = wf_upgrade(request, "websocket", &terms.stream);
    return status == WF_OK ? wf_session_open(&terms, options, socket) : status;
}
