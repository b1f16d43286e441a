/* Drives llhttp over a message.
 *
 * llhttp reads the input where it lies, and its callbacks only note offsets. It is paused at the
 * end of the head, and started afresh for each message. So it sees a body only if that is chunked,
 * and its own ideas about upgrades and bodiless responses, which differ by version, never apply. */
#include "h1/parser.h"

#include "h1/verdict.h"
#include "message/syntax.h"

/* A chunk's size with its extensions, which nothing uses. */
enum {
    MAX_CHUNK_LINE_BYTES = 4096
};

static size_t smaller(size_t size, uint64_t limit) {
    return size < limit ? size : (size_t)limit;
}

/* ---- llhttp's callbacks ---- */

static wf_h1_parser *parser_of(llhttp_t *llhttp) {
    return WF_CONTAINER_OF(llhttp, wf_h1_parser, llhttp);
}

static wf_h1_span span_at(const wf_h1_section *section, const char *at, size_t size) {
    size_t start = section->size + (size_t)(at - section->input);
    return (wf_h1_span){(uint32_t)start, (uint32_t)(start + size)};
}

/* A span comes in pieces when the input is split. False if `piece` does not follow on. */
static bool extend(wf_h1_span *span, wf_h1_span piece) {
    if (span->end == 0) span->start = span->end = piece.start;
    if (span->end != piece.start) return false;

    span->end = piece.end;
    return true;
}

static int on_target(llhttp_t *llhttp, const char *at, size_t size) {
    wf_h1_section *section = &parser_of(llhttp)->section;
    return extend(&section->target, span_at(section, at, size)) ? HPE_OK : HPE_USER;
}

static __attribute__((noinline)) int grow_and_add_field(wf_h1_parser *parser, wf_h1_span name) {
    wf_h1_section *section = &parser->section;
    if (section->field_count == parser->limits.fields) {
        wf_h1_refuse(parser, 431, "there are too many fields");
        return HPE_USER;
    }

    size_t capacity = smaller(section->field_capacity * 4, parser->limits.fields);
    wf_h1_field_spans *fields =
        wf_arena_grow(parser->arena, section->fields, section->field_count * sizeof *fields,
                      capacity * sizeof *fields);
    if (!fields) {
        wf_h1_refuse(parser, 503, "out of memory");
        return HPE_USER;
    }

    section->fields = fields;
    section->field_capacity = capacity;
    fields[section->field_count++] = (wf_h1_field_spans){.name = name};
    return HPE_OK;
}

static int on_name(llhttp_t *llhttp, const char *at, size_t size) {
    wf_h1_section *section = &parser_of(llhttp)->section;
    wf_h1_span piece = span_at(section, at, size);
    size_t count = section->field_count;
    if (size == 0) return HPE_OK;

    if (count > 0 && section->fields[count - 1].name.end == piece.start) {
        section->fields[count - 1].name.end = piece.end;
        return HPE_OK;
    }
    if (count == section->field_capacity) return grow_and_add_field(parser_of(llhttp), piece);

    section->fields[section->field_count++] = (wf_h1_field_spans){.name = piece};
    return HPE_OK;
}

/* A piece that belongs to no name, or does not follow on, is left out. That leaves a gap in the
 * section, for which the verdict refuses it. */
static int on_value(llhttp_t *llhttp, const char *at, size_t size) {
    wf_h1_section *section = &parser_of(llhttp)->section;
    if (size > 0 && section->field_count > 0) {
        extend(&section->fields[section->field_count - 1].value, span_at(section, at, size));
    }
    return HPE_OK;
}

static int pause_here(llhttp_t *llhttp) {
    (void)llhttp;
    return HPE_PAUSED;
}

static const llhttp_settings_t settings = {
    .on_url = on_target,
    .on_header_field = on_name,
    .on_header_value = on_value,
    .on_headers_complete = pause_here,
    .on_chunk_header = pause_here,
    .on_message_complete = pause_here,
};

/* ---- Feeding it ---- */

/* Gives llhttp up to `limit` bytes, and moves those that it took from `input` to `taken`. */
static inline llhttp_errno_t feed(wf_h1_parser *parser, wf_bytes *input, size_t limit,
                                  wf_bytes *taken) {
    *taken = (wf_bytes){input->data, smaller(input->size, limit)};
    llhttp_errno_t outcome = llhttp_execute(&parser->llhttp, taken->data, taken->size);
    if (outcome != HPE_OK) taken->size = (size_t)(parser->llhttp.error_pos - taken->data);

    *input = wf_skip(*input, taken->size);
    return outcome;
}

/* `rest` begins at the byte that llhttp stopped at. */
static wf_status refuse_syntax(wf_h1_parser *parser, llhttp_errno_t error, wf_bytes rest) {
    if (parser->stage == WF_H1_REFUSED) return parser->refusal.failure;

    if (error == HPE_PAUSED_H2_UPGRADE) {
        wf_status failure = wf_h1_refuse(parser, 505, "HTTP/2 is not spoken here");
        parser->stage = WF_H1_HTTP2_PREFACE;
        return failure;
    }
    if (error == HPE_INVALID_METHOD && rest.size > 0 &&
        (wf_character_is(WF_IN_TOKEN, *rest.data) || *rest.data == ' ')) {
        return wf_h1_refuse(parser, 501, "the method is not supported");
    }
    return wf_h1_refuse(parser, 400, llhttp_get_error_reason(&parser->llhttp));
}

