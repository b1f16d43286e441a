/* Writes start lines, fields and chunk sizes. */
#include "h1/writer.h"

static inline char *write_number(char *out, uint64_t number, unsigned base) {
    static const char digits[] = "0123456789abcdef";
    char *end = out + 1;
    for (uint64_t rest = number; rest >= base; rest /= base)
        end++;

    for (char *digit = end - 1; digit > out; digit--, number /= base)
        *digit = digits[number % base];
    *out = digits[number];
    return end;
}

char *wf_h1_write_request_line(char *out, wf_bytes method, wf_bytes target) {
    out = wf_h1_write(out, method);
    *out++ = ' ';
    out = wf_h1_write(out, target);
    return wf_h1_write(out, WF_LITERAL(" HTTP/1.1\r\n"));
}

char *wf_h1_write_status_line(char *out, int status) {
    if (status == 200) return wf_h1_write(out, WF_LITERAL("HTTP/1.1 200 OK\r\n"));

    out = wf_h1_write(out, WF_LITERAL("HTTP/1.1 "));
    out = write_number(out, (uint64_t)status, 10);
    *out++ = ' ';
    out = wf_h1_write(out, wf_http_reason(status));
    return wf_h1_write(out, WF_H1_LINE_END);
}

size_t wf_h1_fields_size(wf_fields fields) {
    size_t size = 0;
    for (size_t i = 0; i < fields.count; i++) {
        size += fields.items[i].name.size + strlen(": \r\n") + fields.items[i].value.size;
    }
    return size;
}

char *wf_h1_write_fields(char *out, wf_fields fields) {
    for (size_t i = 0; i < fields.count; i++) {
        out = wf_h1_write(out, fields.items[i].name);
        out = wf_h1_write(out, WF_LITERAL(": "));
        out = wf_h1_write(out, fields.items[i].value);
        out = wf_h1_write(out, WF_H1_LINE_END);
    }
    return out;
}

char *wf_h1_write_content_length(char *out, uint64_t length) {
    out = wf_h1_write(out, WF_LITERAL("Content-Length: "));
    return wf_h1_write(write_number(out, length, 10), WF_H1_LINE_END);
}

char *wf_h1_write_chunk_start(char *out, uint64_t size) {
    return wf_h1_write(write_number(out, size, 16), WF_H1_LINE_END);
}
