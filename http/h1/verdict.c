/* Judges a finished head or trailers (RFC 9112), and cuts its text into strings where it lies. */
#include "h1/verdict.h"

#include "message/fields.h"
#include "message/syntax.h"

typedef enum connection_option {
    CLOSE = 1,
    KEEP_ALIVE = 2,
    UPGRADE = 4
} connection_option;

/* What the fields that concern the engine said. */
typedef struct findings {
    const wf_field *host, *codings, *expectation;
    unsigned hosts, coding_fields;
    unsigned options; /* a set of connection_option */
    bool upgrade;
} findings;

wf_status wf_h1_refuse(wf_h1_parser *parser, int status, const char *reason) {
    wf_status failure = WF_PROTOCOL;
    if (status == 413 || status == 414 || status == 431) failure = WF_TOO_LARGE;
    if (status == 503) failure = WF_NO_MEMORY;

    parser->stage = WF_H1_REFUSED;
    parser->keep_alive = false;
    parser->refusal = (wf_h1_refusal){failure, status, reason};
    return failure;
}

/* ---- Fields ---- */

static bool is_line_end(const char *at) {
    return memcmp(at, "\r\n", 2) == 0;
}

/* Makes a string of the text from `start` to `end`, at the cost of the delimiter after it. */
static wf_bytes cut(const char *start, char *end) {
    *end = '\0';
    return (wf_bytes){start, (size_t)(end - start)};
}

/* Gives the next line, or NULL unless `line` is exactly a name, a colon, a value and CRLF. This is
 * what refuses folded lines, empty names and bare line feeds. */
static inline __attribute__((always_inline)) char *
cut_field(char *text, char *line, wf_h1_field_spans spans, wf_field *field) {
    char *colon = text + spans.name.end;
    if (line != text + spans.name.start || colon[-1] == ' ') return NULL;

    char *value = colon + 1;
    while (wf_is_blank(*value))
        value++;

    char *end = spans.value.end ? text + spans.value.end : value;
    if ((spans.value.end && value != text + spans.value.start) || !is_line_end(end)) return NULL;

    char *next_line = end + 2;
    while (end > value && wf_is_blank(end[-1]))
        end--;

    *field = (wf_field){cut(line, colon), cut(value, end)};
    return next_line;
}

static unsigned connection_options(wf_bytes list) {
    /* What every browser sends. */
    if (wf_same_bytes(list, WF_LITERAL("keep-alive"))) return KEEP_ALIVE;

    unsigned options = 0;
    wf_bytes option;
    while (wf_http_list_next(&list, &option)) {
        if (wf_http_same_word(option, WF_LITERAL("close"))) options |= CLOSE;
        if (wf_http_same_word(option, WF_LITERAL("keep-alive"))) options |= KEEP_ALIVE;
        if (wf_http_same_word(option, WF_LITERAL("upgrade"))) options |= UPGRADE;
    }
    return options;
}

static inline __attribute__((always_inline)) void note_field(findings *found,
                                                             const wf_field *field) {
    if (wf_name_is(field->name, WF_LITERAL("host"))) {
        found->host = field;
        found->hosts++;
    } else if (wf_name_is(field->name, WF_LITERAL("connection"))) {
        found->options |= connection_options(field->value);
    } else if (wf_name_is(field->name, WF_LITERAL("transfer-encoding"))) {
        found->codings = field;
        found->coding_fields++;
    } else if (wf_name_is(field->name, WF_LITERAL("expect"))) {
        found->expectation = field;
    } else if (wf_name_is(field->name, WF_LITERAL("upgrade"))) {
        found->upgrade = true;
    }
}

/* The fields must fill the section from `line` to the blank line that ends it. */
static inline __attribute__((always_inline)) wf_status
cut_fields(wf_h1_parser *parser, char *line, wf_fields *fields, findings *found) {
    char *text = parser->section.text;
    size_t count = parser->section.field_count;
    wf_field *items = wf_arena_alloc(parser->arena, count * sizeof *items);
    if (!items) return wf_h1_refuse(parser, 503, "out of memory");

    for (size_t i = 0; i < count; i++) {
        line = cut_field(text, line, parser->section.fields[i], &items[i]);
        if (!line) return wf_h1_refuse(parser, 400, "a field is malformed or folded");
        note_field(found, &items[i]);
    }

    if (line + 2 != text + parser->section.size || !is_line_end(line)) {
        return wf_h1_refuse(parser, 400, "a line is malformed, or does not end in CRLF");
    }

    *fields = (wf_fields){items, count};
    return WF_OK;
}

