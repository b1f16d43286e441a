/* A request's query and form: decoded on first use, or read part by part. */
#include "message/form.h"
#include "message/media_type.h"
#include "message/multipart.h"
#include "server/exchange.h"

#define URLENCODED "application/x-www-form-urlencoded"
#define MULTIPART "multipart/form-data"

/* Their addresses are the keys under which a request keeps each. */
static char query_key, form_key, parts_key;

/* Makes the request fail, with the current message as the cause that its client is told. */
static wf_status reject(wf_request *request, wf_status failure, const char *subject) {
    if (failure == WF_NO_MEMORY) return wf_request_out_of_memory(request);

    int status = failure == WF_UNSUPPORTED ? 415 : 400;
    const char *message = wf_request_format(request, "read %s: %s", subject, wf_message(failure));
    failure = wf_request_refuse(request, failure, status, message);
    if (!request->failure) request->failure = request->refusal;
    return failure;
}

static wf_status earlier_failure(const wf_request *request) {
    const wf_trouble *trouble = request->failure;
    return trouble ? wf_fail(trouble->failure, "%s", trouble->message) : WF_OK;
}

static wf_bytes content_type_of(const wf_request *request) {
    const char *type = wf_header(request, "Content-Type");
    return wf_string(type ? type : "");
}

/* ---- Whole ---- */

static wf_status decode_query(wf_request *request, wf_field_set *fields) {
    wf_status status =
        wf_decode_urlencoded(wf_string(wf_raw_query(request)), &request->arena, fields);
    return status == WF_OK ? WF_OK : reject(request, status, "the query");
}

static wf_status decode_form(wf_request *request, wf_field_set *fields) {
    wf_bytes body = wf_body(request), type = content_type_of(request);
    if (body.size == 0) return earlier_failure(request);

    wf_status status;
    if (wf_media_type_is(type, URLENCODED)) {
        status = wf_decode_urlencoded(body, &request->arena, fields);
    } else if (wf_media_type_is(type, MULTIPART)) {
        status = wf_decode_multipart(type, body, &request->arena, fields);
    } else {
        status = wf_fail(WF_UNSUPPORTED, "its Content-Type must be " URLENCODED " or " MULTIPART);
    }
    return status == WF_OK ? WF_OK : reject(request, status, "the form");
}

static wf_status decode_once(wf_request *request, const void *key,
                             wf_status (*decode)(wf_request *, wf_field_set *),
                             wf_field_set *fields) {
    const wf_field_set *known = wf_request_get(request, key);
    *fields = known ? *known : (wf_field_set){0};
    if (known || request->failure) return earlier_failure(request);

    wf_field_set *kept = wf_request_alloc(request, sizeof *kept);
    wf_status status = kept ? decode(request, kept) : WF_NO_MEMORY;
    if (status != WF_OK) return status;

    *fields = *kept;
    return wf_request_set(request, key, kept);
}

wf_status wf_query_fields(wf_request *request, wf_field_set *fields) {
    return decode_once(request, &query_key, decode_query, fields);
}

wf_status wf_form_fields(wf_request *request, wf_field_set *fields) {
    return decode_once(request, &form_key, decode_form, fields);
}

static const char *text_called(wf_field_set fields, const char *name) {
    for (size_t i = 0; i < fields.count; i++) {
        const wf_form_field *field = &fields.items[i];
        if (!field->filename && strcmp(field->name, name) == 0) return field->value.data;
    }
    return NULL;
}

const char *wf_query(wf_request *request, const char *name) {
    wf_field_set fields;
    return wf_query_fields(request, &fields) == WF_OK ? text_called(fields, name) : NULL;
}

const char *wf_form(wf_request *request, const char *name) {
    wf_field_set fields;
    return wf_form_fields(request, &fields) == WF_OK ? text_called(fields, name) : NULL;
}

const wf_form_field *wf_form_file(wf_request *request, const char *name) {
    wf_field_set fields;
    if (wf_form_fields(request, &fields) != WF_OK) return NULL;

    for (size_t i = 0; i < fields.count; i++) {
        const wf_form_field *field = &fields.items[i];
        bool was_chosen = field->filename && (*field->filename || field->value.size > 0);
        if (was_chosen && strcmp(field->name, name) == 0) return field;
    }
    return NULL;
}

/* ---- Part by part ---- */

typedef struct part_reader {
    wf_stream body;
    wf_bytes input; /* what the parser has yet to use of the `peeked` bytes */
    size_t peeked;
    wf_multipart parser;
} part_reader;

static wf_status open_reader(wf_request *request, part_reader **reader) {
    *reader = wf_request_get(request, &parts_key);
    if (*reader || request->failure) return earlier_failure(request);

    *reader = wf_request_alloc(request, sizeof **reader);
    if (!*reader) return WF_NO_MEMORY;

    wf_bytes type = content_type_of(request);
    wf_status status = wf_media_type_is(type, MULTIPART)
                           ? wf_multipart_init(&(*reader)->parser, type)
                           : wf_fail(WF_UNSUPPORTED, "its Content-Type must be " MULTIPART);
    if (status != WF_OK) return reject(request, status, "the form");

    status = wf_body_stream(request, &(*reader)->body);
    return status == WF_OK ? wf_request_set(request, &parts_key, *reader) : status;
}

/* Parses what has arrived: up to the next `piece`, or with NULL, up to the next part. */
static wf_status advance(wf_request *request, part_reader *reader, wf_bytes *piece) {
    wf_multipart *parser = &reader->parser;
    for (;;) {
        wf_status status = piece ? wf_multipart_read(parser, &reader->input, piece)
                                 : wf_multipart_next(parser, &reader->input);
        if (status == WF_OK) return WF_OK;
        if (status != WF_WOULD_BLOCK) return reject(request, status, "the form");

        if (reader->peeked > 0) wf_stream_consume(reader->body, reader->peeked);
        reader->peeked = 0;

        wf_bytes input;
        status = wf_stream_peek(reader->body, &input);
        if (status != WF_OK) return status;
        if (input.size == 0) return reject(request, wf_multipart_cut_short(parser), "the form");

        reader->input = input;
        reader->peeked = input.size;
    }
}

WF_TASK(read_multipart, {
    wf_request *request;
    const wf_form_field **part;
    wf_bytes *piece;
    part_reader *reader;
    wf_status status;
}) {
    WF_TRY(open_reader(self->request, &self->reader));
    if (self->piece && self->reader->parser.part_count == 0) {
        WF_RETURN(wf_fail(WF_INVALID, "read a part: wf_next_part() comes first"));
    }

    while ((self->status = advance(self->request, self->reader, self->piece)) == WF_WOULD_BLOCK) {
        WF_TRY(wf_readable(self->reader->body));
    }

    if (self->status == WF_OK && self->part) {
        const wf_multipart *parser = &self->reader->parser;
        *self->part = wf_multipart_is_complete(parser) ? NULL : &parser->part;
    }
    WF_RETURN(self->status);
}
WF_END;

wf_op wf_next_part(wf_request *request, const wf_form_field **part) {
    return wf_call(read_multipart, .request = request, .part = part);
}

wf_op wf_read_part(wf_request *request, wf_bytes *piece) {
    return wf_call(read_multipart, .request = request, .piece = piece);
}
