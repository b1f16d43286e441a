/* Server-sent events, as the HTML standard's section on them frames them. */
#include <weft/http_events.h>

#include <stdlib.h>

#include <weft/http.h>

#include "message/text.h"

#define HEARTBEAT_INTERVAL WF_SECONDS(15)

enum {
    /* An event that is sure to fit this is composed on the stack, without being measured. */
    SHORT_EVENT_BYTES = 4096,
    FRAMING_BYTES = 64
};

/* Its address is the key under which a request keeps its stream. */
static char stream_key;

/* ---- The stream ---- */

/* Writing is also the only way to learn of a client that has closed without a reset. */
WF_TASK(keep_open, { wf_stream stream; }) {
    for (;;) {
        WF_TRY(wf_sleep(HEARTBEAT_INTERVAL));
        if (wf_stream_has_room(self->stream)) {
            WF_TRY(wf_stream_put(self->stream, wf_string(":\n\n")));
        }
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

static void compose_line(wf_composer *text, wf_bytes label, wf_bytes line) {
    wf_compose(text, label);
    wf_compose(text, line);
    wf_compose(text, WF_LITERAL("\n"));
}

/* Gives each line the label, so that no text can begin a field or end the event. */
static void compose_data(wf_composer *text, const char *data) {
    while (data) {
        wf_bytes line = {data, strcspn(data, "\r\n")};
        compose_line(text, WF_LITERAL("data: "), line);

        const char *end = data + line.size;
        data = *end ? end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1) : NULL;
    }
}

static void compose_event(wf_composer *text, const wf_event *event) {
    if (event->retry > 0) {
        wf_compose(text, WF_LITERAL("retry: "));
        wf_compose_number(text, (uint64_t)(event->retry / WF_MILLIS(1)), 1);
        wf_compose(text, WF_LITERAL("\n"));
    }

    if (event->name) compose_line(text, WF_LITERAL("event: "), wf_string(event->name));
    if (event->id) compose_line(text, WF_LITERAL("id: "), wf_string(event->id));
    compose_data(text, event->data);
    wf_compose(text, WF_LITERAL("\n"));
}

static size_t size_of(const char *text) {
    return text ? strlen(text) : 0;
}

/* At worst every byte of the data ends a line. */
static bool is_short(const wf_event *event) {
    size_t size = size_of(event->name) + size_of(event->id) + size_of(event->data);
    return size < (SHORT_EVENT_BYTES - FRAMING_BYTES) / strlen("data: \n");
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

    if (is_short(&event)) {
        char space[SHORT_EVENT_BYTES];
        wf_composer text = {space, 0};
        compose_event(&text, &event);
        return wf_write(*stream, (wf_bytes){space, text.size});
    }

    wf_composer measured = {0};
    compose_event(&measured, &event);
    wf_composer text = {wf_alloc_shared(measured.size), 0};
    if (!text.data) return wf_always(wf_fail(WF_NO_MEMORY, "send an event: out of memory"));

    compose_event(&text, &event);
    return wf_write_borrowed(*stream, (wf_bytes){text.data, text.size}, free, text.data);
}
