/* The simulation as tasks see it: which host they are on, and what they can do to the network. */
#include "io/simulated/driver.h"
#include "io/simulated/tcp.h"
#include "observe/panic.h"

/* Its address is the key of a task's host. */
static const char host_key;

static wf_host *current_host(void) {
    return wf_local_get(&host_key);
}

static bool awaits_thread(void) {
    return wf_this_worker->joined_waits > 0;
}

static void report_deadlock(void) {
    wf_panic_deadlock(wf_this_worker->runtime);
}

wf_status wf_simulated_open_for_worker(const wf_simulation *settings, wf_driver **driver) {
    static const wf_simulated_program tasks = {current_host, awaits_thread, report_deadlock};

    if (settings->least_latency < 0 || settings->most_latency < settings->least_latency) {
        return wf_fail(WF_BAD_SETTING,
                       "the simulation's least_latency must be from 0 to its most_latency");
    }
    return wf_simulated_open(settings, &tasks, driver);
}

bool wf_is_simulated(void) {
    return wf_this_world != NULL;
}

static wf_status require_simulation(const char *name) {
    return wf_is_simulated() ? WF_OK
                             : wf_fail(WF_UNSUPPORTED, "simulate %s: no simulation runs", name);
}

static wf_status fail_for_memory(const char *name) {
    return wf_fail(WF_NO_MEMORY, "simulate %s: out of memory", name);
}

static wf_status find_host(const char *name, wf_host **host) {
    wf_status status = require_simulation(name);
    if (status != WF_OK) return status;

    *host = wf_host_named(&wf_this_world->hosts, name);
    return *host ? WF_OK : fail_for_memory(name);
}

static wf_status find_route(const char *first, const char *second, wf_route **route) {
    wf_host *ends[2] = {0};
    wf_status status = find_host(first, &ends[0]);
    if (status == WF_OK) status = find_host(second, &ends[1]);
    if (status != WF_OK) return status;

    *route = wf_route_between(&wf_this_world->hosts, ends[0], ends[1]);
    return *route ? WF_OK : fail_for_memory(first);
}

wf_status wf_simulate_host(const char *host) {
    wf_host *found = NULL;
    wf_status status = find_host(host, &found);
    return status == WF_OK ? wf_local_set(&host_key, found) : status;
}

wf_status wf_simulate_name(const char *name, const char *host) {
    wf_host *found = NULL;
    wf_status status = find_host(host, &found);
    if (status != WF_OK) return status;

    return wf_hosts_add_name(&wf_this_world->hosts, name, found) ? WF_OK : fail_for_memory(name);
}

wf_status wf_simulated_lookup(const char *name, wf_family family, wf_address *addresses,
                              size_t *count) {
    size_t room = *count;
    *count = 0;
    wf_status status = require_simulation(name);
    if (status != WF_OK) return status;

    size_t known = wf_hosts_look_up(&wf_this_world->hosts, name, family, addresses, room);
    if (known == 0) return wf_fail(WF_NOT_FOUND, "look up %s: no such simulated name", name);

    *count = known < room ? known : room;
    return WF_OK;
}

wf_status wf_simulate_latency(const char *first, const char *second, wf_duration latency) {
    if (latency < 0) return wf_fail(WF_INVALID, "simulate %s: the latency is negative", first);

    wf_route *route = NULL;
    wf_status status = find_route(first, second, &route);
    if (route) route->latency = latency;
    return status;
}

wf_status wf_simulate_partition(const char *first, const char *second) {
    wf_route *route = NULL;
    wf_status status = find_route(first, second, &route);
    if (route) route->partitioned = true;
    return status;
}

wf_status wf_simulate_heal(const char *first, const char *second) {
    wf_route *route = NULL;
    wf_status status = find_route(first, second, &route);
    if (route) wf_world_heal(route);
    return status;
}

wf_status wf_simulate_reset(const char *first, const char *second) {
    wf_route *route = NULL;
    wf_status status = find_route(first, second, &route);
    if (route) wf_simulated_tcp_reset(route);
    return status;
}
