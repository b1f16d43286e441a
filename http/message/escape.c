/* Percent-decoding, and escaping for HTML. */
#include "message/escape.h"

#include <weft/http_message.h>

#include "message/syntax.h"

wf_status wf_percent_decode(wf_bytes text, char *output, size_t *size) {
    size_t written = 0;
    for (size_t i = 0; i < text.size; i++) {
        int byte = (uint8_t)text.data[i];
        if (byte == '%') {
            byte = wf_escaped_byte(text.data + i, text.data + text.size);
            if (byte < 0) {
                return wf_fail(WF_INVALID, "percent-decode: a %% lacks its two hex digits");
            }
            i += 2;
        }
        output[written++] = (char)byte;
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
