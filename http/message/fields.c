/* Finding, checking and collecting fields. */
#include "message/fields.h"

#include "message/syntax.h"

enum {
    FIRST_CAPACITY = 8
};

static inline bool same_word(wf_bytes text, wf_bytes word) {
    if (text.size != word.size) return false;

    for (size_t i = 0; i < word.size; i++) {
        char left = text.data[i], right = word.data[i];
        if (left != right && wf_lower_case(left) != wf_lower_case(right)) return false;
    }
    return true;
}

bool wf_http_same_word(wf_bytes text, wf_bytes word) {
    return same_word(text, word);
}

/* Where the quoted string that opens at `at` closes, or the end of `list`. */
static size_t closing_quote(wf_bytes list, size_t at) {
    for (at++; at < list.size && list.data[at] != '"'; at++) {
        if (list.data[at] == '\\') at++;
    }
    return at;
}

static size_t first_item_size(wf_bytes list) {
    for (size_t i = 0; i < list.size; i++) {
        if (list.data[i] == ',') return i;
        if (list.data[i] == '"') i = closing_quote(list, i);
    }
    return list.size;
}

bool wf_http_list_next(wf_bytes *list, wf_bytes *item) {
    while (list->size > 0) {
        size_t size = first_item_size(*list);
        *item = wf_trim((wf_bytes){list->data, size});
        *list = wf_skip(*list, size < list->size ? size + 1 : size);
        if (item->size > 0) return true;
    }
    return false;
}

const char *wf_fields_get(wf_fields fields, const char *name) {
    wf_bytes wanted = wf_string(name);
    for (size_t i = 0; i < fields.count; i++) {
        if (same_word(fields.items[i].name, wanted)) return fields.items[i].value.data;
    }
    return NULL;
}

bool wf_fields_have_token(wf_fields fields, const char *name, const char *token) {
    wf_bytes wanted = wf_string(name);
    for (size_t i = 0; i < fields.count; i++) {
        if (!same_word(fields.items[i].name, wanted)) continue;

        wf_bytes list = fields.items[i].value, item;
        while (wf_http_list_next(&list, &item)) {
            if (same_word(item, wf_string(token))) return true;
        }
    }
    return false;
}

wf_status wf_field_check(const char *name, const char *value, wf_field *field) {
    size_t name_size = wf_span_of(WF_IN_TOKEN, name);
    if (name_size == 0 || name[name_size] != '\0') {
        return wf_fail(WF_INVALID, "set the field \"%s\": its name is not a token", name);
    }

    size_t value_size = wf_span_of(WF_IN_VALUE, value);
    if (value[value_size] != '\0') {
        return wf_fail(WF_INVALID,
                       "set the field %s: its value has CR, LF or another control character", name);
    }

    *field = (wf_field){{name, name_size}, wf_trim((wf_bytes){value, value_size})};
    return WF_OK;
}

bool wf_field_is_framing(wf_bytes name) {
    return wf_name_is(name, WF_LITERAL("content-length")) ||
           wf_name_is(name, WF_LITERAL("transfer-encoding")) ||
           wf_name_is(name, WF_LITERAL("connection")) || wf_name_is(name, WF_LITERAL("keep-alive"));
}

static bool grow(wf_field_list *list, wf_arena *arena) {
    uint32_t capacity = list->capacity ? list->capacity * 2 : FIRST_CAPACITY;
    wf_field *items =
        wf_arena_grow(arena, list->items, list->count * sizeof *items, capacity * sizeof *items);
    if (!items) return false;

    list->items = items;
    list->capacity = capacity;
    return true;
}

static wf_bytes copy_to(char *place, wf_bytes text) {
    if (text.size > 0) memcpy(place, text.data, text.size);
    place[text.size] = '\0';
    return (wf_bytes){place, text.size};
}

wf_status wf_field_list_add(wf_field_list *list, wf_arena *arena, wf_bytes name, wf_bytes value) {
    char *text = wf_arena_alloc(arena, name.size + 1 + value.size + 1);
    if (!text || (list->count == list->capacity && !grow(list, arena))) {
        return wf_fail(WF_NO_MEMORY, "set the field %s: out of memory", name.data);
    }

    wf_field *field = &list->items[list->count++];
    field->name = copy_to(text, name);
    field->value = copy_to(text + name.size + 1, value);
    return WF_OK;
}

wf_status wf_field_list_add_all(wf_field_list *list, wf_arena *arena, wf_fields fields) {
    wf_status status = WF_OK;
    for (size_t i = 0; i < fields.count && status == WF_OK; i++)
        status = wf_field_list_add(list, arena, fields.items[i].name, fields.items[i].value);
    return status;
}

void wf_field_list_remove(wf_field_list *list, wf_bytes name) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        if (!same_word(list->items[i].name, name)) list->items[kept++] = list->items[i];
    }
    list->count = kept;
}