/* ---- Framing ---- */

static bool ends_in_chunked(wf_bytes codings) {
    wf_bytes last = {0};
    for (wf_bytes coding; wf_http_list_next(&codings, &coding);)
        last = coding;
    return wf_http_same_word(last, WF_LITERAL("chunked"));
}

static wf_status judge_codings(wf_h1_parser *parser, wf_head *head, wf_bytes codings,
                               unsigned field_count) {
    if (head->version == WF_HTTP_1_0) {
        return wf_h1_refuse(parser, 400, "HTTP/1.0 has no Transfer-Encoding");
    }
    if (parser->llhttp.flags & F_CONTENT_LENGTH) {
        return wf_h1_refuse(parser, 400, "both Transfer-Encoding and Content-Length are present");
    }
    if (!ends_in_chunked(codings)) {
        return wf_h1_refuse(parser, 400, "Transfer-Encoding does not end in chunked");
    }
    if (field_count > 1 || !wf_http_same_word(codings, WF_LITERAL("chunked"))) {
        return wf_h1_refuse(parser, 501, "the only transfer coding supported is chunked");
    }

    /* llhttp overlooks the word if a tab follows it. It is paused, and has yet to act on that. */
    parser->llhttp.flags |= F_CHUNKED;

    head->length = WF_UNKNOWN_LENGTH;
    parser->stage = WF_H1_CHUNK_LINE;
    parser->chunk_line_size = 0;
    parser->last_framing_byte = '\n';
    return WF_OK;
}

/* A message that declares no body is left complete, with a length of 0. */
static inline wf_status judge_framing(wf_h1_parser *parser, wf_head *head, const findings *found) {
    parser->keep_alive = !(found->options & CLOSE) &&
                         (head->version == WF_HTTP_1_1 || (found->options & KEEP_ALIVE));
    if (found->coding_fields > 0) {
        return judge_codings(parser, head, found->codings->value, found->coding_fields);
    }

    uint64_t length = parser->llhttp.content_length;
    if (length > INT64_MAX) return wf_h1_refuse(parser, 413, "Content-Length is too large");

    head->length = (int64_t)length;
    parser->remaining = length;
    parser->stage = length > 0 ? WF_H1_SIZED_BODY : WF_H1_COMPLETE;
    return WF_OK;
}

/* ---- Start lines ---- */

static char *skip_blank_lines(char *text) {
    while (*text == '\r' || *text == '\n')
        text++;
    return text;
}

/* Reads the eight bytes at `text`. */
static bool read_version(const char *text, wf_head *head) {
    bool current = memcmp(text, "HTTP/1.1", 8) == 0;
    head->version = current ? WF_HTTP_1_1 : WF_HTTP_1_0;
    return current || memcmp(text, "HTTP/1.0", 8) == 0;
}

/* Turns "http://host/path" into a path and a host, which overrides the Host field. */
static wf_status split_absolute_target(wf_h1_parser *parser, char *target, wf_head *head) {
    wf_bytes scheme = {target, strcspn(target, ":")};
    char *separator = target + scheme.size;
    bool is_http = wf_http_same_word(scheme, WF_LITERAL("http")) ||
                   wf_http_same_word(scheme, WF_LITERAL("https"));
    if (!is_http || strncmp(separator, "://", strlen("://")) != 0) {
        return wf_h1_refuse(parser, 400, "the target is neither a path nor an HTTP URL");
    }

    /* The host moves over the scheme, which leaves room for its zero and for a missing slash. */
    char *host = separator + strlen("://");
    size_t host_size = strcspn(host, "/?");
    char *path = host + host_size;
    memmove(target, host, host_size);
    if (*path != '/') *--path = '/';

    head->host = cut(target, target + host_size);
    head->target = wf_string(path);
    return WF_OK;
}

static wf_status judge_target(wf_h1_parser *parser, char *target, wf_head *head) {
    if (parser->llhttp.method == HTTP_CONNECT) {
        /* What follows may be meant for a tunnel, and so must never be read as a request. */
        parser->keep_alive = false;
        return WF_OK;
    }
    if (parser->llhttp.method == HTTP_OPTIONS && strcmp(target, "*") == 0) return WF_OK;

    return split_absolute_target(parser, target, head);
}

static wf_status judge_expectation(wf_h1_parser *parser, wf_head *head, wf_bytes expectation) {
    if (!wf_http_same_word(expectation, WF_LITERAL("100-continue"))) {
        return wf_h1_refuse(parser, 417, "the only expectation supported is 100-continue");
    }

    head->expects_continue = head->length != 0;
    return WF_OK;
}

