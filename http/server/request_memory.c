/* Memory and text that last as long as a request. */
#include <stdio.h>

#include <weft/http_form.h>

#include "message/text.h"
#include "server/exchange.h"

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

const char *wf_url_encode(wf_request *request, const char *text) {
    static const char unreserved[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~";

    wf_composer encoded = {wf_request_alloc(request, 3 * strlen(text) + 1), 0};
    if (!encoded.data) return "";

    for (; *text; text++) {
        bool is_plain = strchr(unreserved, *text);
        wf_compose(&encoded, (wf_bytes){is_plain ? text : "%", 1});
        if (!is_plain) wf_compose_hex(&encoded, (uint8_t)*text, 2);
    }
    return encoded.data;
}
