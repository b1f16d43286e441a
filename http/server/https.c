/* Shakes hands with a new client, or tells it that this port is not for plain HTTP. */
#include "server/https.h"

/* curl offers only "http/1.0" when it is asked for that version. */
#define HTTP1_PROTOCOLS "http/1.1,http/1.0"

#define PLAIN_HTTP_REPLY           \
    "HTTP/1.1 400 Bad Request\r\n" \
    "Content-Type: text/plain\r\n" \
    "Content-Length: 49\r\n"       \
    "Connection: close\r\n"        \
    "\r\n"                         \
    "Plain HTTP was sent to a TLS port. Use https://.\n"

static void log_failure(wf_status status, const char *message) {
    bool has_left = status == WF_TRUNCATED || status == WF_RESET || status == WF_TIMED_OUT;
    wf_log_limited(has_left ? WF_LOG_DEBUG : WF_LOG_WARNING, "serve HTTPS: %s", message);
}

/* A method begins with a capital letter, and no TLS record does. */
static wf_status screen(wf_stream peer) {
    wf_bytes first;
    wf_status status = wf_stream_peek(peer, &first);
    if (status != WF_OK) return status;
    if (first.size == 0) return WF_CLOSED;
    if (first.data[0] < 'A' || first.data[0] > 'Z') return WF_OK;

    log_failure(WF_PROTOCOL, "plain HTTP was sent to a TLS port");
    status = wf_stream_put(peer, wf_string(PLAIN_HTTP_REPLY));
    return status == WF_OK ? WF_CLOSED : status;
}

static wf_op shake_hands(const wf_http_service *service, wf_stream *peer) {
    const char *protocols =
        service->options.http2.disabled ? HTTP1_PROTOCOLS : "h2," HTTP1_PROTOCOLS;
    wf_tls_options options = {.alpn = protocols, .timeout = service->options.head_timeout};
    return wf_tls_accept(service->options.tls, *peer, &options, peer);
}

WF_TASK(begin_https, {
    wf_http_service *service;
    wf_stream *peer;
    wf_status status;
}) {
    WF_TRY(screen(*self->peer));

    WF_AWAIT(self->status, shake_hands(self->service, self->peer));
    if (self->status != WF_OK) {
        log_failure(self->status, wf_message(self->status));
        WF_RETURN(self->status);
    }

    wf_give_back(*self->peer);
}
WF_END;

wf_op wf_https_begin(wf_http_service *service, wf_stream *peer) {
    return wf_call(begin_https, .service = service, .peer = peer);
}

bool wf_https_chose_http2(wf_stream peer) {
    wf_tls_info tls;
    return wf_tls_describe(peer, &tls) && wf_same_bytes(tls.alpn, WF_LITERAL("h2"));
}
