/* The fields of a message that is being made. */
#ifndef WF_MESSAGE_FIELDS_H
#define WF_MESSAGE_FIELDS_H

#include <weft/http_message.h>

#include "message/arena.h"

/* The zero value is an empty list. */
typedef struct wf_field_list {
    wf_field *items;
    uint32_t count, capacity;
} wf_field_list;

/* Checks that a field can be sent, and trims its value. WF_INVALID, with a message, if the name is
 * not a token or the value has a control character. */
wf_status wf_field_check(const char *name, const char *value, wf_field *field);

/* Whether the token `name` describes one connection or its framing, which an engine does. */
bool wf_field_is_framing(wf_bytes name);

/* Appends a copy of one field, or of each. Fails only for want of memory. */
wf_status wf_field_list_add(wf_field_list *list, wf_arena *arena, wf_bytes name, wf_bytes value);
wf_status wf_field_list_add_all(wf_field_list *list, wf_arena *arena, wf_fields fields);

/* Removes every field called `name`, in any letter case. */
void wf_field_list_remove(wf_field_list *list, wf_bytes name);

static inline wf_fields wf_field_list_view(const wf_field_list *list) {
    return (wf_fields){list->items, list->count};
}

#endif
