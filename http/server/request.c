/* What a handler can ask of a request: its head, its memory, and a record of what went wrong. */
#include <stdio.h>

#include "server/exchange.h"

/* ---- The head ---- */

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

/* ---- Trouble ---- */

static const wf_trouble no_memory = {WF_NO_MEMORY, 0, "out of memory"};

static const wf_trouble *record(wf_request *request, wf_trouble trouble) {
    wf_trouble *kept = wf_arena_alloc(&request->arena, sizeof *kept);
    trouble.message = wf_arena_copy(&request->arena, wf_string(trouble.message));
    if (!kept || !trouble.message) return &no_memory;

    *kept = trouble;
    return kept;
}

wf_status wf_request_fail(wf_request *request, wf_status failure) {
    if (!request->failure) {
        request->failure = record(request, (wf_trouble){failure, 0, wf_message(failure)});
    }
    return failure;
}

wf_status wf_request_out_of_memory(wf_request *request) {
    if (!request->failure) request->failure = &no_memory;
    return wf_fail(WF_NO_MEMORY, "serve a request: out of memory");
}

wf_status wf_request_refuse(wf_request *request, wf_status failure, int status,
                            const char *message) {
    request->refusal = record(request, (wf_trouble){failure, status, message});
    return wf_fail(request->refusal->failure, "%s", request->refusal->message);
}

wf_status wf_refuse(wf_request *request, int status, const char *format, ...) {
    if (status < 400 || status > 599) {
        return wf_fail(WF_INVALID, "refuse with %d: the status must be from 400 to 599", status);
    }

    va_list arguments;
    va_start(arguments, format);
    wf_bytes message = wf_request_vformat(request, format, arguments);
    va_end(arguments);

    return message.data ? wf_request_refuse(request, WF_DENIED, status, message.data)
                        : WF_NO_MEMORY;
}

/* ---- Memory ---- */

void *wf_request_alloc(wf_request *request, size_t size) {
    void *piece = wf_arena_alloc(&request->arena, size);
    if (piece) return memset(piece, 0, size);

    wf_request_out_of_memory(request);
    return NULL;
}

wf_bytes wf_request_vformat(wf_request *request, const char *format, va_list arguments) {
    wf_arena *arena = &request->arena;
    va_list again;
    va_copy(again, arguments);

    /* Most text fits the arena's free room, and is then already where it is allocated. */
    const char *attempt = arena->next;
    int size = vsnprintf(arena->next, arena->room, format, arguments);
    char *text = size < 0 ? NULL : wf_arena_alloc(arena, (size_t)size + 1);
    if (text && text != attempt) (void)vsnprintf(text, (size_t)size + 1, format, again);
    va_end(again);

    if (text) return (wf_bytes){text, (size_t)size};

    wf_request_out_of_memory(request);
    return (wf_bytes){0};
}

const char *wf_request_format(wf_request *request, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    wf_bytes text = wf_request_vformat(request, format, arguments);
    va_end(arguments);
    return text.data ? text.data : "";
}

const char *wf_html(wf_request *request, const char *text) {
    wf_bytes plain = wf_string(text);
    size_t capacity = wf_html_escape(plain, NULL, 0) + 1;
    char *escaped = wf_request_alloc(request, capacity);
    if (!escaped) return "";

    wf_html_escape(plain, escaped, capacity);
    return escaped;
}
