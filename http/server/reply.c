/* Replies: from a handler, through the hooks and filters, to the engine. */
#include "server/exchange.h"

/* ---- The head ---- */

static __attribute__((cold)) wf_status refuse_to_begin(wf_request *request, int status) {
    if (request->failure) {
        return wf_fail(request->failure->failure, "%s", request->failure->message);
    }

    if (request->reply.stage != WF_REPLY_NONE) {
        return wf_fail(WF_INVALID, "reply with %d: a reply has begun already", status);
    }
    return wf_fail(WF_INVALID, "reply with %d: the status must be from 200 to 599", status);
}

static wf_status consult_hooks(wf_request *request) {
    wf_reply_state *reply = &request->reply;
    reply->stage = WF_REPLY_IN_HOOKS;
    wf_run_head_hooks(request);
    if (!request->failure) return WF_OK;

    reply->stage = WF_REPLY_NONE;
    return refuse_to_begin(request, reply->status);
}

static inline wf_status settle_head(wf_request *request, int status, int64_t length) {
    wf_reply_state *reply = &request->reply;
    bool allows_body = wf_status_allows_body(status);

    /* A 205 is framed as if it could have a body, and must not have one. */
    if (status == 205) {
        allows_body = false;
        length = 0;
    }

    reply->status = (int16_t)status;
    reply->length = length;
    reply->has_body = allows_body && !wf_same_bytes(request->head.method, WF_LITERAL("HEAD"));
    if (!allows_body || length == 0) reply->overridden |= WF_DEFAULT_CONTENT_TYPE;

    return request->attachments ? consult_hooks(request) : WF_OK;
}

wf_status wf_reply_begin(wf_request *request, int status, int64_t length) {
    if (request->reply.stage != WF_REPLY_NONE || request->failure || status < 200 || status > 599) {
        return refuse_to_begin(request, status);
    }
    return settle_head(request, status, length);
}

/* Moves the reply on to `stage` if the engine's `outcome` was a success. */
static inline wf_status note_sent(wf_request *request, wf_status outcome, size_t size,
                                  wf_reply_stage stage) {
    wf_reply_state *reply = &request->reply;
    if (outcome != WF_OK) {
        reply->stage = WF_REPLY_BROKEN;
        reply->peer_is_gone = outcome != WF_NO_MEMORY;
        return outcome;
    }

    reply->stage = stage;
    reply->bytes_sent += size;
    return WF_OK;
}

wf_status wf_reply_send_head(wf_request *request) {
    bool last = !request->reply.has_body;
    return note_sent(request, request->kind->send_head(request, (wf_bytes){0}, last), 0,
                     last ? WF_REPLY_COMPLETE : WF_REPLY_SENDING);
}

/* ---- The body ---- */

static wf_status send_through(wf_request *request, wf_body_filter *filter, wf_bytes data,
                              bool last) {
    if (request->reply.stage != WF_REPLY_SENDING) {
        return wf_fail(WF_CLOSED, "write the reply's body: it has ended");
    }
    if (filter) return filter->write(filter, data, last);

    return note_sent(request, request->kind->send_body(request, data, last), data.size,
                     last ? WF_REPLY_COMPLETE : WF_REPLY_SENDING);
}

wf_status wf_reply_send(wf_request *request, wf_bytes data, bool last) {
    return send_through(request, request->reply.filters, data, last);
}

wf_status wf_reply_send_buffer(wf_request *request, wf_buffer *buffer) {
    size_t size = buffer->size;
    return note_sent(request, request->kind->send_buffer(request, buffer), size, WF_REPLY_SENDING);
}

wf_status wf_filter_emit(wf_body_filter *filter, wf_bytes data, bool last) {
    return send_through(filter->request, filter->next, data, last);
}

