/* Percent-decoding, and escaping for HTML. */
#include <weft/http_message.h>

#include "message/syntax.h"

static int hex_value(char digit) {
    if (digit >= '0' && digit <= '9') return digit - '0';
    if (digit >= 'a' && digit <= 'f') return digit - 'a' + 10;
    if (digit >= 'A' && digit <= 'F') return digit - 'A' + 10;
    return -1;
}

wf_status wf_percent_decode(wf_bytes text, char *output, size_t *size) {
    size_t written = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] != '%') {
            output[written++] = text.data[i];
            continue;
        }

        int high = text.size - i > 2 ? hex_value(text.data[i + 1]) : -1;
        int low = high >= 0 ? hex_value(text.data[i + 2]) : -1;
        if (low < 0) return wf_fail(WF_INVALID, "percent-decode: a %% lacks its two hex digits");

        output[written++] = (char)(high * 16 + low);
        i += 2;
    }

    *size = written;
    return WF_OK;
}

static wf_bytes as_html(const char *character) {
    switch (*character) {
    case '&':
        return WF_LITERAL("&amp;");
    case '<':
        return WF_LITERAL("&lt;");
    case '>':
        return WF_LITERAL("&gt;");
    case '"':
        return WF_LITERAL("&quot;");
    case '\'':
        return WF_LITERAL("&#39;");
    default:
        return (wf_bytes){character, 1};
    }
}

size_t wf_html_escape(wf_bytes text, char *output, size_t capacity) {
    size_t length = 0, written = 0;
    for (size_t i = 0; i < text.size; i++) {
        wf_bytes piece = as_html(&text.data[i]);
        length += piece.size;
        if (length >= capacity) continue;

        memcpy(output + written, piece.data, piece.size);
        written = length;
    }

    if (capacity > 0) output[written] = '\0';
    return length;
}
