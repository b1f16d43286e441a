/* The limits of streams, queues, files, messages and metrics. */
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include <weft/transport.h>

#include "script.h"

/* ---- Streams ---- */

/* Whether the last byte of the amount is taken without a wait. */
WF_TASK(fill_output, { wf_stream ends[2]; }) {
    WF_TRY(wf_stream_pair(&self->ends[0], &self->ends[1]));
    WF_TRY(wf_stream_put(self->ends[0], zeros(amount - 1)));
    WF_TRY(ok_or(wf_stream_has_room(self->ends[0]), "Waits"));
    wf_abort(self->ends[0]);
}
WF_END;

WF_TASK(fill_input, {
    wf_stream stream;
    void *transport;
}) {
    static const wf_transport source = {.name = "a source"};

    self->transport = wf_stream_make(&source, 1, &self->stream);
    WF_TRY(wf_transport_deliver_copy(self->transport, zeros(amount - 1)));
    WF_RETURN(ok_or(wf_transport_wants_input(self->transport), "Waits"));
}
WF_END;

/* So large a record cannot be held under the cap on memory: here it is enough that it is waited
 * for. slow/test_largest_record.py fills it. */
WF_TASK(await_record, {
    wf_stream ends[2];
    wf_bytes record;
    wf_status status;
}) {
    WF_TRY(wf_stream_pair(&self->ends[0], &self->ends[1]));
    WF_AWAIT(self->status,
             wf_within(MOMENT, wf_read_exactly(self->ends[0], amount, &self->record)));
    if (self->status != WF_TIMED_OUT) WF_RETURN(self->status);
}
WF_END;

WF_TASK(read_late, {
    wf_stream stream;
    wf_bytes data;
}) {
    WF_TRY(wf_sleep((wf_duration)amount));
    for (;;)
        WF_TRY(wf_read(self->stream, &self->data));
}
WF_END;

WF_TASK(stall, { wf_stream ends[2]; }) {
    WF_TRY(wf_stream_pair(&self->ends[0], &self->ends[1]));
    for (int piece = 0; piece < 100; piece++)
        wf_stream_put(self->ends[0], zeros(10000));

    WF_TRY(wf_race(NULL, wf_flush(self->ends[0]), wf_call(read_late, .stream = self->ends[1])));
}
WF_END;

/* ---- Tasks and queues ---- */

WF_TASK(outlast_shutdown, { int unused; }) {
    wf_shutdown();
    WF_TRY(wf_sleep((wf_duration)amount));
}
WF_END;

WF_TASK(fall_behind, {
    size_t message_size;
    wf_broadcast broadcast;
    wf_subscription subscription;
    wf_bytes message;
    uint64_t left;
}) {
    WF_TRY(wf_broadcast_open(NULL, &self->broadcast));
    WF_TRY(wf_broadcast_subscribe(self->broadcast, &self->subscription));

    self->message = zeros(self->message_size);
    for (self->left = amount; self->left > 0; self->left -= self->message.size) {
        if (self->message.size > self->left) self->message.size = self->left;
        WF_TRY(wf_broadcast_publish(self->broadcast, self->message));
    }

    for (self->left = amount; self->left > 0; self->left -= self->message.size)
        WF_TRY(wf_subscription_receive(self->subscription, &self->message));
}
WF_END;

static wf_status do_nothing(void *context) {
    (void)context;
    return WF_OK;
}

/* The first job has a thread, and the others wait. */
WF_TASK(queue_jobs, {
    wf_executor executor;
    wf_op *jobs;
}) {
    WF_TRY(wf_executor_open(&(wf_executor_options){.refuse_when_full = true}, &self->executor));

    self->jobs = wf_task_alloc((amount + 1) * sizeof *self->jobs, NULL);
    for (uint64_t index = 0; index <= amount; index++)
        self->jobs[index] = wf_offload_to(self->executor, do_nothing, NULL);
    WF_TRY(wf_all_of(NULL, self->jobs, amount + 1));
}
WF_END;

WF_TASK(succeed_if_last, { size_t index; }) {
    WF_RETURN(self->index + 1 == amount ? WF_OK : WF_REFUSED);
}
WF_END;

WF_TASK(hedge, { int unused; }) {
    WF_TRY(wf_hedge(NULL, amount, MOMENT, succeed_if_last));
}
WF_END;

/* A simulation cannot restart, but says so only once it has taken the listeners. */
WF_TASK(hand_over, { wf_status status; }) {
    WF_AWAIT(self->status, wf_restart((const char *[]){"successor", NULL},
                                      wf_task_alloc(amount * sizeof(wf_listener), NULL), amount));
    if (self->status != WF_UNSUPPORTED) WF_RETURN(self->status);
}
WF_END;

/* ---- Files ---- */

