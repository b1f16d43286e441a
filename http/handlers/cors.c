/* Cross-origin resource sharing, as the Fetch standard has it. */
#include <weft/http.h>

#include "handlers/negotiation.h"

#define DEFAULT_MAX_AGE WF_SECONDS(600)

static bool lists(const char *list, const char *wanted) {
    for (wf_bytes rest = wf_string(list ? list : ""), item; wf_http_list_next(&rest, &item);) {
        /* An origin that was copied from an address bar ends in a slash. */
        if (item.data[item.size - 1] == '/') item.size--;
        if (wf_http_same_word(item, wf_string(wanted))) return true;
    }
    return false;
}

/* The value of Access-Control-Allow-Origin, or NULL. */
static const char *allowed_origin(const wf_request *request, const wf_cors_options *options) {
    if (lists(options->origins, "*")) return "*";

    const char *origin = wf_header(request, "Origin");
    return origin && lists(options->origins, origin) ? origin : NULL;
}

static void set_if_given(wf_request *request, const char *name, const char *value) {
    if (value) wf_set_header(request, name, value);
}

static void mark_reply(wf_request *request, void *context) {
    const wf_cors_options *options = context;
    const char *origin = allowed_origin(request, options);
    if (!origin || strcmp(origin, "*") != 0) wf_vary_by(request, "Origin");
    if (!origin) return;

    wf_set_header(request, "Access-Control-Allow-Origin", origin);
    set_if_given(request, "Access-Control-Allow-Credentials", options->credentials ? "true" : NULL);
    set_if_given(request, "Access-Control-Expose-Headers", options->exposed_headers);
}

/* It is the browser that compares what it wants with what is allowed. */
static wf_status answer_preflight(wf_request *request, const wf_cors_options *options,
                                  const char *method) {
    if (!allowed_origin(request, options)) {
        return wf_refuse(request, 403, "this origin may not make requests here");
    }

    const char *headers = wf_header(request, "Access-Control-Request-Headers");
    long long max_age = (options->max_age ? options->max_age : DEFAULT_MAX_AGE) / WF_SECONDS(1);

    wf_add_header(request, "Vary", "Access-Control-Request-Method, Access-Control-Request-Headers");
    wf_set_header(request, "Access-Control-Max-Age", wf_request_format(request, "%lld", max_age));
    wf_set_header(request, "Access-Control-Allow-Methods",
                  options->methods ? options->methods : method);
    set_if_given(request, "Access-Control-Allow-Headers",
                 options->headers ? options->headers : headers);
    return wf_reply(request, 204, (wf_bytes){0});
}

wf_status wf_cors(wf_request *request) {
    const wf_cors_options *options = wf_route_context(request);
    if (options->credentials && lists(options->origins, "*")) {
        return wf_fail(WF_BAD_SETTING, "CORS: with `credentials`, name the origins instead of *");
    }

    wf_status status = wf_on_head(request, mark_reply, (void *)options);
    if (status != WF_OK) return status;
    if (strcmp(wf_method(request), "OPTIONS") != 0) return wf_pass(request);

    const char *method = wf_header(request, "Access-Control-Request-Method");
    bool is_preflight = method && wf_header(request, "Origin");
    return is_preflight ? answer_preflight(request, options, method) : wf_pass(request);
}
