/* Prints how many times a second one worker does something by name, using only the public API.
 *
 *     net-bench lookup|connect HOSTS_FILE TARGET SECONDS
 *
 * lookup finds the name TARGET in the cache. connect opens and aborts connections to TARGET, 16 at
 * a time. A name that is in HOSTS_FILE needs no name server. */
#include <stdio.h>
#include <stdlib.h>

#include <weft/net.h>

enum {
    CONNECTS_AT_ONCE = 16
};

typedef struct trial {
    const char *target;
    wf_time end;
    uint64_t count;
} trial;

WF_TASK(look_up_repeatedly, {
    trial *trial;
    wf_addresses found;
}) {
    for (; wf_recent() < self->trial->end; self->trial->count++) {
        WF_TRY(wf_lookup(self->trial->target, WF_FAMILY_NONE, &self->found));
        wf_close(self->found);
    }
}
WF_END;

/* An orderly close would leave the ports in TIME_WAIT, and soon use them up. */
WF_TASK(connect_repeatedly, {
    trial *trial;
    wf_stream stream;
}) {
    for (; wf_recent() < self->trial->end; self->trial->count++) {
        WF_TRY(wf_connect(self->trial->target, NULL, &self->stream));
        wf_abort(self->stream);
    }
}
WF_END;

WF_TASK(connect_concurrently, { trial *trial; }) {
    for (int count = 0; count < CONNECTS_AT_ONCE; count++)
        wf_spawn(connect_repeatedly, .trial = self->trial);
}
WF_END;

WF_TASK(measure, {
    char **words;
    trial trial;
    wf_time start;
}) {
    WF_TRY(wf_dns_configure(&(wf_dns_options){.hosts_file = self->words[2]}));

    self->start = wf_now();
    self->trial.target = self->words[3];
    self->trial.end = self->start + WF_SECONDS(strtod(self->words[4], NULL));
    WF_TRY(strcmp(self->words[1], "lookup") == 0
               ? wf_call(look_up_repeatedly, .trial = &self->trial)
               : wf_scope(wf_call(connect_concurrently, .trial = &self->trial)));

    printf("%.0f\n", (double)self->trial.count * 1e9 / (double)(wf_now() - self->start));
}
WF_END;

int main(int argc, char **argv) {
    if (argc != 5 || (strcmp(argv[1], "lookup") != 0 && strcmp(argv[1], "connect") != 0)) {
        fputs("usage: net-bench lookup|connect HOSTS_FILE TARGET SECONDS\n", stderr);
        return 2;
    }
    return wf_main(&(wf_config){.workers = 1}, measure, .words = argv);
}
