/* Writes a request as a line of the access log, in printable ASCII whatever was sent. */
#include "handlers/access_line.h"

#include "message/date.h"

enum {
    /* Of a value as it is written. */
    LONGEST_TARGET = 2048,
    LONGEST_VALUE = 512,

    /* What nginx logs for a request whose client left before a reply began. */
    STATUS_ABANDONED = 499
};

static void compose_text(wf_composer *line, const char *text) {
    wf_compose(line, wf_string(text));
}

static void compose_number(wf_composer *line, const char *before, int64_t number, size_t digits) {
    compose_text(line, before);
    wf_compose_number(line, (uint64_t)number, digits);
}

static void compose_clock(wf_composer *line, const char *before, const wf_calendar_time *time) {
    compose_number(line, before, time->hour, 2);
    compose_number(line, ":", time->minute, 2);
    compose_number(line, ":", time->second, 2);
}

static size_t plain_size(const char *value, size_t most) {
    size_t size = 0;
    while (size < most && value[size] >= ' ' && value[size] <= '~' && value[size] != '"' &&
           value[size] != '\\') {
        size++;
    }
    return size;
}

/* `escape` goes before the two hex digits of a byte that could end the value or the line. */
static void compose_escaped(wf_composer *line, const char *value, const char *escape,
                            size_t longest) {
    for (size_t end = line->size + longest; *value && line->size < end;) {
        size_t plain = plain_size(value, end - line->size);
        if (plain > 0) {
            wf_compose(line, (wf_bytes){value, plain});
            value += plain;
        } else {
            compose_text(line, escape);
            wf_compose_hex(line, (uint8_t)*value++, 2);
        }
    }
    if (*value) compose_text(line, "...");
}

static int status_of(const wf_request *request) {
    return wf_reply_status(request) ? wf_reply_status(request) : STATUS_ABANDONED;
}

/* ---- Combined ---- */

static void compose_header(wf_composer *line, const wf_request *request, const char *name) {
    const char *value = wf_header(request, name);
    compose_text(line, " \"");
    compose_escaped(line, value ? value : "-", "\\x", LONGEST_VALUE);
    compose_text(line, "\"");
}

static void compose_combined(wf_composer *line, const wf_request *request,
                             const wf_access_entry *entry) {
    wf_calendar_time now = wf_calendar_time_of(wf_unix_time() / WF_SECONDS(1));
    compose_text(line, entry->client);
    compose_number(line, " - - [", now.day, 2);
    compose_text(line, "/");
    compose_text(line, now.month_name);
    compose_number(line, "/", now.year, 4);
    compose_clock(line, ":", &now);
    compose_text(line, " +0000] \"");

    compose_escaped(line, wf_method(request), "\\x", LONGEST_VALUE);
    compose_text(line, " ");
    compose_escaped(line, wf_target(request), "\\x", LONGEST_TARGET);
    compose_text(line, " ");
    compose_text(line, wf_http_version(request));
    compose_number(line, "\" ", status_of(request), 1);
    compose_number(line, " ", (int64_t)wf_reply_bytes_sent(request), 1);

    compose_header(line, request, "Referer");
    compose_header(line, request, "User-Agent");
    compose_text(line, "\n");
}

/* ---- JSON ---- */

static void compose_member(wf_composer *line, const char *name, const char *value, size_t longest) {
    if (!value) return;

    compose_text(line, ",\"");
    compose_text(line, name);
    compose_text(line, "\":\"");
    compose_escaped(line, value, "\\u00", longest);
    compose_text(line, "\"");
}

static void compose_json(wf_composer *line, const wf_request *request,
                         const wf_access_entry *entry) {
    int64_t millis = wf_unix_time() / WF_MILLIS(1);
    wf_calendar_time now = wf_calendar_time_of(millis / 1000);
    compose_number(line, "{\"time\":\"", now.year, 4);
    compose_number(line, "-", now.month, 2);
    compose_number(line, "-", now.day, 2);
    compose_clock(line, "T", &now);
    compose_number(line, ".", millis % 1000, 3);
    compose_text(line, "Z\"");

    compose_member(line, "client", entry->client, LONGEST_VALUE);
    compose_member(line, "method", wf_method(request), LONGEST_VALUE);
    compose_member(line, "host", wf_host(request), LONGEST_VALUE);
    compose_member(line, "target", wf_target(request), LONGEST_TARGET);
    compose_member(line, "version", wf_http_version(request), LONGEST_VALUE);
    compose_member(line, "referer", wf_header(request, "Referer"), LONGEST_VALUE);
    compose_member(line, "user_agent", wf_header(request, "User-Agent"), LONGEST_VALUE);
    compose_member(line, "request_id", wf_request_id(request), LONGEST_VALUE);

    compose_number(line, ",\"status\":", status_of(request), 1);
    compose_number(line, ",\"bytes\":", (int64_t)wf_reply_bytes_sent(request), 1);
    compose_text(line,
                 wf_reply_is_complete(request) ? ",\"complete\":true" : ",\"complete\":false");
    compose_number(line, ",\"duration_us\":", (wf_now() - entry->start) / WF_MICROS(1), 1);
    compose_text(line, "}\n");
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
    bool is_json = format == WF_ACCESS_JSON;
    compose_number(line, is_json ? "{\"dropped\":" : "# dropped ", (int64_t)count, 1);
    compose_text(line, is_json ? "}\n" : "\n");
}
