/* Sets the scenario up, makes its trouble, and judges it. */
#include "scenario.h"

#include <stdlib.h>

/* So few that errands queue for them, and that one which is never given back is missed. */
enum {
    CONNECTIONS = 2
};

typedef struct deployment {
    scenario_plan plan;
    wf_random random;
    wf_tls_server tls_server;
    wf_tls_client tls_client;
    wf_client client;
    wf_proxy_options proxy;
    bool is_up;
} deployment;

static uint64_t draw(deployment *world, uint64_t limit) {
    return wf_random_word(&world->random) % limit;
}

/* Mostly within the few round trips that an errand takes, and at times past every timeout. */
static wf_duration draw_moment(deployment *world) {
    return (wf_duration)draw(world, draw(world, 8) ? WF_MILLIS(40) : WF_SECONDS(100));
}

static bool is_calm(const scenario_plan *plan) {
    const wf_simulation *settings = wf_current_config()->simulation;
    return !plan->has_storms && !plan->has_shutdown && !settings->reset_one_in &&
           !settings->fail_allocation_at && !settings->cancel_at;
}

/* ---- Servers ---- */

WF_TASK(secure, {
    deployment *world;
    wf_tls_certificate certificate;
}) {
    WF_TRY(wf_tls_self_signed("front,back", &self->certificate));
    WF_TRY(wf_tls_server_open(&(wf_tls_server_options){.certificate = self->certificate},
                              &self->world->tls_server));
    WF_TRY(wf_tls_client_open(&(wf_tls_client_options){.roots = self->certificate.chain},
                              &self->world->tls_client));
    wf_give_back_all();
}
WF_END;

static wf_status open_client(deployment *world, size_t connections, wf_client *client) {
    wf_client_versions versions = WF_CLIENT_HTTP1_ONLY;
    if (world->plan.prefers_http2)
        versions = world->plan.is_secure ? WF_CLIENT_NEGOTIATES : WF_CLIENT_HTTP2_ONLY;

    return wf_client_open(&(wf_client_options){.max_connections = connections,
                                               .tls = world->tls_client,
                                               .versions = versions},
                          client);
}

static wf_op serve_routes(deployment *world, wf_listener listener, bool is_proxy) {
    const wf_route *proxy = WF_ROUTES(WF_ROUTE("/{rest...}", wf_proxy, .context = &world->proxy));
    return wf_http_serve(listener, is_proxy ? proxy : scenario_routes,
                         &(wf_http_options){.tls = world->tls_server});
}

WF_TASK(serve, {
    deployment *world;
    const char *host;
    bool is_proxy;
    wf_listener listener;
    wf_status status;
}) {
    WF_TRY(wf_simulate_host(self->host));
    if (self->is_proxy) WF_TRY(open_client(self->world, 0, &self->world->proxy.client));
    WF_TRY(wf_listen("[::]:8000", NULL, &self->listener));

    WF_AWAIT(self->status, serve_routes(self->world, self->listener, self->is_proxy));
    if (self->status != WF_OK && self->world->is_up && !wf_shutting_down())
        WF_RETURN(wf_fail(WF_FAILED, "%s stopped: %s", self->host, wf_message(self->status)));
    WF_RETURN(self->status);
}
WF_END;

/* ---- Trouble ---- */

WF_TASK(storm, {
    deployment *world;
    const char *host;
}) {
    do {
        self->host = self->world->plan.is_proxied && draw(self->world, 2) ? "back" : "main";
        WF_TRY(wf_sleep(draw_moment(self->world)));

        if (draw(self->world, 2)) {
            WF_TRY(wf_simulate_partition("front", self->host));
            WF_TRY(wf_sleep(draw_moment(self->world)));
            WF_TRY(wf_simulate_heal("front", self->host));
        }
        if (draw(self->world, 2)) WF_TRY(wf_simulate_reset("front", self->host));
    } while (draw(self->world, 2));
}
WF_END;

/* Ends when the servers have drained, and before the main task's grace is over. */
WF_TASK(shut_down, { deployment *world; }) {
    if (!self->world->plan.has_shutdown) WF_TRY(wf_never());

    WF_TRY(wf_sleep(draw_moment(self->world)));
    wf_shutdown();
    WF_TRY(wf_sleep(WF_SECONDS(21)));
}
WF_END;