void wf_filter_body(wf_request *request, wf_body_filter *filter) {
    if (request->reply.stage != WF_REPLY_IN_HOOKS) {
        wf_request_fail(request, wf_fail(WF_INVALID, "filter the body: only a head hook can"));
        return;
    }

    wf_body_filter **place = &request->reply.filters;
    while (*place)
        place = &(*place)->next;

    filter->next = NULL;
    filter->request = request;
    *place = filter;
    if (request->reply.status != 205) request->reply.length = WF_UNKNOWN_LENGTH;
}

/* Sends the reply that has begun, with a copy of its whole body. */
static inline wf_status send_whole(wf_request *request, wf_bytes body) {
    const wf_reply_state *reply = &request->reply;
    if (reply->has_body && !reply->filters) {
        return note_sent(request, request->kind->send_head(request, body, true), body.size,
                         WF_REPLY_COMPLETE);
    }

    wf_status status = wf_reply_send_head(request);
    return status == WF_OK && reply->has_body ? wf_reply_send(request, body, true) : status;
}

/* ---- Kinds of reply ---- */

wf_status wf_reply(wf_request *request, int status, wf_bytes body) {
    wf_status outcome = wf_reply_begin(request, status, (int64_t)body.size);
    return outcome == WF_OK ? send_whole(request, body) : outcome;
}

wf_status wf_replyf(wf_request *request, int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    wf_bytes body = wf_request_vformat(request, format, arguments);
    va_end(arguments);
    return wf_reply(request, status, body);
}

wf_status wf_reply_borrowed(wf_request *request, int status, wf_bytes body, void (*release)(void *),
                            void *context) {
    const wf_reply_state *reply = &request->reply;

    wf_status outcome = wf_reply_begin(request, status, (int64_t)body.size);
    bool lends = reply->has_body && !reply->filters;
    if (outcome == WF_OK) outcome = lends ? wf_reply_send_head(request) : send_whole(request, body);
    if (outcome != WF_OK || !lends) {
        if (release) release(context);
        return outcome;
    }

    outcome = request->kind->send_borrowed(request, body, release, context);
    return note_sent(request, outcome, body.size, WF_REPLY_COMPLETE);
}

wf_status wf_reply_with_reason(wf_request *request, int status, const char *detail) {
    const char *reason = wf_http_reason(status).data;
    if (!detail) return wf_replyf(request, status, "%s\n", reason);

    return wf_replyf(request, status, "%s%s%s\n", reason, *reason ? ": " : "", detail);
}

wf_status wf_redirect(wf_request *request, int status, const char *location) {
    if (status / 100 != 3) {
        return wf_fail(WF_INVALID, "redirect with %d: the status must be from 300 to 399", status);
    }

    wf_set_header(request, "Location", location);
    return wf_reply(request, status, (wf_bytes){0});
}

bool wf_wants_upgrade(const wf_request *request, const char *protocol) {
    return request->kind->can_upgrade && request->kind->can_upgrade(request) &&
           wf_fields_have_token(request->head.fields, "Upgrade", protocol);
}

wf_status wf_upgrade(wf_request *request, const char *protocol, wf_stream *connection) {
    if (!wf_wants_upgrade(request, protocol)) {
        return wf_fail(WF_UNSUPPORTED, "upgrade to %s: the client did not offer it", protocol);
    }

    wf_set_header(request, "Upgrade", protocol);
    if (request->failure) return refuse_to_begin(request, 101);

    wf_status status = settle_head(request, 101, 0);
    if (status != WF_OK) return status;

    *connection = request->connection;
    return note_sent(request, request->kind->upgrade(request), 0, WF_REPLY_UPGRADED);
}

/* ---- The reply so far ---- */

int wf_reply_status(const wf_request *request) {
    return request->reply.status;
}

int64_t wf_reply_length(const wf_request *request) {
    return request->reply.length;
}

bool wf_reply_has_body(const wf_request *request) {
    return request->reply.has_body;
}

uint64_t wf_reply_bytes_sent(const wf_request *request) {
    return request->reply.bytes_sent;
}

bool wf_reply_is_complete(const wf_request *request) {
    return request->reply.stage == WF_REPLY_COMPLETE;
}
