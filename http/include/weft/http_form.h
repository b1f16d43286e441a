/* Query strings and forms, whole or as a stream of parts.
 *
 * Names and values are decoded. Their bytes are the client's, and are not checked to be UTF-8. If
 * the input is malformed the request fails: the lookups find nothing, and whatever the handler does
 * next, the client gets a 400 that names the cause. */
#ifndef WF_HTTP_FORM_H
#define WF_HTTP_FORM_H

#include <weft/http_request.h>

WF_PUBLIC_BEGIN

/* A field of a query or a form, or a part of a multipart form. */
typedef struct wf_form_field {
    const char *name;

    /* A zero follows it, and only a file has one inside. */
    wf_bytes value;

    /* NULL unless the field is a file. The client chose it, and it may be empty; but it has no
     * directory, and is not "." or "..". */
    const char *filename;

    /* What the client declared, or else "text/plain". */
    const char *content_type;
} wf_form_field;

/* In the order in which they were sent. A name may occur more than once. At most 10,000. */
typedef struct wf_field_set {
    const wf_form_field *items;
    size_t count;
} wf_field_set;

/* ---- The query ---- */

/* The value of the first field called `name`, or NULL. */
const char *wf_query(wf_request *request, const char *name);

/* Every field. It fails if the request does, so ask first where a missing field would do harm. */
wf_status wf_query_fields(wf_request *request, wf_field_set *fields);

/* ---- A form in a body that has been read whole (see wf_body()) ----
 *
 * It is URL-encoded or multipart; a body of another type gets 415. No body is an empty form. */

/* The value of the first field called `name` that is not a file, or NULL. */
const char *wf_form(wf_request *request, const char *name);

/* The first file called `name`, or NULL. A browser's file input that was left empty is none. */
const wf_form_field *wf_form_file(wf_request *request, const char *name);

/* Every field, files included. It fails as wf_query_fields() does. */
wf_status wf_form_fields(wf_request *request, wf_field_set *fields);

/* ---- Numbers ---- */

/* Read a parameter of the path, or a field of the query or the form, as a whole number in decimal.
 * Anything but one from `least` to `most` is refused as by wf_refuse(), with a 400 that says so. A
 * field that is missing or empty leaves `*value` as it is, so set a default first. */
wf_status wf_param_integer(wf_request *request, const char *name, int64_t least, int64_t most,
                           int64_t *value);
wf_status wf_query_integer(wf_request *request, const char *name, int64_t least, int64_t most,
                           int64_t *value);
wf_status wf_form_integer(wf_request *request, const char *name, int64_t least, int64_t most,
                          int64_t *value);

/* ---- A multipart form of any size, part by part ---- */

/* Skips what is left of the current part, and gives the next; NULL after the last. Its `value` is
 * empty, and its strings last until the next call. */
WF_MUST_USE wf_op wf_next_part(wf_request *request, const wf_form_field **part);

/* Lends the next piece of the current part, until the next call of either; none at its end. */
WF_MUST_USE wf_op wf_read_part(wf_request *request, wf_bytes *piece);

/* ---- The other way ---- */

/* `text`, percent-encoded for a segment of a path, a query or a cookie; empty without memory. */
const char *wf_url_encode(wf_request *request, const char *text);

WF_PUBLIC_END

#endif
