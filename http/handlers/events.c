/* Server-sent events, as the HTML standard's section on them frames them. */
#include <weft/http_events.h>

#include <stdio.h>
#include <stdlib.h>

#include <weft/http.h>

#include "message/text.h"

#define HEARTBEAT_INTERVAL WF_SECONDS(15)

/* Its address is the key under which a request keeps its stream. */
static char stream_key;

/* ---- The stream ---- */

/* Writing is also the only way to learn of a client that has closed without a reset. */
WF_TASK(keep_open, { wf_stream stream; }) {
    for (;;) {
        WF_TRY(wf_sleep(HEARTBEAT_INTERVAL));
        if (wf_stream_has_room(self->stream))
            WF_TRY(wf_stream_put(self->stream, wf_string(":\n\n")));
    }
}
WF_END;

WF_TASK(stream_events, {
    wf_stream stream;
    const wf_task_type *source;
    const void *frame;
}) {
    WF_TRY(wf_race(NULL, wf_shutdown_requested(), wf_call_type(self->source, self->frame),
                   wf_call(keep_open, .stream = self->stream)));
}
WF_END;

wf_status wf_reply_events_type(wf_request *request, const wf_task_type *type, const void *frame) {
    wf_stream *stream = wf_request_alloc(request, sizeof *stream);
    void *kept = wf_request_alloc(request, type->frame_size);
    if (!stream || !kept || wf_request_set(request, &stream_key, stream) != WF_OK) {
        return WF_NO_MEMORY;
    }

    wf_set_header(request, "Content-Type", "text/event-stream");
    wf_set_header(request, "Cache-Control", "no-cache");
    wf_set_header(request, "X-Accel-Buffering", "no"); /* or nginx would hold the events back */
    wf_status status = wf_reply_stream(request, 200, WF_UNKNOWN_LENGTH, stream);
    if (status != WF_OK || !wf_reply_has_body(request)) return status;

    return wf_continue(request, stream_events, .stream = *stream, .source = type,
                       .frame = memcpy(kept, frame, type->frame_size));
}

/* ---- Events ---- */

/* Gives each line of `value` the label, so that no text can begin a field or end the event. */
static void compose_field(wf_composer *text, const char *label, const char *value) {
    while (value) {
        wf_bytes line = {value, strcspn(value, "\r\n")};
        wf_compose(text, wf_string(label));
        wf_compose(text, line);
        wf_compose(text, WF_LITERAL("\n"));

        const char *end = value + line.size;
        value = *end ? end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1) : NULL;
    }
}

static void compose_event(wf_composer *text, const wf_event *event) {
    if (event->retry > 0) {
        char millis[24];
        (void)snprintf(millis, sizeof millis, "%lld", (long long)(event->retry / WF_MILLIS(1)));
        compose_field(text, "retry: ", millis);
    }

    compose_field(text, "event: ", event->name);
    compose_field(text, "id: ", event->id);
    compose_field(text, "data: ", event->data);
    wf_compose(text, WF_LITERAL("\n"));
}

static bool is_one_line(const char *text) {
    return !text || !strpbrk(text, "\r\n");
}

wf_op wf_send_event(wf_request *request, wf_event event) {
    const wf_stream *stream = wf_request_get(request, &stream_key);
    if (!stream) {
        return wf_always(wf_fail(WF_INVALID, "send an event: wf_reply_events() comes first"));
    }
    if (!is_one_line(event.name) || !is_one_line(event.id)) {
        return wf_always(wf_fail(WF_INVALID, "send an event: its name or its ID has CR or LF"));
    }

    wf_composer measured = {0};
    compose_event(&measured, &event);
    wf_composer text = {wf_alloc_shared(measured.size), 0};
    if (!text.data) return wf_always(wf_fail(WF_NO_MEMORY, "send an event: out of memory"));

    compose_event(&text, &event);
    return wf_write_borrowed(*stream, (wf_bytes){text.data, text.size}, free, text.data);
}
