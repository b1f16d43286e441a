/* Turns the caller's request into one that is checked, complete, and the call's own. */
#include "client/request.h"

#include <openssl/evp.h>

#include "message/syntax.h"

enum {
    MAX_CREDENTIAL_BYTES = 64 * 1024
};

static wf_status copy_text(wf_response *response, wf_bytes text, wf_bytes *copy) {
    *copy = (wf_bytes){wf_arena_copy(&response->arena, text), text.size};
    return copy->data ? WF_OK : wf_fail(WF_NO_MEMORY, "out of memory");
}

static bool method_is_among(const wf_response *response, const char *const *methods) {
    while (*methods && strcmp(response->method.data, *methods) != 0)
        methods++;
    return *methods != NULL;
}

bool wf_client_request_is_idempotent(const wf_response *response) {
    static const char *const methods[] = {"GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE", NULL};
    return method_is_among(response, methods);
}

/* ---- Headers ---- */

static bool has_header(const wf_response *response, const char *name) {
    return wf_fields_get(wf_field_list_view(&response->headers), name) != NULL;
}

static wf_status add_header(wf_response *response, const char *name, const char *value) {
    if (!value) return wf_fail(WF_INVALID, "set the field %s: it has no value", name);

    wf_field field;
    wf_status status = wf_field_check(name, value, &field);
    if (status != WF_OK || wf_field_is_framing(field.name)) return status;

    if (wf_name_is(field.name, WF_LITERAL("host"))) {
        return copy_text(response, field.value, &response->host);
    }
    if (response->upgrade && wf_name_is(field.name, WF_LITERAL("upgrade"))) return WF_OK;

    return wf_field_list_add(&response->headers, &response->arena, field.name, field.value);
}

static wf_status add_usual_headers(wf_response *response) {
    wf_status status = WF_OK;
    if (!has_header(response, "User-Agent")) status = add_header(response, "User-Agent", "Weft");

    /* A part of a gzip body cannot be decoded, and HEAD should tell the length that GET gives. */
    response->asks_for_gzip = !has_header(response, "Accept-Encoding") &&
                              !has_header(response, "Range") && !response->upgrade &&
                              !wf_same_bytes(response->method, WF_LITERAL("HEAD"));
    if (status != WF_OK || !response->asks_for_gzip) return status;

    return add_header(response, "Accept-Encoding", "gzip");
}

static wf_status copy_headers(wf_response *response, const wf_client_request *request) {
    wf_status status = WF_OK;
    if (request->upgrade) {
        wf_field field;
        status = wf_field_check("Upgrade", request->upgrade, &field);
        if (status == WF_OK) status = copy_text(response, field.value, &field.value);
        if (status == WF_OK) response->upgrade = field.value.data;
    }

    const wf_client_header *header = request->headers;
    for (; status == WF_OK && header && header->name; header++)
        status = add_header(response, header->name, header->value);

    return status == WF_OK && !request->verbatim ? add_usual_headers(response) : status;
}

static wf_status add_basic_authorization(wf_response *response, wf_bytes credentials) {
    if (credentials.size > MAX_CREDENTIAL_BYTES) {
        return wf_fail(WF_INVALID, "the URL's user and password are too long");
    }

    static const char scheme[] = "Basic ";
    char *value = wf_arena_grow(&response->arena, scheme, sizeof scheme,
                                sizeof scheme + (credentials.size + 2) / 3 * 4);
    if (!value) return wf_fail(WF_NO_MEMORY, "out of memory");

    EVP_EncodeBlock((unsigned char *)value + strlen(scheme),
                    (const unsigned char *)credentials.data, (int)credentials.size);
    return add_header(response, "Authorization", value);
}

/* ---- The rest ---- */

wf_status wf_client_request_aim(wf_response *response, const wf_url *url) {
    if (url->websocket && !response->upgrade) {
        return wf_fail(WF_INVALID, "a ws or wss URL is only for an upgrade");
    }

    response->url = *url;
    if (url->credentials.size == 0 || has_header(response, "Authorization")) return WF_OK;
    return add_basic_authorization(response, url->credentials);
}

static wf_status copy_url(wf_response *response, const wf_client_request *request) {
    if (!request->url) return wf_fail(WF_INVALID, "there is no URL");

    wf_url url;
    wf_status status = request->target
                           ? wf_url_from_base(&response->branch->bases, request->url,
                                              request->target, &response->arena, &url)
                           : wf_url_parse(wf_string(request->url), &response->arena, &url);
    return status == WF_OK ? wf_client_request_aim(response, &url) : status;
}

static wf_status copy_method(wf_response *response, const wf_client_request *request) {
    if (!request->method) {
        bool has_body = request->body.data || request->body_stream.handle.node;
        response->method = has_body ? WF_LITERAL("POST") : WF_LITERAL("GET");
        return WF_OK;
    }

    wf_bytes method = wf_string(request->method);
    if (method.size == 0 || wf_span_of(WF_IN_TOKEN, method.data) != method.size) {
        return wf_fail(WF_INVALID, "the method is not a token");
    }
    if (wf_same_bytes(method, WF_LITERAL("CONNECT"))) {
        return wf_fail(WF_UNSUPPORTED, "CONNECT is not supported");
    }
    return copy_text(response, method, &response->method);
}

static wf_status copy_body(wf_response *response, const wf_client_request *request) {
    wf_upload *upload = &response->upload;
    if (!request->body_stream.handle.node) {
        upload->length = (int64_t)request->body.size;
        return upload->length > 0 ? copy_text(response, request->body, &upload->bytes) : WF_OK;
    }
    if (request->body.size > 0) return wf_fail(WF_INVALID, "both `body` and `body_stream` are set");

    upload->stream = request->body_stream;
    upload->length = request->body_length > 0 ? request->body_length : WF_UNKNOWN_LENGTH;
    upload->trailers = request->trailers;
    upload->context = request->context;
    return WF_OK;
}

wf_status wf_client_request_copy(wf_response *response, const wf_client_request *request) {
    if (request->timeout < 0) return wf_fail(WF_INVALID, "`timeout` is negative");

    response->timeout = request->timeout ? request->timeout : response->branch->options.timeout;
    response->streams = request->streams_response;
    response->keeps_redirects = request->keeps_redirects;

    wf_status status = copy_method(response, request);
    if (status == WF_OK) status = copy_headers(response, request);
    if (status == WF_OK) status = copy_url(response, request);
    return status == WF_OK ? copy_body(response, request) : status;
}

wf_request_head wf_client_request_head(const wf_response *response) {
    static const char *const with_body[] = {"POST", "PUT", "PATCH", NULL};

    return (wf_request_head){
        .method = response->method,
        .target = response->url.target,
        .authority = response->host.size > 0 ? response->host : response->url.authority,
        .secure = response->url.secure,
        .fields = wf_field_list_view(&response->headers),
        .upgrade = response->upgrade,
        .length = response->upload.length,
        .declares_length = response->upload.length > 0 ||
                           (response->upload.length == 0 && method_is_among(response, with_body)),
    };
}
