/* The reverse proxy: sends a request on to an upstream, and relays what comes back. */
#include <weft/http_proxy.h>

#include <weft/http_reply.h>
#include <weft/http_route.h>
#include <weft/log.h>
#include <weft/worker.h>

#include "client/url.h"
#include "handlers/proxy_fields.h"

/* ---- Upstreams ---- */

static size_t count_upstreams(const wf_proxy_options *options) {
    size_t count = 0;
    while (options && options->upstreams && options->upstreams[count])
        count++;
    return count;
}

static wf_status check_upstream(const char *upstream) {
    wf_url url;
    wf_arena arena = {0};
    wf_status status = wf_url_parse(wf_string(upstream), &arena, &url);
    if (status == WF_OK && (url.websocket || strpbrk(upstream, "?#"))) {
        status = wf_fail(WF_INVALID, "the URL must be http or https, with no query or fragment");
    }

    wf_arena_release(&arena);
    return status;
}

wf_status wf_proxy_check(const wf_proxy_options *options) {
    size_t count = count_upstreams(options);
    if (count == 0) return wf_fail(WF_INVALID, "proxy: there is no upstream");

    for (size_t i = 0; i < count; i++) {
        wf_status status = check_upstream(options->upstreams[i]);
        if (status != WF_OK) {
            return wf_fail(status, "proxy to upstream %zu: %s", i + 1, wf_message(status));
        }
    }
    return WF_OK;
}

/* Each worker keeps the turns, apart for each set of options unless their addresses collide. */
static size_t next_turn(const wf_proxy_options *options) {
    enum {
        COUNTERS = 61
    };
    static wf_worker_slot slot = {.size = COUNTERS * sizeof(size_t)};

    size_t *turns = wf_worker_local(&slot);
    return turns ? turns[(uintptr_t)options / sizeof *options % COUNTERS]++ : 0;
}

static const char *target_at(wf_request *request, const char *upstream) {
    const char *authority = strstr(upstream, "://");
    const char *path = authority ? strchr(authority + strlen("://"), '/') : NULL;

    size_t size = path ? strlen(path) : 0;
    if (size > 0 && path[size - 1] == '/') size--;
    if (size == 0) return wf_target(request);

    return wf_request_format(request, "%.*s%s", (int)size, path, wf_target(request));
}

/* ---- Upgrades ---- */

WF_TASK(pump, { wf_stream from, to; }) {
    WF_TRY(wf_copy(self->from, self->to, WF_NO_LIMIT, NULL));
    WF_TRY(wf_half_close(self->to));
}
WF_END;

WF_TASK(tunnel, {
    wf_request *request;
    wf_response *response;
    const char *protocol;
    wf_stream client, upstream;
    wf_status status;
}) {
    WF_TRY(wf_response_upgrade(self->response, &self->upstream));
    WF_TRY(wf_upgrade(self->request, self->protocol, &self->client));
    WF_AWAIT(self->status, wf_all(wf_call(pump, .from = self->client, .to = self->upstream),
                                  wf_call(pump, .from = self->upstream, .to = self->client)));

    /* A break on one side is passed on to the other, and is no fault of the proxy's. */
    if (self->status != WF_OK) {
        wf_abort(self->upstream);
        wf_abort(self->client);
    }
}
WF_END;

/* ---- Requests ---- */

WF_TASK(relay_body, {
    wf_request *request;
    wf_response *response;
    wf_stream from, to;
}) {
    WF_TRY(wf_response_stream(self->response, &self->from));
    WF_TRY(wf_reply_stream(self->request, wf_response_status(self->response),
                           wf_response_length(self->response), &self->to));
    WF_TRY(wf_copy(self->from, self->to, WF_NO_LIMIT, NULL));
    wf_proxy_reply_trailers(self->request, self->response);
}
WF_END;

