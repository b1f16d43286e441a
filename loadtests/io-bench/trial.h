/* A trial repeats one piece of IO until its time is up, checks what comes back, and counts. */
#ifndef WF_IO_BENCH_TRIAL_H
#define WF_IO_BENCH_TRIAL_H

#include <weft/net.h>

typedef struct trial_state {
    const char *subject; /* an address or a path */
    size_t size;
    wf_time end;
    uint64_t count;      /* of the trial's own unit */
    uint64_t bytes_read; /* to compare with what there was to read */
} trial_state;

/* A list of these ends with a zero one. */
typedef struct trial_kind {
    const char *name;
    wf_op (*run)(trial_state *trial); /* makes a call */
} trial_kind;

extern const trial_kind stream_trials[], file_trials[], name_trials[];

static inline bool goes_on(const trial_state *trial) {
    return wf_recent() < trial->end;
}

static inline wf_status expect(uint64_t found, uint64_t expected) {
    if (found == expected) return WF_OK;
    return wf_fail(WF_FAILED, "%llu came back, not %llu", (unsigned long long)found,
                   (unsigned long long)expected);
}

/* These read a stream to its end. The first counts bytes, and the second lines. */
wf_op count_bytes(trial_state *trial, wf_stream stream);
wf_op count_lines(trial_state *trial, wf_stream stream);

/* At least `size` bytes of lines, in memory that this task owns. A line has 16 to 105 bytes, and
 * the first says how many follow, so they are records as well. */
wf_status make_lines(size_t size, wf_bytes *lines);

#endif
