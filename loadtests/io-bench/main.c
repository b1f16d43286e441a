/* Times IO on one worker, using only the public API. Prints how many units were done in a second.
 *
 *     io-bench TRIAL SUBJECT SIZE SECONDS
 *
 * The other files say what their trials do. peers/go-io has the same ones in Go. */
#include <stdio.h>
#include <stdlib.h>

#include "trial.h"

WF_TASK(measure, {
    const trial_kind *kind;
    trial_state trial;
    wf_duration duration;
    wf_time start;
}) {
    self->start = wf_now();
    self->trial.end = self->start + self->duration;
    WF_TRY(wf_scope(self->kind->run(&self->trial)));

    printf("%.1f\n", (double)self->trial.count * 1e9 / (double)(wf_now() - self->start));
}
WF_END;

static const trial_kind *find_kind(const char *name) {
    const trial_kind *lists[] = {stream_trials, file_trials, name_trials};

    for (size_t index = 0; index < WF_COUNT_OF(lists); index++) {
        for (const trial_kind *kind = lists[index]; kind->name; kind++) {
            if (strcmp(kind->name, name) == 0) return kind;
        }
    }
    return NULL;
}

int main(int argc, char **argv) {
    const trial_kind *kind = argc == 5 ? find_kind(argv[1]) : NULL;
    if (!kind) {
        fputs("usage: io-bench TRIAL SUBJECT SIZE SECONDS\n", stderr);
        return 2;
    }

    return wf_main(&(wf_config){.workers = 1}, measure, .kind = kind,
                   .trial = {.subject = argv[2], .size = strtoul(argv[3], NULL, 10)},
                   .duration = WF_SECONDS(strtod(argv[4], NULL)));
}