static wf_status describe(wf_request *request, const wf_proxy_options *options,
                          wf_client_request *onward) {
    onward->method = wf_method(request);
    onward->upgrade = wf_proxy_upgrade_offer(request);
    onward->streams_response = onward->keeps_redirects = onward->verbatim = true;
    onward->trailers = wf_proxy_request_trailers;
    onward->context = request;

    onward->headers = wf_proxy_request_headers(request, options->keeps_host);
    if (!onward->headers) return WF_NO_MEMORY;

    onward->body_length = wf_body_length(request);
    return onward->body_length != 0 ? wf_body_stream(request, &onward->body_stream) : WF_OK;
}

/* A network can also become unreachable after the request has gone, so that is not enough for one
 * that changes something. */
static bool may_try_another(const wf_client_request *onward, wf_status status) {
    bool is_safe = strcmp(onward->method, "GET") == 0 && onward->body_length == 0;
    return status == WF_REFUSED || status == WF_NOT_FOUND || (status == WF_UNREACHABLE && is_safe);
}

/* Each proxy has a rate limit of its own. */
static void log_failure(const wf_request *request, wf_status failure) {
    wf_log_limited_by(wf_route_context(request), WF_LOG_WARNING, "proxy %s", wf_message(failure));
}

/* The cause names hosts that are none of the client's business, so it goes only to the log. */
static wf_status answer_failure(wf_request *request, wf_stream body, wf_status failure) {
    if (failure == WF_NO_MEMORY) return failure;

    /* If the client's own body failed, the server knows what to say. */
    wf_bytes rest;
    if (body.handle.node && wf_stream_peek(body, &rest) == failure) return failure;

    log_failure(request, failure);
    int status = failure == WF_TIMED_OUT ? 504 : 502;
    return wf_replyf(request, status, "%s\n", wf_http_reason(status).data);
}

static wf_status check_response(const wf_client_request *onward, const wf_response *response) {
    int status = wf_response_status(response);
    bool is_valid = status == 101 ? wf_fields_have_token(wf_response_headers(response), "Upgrade",
                                                         onward->upgrade)
                                  : status <= 599;
    if (is_valid) return WF_OK;

    return wf_fail(WF_PROTOCOL, "%s: the upstream's %d cannot be passed on", onward->method,
                   status);
}

/* An answer to HEAD has a length but no body, which takes a stream to say. */
static bool is_in_hand(const wf_response *response) {
    return wf_response_is_whole(response) &&
           (int64_t)wf_response_body(response).size == wf_response_length(response);
}

WF_TASK(proxy_request, {
    wf_request *request;
    const wf_proxy_options *options;
    size_t count, turn, attempts;
    wf_client_request onward;
    wf_response *response;
    wf_status status;
}) {
    WF_TRY(describe(self->request, self->options, &self->onward));

    for (;;) {
        self->onward.url = self->options->upstreams[self->turn++ % self->count];
        self->onward.target = target_at(self->request, self->onward.url);
        WF_AWAIT(self->status, wf_http_send(self->options->client, &self->onward, &self->response));

        if (++self->attempts == self->count || !may_try_another(&self->onward, self->status)) break;
        log_failure(self->request, self->status);
    }

    if (self->status == WF_OK) self->status = check_response(&self->onward, self->response);
    if (self->status != WF_OK) {
        WF_RETURN(answer_failure(self->request, self->onward.body_stream, self->status));
    }

    wf_proxy_reply_headers(self->request, self->response);
    if (is_in_hand(self->response)) {
        WF_RETURN(wf_reply(self->request, wf_response_status(self->response),
                           wf_response_body(self->response)));
    }

    WF_TRY(wf_response_status(self->response) == 101
               ? wf_call(tunnel, .request = self->request, .response = self->response,
                         .protocol = self->onward.upgrade)
               : wf_call(relay_body, .request = self->request, .response = self->response));
}
WF_END;

wf_status wf_proxy(wf_request *request) {
    const wf_proxy_options *options = wf_route_context(request);
    size_t count = count_upstreams(options);
    if (count == 0) return wf_proxy_check(options);

    return wf_continue(request, proxy_request, .request = request, .options = options,
                       .count = count, .turn = next_turn(options));
}
