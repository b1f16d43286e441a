/* Heads and trailers to send, as lists for nghttp2 to compress. */
#include "h2/callbacks.h"
#include "message/text.h"

enum {
    /* The pseudo-fields of a request, and Content-Length. */
    MAX_OWN_FIELDS = 5,
    MAX_DIGITS = 20,

    /* A reply up to this size is one frame, and goes ahead of longer ones. */
    SHORT_BODY_BYTES = 16384,

    /* For text that lasts as long as the stream. nghttp2 copies the rest, and lowers its names. */
    LASTING = NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_COPY_VALUE
};

/* In the stream's arena. */
typedef struct field_block {
    char status[3], length[MAX_DIGITS];
    size_t count;
    nghttp2_nv items[];
} field_block;

static field_block *make_block(wf_h2_stream *stream, size_t capacity) {
    field_block *block =
        wf_arena_alloc(&stream->arena, sizeof *block + capacity * sizeof *block->items);
    if (block) block->count = 0;
    return block;
}

static inline void add(field_block *block, wf_bytes name, wf_bytes value, uint8_t flags) {
    block->items[block->count++] =
        (nghttp2_nv){(uint8_t *)name.data, (uint8_t *)value.data, name.size, value.size, flags};
}

static inline wf_bytes write_decimal(char *storage, uint64_t number) {
    wf_composer text = {.data = storage};
    wf_compose_number(&text, number, 1);
    return (wf_bytes){storage, text.size};
}

/* The peer must reject a message that has one of these (RFC 9113 section 8.2.2). */
static bool is_forbidden(wf_field field) {
    if (wf_http_same_word(field.name, WF_LITERAL("te"))) {
        return !wf_http_same_word(field.value, WF_LITERAL("trailers"));
    }
    return wf_field_is_framing(field.name) || wf_name_is(field.name, WF_LITERAL("upgrade")) ||
           wf_name_is(field.name, WF_LITERAL("proxy-connection")) ||
           wf_name_is(field.name, WF_LITERAL("host"));
}

static void add_fields(field_block *block, wf_fields fields) {
    for (const wf_field *field = fields.items; fields.count > 0; field++, fields.count--) {
        if (!is_forbidden(*field)) add(block, field->name, field->value, NGHTTP2_NV_FLAG_NONE);
    }
}

static field_block *make_head(wf_h2_stream *stream, const wf_h2_message *message) {
    return make_block(stream, MAX_OWN_FIELDS + message->constants.count + message->fields.count);
}

static void add_message(field_block *block, const wf_h2_message *message) {
    for (size_t i = 0; i < message->constants.count; i++)
        add(block, message->constants.items[i].name, message->constants.items[i].value, LASTING);
    add_fields(block, message->fields);
    if (message->length == WF_UNKNOWN_LENGTH) return;

    add(block, WF_LITERAL("content-length"),
        write_decimal(block->length, (uint64_t)message->length), LASTING);
}

static wf_status fail_to_send(int result) {
    return wf_fail(result == NGHTTP2_ERR_NOMEM ? WF_NO_MEMORY : WF_CLOSED,
                   "send fields over HTTP/2: %s", nghttp2_strerror(result));
}

/* ---- Responses ---- */

wf_status wf_h2_send_continue(wf_h2_stream *stream) {
    if (stream->failure != WF_OK) return wf_h2_report(stream);
    if (stream->input_ended) return WF_OK;

    static const nghttp2_nv status = {(uint8_t *)":status", (uint8_t *)"100", 7, 3, LASTING};
    int result = nghttp2_submit_headers(stream->session->library, NGHTTP2_FLAG_NONE, stream->id,
                                        NULL, &status, 1, NULL);
    wf_h2_stir(stream->session);
    return result < 0 ? fail_to_send(result) : WF_OK;
}

/* Unless the client asks otherwise, nghttp2 sends one body after another, and a long one would hold
 * back all the rest. */
static void take_turns(wf_h2_stream *stream) {
    if (wf_fields_get(stream->head.fields, "priority")) return;

    nghttp2_session *library = stream->session->library;
    const nghttp2_extpri in_turns = {.urgency = NGHTTP2_EXTPRI_DEFAULT_URGENCY, .inc = 1};
    wf_h2_check(stream->session,
                nghttp2_session_change_extpri_stream_priority(library, stream->id, &in_turns, 0));
}

