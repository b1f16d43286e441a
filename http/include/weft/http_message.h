/* What requests and responses have in common: fields, status codes, dates and escaping. */
#ifndef WF_HTTP_MESSAGE_H
#define WF_HTTP_MESSAGE_H

#include <weft/status.h>

WF_PUBLIC_BEGIN

/* The length of a body that is not known until it ends. */
#define WF_UNKNOWN_LENGTH INT64_C(-1)

/* A header or a trailer. A zero follows each part, so `data` is also a C string. The name has the
 * letter case in which it was sent, and the value has no space around it. */
typedef struct wf_field {
    wf_bytes name, value;
} wf_field;

/* In the order in which they were sent. A name may occur more than once. */
typedef struct wf_fields {
    const wf_field *items;
    size_t count;
} wf_fields;

/* The value of the first field called `name`, in any letter case, or NULL. */
const char *wf_fields_get(wf_fields fields, const char *name);

/* Whether any field called `name` lists `token`, both in any letter case. */
bool wf_fields_have_token(wf_fields fields, const char *name, const char *token);

/* Takes the next item off a comma-separated `list`, without the space around it. Skips empty items
 * and keeps a quoted string whole. False at the end. */
bool wf_http_list_next(wf_bytes *list, wf_bytes *item);

/* Whether `text` is `word`, in any ASCII letter case, whatever the locale. */
bool wf_http_same_word(wf_bytes text, wf_bytes word);

/* The usual phrase for a status code, such as "Not Found". Empty if it has none. */
wf_bytes wf_http_reason(int status);

/* Room for "Sun, 06 Nov 1994 08:49:37 GMT" and its zero. */
#define WF_HTTP_DATE_SIZE 30

/* Writes a time in seconds since 1970, kept within the years 1970 to 9999, whatever the locale. */
void wf_http_date_format(int64_t seconds, char text[WF_HTTP_DATE_SIZE]);

/* Reads a date in any of HTTP's three forms. False if `text` is none of them. */
bool wf_http_date_parse(wf_bytes text, int64_t *seconds);

/* Decodes each %XX of `text` into `output`, which needs `text.size` bytes and may be `text.data`.
 * WF_INVALID if a percent sign lacks its two digits. */
wf_status wf_percent_decode(wf_bytes text, char *output, size_t *size);

/* Escapes `text` for an element's content or a quoted attribute. As snprintf() does, it returns the
 * whole length, and writes what fits with a zero after it; but it never writes part of an entity.
 */
size_t wf_html_escape(wf_bytes text, char *output, size_t capacity);

WF_PUBLIC_END

#endif
