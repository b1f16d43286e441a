/* Finds the parts of a multipart form, and reads their heads. */
#include "message/multipart.h"

#include "message/media_type.h"
#include "message/text.h"

static wf_status malformed(const wf_multipart *parser, const char *cause) {
    return wf_fail(WF_PROTOCOL, "part %zu %s", parser->part_count, cause);
}

wf_status wf_multipart_init(wf_multipart *parser, wf_bytes content_type) {
    wf_bytes boundary;
    if (!wf_media_parameter(content_type, "boundary", &boundary) || boundary.size == 0) {
        return wf_fail(WF_PROTOCOL, "its Content-Type has no boundary");
    }
    if (boundary.size > WF_LONGEST_BOUNDARY) {
        return wf_fail(WF_PROTOCOL, "its boundary is longer than %d bytes", WF_LONGEST_BOUNDARY);
    }

    wf_composer text = {parser->delimiter_text, 0};
    wf_compose(&text, WF_LITERAL("\r\n--"));
    wf_compose(&text, boundary);

    /* The first boundary needs no line ending before it, and the one after it settles the CR. */
    parser->delimiter = (wf_bytes){text.data + 1, text.size - 1};
    parser->matched = 1;
    parser->stage = WF_MULTIPART_CONTENT;
    parser->part_count = 0;
    return WF_OK;
}

wf_status wf_multipart_cut_short(const wf_multipart *parser) {
    if (parser->part_count > 0) return malformed(parser, "ends without the closing boundary");

    return wf_fail(WF_PROTOCOL, "the boundary that its Content-Type names is not in it");
}

/* ---- Content ---- */

/* Whether the two agree for as long as both last. */
static bool agree(wf_bytes one, wf_bytes other) {
    return memcmp(one.data, other.data, one.size < other.size ? one.size : other.size) == 0;
}

/* How many bytes of `input` come before anything that is, or may become, the delimiter. */
static size_t content_size(wf_bytes input, wf_bytes delimiter) {
    for (size_t at = 0; at < input.size; at++) {
        const char *candidate = memchr(input.data + at, delimiter.data[0], input.size - at);
        if (!candidate) break;

        at = (size_t)(candidate - input.data);
        if (at + 1 < input.size && candidate[1] != delimiter.data[1]) continue;
        if (agree(wf_skip(input, at), delimiter)) return at;
    }
    return input.size;
}

wf_status wf_multipart_read(wf_multipart *parser, wf_bytes *input, wf_bytes *piece) {
    *piece = WF_LITERAL("");
    if (parser->stage != WF_MULTIPART_CONTENT) return WF_OK;
    if (input->size == 0) return WF_WOULD_BLOCK;

    wf_bytes awaited = wf_skip(parser->delimiter, parser->matched);
    if (agree(*input, awaited)) {
        size_t size = input->size < awaited.size ? input->size : awaited.size;
        *input = wf_skip(*input, size);
        parser->matched += size;
        if (size < awaited.size) return WF_WOULD_BLOCK;

        parser->stage = WF_MULTIPART_BOUNDARY_LINE;
        parser->matched = parser->head_size = parser->line_start = 0;
    } else if (parser->matched > 0) {
        /* No delimiter can begin within the bytes held back, as it has its first byte only once. */
        *piece = (wf_bytes){parser->delimiter.data, parser->matched};
        parser->matched = 0;
    } else {
        *piece = (wf_bytes){input->data, content_size(*input, parser->delimiter)};
        *input = wf_skip(*input, piece->size);
    }
    return WF_OK;
}

/* ---- A part's head. Its strings are decoded where they stand ---- */

static char *writable(wf_multipart *parser, wf_bytes text) {
    return parser->head + (text.data - parser->head);
}

/* Browsers and curl write a quote or a line ending as a percent escape, and leave every other
 * percent sign alone. Other clients put a backslash before a quote or a backslash. */
static char take_character(wf_bytes *text) {
    static const struct {
        const char *written;
        char meant;
    } escapes[] = {{"%22", '"'}, {"%0D", '\r'}, {"%0A", '\n'}, {"\\\"", '"'}, {"\\\\", '\\'}};

    bool may_escape = text->data[0] == '%' || text->data[0] == '\\';
    for (size_t i = 0; may_escape && i < WF_COUNT_OF(escapes); i++) {
        wf_bytes escape = wf_string(escapes[i].written);
        if (text->size < escape.size || !agree(*text, escape)) continue;

        *text = wf_skip(*text, escape.size);
        return escapes[i].meant;
    }

    *text = wf_skip(*text, 1);
    return text->data[-1];
}

static const char *unescape(wf_multipart *parser, wf_bytes text) {
    char *start = writable(parser, text), *end = start;
    while (text.size > 0)
        *end++ = take_character(&text);

    *end = '\0';
    return start;
}

