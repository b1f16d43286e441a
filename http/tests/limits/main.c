/* limit-probe [ROW AMOUNT...]: runs the row's probes at each amount, and prints a line for each
 * run: the amount, the simulated nanoseconds that it took, and the outcome. With no row, it lists
 * those that have probes. */
#include <inttypes.h>
#include <stdlib.h>

#include "frozen_clock.h"
#include "origin.h"
#include "probe.h"

uint64_t amount;
static wf_time started, stopped;

void restart_stopwatch(void) {
    started = wf_now();
}

static void stop_stopwatch(void *unused) {
    (void)unused;
    stopped = wf_now();
}

WF_TASK(timed, { const probe *chosen; }) {
    restart_stopwatch();
    WF_TRY(wf_own(NULL, stop_stopwatch, NULL));
    if (self->chosen->type) WF_TRY(wf_call_type(self->chosen->type, self->chosen->frame));
}
WF_END;

WF_TASK(trial, {
    const probe *chosen;
    wf_op server;
    wf_response *response;
    wf_status verdict, status;
    char message[WF_MESSAGE_SIZE];
}) {
    self->server = wf_start(origin_serve());
    WF_TRY(wf_sleep(MOMENT));

    WF_AWAIT(self->verdict, wf_call(timed, .chosen = self->chosen));
    snprintf(self->message, sizeof self->message, "%s", wf_message(self->verdict));

    if (!wf_shutting_down()) {
        WF_TRY(wf_sleep(MOMENT));
        WF_AWAIT(self->status, wf_http_get(WF_DEFAULT_CLIENT, ORIGIN_URL "/port", &self->response));
        WF_TRY(ok_or(self->status == WF_OK && wf_response_status(self->response) == 200,
                     "the server no longer serves"));
    }
    if (self->verdict != WF_OK) WF_RETURN(wf_fail(self->verdict, "%s", self->message));
}
WF_END;

static const char *name_of(wf_status status) {
#define NAME_STATUS(name, code, text) \
    if (status == (name)) return #name;
    WF_ERRORS(NAME_STATUS)
    return status == WF_OK ? "accepted" : wf_message(status);
}

static wf_status run_simulated(const probe *chosen, wf_counts *leaks) {
    const wf_simulation settings = {.least_latency = 1, .most_latency = 1, .whole_transfers = true};
    const wf_config config = {.simulation = &settings, .leaks = leaks};
    return wf_run(&config, trial, .chosen = chosen);
}

static wf_status run_on_real_sockets(const probe *chosen, wf_counts *leaks) {
    freeze_clock();

    const wf_config config = {
        .workers = 1, .blocking_threads = 1, .long_turn = WF_FOREVER, .leaks = leaks};
    return wf_run(&config, timed, .chosen = chosen);
}

static void run_trial(const probe *chosen, uint64_t wanted, bool is_simulated) {
    amount = chosen->farthest && wanted > chosen->farthest ? chosen->farthest : wanted;
    started = stopped = 0;

    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, amount);
    if (chosen->variable) setenv(chosen->variable, text, true);

    wf_counts leaks = {0};
    wf_status status = (is_simulated ? run_simulated : run_on_real_sockets)(chosen, &leaks);
    if (status != WF_OK) wf_log(WF_LOG_INFO, "%" PRIu64 ": %s", amount, wf_message(status));

    bool has_leaked = memcmp(&leaks, &(wf_counts){0}, sizeof leaks) != 0;
    printf("%" PRIu64 " %" PRId64 " %s\n", wanted, stopped - started,
           has_leaked ? "a leak" : name_of(status));
}

int main(int count, char **arguments) {
    const probe *const tables[] = {runtime_probes, net_probes,     server_probes,
                                   h2_probes,      client_probes,  websocket_probes,
                                   setting_probes, resolver_probes};

    for (size_t index = 0; index < WF_COUNT_OF(tables); index++) {
        for (const probe *each = tables[index]; each->row; each++) {
            if (count == 1) puts(each->row);

            for (int place = 2; place < count && strcmp(each->row, arguments[1]) == 0; place++)
                run_trial(each, strtoull(arguments[place], NULL, 10),
                          tables[index] != resolver_probes);
        }
    }
    return 0;
}
