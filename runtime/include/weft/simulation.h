/* Running unchanged tasks on a virtual clock and an in-memory network.
 *
 *     wf_run(&(wf_config){.simulation = &(wf_simulation){.seed = 1}}, my_test);
 *
 * A simulation has one worker. Its clock stands still while any task can run or a blocking job is
 * awaited, and then jumps to the next thing that will happen. If nothing will, that is a deadlock.
 * Every chance comes from the seed, so the same seed gives the same run.
 *
 * The network's hosts have names, and a host exists from the first time that it is named. Each has
 * an IPv4 and an IPv6 address, and its own loopback, ports and Unix paths. Outside a simulation the
 * functions that give a status give WF_UNSUPPORTED. */
#ifndef WF_SIMULATION_H
#define WF_SIMULATION_H

#include <weft/address.h>
#include <weft/clock.h>

WF_PUBLIC_BEGIN

/* The zero value is the default. */
typedef struct wf_simulation {
    uint64_t seed;

    /* How long a packet travels one way: between these two. With both zero, 1 to 2 ms. */
    wf_duration least_latency;
    wf_duration most_latency;

    /* By default sends and receives are now and then cut short, as real ones may be. */
    bool whole_transfers;

    /* One send in this many resets its connection. By default none does. */
    unsigned reset_one_in;

    /* One datagram in this many is lost. By default none is, but they may overtake each other. */
    unsigned lose_one_in;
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