/* ---- Heads and trailers ---- */

static void begin_section(wf_h1_parser *parser, wf_h1_stage stage) {
    parser->stage = stage;
    parser->section = (wf_h1_section){
        .fields = parser->first_fields,
        .field_capacity = smaller(WF_COUNT_OF(parser->first_fields), parser->limits.fields),
    };
}

/* Appends to the section's text, and keeps a zero after it. */
static inline bool keep_text(wf_h1_parser *parser, wf_bytes text) {
    wf_h1_section *section = &parser->section;
    size_t size = section->size + text.size;

    if (size >= section->capacity) {
        section->capacity = size + section->size + 1;
        section->text = section->size == 0 ? wf_arena_alloc(parser->arena, section->capacity)
                                           : wf_arena_grow(parser->arena, section->text,
                                                           section->size, section->capacity);
        if (!section->text) return false;
    }

    char *end = section->text + section->size;
    section->size = size;
    end[text.size] = '\0';
    memcpy(end, text.data, text.size);
    return true;
}

static wf_status judge_unfinished_section(wf_h1_parser *parser) {
    const wf_h1_section *section = &parser->section;

    /* llhttp takes such a line for HTTP/0.9, whose clients send nothing more. */
    const char *after_target = section->text + section->target.end;
    if (section->target.end > 0 && (*after_target == '\r' || *after_target == '\n')) {
        return wf_h1_refuse(parser, 400, "the request line has no version");
    }
    if (section->size < parser->limits.head_size) return WF_WOULD_BLOCK;

    if (section->target.end == section->size) {
        return wf_h1_refuse(parser, 414, "the target is too long");
    }
    return wf_h1_refuse(parser, 431, "the fields are too large");
}

static wf_status begin_padding(wf_h1_parser *parser, wf_bytes taken, wf_bytes *input);

/* Succeeds once the whole section is in its `text`. */
static inline __attribute__((always_inline)) wf_status gather_section(wf_h1_parser *parser,
                                                                      wf_bytes *input) {
    if (input->size == 0) return WF_WOULD_BLOCK;

    wf_bytes taken;
    parser->section.input = input->data;
    llhttp_errno_t outcome =
        feed(parser, input, parser->limits.head_size - parser->section.size, &taken);
    if (outcome != HPE_OK && outcome != HPE_PAUSED) {
        bool is_padding = outcome == HPE_INVALID_CONTENT_LENGTH && parser->stage == WF_H1_HEAD &&
                          input->size > 0 && *input->data == '\t';
        return is_padding ? begin_padding(parser, taken, input)
                          : refuse_syntax(parser, outcome, *input);
    }

    if (!keep_text(parser, taken)) return wf_h1_refuse(parser, 503, "out of memory");
    return outcome == HPE_PAUSED ? WF_OK : judge_unfinished_section(parser);
}

/* ---- Tabs after a Content-Length, which HTTP allows and llhttp does not ---- */

static __attribute__((cold)) wf_status gather_padding(wf_h1_parser *parser, wf_bytes *input) {
    wf_status status = WF_WOULD_BLOCK;
    while (status == WF_WOULD_BLOCK && input->size > 0) {
        parser->section.in_padding = wf_is_blank(*input->data);

        wf_bytes space = WF_LITERAL(" ");
        if (parser->section.in_padding) *input = wf_skip(*input, 1);
        status = gather_section(parser, parser->section.in_padding ? &space : input);
    }
    return status;
}

/* llhttp cannot go on after an error, so it reads the head again, with spaces for those tabs. That
 * happens once at most, since a second Content-Length is refused. */
static __attribute__((cold)) wf_status begin_padding(wf_h1_parser *parser, wf_bytes taken,
                                                     wf_bytes *input) {
    if (!keep_text(parser, taken)) return wf_h1_refuse(parser, 503, "out of memory");

    wf_bytes so_far = {parser->section.text, parser->section.size};
    llhttp_init(&parser->llhttp, parser->llhttp.type, &settings);
    begin_section(parser, WF_H1_HEAD);

    wf_status status = gather_section(parser, &so_far);
    return status == WF_WOULD_BLOCK ? gather_padding(parser, input) : status;
}

/* ---- Messages ---- */

void wf_h1_parser_init(wf_h1_parser *parser, wf_h1_limits limits, wf_arena *arena) {
    parser->limits = limits;
    parser->arena = arena;
}

static void expect(wf_h1_parser *parser, llhttp_type_t type) {
    llhttp_init(&parser->llhttp, type, &settings);
    parser->keep_alive = false;
    parser->trailers = (wf_fields){0};
    begin_section(parser, WF_H1_HEAD);
}

void wf_h1_expect_request(wf_h1_parser *parser) {
    expect(parser, HTTP_REQUEST);
}

