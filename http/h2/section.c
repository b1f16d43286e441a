/* Heads and trailers as they arrive. nghttp2 has checked their syntax (RFC 9113 section 8); here
 * they are held to the limits, and given the form that they would have had in HTTP/1.1. */
#include <stdlib.h>

#include "h2/callbacks.h"
#include "message/syntax.h"

enum {
    /* What a field's line has in HTTP/1.1 besides its two parts, so that one limit suits both. */
    FIELD_OVERHEAD_BYTES = 4,

    /* A section over the limit is still decoded, to keep the compression in step. But a few bytes
     * can stand for a great many, so not beyond this multiple of the limit. */
    MAX_OVERSHOOT = 4
};

static void refuse(wf_h2_stream *stream, int status, const char *reason) {
    if (stream->refusal) return;

    stream->refusal = status;
    stream->refusal_reason = reason;
}

static wf_bytes keep(wf_h2_stream *stream, wf_bytes text) {
    const char *copy = wf_arena_copy(&stream->arena, text);
    if (copy) return (wf_bytes){copy, text.size};

    refuse(stream, 503, "out of memory");
    return WF_LITERAL("");
}

/* ---- Fields ----
 *
 * Name and value are passed apart, in registers. A wf_field would go through memory, and stall. */

/* Gives the copy of the value. */
static inline wf_bytes add_field(wf_h2_session *session, wf_bytes name, wf_bytes value) {
    wf_h2_section *section = &session->section;
    wf_h2_stream *stream = section->stream;

    if (section->fields.count >= session->limits.fields) {
        refuse(stream, 431, "there are too many fields");
    } else if (wf_field_list_add(&section->fields, &stream->arena, name, value) != WF_OK) {
        refuse(stream, 503, "out of memory");
    } else {
        return section->fields.items[section->fields.count - 1].value;
    }
    return WF_LITERAL("");
}

/* A browser sends each cookie as a field, so that it is compressed by itself. */
static void add_cookie(wf_h2_session *session, wf_bytes crumb) {
    wf_h2_section *section = &session->section;
    if (section->cookie_capacity == 0) {
        section->cookie_index = section->fields.count;
        section->cookie_capacity = add_field(session, WF_LITERAL("cookie"), crumb).size + 1;
        return;
    }

    wf_bytes *joined = &section->fields.items[section->cookie_index].value;
    size_t size = joined->size + strlen("; ") + crumb.size;
    char *text = (char *)joined->data;
    if (size >= section->cookie_capacity) {
        section->cookie_capacity = size * 2;
        text = wf_arena_grow(&section->stream->arena, text, joined->size, size * 2);
    }
    if (!text) {
        refuse(section->stream, 503, "out of memory");
        return;
    }

    text[joined->size] = ';';
    text[joined->size + 1] = ' ';
    memcpy(text + size - crumb.size, crumb.data, crumb.size);
    text[size] = '\0';
    *joined = (wf_bytes){text, size};
}

/* From `:authority` or from Host. Either way, handlers find one Host field. */
static void add_host(wf_h2_session *session, wf_bytes host) {
    wf_h2_stream *stream = session->section.stream;

    if (!stream->head.host.data) {
        stream->head.host = add_field(session, WF_LITERAL("host"), host);
    } else if (!wf_http_same_word(host, stream->head.host)) {
        refuse(stream, 400, "Host differs from :authority");
    }
}

static void take_pseudo_field(wf_h2_session *session, wf_bytes name, wf_bytes value) {
    wf_h2_stream *stream = session->section.stream;

    if (wf_same_bytes(name, WF_LITERAL(":method"))) {
        stream->head.method = keep(stream, value);
    } else if (wf_same_bytes(name, WF_LITERAL(":path"))) {
        stream->head.target = keep(stream, value);
    } else if (wf_same_bytes(name, WF_LITERAL(":authority"))) {
        add_host(session, value);
    } else if (wf_same_bytes(name, WF_LITERAL(":status"))) {
        stream->head.status = (int)strtol(value.data, NULL, 10);
    }
}

static void take_request_field(wf_h2_session *session, wf_bytes name, wf_bytes value) {
    wf_h2_stream *stream = session->section.stream;

    if (wf_name_is(name, WF_LITERAL("expect"))) {
        stream->head.expects_continue = wf_http_same_word(value, WF_LITERAL("100-continue"));
        if (!stream->head.expects_continue) {
            refuse(stream, 417, "the only expectation supported is 100-continue");
        }
    }

    if (wf_name_is(name, WF_LITERAL("cookie"))) {
        add_cookie(session, value);
    } else if (wf_name_is(name, WF_LITERAL("host"))) {
        add_host(session, value);
    } else {
        add_field(session, name, value);
    }
}

static void take_field(wf_h2_session *session, wf_bytes name, wf_bytes value) {
    wf_h2_stream *stream = session->section.stream;
    if (name.data[0] == ':') {
        take_pseudo_field(session, name, value);
        return;
    }

    value = wf_trim(value);
    if (wf_name_is(name, WF_LITERAL("content-length"))) {
        if (stream->has_head) {
            refuse(stream, 400, "a trailer describes the framing");
        } else {
            stream->head.length = strtoll(value.data, NULL, 10);
        }
    }

    if (session->is_server && !stream->has_head) {
        take_request_field(session, name, value);
    } else {
        add_field(session, name, value);
    }
}

