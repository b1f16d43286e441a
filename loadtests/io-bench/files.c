/* Trials of files and processes. SUBJECT is a path.
 *
 *     read-stream    streams a file of SIZE bytes; counts bytes
 *     read-lines     the same as lines; counts those
 *     write-stream   streams 16 MiB to a file, in writes of SIZE bytes; counts bytes
 *     read-whole     reads a file of SIZE bytes
 *     metadata       examines such a file
 *     list           lists a directory of SIZE entries; counts those
 *     spawn          runs a program to its end, and reads its output of SIZE bytes */
#include <weft/file.h>
#include <weft/process.h>

#include "trial.h"

#define WRITTEN_FILE_BYTES ((size_t)16 << 20)

WF_TASK(read_stream, {
    trial_state *trial;
    wf_op (*read)(trial_state * trial, wf_stream stream);
    wf_stream stream;
}) {
    while (goes_on(self->trial)) {
        self->trial->bytes_read = 0;
        WF_TRY(wf_file_open_stream(self->trial->subject, WF_FILE_READ, &self->stream));
        WF_TRY(self->read(self->trial, self->stream));
        WF_TRY(expect(self->trial->bytes_read, self->trial->size));
        wf_close(self->stream);
    }
}
WF_END;

WF_TASK(write_file, {
    trial_state *trial;
    wf_bytes lines;
    wf_stream stream;
    size_t written;
    wf_metadata metadata;
}) {
    WF_TRY(wf_file_open_stream(self->trial->subject, WF_FILE_WRITE_NEW, &self->stream));
    for (; self->written < WRITTEN_FILE_BYTES; self->written += self->lines.size)
        WF_TRY(wf_write(self->stream, self->lines));
    WF_TRY(wf_flush(self->stream));

    WF_TRY(wf_path_metadata(self->trial->subject, &self->metadata));
    WF_TRY(expect(self->metadata.size, self->written));
    self->trial->count += self->written;
}
WF_END;

WF_TASK(write_stream, {
    trial_state *trial;
    wf_bytes lines;
}) {
    WF_TRY(make_lines(self->trial->size, &self->lines));
    while (goes_on(self->trial)) {
        WF_TRY(wf_call(write_file, .trial = self->trial, .lines = self->lines));
        WF_TRY(wf_remove(self->trial->subject));
    }
}
WF_END;

WF_TASK(read_whole, {
    trial_state *trial;
    wf_contents contents;
}) {
    for (; goes_on(self->trial); self->trial->count++) {
        WF_TRY(wf_read_file(self->trial->subject, SIZE_MAX, &self->contents));
        WF_TRY(expect(self->contents.bytes.size, self->trial->size));
        wf_close(self->contents);
    }
}
WF_END;

WF_TASK(examine, {
    trial_state *trial;
    wf_metadata metadata;
}) {
    for (; goes_on(self->trial); self->trial->count++) {
        WF_TRY(wf_path_metadata(self->trial->subject, &self->metadata));
        WF_TRY(expect(self->metadata.size, self->trial->size));
    }
}
WF_END;

WF_TASK(list, {
    trial_state *trial;
    wf_listing listing;
}) {
    for (; goes_on(self->trial); self->trial->count += self->trial->size) {
        WF_TRY(wf_list_directory(self->trial->subject, &self->listing));
        WF_TRY(expect(self->listing.count, self->trial->size));
        wf_close(self->listing);
    }
}
WF_END;

WF_TASK(spawn, {
    trial_state *trial;
    trial_state output;
    wf_process process;
}) {
    for (; goes_on(self->trial); self->trial->count++) {
        self->output.bytes_read = 0;
        WF_TRY(wf_process_start(WF_STRINGS(self->trial->subject),
                                &(wf_process_options){.output = WF_REDIRECT_PIPE}, &self->process));
        WF_TRY(count_bytes(&self->output, self->process.output));
        WF_TRY(wf_process_wait(self->process, NULL));
        WF_TRY(expect(self->output.bytes_read, self->trial->size));

        wf_close(self->process.output);
        wf_close(self->process);
    }
}
WF_END;

static wf_op run_read_stream(trial_state *trial) {
    return wf_call(read_stream, .trial = trial, .read = count_bytes);
}

static wf_op run_read_lines(trial_state *trial) {
    return wf_call(read_stream, .trial = trial, .read = count_lines);
}

static wf_op run_write_stream(trial_state *trial) {
    return wf_call(write_stream, .trial = trial);
}

static wf_op run_read_whole(trial_state *trial) {
    return wf_call(read_whole, .trial = trial);
}

static wf_op run_metadata(trial_state *trial) {
    return wf_call(examine, .trial = trial);
}

static wf_op run_list(trial_state *trial) {
    return wf_call(list, .trial = trial);
}

static wf_op run_spawn(trial_state *trial) {
    return wf_call(spawn, .trial = trial);
}

const trial_kind file_trials[] = {
    {"read-stream", run_read_stream},
    {"read-lines", run_read_lines},
    {"write-stream", run_write_stream},
    {"read-whole", run_read_whole},
    {"metadata", run_metadata},
    {"list", run_list},
    {"spawn", run_spawn},
    {0},
};
