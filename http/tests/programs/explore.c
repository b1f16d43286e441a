/* Sweeps the simulated scenario much further than the tests do, and goes on after a failure. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "scenario.h"

#define USAGE                                                      \
    "usage: explore seeds|cancellations|allocations FIRST COUNT\n" \
    "Runs the seeds from FIRST. The other two sweep every point of a run, for each of them.\n"

static void ignore_line(void *context, wf_log_level level, const char *line) {
    (void)context;
    (void)level;
    (void)line;
}

/* One errand at a time keeps a run short, and a sweep takes the square of its length. Consecutive
 * seeds go through every errand on every path. */
static scenario_plan plan_for(uint64_t seed) {
    uint64_t path = seed / ERRAND_KINDS;
    return (scenario_plan){.errands = 1U << seed % ERRAND_KINDS,
                           .is_proxied = path & 1,
                           .prefers_http2 = path & 2,
                           .is_secure = path & 4,
                           .largest_body = 2000};
}

static wf_status sweep(const char *kind, uint64_t seed) {
    wf_simulation settings = {.seed = seed, .whole_transfers = true, .shuffles_turns = seed >= 56};
    scenario_plan plan = plan_for(seed);

    if (strcmp(kind, "seeds") == 0) return scenario_sweep_seeds(seed, 1);
    if (strcmp(kind, "allocations") == 0) return scenario_sweep_allocations(&settings, &plan);
    if (strcmp(kind, "cancellations") != 0) return wf_fail(WF_BAD_SETTING, "%s is no sweep", kind);

    wf_status status = scenario_sweep_cancellations(&settings, &plan, false);
    return status == WF_OK ? scenario_sweep_cancellations(&settings, &plan, true) : status;
}

static bool parse_number(const char *text, uint64_t *number) {
    char *end;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end;
}

int main(int argc, char **argv) {
    uint64_t first, count, failures = 0;
    if (argc != 4 || !parse_number(argv[2], &first) || !parse_number(argv[3], &count)) {
        fputs(USAGE, stderr);
        return 2;
    }
    if (!getenv("WEFT_SEED")) wf_log_set_sink(ignore_line, NULL);

    for (uint64_t seed = first; seed < first + count; seed++) {
        wf_status status = sweep(argv[1], seed);
        if (status == WF_OK) continue;

        fprintf(stderr, "%s\n", wf_message(status));
        if (status == WF_BAD_SETTING) return 2;
        failures++;
    }

    printf("%s from %" PRIu64 ": %" PRIu64 " of %" PRIu64 " failed\n", argv[1], first, failures,
           count);
    return failures > 0;
}
