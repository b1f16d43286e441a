/* The access log. Each worker makes its own lines, and offers them to a channel without waiting.
 * One task writes them all, so that they never interleave. */
#include <stdlib.h>

#include "handlers/access_line.h"

#define FAREWELL_LIMIT WF_SECONDS(2)

enum {
    MOST_QUEUED_LINES = 16384
};

typedef struct queued_line {
    char *text;
    size_t size;
} queued_line;

static void free_line(void *line) {
    free(((queued_line *)line)->text);
}

/* ---- The writer ---- */

/* It takes a line only once there is room for it, so that a cancellation loses none. */
WF_TASK(write_lines, {
    wf_channel lines;
    wf_stream output;
    queued_line line;
    wf_status status;
}) {
    for (;;) {
        WF_TRY(wf_writable(self->output));
        WF_AWAIT(self->status, wf_channel_receive(self->lines, &self->line));
        if (self->status == WF_CLOSED) break;
        WF_TRY(self->status);

        do {
            self->status =
                wf_stream_put(self->output, (wf_bytes){self->line.text, self->line.size});
            free_line(&self->line);
            WF_TRY(self->status);
        } while (wf_stream_has_room(self->output) &&
                 wf_channel_try_receive(self->lines, &self->line) == WF_OK);
    }
    WF_TRY(wf_flush(self->output));
}
WF_END;

WF_TASK(write_last_lines, {
    wf_channel lines;
    wf_stream output;
}) {
    wf_channel_finish(self->lines);
    WF_TRY(wf_within(FAREWELL_LIMIT,
                     wf_call(write_lines, .lines = self->lines, .output = self->output)));
}
WF_END;

WF_TASK(access_log, {
    wf_channel lines;
    wf_stream output;
    wf_status status;
}) {
    WF_TRY(wf_stream_set_stall_timeout(self->output, WF_FOREVER));
    WF_TRY(wf_finally(wf_call(write_last_lines, .lines = self->lines, .output = self->output)));

    WF_AWAIT(self->status, wf_call(write_lines, .lines = self->lines, .output = self->output));
    if (self->status == WF_OK) WF_RETURN(WF_OK);

    WF_RETURN(wf_fail(self->status, "the access log has stopped: %s", wf_message(self->status)));
}
WF_END;

wf_status wf_access_log_open(wf_stream output, wf_access_format format, wf_access_log *log) {
    const wf_channel_options options = {
        .item_size = sizeof(queued_line), .capacity = MOST_QUEUED_LINES, .destroy = free_line};
    *log = (wf_access_log){.format = format};

    wf_status status = wf_channel_open(&options, &log->lines);
    if (status != WF_OK) {
        wf_abort(output);
        return status;
    }

    wf_task writer =
        wf_spawn_in(wf_service(), wf_call(access_log, .lines = log->lines, .output = output));
    wf_give(writer, output);
    if (wf_give(writer, log->lines) == WF_OK) return WF_OK;

    return wf_fail(WF_NO_MEMORY, "open the access log: out of memory");
}

/* ---- The middleware ---- */

static bool offer(const wf_access_log *log, wf_composer text) {
    queued_line line = {wf_alloc_shared(text.size), text.size};
    if (!line.text) return false;

    memcpy(line.text, text.data, text.size);
    if (wf_channel_try_send(log->lines, &line) == WF_OK) return true;

    free_line(&line);
    return false;
}

/* Drops are reported in the log itself, since standard error may be the same full pipe. */
static void log_request(wf_request *request, void *context) {
    static wf_worker_slot slot = {.size = sizeof(uint64_t)};
    const wf_access_entry *entry = context;
    uint64_t *dropped = wf_worker_local(&slot);
    if (!dropped) return;

    char space[WF_ACCESS_LINE_BYTES];
    wf_composer text = {space, 0};
    if (*dropped > 0) wf_compose_access_gap(&text, entry->log->format, *dropped);
    wf_compose_access_line(&text, request, entry);
    *dropped = offer(entry->log, text) ? 0 : *dropped + 1;
}

wf_status wf_log_access(wf_request *request) {
    const wf_access_log *log = wf_route_context(request);
    if (!log->lines.handle.node) return wf_fail(WF_BAD_SETTING, "the access log was never opened");

    wf_access_entry *entry = wf_request_alloc(request, sizeof *entry);
    if (!entry) return WF_NO_MEMORY;

    /* By the end of the request, a connection that was reset no longer has an address. */
    wf_address peer;
    *entry = (wf_access_entry){.log = log, .start = wf_now(), .client = "-"};
    if (wf_client_address(request, &peer) == WF_OK &&
        (peer.family == WF_FAMILY_IPV4 || peer.family == WF_FAMILY_IPV6)) {
        wf_ip_format(&peer, entry->client);
    }

    wf_status status = wf_on_end(request, log_request, entry);
    return status == WF_OK ? wf_pass(request) : status;
}