wf_status wf_h2_respond(wf_h2_stream *stream, int status, const wf_h2_message *message) {
    if (stream->failure != WF_OK) return wf_h2_report(stream);

    field_block *block = make_head(stream, message);
    if (!block) return fail_to_send(NGHTTP2_ERR_NOMEM);

    add(block, WF_LITERAL(":status"), write_decimal(block->status, (uint64_t)status), LASTING);
    add_message(block, message);

    nghttp2_data_provider body = wf_h2_body_provider(stream);
    int result = nghttp2_submit_response(stream->session->library, stream->id, block->items,
                                         block->count, message->has_body ? &body : NULL);
    if (result < 0) return fail_to_send(result);

    if (message->has_body && (uint64_t)message->length > SHORT_BODY_BYTES) take_turns(stream);
    stream->output_ended = !message->has_body;
    stream->progress = wf_recent();
    wf_h2_stir(stream->session);
    return WF_OK;
}

/* ---- Requests ---- */

bool wf_h2_takes_requests(const wf_h2_session *session) {
    return session->failure == WF_OK && session->farewell == WF_H2_STAYING &&
           nghttp2_session_check_request_allowed(session->library);
}

size_t wf_h2_vacancies(const wf_h2_session *session) {
    if (!wf_h2_takes_requests(session)) return 0;

    size_t limit = nghttp2_session_get_remote_settings(session->library,
                                                       NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
    return limit > session->stream_count ? limit - session->stream_count : 0;
}

static int32_t submit_request(wf_h2_stream *stream, bool secure, const wf_head *head,
                              const wf_h2_message *message) {
    field_block *block = make_head(stream, message);
    if (!block) return NGHTTP2_ERR_NOMEM;

    add(block, WF_LITERAL(":method"), head->method, NGHTTP2_NV_FLAG_NO_COPY_NAME);
    add(block, WF_LITERAL(":authority"), head->host, NGHTTP2_NV_FLAG_NO_COPY_NAME);
    if (!wf_same_bytes(head->method, WF_LITERAL("CONNECT"))) {
        add(block, WF_LITERAL(":scheme"), wf_string(secure ? "https" : "http"), LASTING);
        add(block, WF_LITERAL(":path"), head->target, NGHTTP2_NV_FLAG_NO_COPY_NAME);
    }
    add_message(block, message);

    nghttp2_data_provider body = wf_h2_body_provider(stream);
    return nghttp2_submit_request(stream->session->library, NULL, block->items, block->count,
                                  message->has_body ? &body : NULL, stream);
}

wf_status wf_h2_request(wf_h2_session *session, bool secure, const wf_head *head,
                        const wf_h2_message *message, wf_h2_stream **opened) {
    wf_h2_stream *stream = wf_h2_make_stream(session);
    int32_t id = stream ? submit_request(stream, secure, head, message) : NGHTTP2_ERR_NOMEM;
    if (id < 0) {
        if (stream) wf_h2_close_stream(stream, WF_OK, NULL);
        return fail_to_send(id);
    }

    stream->id = id;
    stream->has_owner = true;
    stream->output_ended = !message->has_body;
    stream->progress = wf_recent();
    wf_h2_stir(session);
    *opened = stream;
    return WF_OK;
}

/* ---- The end of a body ---- */

/* nghttp2 takes them only once the body has gone. */
static bool keep_trailers(wf_h2_stream *stream, wf_fields trailers) {
    wf_field_list copies = {0};
    if (wf_field_list_add_all(&copies, &stream->arena, trailers) != WF_OK) return false;

    field_block *block = make_block(stream, trailers.count);
    if (!block) return false;

    add_fields(block, wf_field_list_view(&copies));
    stream->last_fields = block->items;
    stream->last_field_count = block->count;
    return true;
}

wf_status wf_h2_finish(wf_h2_stream *stream, wf_bytes last, wf_fields trailers) {
    if (trailers.count > 0 && !keep_trailers(stream, trailers)) {
        return fail_to_send(NGHTTP2_ERR_NOMEM);
    }

    /* A short body needs no buffer of its own. */
    const char *kept = last.size < stream->arena.room ? wf_arena_copy(&stream->arena, last) : NULL;
    wf_status status = kept ? wf_h2_write_borrowed(stream, (wf_bytes){kept, last.size}, NULL, NULL)
                            : wf_h2_write(stream, last);
    if (status == WF_OK) stream->output_ended = true;
    return status;
}
