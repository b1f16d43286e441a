/* Trials of connecting and of names. The names are host0.test, host1.test and so on, SIZE in all,
 * and each must be 127.0.0.1.
 *
 *     connect      opens and aborts connections to SUBJECT, SIZE at a time
 *     ask          looks the names up in turn at the name server SUBJECT, 16 at a time
 *     read-hosts   reads the hosts file SUBJECT; counts names */
#include <stdio.h>

#include "trial.h"

enum {
    QUERIES_AT_ONCE = 16
};

/* An orderly close would leave the ports in TIME_WAIT, and soon use them up. */
WF_TASK(connect_repeatedly, {
    trial_state *trial;
    wf_stream stream;
}) {
    for (; goes_on(self->trial); self->trial->count++) {
        WF_TRY(wf_connect(self->trial->subject, NULL, &self->stream));
        wf_abort(self->stream);
    }
}
WF_END;

WF_TASK(connect_concurrently, { trial_state *trial; }) {
    for (size_t count = 0; count < self->trial->size; count++)
        wf_spawn(connect_repeatedly, .trial = self->trial);
}
WF_END;

WF_TASK(look_up_repeatedly, {
    trial_state *trial;
    char name[32];
    wf_addresses found;
}) {
    while (goes_on(self->trial)) {
        snprintf(self->name, sizeof self->name, "host%lu.test.",
                 (unsigned long)(self->trial->count++ % self->trial->size));
        WF_TRY(wf_lookup(self->name, WF_FAMILY_IPV4, &self->found));
        WF_TRY(expect(self->found.items[0].ip[0], 127));
        wf_close(self->found);
    }
}
WF_END;

WF_TASK(look_up_concurrently, { trial_state *trial; }) {
    WF_TRY(wf_dns_configure(&(wf_dns_options){.servers = self->trial->subject}));
    for (int count = 0; count < QUERIES_AT_ONCE; count++)
        wf_spawn(look_up_repeatedly, .trial = self->trial);
}
WF_END;

WF_TASK(read_hosts, {
    trial_state *trial;
    wf_hosts_file hosts;
}) {
    for (; goes_on(self->trial); self->trial->count += self->trial->size) {
        WF_TRY(wf_hosts_file_read(self->trial->subject, &self->hosts));
        WF_TRY(expect(self->hosts.count, self->trial->size));
        wf_close(self->hosts);
    }
}
WF_END;

static wf_op run_connect(trial_state *trial) {
    return wf_call(connect_concurrently, .trial = trial);
}

static wf_op run_ask(trial_state *trial) {
    return wf_call(look_up_concurrently, .trial = trial);
}

static wf_op run_read_hosts(trial_state *trial) {
    return wf_call(read_hosts, .trial = trial);
}

const trial_kind name_trials[] = {
    {"connect", run_connect},
    {"ask", run_ask},
    {"read-hosts", run_read_hosts},
    {0},
};
