/* The headers and trailers of a reply that is being made. */
#include "server/exchange.h"

static unsigned default_called(wf_bytes name) {
    if (wf_name_is(name, WF_LITERAL("content-type"))) return WF_DEFAULT_CONTENT_TYPE;
    if (wf_name_is(name, WF_LITERAL("date"))) return WF_DEFAULT_DATE;
    if (wf_name_is(name, WF_LITERAL("server"))) return WF_DEFAULT_SERVER;
    return 0;
}

static wf_status put_header(wf_request *request, const char *name, const char *value,
                            bool replaces) {
    wf_reply_state *reply = &request->reply;
    if (reply->stage > WF_REPLY_IN_HOOKS) {
        return wf_request_fail(
            request, wf_fail(WF_INVALID, "set the field %s: the head has been sent", name));
    }

    wf_field field;
    wf_status status = wf_field_check(name, value, &field);
    if (status != WF_OK) return wf_request_fail(request, status);

    if (wf_field_is_framing(field.name)) {
        reply->closes_connection |=
            wf_fields_have_token((wf_fields){&field, 1}, "Connection", "close");
        return WF_OK;
    }

    if (replaces) wf_field_list_remove(&reply->headers, field.name);
    reply->overridden |= (uint8_t)default_called(field.name);
    status = wf_field_list_add(&reply->headers, &request->arena, field.name, field.value);
    return status == WF_OK ? WF_OK : wf_request_fail(request, status);
}

wf_status wf_set_header(wf_request *request, const char *name, const char *value) {
    return put_header(request, name, value, true);
}

wf_status wf_add_header(wf_request *request, const char *name, const char *value) {
    return put_header(request, name, value, false);
}

void wf_remove_header(wf_request *request, const char *name) {
    wf_field_list_remove(&request->reply.headers, wf_string(name));
    request->reply.overridden |= (uint8_t)default_called(wf_string(name));
}

wf_status wf_add_trailer(wf_request *request, const char *name, const char *value) {
    wf_field field;
    wf_status status = wf_field_check(name, value, &field);
    if (status == WF_OK && !wf_field_is_framing(field.name)) {
        status =
            wf_field_list_add(&request->reply.trailers, &request->arena, field.name, field.value);
    }
    return status == WF_OK ? WF_OK : wf_request_fail(request, status);
}

wf_fields wf_reply_headers(const wf_request *request) {
    return wf_field_list_view(&request->reply.headers);
}