/* CHARSET'LANGUAGE'TEXT, of RFC 8187. NULL if it is malformed, or not in UTF-8. */
static const char *decode_extended(wf_multipart *parser, wf_bytes text) {
    bool is_utf8 = wf_http_same_word(wf_cut(&text, '\''), WF_LITERAL("utf-8"));
    wf_cut(&text, '\'');
    if (!is_utf8 || !text.data) return NULL;

    size_t size = 0;
    char *start = writable(parser, text);
    if (wf_percent_decode(text, start, &size) != WF_OK) return NULL;

    start[size] = '\0';
    return strlen(start) == size ? start : NULL;
}

static const char *without_directories(const char *path) {
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\')
        name--;
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ? "" : name;
}

static wf_status read_disposition(wf_multipart *parser, wf_bytes value) {
    wf_bytes name, plain, extended;
    if (!wf_media_type_is(value, "form-data") || !wf_media_parameter(value, "name", &name)) {
        return malformed(parser, "has a Content-Disposition that is not form-data with a name");
    }

    bool has_plain = wf_media_parameter(value, "filename", &plain);
    bool has_extended =
        memchr(value.data, '*', value.size) && wf_media_parameter(value, "filename*", &extended);
    const char *filename = has_extended ? decode_extended(parser, extended) : NULL;
    if (!filename && has_plain) filename = unescape(parser, plain);
    if (!filename && has_extended) return malformed(parser, "has a malformed filename*");

    parser->part.name = unescape(parser, name);
    parser->part.filename = filename ? without_directories(filename) : NULL;
    return WF_OK;
}

static wf_status read_header(wf_multipart *parser, wf_bytes line) {
    if (memchr(line.data, '\0', line.size)) return malformed(parser, "has a zero byte in its head");

    wf_bytes name = wf_trim(wf_cut(&line, ':'));
    if (!line.data) return malformed(parser, "has a header without a colon, or no empty line");

    wf_bytes value = wf_trim(line);
    if (wf_http_same_word(name, WF_LITERAL("content-type"))) {
        writable(parser, value)[value.size] = '\0';
        parser->part.content_type = value.data;
    }
    if (!wf_http_same_word(name, WF_LITERAL("content-disposition"))) return WF_OK;

    return parser->part.name ? malformed(parser, "has two Content-Disposition headers")
                             : read_disposition(parser, value);
}

/* ---- Lines ---- */

static wf_status begin_part(wf_multipart *parser, wf_bytes rest_of_line, bool had_return) {
    if (parser->part_count++ == 0 && had_return) {
        parser->delimiter = (wf_bytes){parser->delimiter_text, parser->delimiter.size + 1};
    }
    if (wf_trim(rest_of_line).size > 0) return malformed(parser, "has text after its boundary");

    parser->part = (wf_form_field){.value = WF_LITERAL(""), .content_type = WF_DEFAULT_PART_TYPE};
    parser->stage = WF_MULTIPART_HEAD;
    return WF_OK;
}

static wf_status end_line(wf_multipart *parser) {
    wf_bytes line = {parser->head + parser->line_start, parser->head_size - parser->line_start - 1};
    bool had_return = line.size > 0 && line.data[line.size - 1] == '\r';
    if (had_return) line.size--;
    parser->line_start = parser->head_size;

    if (parser->stage == WF_MULTIPART_BOUNDARY_LINE) return begin_part(parser, line, had_return);
    if (line.size > 0) return read_header(parser, line);

    parser->stage = WF_MULTIPART_CONTENT;
    return parser->part.name ? WF_OK : malformed(parser, "has no Content-Disposition");
}

/* The last boundary is known by its two hyphens, since no line ending need follow them. */
static wf_status take_head_text(wf_multipart *parser, wf_bytes *input) {
    size_t room = sizeof parser->head - parser->head_size;
    if (room == 0) return malformed(parser, "has a head over 8 KiB");

    bool may_be_last = parser->stage == WF_MULTIPART_BOUNDARY_LINE && parser->head_size < 2;
    if (may_be_last) room = 2 - parser->head_size;

    size_t size = input->size < room ? input->size : room;
    const char *line_feed = memchr(input->data, '\n', size);
    if (line_feed) size = (size_t)(line_feed - input->data) + 1;

    memcpy(parser->head + parser->head_size, input->data, size);
    parser->head_size += size;
    *input = wf_skip(*input, size);

    wf_bytes head = {parser->head, parser->head_size};
    if (may_be_last && wf_same_bytes(head, WF_LITERAL("--"))) parser->stage = WF_MULTIPART_COMPLETE;
    return line_feed ? end_line(parser) : WF_OK;
}

wf_status wf_multipart_next(wf_multipart *parser, wf_bytes *input) {
    wf_status status = WF_OK;
    for (wf_bytes skipped; status == WF_OK && parser->stage == WF_MULTIPART_CONTENT;)
        status = wf_multipart_read(parser, input, &skipped);

    while (status == WF_OK && parser->stage != WF_MULTIPART_CONTENT &&
           parser->stage != WF_MULTIPART_COMPLETE) {
        if (input->size == 0) return WF_WOULD_BLOCK;

        status = take_head_text(parser, input);
    }
    return status;
}
