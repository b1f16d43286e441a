/* The cookies of a request and of its reply. */
#include <weft/http_cookie.h>

#include <weft/tls_stream.h>

#include "message/cookie.h"
#include "server/exchange.h"

enum {
    LARGEST_COOKIE = 4096
};

static const char *copy_of(wf_request *request, wf_bytes value) {
    const char *copy = wf_arena_copy(&request->arena, value);
    if (!copy) wf_request_out_of_memory(request);
    return copy;
}

const char *wf_cookie(wf_request *request, const char *name) {
    wf_fields headers = wf_headers(request);
    for (size_t i = 0; i < headers.count; i++) {
        if (!wf_http_same_word(headers.items[i].name, WF_LITERAL("cookie"))) continue;

        wf_bytes list = headers.items[i].value, each, value;
        while (wf_cookie_next(&list, &each, &value)) {
            if (wf_same_bytes(each, wf_string(name))) return copy_of(request, value);
        }
    }
    return NULL;
}

static bool stays_text(const char *text) {
    return !text || (text[wf_span_of(WF_IN_VALUE, text)] == '\0' && !strpbrk(text, ";\"\\\t"));
}

static const char *fault_of(const char *name, const char *value, const wf_cookie_options *options) {
    if (!*name || name[wf_span_of(WF_IN_TOKEN, name)] != '\0') return "its name is not a token";
    if (strlen(name) + strlen(value) > LARGEST_COOKIE) return "it is over 4,096 bytes";
    if ((unsigned)options->same_site > WF_SAME_SITE_NONE) return "`same_site` is not valid";
    if (stays_text(value) && stays_text(options->path) && stays_text(options->domain)) return NULL;

    return "it has CR, LF, another control character, a semicolon, a quote or a backslash";
}

static bool begins(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_secure(const wf_request *request, const char *name,
                      const wf_cookie_options *options) {
    wf_tls_info tls;
    return options->secure || options->same_site == WF_SAME_SITE_NONE ||
           begins(name, "__Secure-") || begins(name, "__Host-") ||
           wf_tls_describe(request->connection, &tls);
}

static const char *lifetime(wf_request *request, wf_duration max_age) {
    if (max_age == 0) return "";

    long long seconds = max_age < 0 ? 0 : (max_age - 1) / WF_SECONDS(1) + 1;
    return wf_request_format(request, "; Max-Age=%lld", seconds);
}

wf_status wf_set_cookie(wf_request *request, const char *name, const char *value,
                        const wf_cookie_options *options) {
    static const char *const same_site[] = {"Lax", "Strict", "None"};
    static const wf_cookie_options defaults;
    if (!options) options = &defaults;

    const char *fault = fault_of(name, value, options);
    if (fault) {
        return wf_request_fail(request, wf_fail(WF_INVALID, "set the cookie %s: %s", name, fault));
    }

    /* Quotes keep the spaces at either end, and keep a comma from splitting the header. */
    const char *quote = strpbrk(value, " ,") ? "\"" : "";
    const char *const *parts = WF_STRINGS(
        name, "=", quote, value, quote, "; Path=", options->path ? options->path : "/",
        options->domain ? "; Domain=" : "", options->domain ? options->domain : "",
        lifetime(request, options->max_age), "; SameSite=", same_site[options->same_site],
        options->visible_to_scripts ? "" : "; HttpOnly",
        is_secure(request, name, options) ? "; Secure" : "");

    const char *header = wf_arena_join(&request->arena, parts);
    return header ? wf_add_header(request, "Set-Cookie", header)
                  : wf_request_out_of_memory(request);
}
