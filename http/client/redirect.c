/* What a redirect does to a request (RFC 9110 section 15.4). */
#include "client/redirect.h"

#include "client/download.h"
#include "client/request.h"
#include "message/text.h"

/* Credentials go by many names, such as X-Api-Key, so only what is known to be harmless follows a
 * redirect to another origin. */
static const char *const harmless_prefixes[] = {
    "Accept",
    "Cache-Control",
    "Content-",
    "If-",
    "Origin",
    "Range",
    "Sec-WebSocket-Extensions",
    "Sec-WebSocket-Key",
    "Sec-WebSocket-Version",
    "User-Agent",
};

static bool may_be_secret(wf_bytes name) {
    for (size_t i = 0; i < WF_COUNT_OF(harmless_prefixes); i++) {
        if (wf_begins_with(name, wf_string(harmless_prefixes[i]))) return false;
    }
    return true;
}

static bool describes_body(wf_bytes name) {
    return wf_begins_with(name, WF_LITERAL("Content-")) || wf_name_is(name, WF_LITERAL("expect"));
}

static void drop_headers(wf_field_list *headers, bool (*unwanted)(wf_bytes name)) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < headers->count; i++) {
        if (!unwanted(headers->items[i].name)) headers->items[kept++] = headers->items[i];
    }
    headers->count = kept;
}

static bool turns_into_get(const wf_response *response) {
    int status = wf_response_status(response);
    if (status == 303) return !wf_same_bytes(response->method, WF_LITERAL("HEAD"));

    return status <= 302 && wf_same_bytes(response->method, WF_LITERAL("POST"));
}

bool wf_redirect_is_due(const wf_response *response) {
    int status = wf_response_status(response);
    bool redirects = (status >= 301 && status <= 303) || status == 307 || status == 308;

    return redirects && !response->keeps_redirects && wf_response_header(response, "Location") &&
           (!response->upload.is_spent || turns_into_get(response));
}

wf_status wf_redirect_follow(wf_response *response) {
    wf_download_skip(response);

    unsigned limit = response->branch->options.max_redirects;
    if (response->redirects++ == limit) {
        return wf_fail(WF_TOO_LARGE, "there are more than %u redirects", limit);
    }

    wf_url url;
    wf_bytes location = wf_string(wf_response_header(response, "Location"));
    wf_status status = wf_url_resolve(&response->url, location, &response->arena, &url);

    if (status == WF_OK && !wf_url_same_origin(&url, &response->url)) {
        drop_headers(&response->headers, may_be_secret);
        response->host = (wf_bytes){0};
    }
    if (status == WF_OK) status = wf_client_request_aim(response, &url);
    if (status == WF_INVALID) {
        return wf_fail(WF_PROTOCOL, "the redirect cannot be followed: %s", wf_message(status));
    }

    if (status == WF_OK && turns_into_get(response)) {
        response->method = WF_LITERAL("GET");
        response->upload = (wf_upload){.progress_at = response->upload.progress_at};
        drop_headers(&response->headers, describes_body);
    }
    return status;
}