WF_TASK(open_beneath, {
    const char *path;
    wf_file root, file;
}) {
    WF_TRY(wf_file_open(".", WF_FILE_READ, &self->root));
    WF_TRY(wf_file_open_beneath(self->root, self->path, &self->file, NULL));
}
WF_END;

WF_TASK(open_long_path, { int unused; }) {
    WF_TRY(wf_call(open_beneath, .path = script_text(&(script){".@", "/", .given = 1})));
}
WF_END;

/* Those of an earlier amount are there already. The file at the end is not, so no cache has it. */
WF_TASK(descend, {
    char *path;
    wf_status status;
}) {
    self->path = (char *)script_text(&(script){"@absent", "f/"});
    for (char *slash = self->path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        if (mkdir(self->path, S_IRWXU) != 0 && errno != EEXIST) WF_RETURN(outcome("no folder"));
    }

    WF_AWAIT(self->status, wf_call(open_beneath, .path = self->path));
    if (self->status != WF_NOT_FOUND) WF_RETURN(self->status);
}
WF_END;

/* Each link leads to the one before. Those of an earlier amount are there already. */
WF_TASK(follow_links, { char link[24], target[24]; }) {
    strcpy(self->link, ".");
    for (uint64_t count = 1; count <= amount; count++) {
        strcpy(self->target, self->link);
        snprintf(self->link, sizeof self->link, "%" PRIu64, count);
        if (symlink(self->target, self->link) != 0 && errno != EEXIST)
            WF_RETURN(outcome("no link"));
    }
    WF_TRY(wf_call(open_beneath, .path = self->link));
}
WF_END;

/* ---- Messages, the log and metrics ---- */

static const script tildes = {.text = "@", .unit = "~"};
static uint64_t logged;

static void tally_line(void *context, wf_log_level level, const char *line) {
    (void)context, (void)level;
    logged += tally(wf_string(line));
}

WF_TASK(fail_at_length, { int unused; }) {
    wf_status status = wf_fail(WF_INVALID, "%s", script_text(&tildes));
    WF_RETURN(ok_or(tally(wf_string(wf_message(status))) == amount, "Cut"));
}
WF_END;

/* The simulation has no other thread that could be logging. */
WF_TASK(log_lines, { bool is_many; }) {
    static wf_duration later; /* than the same probe's lines in an earlier run */
    WF_TRY(wf_sleep(later += WF_SECONDS(2)));
    restart_stopwatch();

    logged = 0;
    wf_log_set_sink(tally_line, NULL);
    if (!self->is_many) wf_log(WF_LOG_INFO, "%s", script_text(&tildes));
    for (uint64_t count = 0; self->is_many && count < amount; count++)
        wf_log_limited(WF_LOG_INFO, "~");

    wf_log_set_sink(NULL, NULL);
    WF_RETURN(ok_or(logged == amount, self->is_many ? "Dropped" : "Cut"));
}
WF_END;

WF_TASK(label_series, {
    bool is_many;
    wf_bytes text;
}) {
    static const wf_metric probed = {"probed_total", "Probed.", .labels = {"value"}};

    if (!self->is_many) wf_series_add(wf_series_of(&probed, script_text(&tildes)), 1);
    for (uint64_t count = 0; self->is_many && count < amount; count++) {
        char value[24];
        snprintf(value, sizeof value, "~%" PRIu64, count);
        wf_series_add(wf_series_of(&probed, value), 1);
    }

    WF_TRY(wf_scrape_metrics(&self->text));
    WF_TRY(ok_or(!strstr(self->text.data, "\"overflow\""), "overflow"));
    WF_RETURN(ok_or(tally(self->text) == amount, "Cut"));
}
WF_END;

const probe runtime_probes[] = {
    PROBE("A stream's queued output", fill_output),
    PROBE("A stream's input ahead of its reader", fill_input),
    PROBE("A line or a record", await_record),
    PROBE("Queued output without progress", stall),

    PROBE("Listeners that a restart hands over", hand_over),
    PROBE("The main task in a shutdown", outlast_shutdown),
    PROBE("Messages that a subscriber has not read", fall_behind, .message_size = 1),
    PROBE_UP_TO(400000000, "The size of those messages", fall_behind, .message_size = 100000),
    PROBE("Jobs that wait for an executor", queue_jobs),
    PROBE("Copies in a `wf_hedge`", hedge),

    PROBE("A path beneath a root", open_long_path),
    PROBE_UP_TO(500, "Folders on such a path", descend),
    PROBE("Symbolic links on such a path", follow_links),

    PROBE("A failure's message, or a line of the log", fail_at_length),
    PROBE("A failure's message, or a line of the log", log_lines),
    PROBE("Lines a second from one `wf_log_limited`", log_lines, .is_many = true),
    PROBE("Series of one metric on a worker", label_series, .is_many = true),
    PROBE("A label's value", label_series),
    {0},
};