void wf_h1_expect_response(wf_h1_parser *parser, wf_bytes method) {
    expect(parser, HTTP_RESPONSE);
    parser->answers_head = wf_same_bytes(method, WF_LITERAL("HEAD"));
    parser->answers_connect = wf_same_bytes(method, WF_LITERAL("CONNECT"));
}

wf_status wf_h1_parse_head(wf_h1_parser *parser, wf_bytes *input, wf_head *head) {
    wf_status status =
        parser->section.in_padding ? gather_padding(parser, input) : gather_section(parser, input);
    if (status != WF_OK) return status;

    return parser->llhttp.type == HTTP_REQUEST ? wf_h1_judge_request(parser, head)
                                               : wf_h1_judge_response(parser, head);
}

bool wf_h1_has_begun(const wf_h1_parser *parser) {
    const wf_h1_section *section = &parser->section;
    return parser->stage != WF_H1_HEAD ||
           (section->size > 0 && strspn(section->text, "\r\n") < section->size);
}

/* ---- Bodies ---- */

static bool lines_end_in_crlf(wf_h1_parser *parser, wf_bytes framing) {
    for (size_t i = 0; i < framing.size; i++) {
        if ((framing.data[i] == '\n') != (parser->last_framing_byte == '\r')) return false;
        parser->last_framing_byte = framing.data[i];
    }
    return true;
}

/* Reads the end of the previous chunk, and the size of the next. */
static wf_status parse_chunk_line(wf_h1_parser *parser, wf_bytes *input) {
    if (input->size == 0) return WF_WOULD_BLOCK;

    wf_bytes taken;
    llhttp_resume(&parser->llhttp);
    llhttp_errno_t outcome =
        feed(parser, input, MAX_CHUNK_LINE_BYTES - parser->chunk_line_size, &taken);
    if (outcome != HPE_OK && outcome != HPE_PAUSED) return refuse_syntax(parser, outcome, *input);
    if (!lines_end_in_crlf(parser, taken)) {
        return wf_h1_refuse(parser, 400, "a chunk's line does not end in CRLF");
    }

    if (outcome == HPE_OK) {
        parser->chunk_line_size += taken.size;
        if (parser->chunk_line_size < MAX_CHUNK_LINE_BYTES) return WF_WOULD_BLOCK;
        return wf_h1_refuse(parser, 400, "a chunk's extensions are too long");
    }

    llhttp_resume(&parser->llhttp);
    parser->chunk_line_size = 0;
    parser->remaining = parser->llhttp.content_length;
    parser->stage = WF_H1_CHUNK_DATA;
    if (parser->remaining == 0) begin_section(parser, WF_H1_TRAILERS);
    return WF_OK;
}

static wf_status parse_data(wf_h1_parser *parser, wf_bytes *input, wf_bytes *piece) {
    if (input->size == 0) return WF_WOULD_BLOCK;

    bool counted = parser->stage != WF_H1_BODY_UNTIL_CLOSE;
    *piece = (wf_bytes){input->data, smaller(input->size, counted ? parser->remaining : SIZE_MAX)};
    *input = wf_skip(*input, piece->size);
    if (!counted) return WF_OK;

    parser->remaining -= piece->size;
    if (parser->stage == WF_H1_SIZED_BODY) {
        if (parser->remaining == 0) parser->stage = WF_H1_COMPLETE;
        return WF_OK;
    }

    /* llhttp only counts a chunk's bytes, to know where the next line begins. */
    llhttp_errno_t outcome = llhttp_execute(&parser->llhttp, piece->data, piece->size);
    if (outcome != HPE_OK) return refuse_syntax(parser, outcome, *input);
    if (parser->remaining == 0) parser->stage = WF_H1_CHUNK_LINE;
    return WF_OK;
}

wf_status wf_h1_parse_body(wf_h1_parser *parser, wf_bytes *input, wf_bytes *piece) {
    *piece = (wf_bytes){input->data, 0};

    wf_status status = parser->stage == WF_H1_CHUNK_LINE ? parse_chunk_line(parser, input) : WF_OK;
    if (status != WF_OK) return status;

    switch (parser->stage) {
    case WF_H1_COMPLETE:
        return WF_OK;
    case WF_H1_REFUSED:
        return parser->refusal.failure;
    case WF_H1_TRAILERS:
        status = gather_section(parser, input);
        return status == WF_OK ? wf_h1_judge_trailers(parser) : status;
    default:
        return parse_data(parser, input, piece);
    }
}

wf_status wf_h1_parse_end(wf_h1_parser *parser) {
    if (parser->stage == WF_H1_BODY_UNTIL_CLOSE) parser->stage = WF_H1_COMPLETE;
    if (parser->stage == WF_H1_COMPLETE) return WF_OK;

    if (parser->stage < WF_H1_REFUSED) {
        wf_h1_refuse(parser, 400,
                     parser->stage == WF_H1_HEAD ? "the connection ended within the head"
                                                 : "the connection ended within the body");
        parser->refusal.failure = WF_TRUNCATED;
    }
    return parser->refusal.failure;
}