/* ---- The client ---- */

static errand errand_of(deployment *world, errand_kind kind, size_t size) {
    return (errand){kind, world->client, world->plan.is_secure, world->plan.prefers_http2,
                    size, "front:8000"};
}

/* One errand's deadline is no excuse for another, though they may share a connection. */
static wf_status judge(const deployment *world, errand_kind kind, wf_duration limit,
                       wf_status status) {
    if (status == WF_OK) return WF_OK;

    bool has_cause = !is_calm(&world->plan) || (status == WF_TIMED_OUT && limit != WF_FOREVER);
    if (has_cause && status != WF_FAILED) return WF_OK;
    return wf_fail(WF_FAILED, "errand %d: %s", kind, wf_message(status));
}

WF_TASK(try_errand, {
    deployment *world;
    errand job;
    wf_duration limit;
    wf_status status;
}) {
    WF_TRY(wf_sleep((wf_duration)draw(self->world, WF_MILLIS(15))));

    self->limit = WF_FOREVER;
    if (self->world->plan.has_deadlines && draw(self->world, 2))
        self->limit = draw_moment(self->world) / 2;

    WF_AWAIT(self->status, wf_within(self->limit, errand_run(self->job)));
    WF_RETURN(judge(self->world, self->job.kind, self->limit, self->status));
}
WF_END;

WF_TASK(run_errands, {
    deployment *world;
    bool is_aimed_at;
}) {
    if (self->is_aimed_at) wf_sweep_aim(wf_self());

    for (errand_kind kind = 0; kind < ERRAND_KINDS; kind++) {
        if (!(self->world->plan.errands >> kind & 1)) continue;

        size_t size = (size_t)draw(self->world, self->world->plan.largest_body);
        wf_spawn(try_errand, .world = self->world, .job = errand_of(self->world, kind, size));
    }
}
WF_END;

WF_TASK(live_through_trouble, {
    deployment *world;
    bool aims;
    wf_status status;
}) {
    if (self->world->plan.has_storms) wf_spawn(storm, .world = self->world);

    WF_RESULT(self->status,
              wf_scope(wf_call(run_errands, .world = self->world, .is_aimed_at = self->aims)));
    if (self->status != WF_CANCELLED) WF_RETURN(self->status);
}
WF_END;

/* Each of these holds its connection for a while, so together they need the whole pool. */
WF_TASK(use_whole_pool, {
    deployment *world;
    wf_response *responses[CONNECTIONS];
    size_t count;
}) {
    for (; self->count < CONNECTIONS; self->count++) {
        WF_TRY(wf_http_send(self->world->client,
                            &(wf_client_request){.url = self->world->plan.is_secure
                                                            ? "https://front:8000/endless"
                                                            : "http://front:8000/endless",
                                                 .streams_response = true},
                            &self->responses[self->count]));
    }
}
WF_END;

WF_TASK(work_again, { deployment *world; }) {
    WF_TRY(wf_call(use_whole_pool, .world = self->world));
    WF_TRY(errand_run(errand_of(self->world, ERRAND_ECHO, 10)));
}
WF_END;

static bool is_not_a_breach(wf_status status) {
    return status != WF_FAILED;
}

/* An attempt may still meet a connection that died in the trouble, or the one failed allocation. */
static wf_op recover(deployment *world) {
    bool resets_go_on = wf_current_config()->simulation->reset_one_in > 0;
    wf_retry_options options = {.attempts = resets_go_on ? 200 : 3,
                                .is_worth_retrying = is_not_a_breach};
    return wf_retry(&options, work_again, .world = world);
}

WF_TASK(deploy, {
    deployment *world;
    bool aims;
    wf_status status;
}) {
    wf_spawn(serve, .world = self->world, .host = "front",
             .is_proxy = self->world->plan.is_proxied);
    if (self->world->plan.is_proxied) wf_spawn(serve, .world = self->world, .host = "back");
    WF_TRY(wf_sleep(WF_MILLIS(1)));
    self->world->is_up = true;

    WF_TRY(
        wf_race(NULL, wf_call(shut_down, .world = self->world),
                wf_scope(wf_call(live_through_trouble, .world = self->world, .aims = self->aims))));
    if (wf_shutting_down()) WF_RETURN(WF_OK);

    WF_AWAIT(self->status, recover(self->world));
    if (self->status != WF_OK && self->status != WF_NO_MEMORY)
        WF_RETURN(wf_fail(WF_FAILED, "no recovery: %s", wf_message(self->status)));
    wf_shutdown();
}
WF_END;

