/* Writes a request as a line of the access log. A line is all printable ASCII, whatever was sent.
 */
#include "handlers/access_line.h"

#include <stdarg.h>
#include <stdio.h>

#include "message/date.h"

enum {
    /* Of a value as it is written. */
    LONGEST_TARGET = 2048,
    LONGEST_VALUE = 512,

    /* What nginx logs for a request whose client left before a reply began. */
    STATUS_ABANDONED = 499
};

static WF_PRINTF(2) void compose_format(wf_composer *line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    line->size += (size_t)vsnprintf(line->data + line->size, WF_ACCESS_LINE_BYTES - line->size,
                                    format, arguments);
    va_end(arguments);
}

/* `escape` goes before the two hex digits of a byte that could end the value or the line. */
static void compose_escaped(wf_composer *line, const char *value, const char *escape,
                            size_t longest) {
    for (size_t end = line->size + longest; *value && line->size < end; value++) {
        uint8_t byte = (uint8_t)*value;
        if (byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\') {
            line->data[line->size++] = *value;
        } else {
            wf_compose(line, wf_string(escape));
            wf_compose_hex(line, byte, 2);
        }
    }
    if (*value) wf_compose(line, WF_LITERAL("..."));
}

static int status_of(const wf_request *request) {
    return wf_reply_status(request) ? wf_reply_status(request) : STATUS_ABANDONED;
}

/* ---- Combined ---- */

static void compose_header(wf_composer *line, const wf_request *request, const char *name) {
    const char *value = wf_header(request, name);
    wf_compose(line, WF_LITERAL(" \""));
    compose_escaped(line, value ? value : "-", "\\x", LONGEST_VALUE);
    wf_compose(line, WF_LITERAL("\""));
}

static void compose_combined(wf_composer *line, const wf_request *request,
                             const wf_access_entry *entry) {
    wf_calendar_time now = wf_calendar_time_of(wf_unix_time() / WF_SECONDS(1));
    compose_format(line, "%s - - [%02d/%s/%d:%02d:%02d:%02d +0000] \"", entry->client, now.day,
                   now.month_name, now.year, now.hour, now.minute, now.second);

    compose_escaped(line, wf_method(request), "\\x", LONGEST_VALUE);
    wf_compose(line, WF_LITERAL(" "));
    compose_escaped(line, wf_target(request), "\\x", LONGEST_TARGET);
    compose_format(line, " %s\" %d %llu", wf_http_version(request), status_of(request),
                   (unsigned long long)wf_reply_bytes_sent(request));

    compose_header(line, request, "Referer");
    compose_header(line, request, "User-Agent");
    wf_compose(line, WF_LITERAL("\n"));
}

/* ---- JSON ---- */

static void compose_member(wf_composer *line, const char *name, const char *value, size_t longest) {
    if (!value) return;

    compose_format(line, ",\"%s\":\"", name);
    compose_escaped(line, value, "\\u00", longest);
    wf_compose(line, WF_LITERAL("\""));
}

static void compose_json(wf_composer *line, const wf_request *request,
                         const wf_access_entry *entry) {
    int64_t millis = wf_unix_time() / WF_MILLIS(1);
    wf_calendar_time now = wf_calendar_time_of(millis / 1000);
    compose_format(line, "{\"time\":\"%d-%02d-%02dT%02d:%02d:%02d.%03dZ\"", now.year, now.month,
                   now.day, now.hour, now.minute, now.second, (int)(millis % 1000));

    compose_member(line, "client", entry->client, LONGEST_VALUE);
    compose_member(line, "method", wf_method(request), LONGEST_VALUE);
    compose_member(line, "host", wf_host(request), LONGEST_VALUE);
    compose_member(line, "target", wf_target(request), LONGEST_TARGET);
    compose_member(line, "version", wf_http_version(request), LONGEST_VALUE);
    compose_member(line, "referer", wf_header(request, "Referer"), LONGEST_VALUE);
    compose_member(line, "user_agent", wf_header(request, "User-Agent"), LONGEST_VALUE);
    compose_member(line, "request_id", wf_request_id(request), LONGEST_VALUE);

    compose_format(line, ",\"status\":%d,\"bytes\":%llu,\"complete\":%s,\"duration_us\":%lld}\n",
                   status_of(request), (unsigned long long)wf_reply_bytes_sent(request),
                   wf_reply_is_complete(request) ? "true" : "false",
                   (long long)((wf_now() - entry->start) / WF_MICROS(1)));
}

void wf_compose_access_line(wf_composer *line, const wf_request *request,
                            const wf_access_entry *entry) {
    if (entry->log->format == WF_ACCESS_JSON) {
        compose_json(line, request, entry);
    } else {
        compose_combined(line, request, entry);
    }
}

void wf_compose_access_gap(wf_composer *line, wf_access_format format, uint64_t count) {
    compose_format(line, format == WF_ACCESS_JSON ? "{\"dropped\":%llu}\n" : "# dropped %llu\n",
                   (unsigned long long)count);
}
