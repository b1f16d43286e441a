/* What a handler can ask of a request's head, its route and its server. */
#include "server/exchange.h"

const char *wf_method(const wf_request *request) {
    return request->head.method.data;
}

const char *wf_target(const wf_request *request) {
    return request->head.target.data;
}

wf_bytes wf_raw_path(const wf_request *request) {
    return (wf_bytes){wf_target(request), strcspn(wf_target(request), "?")};
}

const char *wf_raw_query(const wf_request *request) {
    const char *mark = strchr(wf_target(request), '?');
    return mark ? mark + 1 : "";
}

const char *wf_param(const wf_request *request, const char *name) {
    const wf_endpoint *endpoint = request->match.endpoint;
    for (size_t i = 0; i < endpoint->parameter_count; i++) {
        if (strcmp(endpoint->parameters[i].name, name) == 0) return request->match.values[i];
    }
    return NULL;
}

const char *wf_route_pattern(const wf_request *request) {
    return request->match.endpoint->pattern;
}

const char *wf_header(const wf_request *request, const char *name) {
    return wf_fields_get(request->head.fields, name);
}

wf_fields wf_headers(const wf_request *request) {
    return request->head.fields;
}

const char *wf_host(const wf_request *request) {
    return request->head.host.data;
}

const char *wf_http_version(const wf_request *request) {
    return wf_version_name(request->head.version);
}

wf_stream wf_request_connection(const wf_request *request) {
    return request->connection;
}

void *wf_app_state(const wf_request *request) {
    return request->service->options.state;
}

void *wf_worker_state(const wf_request *request) {
    return request->service->worker_state;
}

const void *wf_route_context(const wf_request *request) {
    return request->chain.step->context;
}