/* ---- Runs ---- */

static scenario_plan draw_plan(deployment *world) {
    scenario_plan plan = {0};
    plan.is_secure = draw(world, 32) == 0; /* a handshake costs as much as many plain runs */
    plan.is_proxied = draw(world, 2);
    plan.prefers_http2 = draw(world, 2);
    plan.errands = (unsigned)draw(world, 1 << ERRAND_KINDS);
    plan.largest_body = draw(world, 32) ? 2000 : SCENARIO_LARGEST_BODY;
    plan.has_storms = draw(world, 2);
    plan.has_deadlines = draw(world, 3) == 0;
    plan.has_shutdown = draw(world, 6) == 0;
    return plan;
}

WF_TASK(scenario, {
    const scenario_plan *plan; /* if NULL, the seed makes one */
    bool aims;
    deployment world;
    wf_status status;
}) {
    static const char *const upstreams[][2] = {{"http://back:8000"}, {"https://back:8000"}};

    self->world.random = wf_random_from_seed(~wf_current_config()->simulation->seed);
    self->world.plan = self->plan ? *self->plan : draw_plan(&self->world);
    self->world.proxy.upstreams = upstreams[self->world.plan.is_secure];

    if (self->world.plan.is_secure) WF_TRY(wf_call(secure, .world = &self->world));
    WF_TRY(open_client(&self->world, CONNECTIONS, &self->world.client));

    WF_AWAIT(self->status,
             wf_within(WF_SECONDS(24 * 3600),
                       wf_scope(wf_call(deploy, .world = &self->world, .aims = self->aims))));
    if (self->status == WF_TIMED_OUT) WF_RETURN(wf_fail(WF_FAILED, "the scenario never ended"));
    WF_RETURN(self->status);
}
WF_END;

static wf_simulation settings_for(uint64_t seed) {
    return (wf_simulation){.seed = seed,
                           .shuffles_turns = seed % 4 != 0,
                           .reset_one_in = seed % 5 == 0 ? 100 : 0,
                           .whole_transfers = seed % 3 == 0,
                           .least_latency = seed % 7 == 0 ? 0 : WF_MILLIS(1),
                           .most_latency = seed % 7 == 0 ? 1 : WF_MILLIS(3)};
}

wf_status scenario_run(const wf_simulation *settings, const scenario_plan *plan) {
    return wf_sweep_seeds(settings, 1, scenario, .plan = plan);
}

/* Some seeds run twice, to see that they repeat. */
static wf_status run_seed(uint64_t seed) {
    wf_simulation_report first, second;
    wf_simulation settings = settings_for(seed);

    settings.report = &first;
    wf_status status = scenario_run(&settings, NULL);
    if (status != WF_OK || seed % 11 != 0) return status;

    settings.report = &second;
    status = scenario_run(&settings, NULL);
    if (status != WF_OK || first.trace_hash == second.trace_hash) return status;
    return wf_fail(WF_FAILED, "WEFT_SEED=%llu gave two traces", (unsigned long long)seed);
}

wf_status scenario_sweep_seeds(uint64_t first, uint64_t count) {
    const char *replayed = getenv("WEFT_SEED");
    if (replayed && *replayed) {
        first = strtoull(replayed, NULL, 10);
        count = 1;
    }

    wf_status status = WF_OK;
    for (uint64_t seed = first; status == WF_OK && seed < first + count; seed++)
        status = run_seed(seed);
    return status;
}

wf_status scenario_sweep_cancellations(const wf_simulation *settings, const scenario_plan *plan,
                                       bool hits_all) {
    return wf_sweep_cancellations(settings, scenario, .plan = plan, .aims = !hits_all);
}

wf_status scenario_sweep_allocations(const wf_simulation *settings, const scenario_plan *plan) {
    return wf_sweep_allocations(settings, scenario, .plan = plan);
}