static int on_field(nghttp2_session *library, const nghttp2_frame *frame, const uint8_t *name_data,
                    size_t name_size, const uint8_t *value_data, size_t value_size, uint8_t flags,
                    void *context) {
    (void)library;
    (void)frame;
    (void)flags;
    wf_h2_session *session = context;
    wf_h2_stream *stream = session->section.stream;
    wf_bytes name = {(const char *)name_data, name_size};
    wf_bytes value = {(const char *)value_data, value_size};
    if (!stream) return 0;

    stream->section_size += name_size + value_size + FIELD_OVERHEAD_BYTES;
    if (stream->section_size > session->limits.head_size) {
        bool is_target = wf_same_bytes(name, WF_LITERAL(":path"));
        refuse(stream, is_target ? 414 : 431,
               is_target ? "the target is too long" : "the fields are too large");
        if (stream->section_size / MAX_OVERSHOOT > session->limits.head_size) {
            wf_h2_expel(session, "a head is far over the limit");
        }
    }

    if (!stream->refusal) take_field(session, name, value);
    return wf_h2_callback_result(session);
}

/* Left to itself, nghttp2 1.68 drops such a field and lets the message through. */
static int on_invalid_field(nghttp2_session *library, const nghttp2_frame *frame,
                            nghttp2_rcbuf *name, nghttp2_rcbuf *value, uint8_t flags,
                            void *context) {
    (void)library;
    (void)frame;
    (void)name;
    (void)value;
    (void)flags;
    (void)context;
    return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
}

/* ---- Sections ---- */

static int on_section(nghttp2_session *library, const nghttp2_frame *frame, void *context) {
    wf_h2_session *session = context;
    int32_t id = frame->hd.stream_id;
    session->section = (wf_h2_section){0};

    if (frame->hd.type != NGHTTP2_HEADERS) {
        wf_h2_expel(session, "the server pushed a response");
    } else if (frame->headers.cat != NGHTTP2_HCAT_REQUEST) {
        wf_h2_stream *stream = nghttp2_session_get_stream_user_data(library, id);
        if (stream && stream->failure == WF_OK) session->section.stream = stream;
    } else if ((session->section.stream = wf_h2_make_stream(session))) {
        session->section.stream->id = id;
        nghttp2_session_set_stream_user_data(library, id, session->section.stream);
    } else {
        wf_h2_check(session, NGHTTP2_ERR_NOMEM);
    }
    return wf_h2_callback_result(session);
}

static bool is_ascii(wf_bytes text) {
    unsigned bits = 0;
    for (size_t i = 0; i < text.size; i++)
        bits |= (uint8_t)text.data[i];
    return bits < 0x80;
}

static void judge_request(wf_h2_stream *stream) {
    wf_head *head = &stream->head;

    if (wf_span_of(WF_IN_HOST, head->host.data) != head->host.size) {
        refuse(stream, 400, "the host is malformed");
    } else if (!head->target.data) {
        head->target = head->host; /* only CONNECT comes without a path */
    } else if (!is_ascii(head->target)) {
        refuse(stream, 400, "the target has a character that must be escaped");
    } else if (*head->target.data != '/' && !wf_same_bytes(head->target, WF_LITERAL("*"))) {
        refuse(stream, 400, "the target is not a path");
    }
}

static void end_request_head(wf_h2_session *session, wf_h2_stream *stream, bool ends_stream) {
    if (!stream->refusal) judge_request(stream);
    if (ends_stream) stream->head.length = 0;
    if (stream->head.length == 0) stream->head.expects_continue = false;

    wf_list_append(&session->arrivals, &stream->arrival);
}

void wf_h2_end_section(wf_h2_session *session, bool ends_stream) {
    wf_h2_stream *stream = session->section.stream;
    wf_fields fields = wf_field_list_view(&session->section.fields);
    session->section.stream = NULL;
    if (!stream) return;

    if (stream->refusal && !session->is_server) {
        wf_status failure = stream->refusal == 400 ? WF_PROTOCOL : WF_TOO_LARGE;
        wf_h2_reset(stream, NGHTTP2_CANCEL, stream->refusal == 503 ? WF_NO_MEMORY : failure,
                    stream->refusal_reason);
    } else if (stream->has_head) {
        stream->trailers = fields;
    } else if (stream->head.status / 100 != 1) {
        /* An interim head is skipped. It counts towards the size of the final one. */
        stream->has_head = true;
        stream->head.fields = fields;
        stream->section_size = 0;
        if (session->is_server) end_request_head(session, stream, ends_stream);
    }

    if (ends_stream) wf_h2_end_input(stream);
    wf_h2_wake(stream);
}

void wf_h2_set_section_callbacks(nghttp2_session_callbacks *callbacks) {
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_section);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_field);
    nghttp2_session_callbacks_set_on_invalid_header_callback2(callbacks, on_invalid_field);
}
