/* Whole forms: application/x-www-form-urlencoded, and multipart/form-data. */
#include "message/form.h"

#include "message/escape.h"
#include "message/multipart.h"
#include "message/text.h"

enum {
    FIRST_CAPACITY = 8
};

typedef struct form_builder {
    wf_arena *arena;
    wf_form_field *items;
    size_t count, capacity;
    char *free; /* in one block, which is large enough for every name and value */
} form_builder;

static wf_status add_field(form_builder *form, wf_form_field field) {
    if (form->count == WF_MOST_FORM_FIELDS) {
        return wf_fail(WF_TOO_LARGE, "it has more than %d fields", WF_MOST_FORM_FIELDS);
    }

    if (form->count == form->capacity) {
        form->capacity = form->capacity ? form->capacity * 4 : FIRST_CAPACITY;
        form->items = wf_arena_grow(form->arena, form->items, form->count * sizeof field,
                                    form->capacity * sizeof field);
        if (!form->items) return WF_NO_MEMORY;
    }
    form->items[form->count++] = field;
    return WF_OK;
}

/* ---- URL-encoded ---- */

static wf_status decode_text(form_builder *form, wf_bytes text, wf_bytes *decoded) {
    char *out = form->free;
    for (const char *at = text.data, *end = at + text.size; at < end; at++) {
        int byte = *at == '+' ? ' ' : (uint8_t)*at;
        if (byte == '%') {
            byte = wf_escaped_byte(at, end);
            if (byte >= 0) at += 2;
        }
        if (byte <= 0) {
            const char *fault =
                byte ? "a % without two hex digits; write it as %25" : "a zero byte";
            return wf_fail(WF_PROTOCOL, "field %zu has %s", form->count + 1, fault);
        }
        *out++ = (char)byte;
    }

    *out = '\0';
    *decoded = (wf_bytes){form->free, (size_t)(out - form->free)};
    form->free = out + 1;
    return WF_OK;
}

static wf_status decode_pair(form_builder *form, wf_bytes pair) {
    wf_bytes name = {0}, value = WF_LITERAL("");
    wf_status status = decode_text(form, wf_cut(&pair, '='), &name);
    if (status == WF_OK && pair.data) status = decode_text(form, pair, &value);
    if (status != WF_OK) return status;

    return add_field(form, (wf_form_field){name.data, value, NULL, WF_DEFAULT_PART_TYPE});
}

wf_status wf_decode_urlencoded(wf_bytes text, wf_arena *arena, wf_field_set *fields) {
    /* A form that was saved in a file and posted from there ends as a line does. */
    while (text.size > 0 && (text.data[text.size - 1] == '\n' || text.data[text.size - 1] == '\r'))
        text.size--;

    /* Each string's zero takes the place of the separator after it. */
    form_builder form = {.arena = arena, .free = wf_arena_alloc(arena, text.size + 1)};
    if (!form.free) return WF_NO_MEMORY;

    while (text.size > 0) {
        wf_bytes pair = wf_cut(&text, '&');
        wf_status status = pair.size > 0 ? decode_pair(&form, pair) : WF_OK;
        if (status != WF_OK) return status;
    }

    *fields = (wf_field_set){form.items, form.count};
    return WF_OK;
}

/* ---- Multipart ---- */

static const char *keep(form_builder *form, wf_bytes text) {
    char *kept = memcpy(form->free, text.data, text.size);
    form->free += text.size;
    return kept;
}

static const char *keep_string(form_builder *form, const char *text) {
    return text ? keep(form, (wf_bytes){text, strlen(text) + 1}) : NULL;
}

static wf_status decode_part(form_builder *form, wf_multipart *parser, wf_bytes *body) {
    wf_form_field field = {.name = keep_string(form, parser->part.name)};
    field.filename = keep_string(form, parser->part.filename);
    field.content_type = keep_string(form, parser->part.content_type);
    field.value.data = form->free;

    wf_bytes piece;
    do {
        wf_status status = wf_multipart_read(parser, body, &piece);
        if (status != WF_OK) return status;

        keep(form, piece);
        field.value.size += piece.size;
    } while (piece.size > 0);
    keep_string(form, "");

    if (!field.filename && strlen(field.value.data) != field.value.size) {
        return wf_fail(WF_PROTOCOL, "part %zu has a zero byte, and is not a file", form->count + 1);
    }
    return add_field(form, field);
}

wf_status wf_decode_multipart(wf_bytes content_type, wf_bytes body, wf_arena *arena,
                              wf_field_set *fields) {
    /* What is kept of a part's head is shorter than the head. */
    form_builder form = {.arena = arena, .free = wf_arena_alloc(arena, body.size + 1)};
    if (!form.free) return WF_NO_MEMORY;

    wf_multipart parser;
    wf_status status = wf_multipart_init(&parser, content_type);
    while (status == WF_OK) {
        status = wf_multipart_next(&parser, &body);
        if (status != WF_OK || wf_multipart_is_complete(&parser)) break;

        status = decode_part(&form, &parser, &body);
    }

    if (status == WF_OK) *fields = (wf_field_set){form.items, form.count};
    return status == WF_WOULD_BLOCK ? wf_multipart_cut_short(&parser) : status;
}
