/* Running unchanged tasks on a virtual clock and an in-memory network.
 *
 *     wf_run(&(wf_config){.simulation = &(wf_simulation){.seed = 1}}, my_test);
 *
 * A simulation has one worker, which runs blocking jobs too, between turns. Its clock stands still
 * while any task can run, and then jumps to the next thing that will happen. If nothing will, that
 * is a deadlock. Every chance comes from the seed, so the same seed gives the same run. A run that
 * fails or panics prints its seed. sweep.h tries many runs.
 *
 * The network's hosts have names, and a host exists from the first time that it is named. Each has
 * an IPv4 and an IPv6 address, and its own loopback, ports and Unix paths. Outside a simulation the
 * functions that give a status give WF_UNSUPPORTED. */
#ifndef WF_SIMULATION_H
#define WF_SIMULATION_H

#include <stdio.h>

#include <weft/address.h>
#include <weft/clock.h>

WF_PUBLIC_BEGIN

/* What a run leaves in its `report`. */
typedef struct wf_simulation_report {
    uint64_t seed;
    uint64_t turns;
    uint64_t trace_hash; /* of when each turn came, to which task, and at which line */
    bool was_disturbed;  /* the run lasted until `cancel_at` or `fail_allocation_at` */
} wf_simulation_report;

/* The zero value is the default. */
typedef struct wf_simulation {
    /* WEFT_SEED overrides it. */
    uint64_t seed;

    /* Has the seed choose which runnable task goes next, and how soon a turn or a batch of them
     * ends. By default turns come in the order that a real worker gives them. */
    bool shuffles_turns;

    /* The tasks of the first turns, as paths (see wf_task_path()) between spaces: "/ /2 /1 /2/1",
     * where "/" is main. A path that is not runnable cancels main, and the run gives WF_INVALID. */
    const char *script;

    /* How long a packet travels one way: between these two. With both zero, 1 to 2 ms. */
    wf_duration least_latency;
    wf_duration most_latency;

    /* By default sends and receives are now and then cut short, as real ones may be. */
    bool whole_transfers;

    /* One send in this many resets its connection. By default none does. */
    unsigned reset_one_in;

    /* One datagram in this many is lost. By default none is, but they may overtake each other. */
    unsigned lose_one_in;

    /* The disturbances that sweeps make: a cancellation after this many turns, with every wait
     * ending a turn; and the failure of this allocation, counting from 1. By default neither. */
    uint64_t cancel_at;
    uint64_t fail_allocation_at;

    /* If not NULL, gets a line for each turn. WEFT_TRACE=1 makes it standard error. */
    FILE *trace;

    /* If not NULL, is filled in when the run ends. */
    wf_simulation_report *report;
} wf_simulation;

/* Whether this thread runs a simulation. */
bool wf_is_simulated(void);

/* Puts the running task and its descendants on `host`, for the sockets that they open from now on.
 * The main task starts on the host "main". */
wf_status wf_simulate_host(const char *host);

/* Has `name` resolve to `host` too, after the hosts that it resolves to already. */
wf_status wf_simulate_name(const char *name, const char *host);

/* Gives the addresses of a name in the order of its hosts, IPv6 before IPv4 for each; or with a
 * `family` other than WF_FAMILY_NONE, only those. `*count` is the room on entry, and the number
 * given on return. Names ignore letter case and a final dot, and "localhost" is the loopback.
 * WF_NOT_FOUND if the name is unknown. */
wf_status wf_simulated_lookup(const char *name, wf_family family, wf_address *addresses,
                              size_t *count);

/* Fixes how long a packet travels between two hosts, each way. */
wf_status wf_simulate_latency(const char *first, const char *second, wf_duration latency);

/* Nothing passes between two hosts until they are healed, when their connections go on with nothing
 * lost. An attempt to connect gives WF_TIMED_OUT after two minutes. Datagrams are dropped. */
wf_status wf_simulate_partition(const char *first, const char *second);
wf_status wf_simulate_heal(const char *first, const char *second);

/* Resets both ends of every connection between two hosts, at once. */
wf_status wf_simulate_reset(const char *first, const char *second);

WF_PUBLIC_END

#endif