/* Gives the line after it, or NULL. */
static char *cut_request_line(wf_h1_parser *parser, wf_head *head) {
    const wf_h1_section *section = &parser->section;
    char *target = section->text + section->target.start;
    char *ending = section->text + section->target.end;
    size_t ending_size = strlen(" HTTP/1.1\r\n");

    if (section->size - section->target.end < ending_size || target[-2] == ' ' || *ending != ' ' ||
        !read_version(ending + 1, head) || !is_line_end(ending + ending_size - 2)) {
        return NULL;
    }

    head->method = cut(skip_blank_lines(section->text), target - 1);
    head->target = cut(target, ending);
    return ending + ending_size;
}

wf_status wf_h1_judge_request(wf_h1_parser *parser, wf_head *head) {
    char *line = cut_request_line(parser, head);
    if (!line && parser->llhttp.http_major > 1) {
        return wf_h1_refuse(parser, 505, "the version is not HTTP/1.1 or HTTP/1.0");
    }
    if (!line) return wf_h1_refuse(parser, 400, "the request line is malformed");

    findings found = {0};
    wf_status status = cut_fields(parser, line, &head->fields, &found);
    if (status == WF_OK) status = judge_framing(parser, head, &found);
    if (status != WF_OK) return status;

    bool current = head->version == WF_HTTP_1_1;
    if (found.hosts > 1 || (found.hosts == 0 && current)) {
        return wf_h1_refuse(parser, 400, "there must be exactly one Host field");
    }

    head->host.data = found.host ? found.host->value.data : "";
    head->host.size = found.host ? found.host->value.size : 0;
    head->expects_continue = false;
    parser->upgrade = found.upgrade && (found.options & UPGRADE) && current;

    char *target = parser->section.text + parser->section.target.start;
    if (*target != '/') status = judge_target(parser, target, head);
    if (status != WF_OK) return status;

    if (!wf_consists_of(WF_IN_HOST, head->host)) {
        return wf_h1_refuse(parser, 400, "the host is malformed");
    }
    if (found.expectation && current) {
        return judge_expectation(parser, head, found.expectation->value);
    }
    return WF_OK;
}

/* Gives the line after it, or NULL. */
static char *cut_status_line(wf_h1_parser *parser, wf_head *head) {
    char *line = skip_blank_lines(parser->section.text);
    char *end = line + strcspn(line, "\r\n");
    size_t least_size = strlen("HTTP/1.1 200");

    if ((size_t)(end - line) < least_size || !read_version(line, head) || !is_line_end(end) ||
        strspn(line + strlen("HTTP/1.1 "), "0123456789") != 3) {
        return NULL;
    }

    head->status = parser->llhttp.status_code;
    return head->status >= 100 ? end + 2 : NULL;
}

wf_status wf_h1_judge_response(wf_h1_parser *parser, wf_head *head) {
    *head = (wf_head){0};
    char *line = cut_status_line(parser, head);
    if (!line) return wf_h1_refuse(parser, 400, "the status line is malformed");

    findings found = {0};
    wf_status status = cut_fields(parser, line, &head->fields, &found);
    if (status == WF_OK) status = judge_framing(parser, head, &found);
    if (status != WF_OK) return status;

    bool unframed = found.coding_fields == 0 && !(parser->llhttp.flags & F_CONTENT_LENGTH);
    if (unframed) head->length = WF_UNKNOWN_LENGTH;

    parser->upgrade = head->status == 101 || (parser->answers_connect && head->status / 100 == 2);
    if (parser->upgrade) parser->keep_alive = false;

    if (parser->upgrade || parser->answers_head || !wf_status_allows_body(head->status)) {
        parser->stage = WF_H1_COMPLETE;
    } else if (unframed) {
        parser->stage = WF_H1_BODY_UNTIL_CLOSE;
        parser->keep_alive = false;
    }
    return WF_OK;
}

wf_status wf_h1_judge_trailers(wf_h1_parser *parser) {
    findings ignored = {0};
    wf_fields trailers = {0};
    wf_status status = cut_fields(parser, parser->section.text, &trailers, &ignored);
    if (status != WF_OK) return status;

    for (size_t i = 0; i < trailers.count; i++) {
        if (wf_field_is_framing(trailers.items[i].name)) {
            return wf_h1_refuse(parser, 400, "a trailer describes the framing");
        }
    }

    parser->trailers = trailers;
    parser->stage = WF_H1_COMPLETE;
    return WF_OK;
}
