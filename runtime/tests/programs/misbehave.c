/* Runs the scenario that its argument names as a program's main task, for tests of how a process
 * ends: panics, deadlocks, signals and settings. */
#include <stdio.h>

#include <weft/runtime.h>

#include "os/cores.h"

WF_TASK(forward, { wf_op op; }) {
    WF_TRY(self->op);
}
WF_END;

WF_TASK(stale, { wf_op op; }) {
    self->op = wf_sleep(0);
    WF_TRY(self->op);
    wf_discard(wf_sleep(0));
    WF_TRY(self->op); /* the stale wait */
}
WF_END;

WF_TASK(unmade, { wf_op op; }) {
    WF_TRY(self->op);
}
WF_END;

WF_TASK(two_waiters, { wf_op op; }) {
    self->op = wf_sleep(WF_SECONDS(60));
    wf_spawn(forward, self->op);
    WF_TRY(wf_pause());
    WF_TRY(self->op);
}
WF_END;

WF_TASK(twice_in_a_race, { wf_op op; }) {
    self->op = wf_sleep(0);
    WF_TRY(wf_race(NULL, self->op, self->op));
}
WF_END;

WF_TASK(await_own_handle, { wf_op *op; }) {
    WF_TRY(*self->op);
}
WF_END;

WF_TASK(own_handle, { wf_op op; }) {
    self->op = wf_start(wf_call(await_own_handle, &self->op));
    WF_TRY(wf_sleep(WF_SECONDS(60)));
}
WF_END;

static wf_op race_into_a_local(void) {
    int winner;
    return wf_race(&winner, wf_pause());
}

WF_TASK(local_output, {}) {
    WF_TRY(race_into_a_local());
}
WF_END;

static void spawn_with_a_local(void) {
    wf_op op = wf_pause();
    wf_spawn(await_own_handle, &op);
}

WF_TASK(local_argument, {}) {
    if (WF_CHECKED_CALLS == 0) WF_RETURN(WF_UNSUPPORTED);
    spawn_with_a_local();
}
WF_END;

WF_TASK(close_resource, { wf_resource resource; }) {
    wf_close(self->resource);
}
WF_END;

WF_TASK(wrong_worker, { wf_resource resource; }) {
    wf_task_alloc(1, &self->resource);
    WF_TRY(wf_on_worker(1, wf_call(close_resource, self->resource)));
}
WF_END;

WF_TASK(copied_resource, {
    wf_resource resource;
    wf_op call;
}) {
    wf_task_alloc(1, &self->resource);
    self->call = wf_call(forward, wf_pause());
    wf_give(self->call, self->resource);
    WF_TRY(wf_on_every_worker(self->call));
}
WF_END;

WF_TASK(nested_run, {}) {
    WF_RETURN(wf_run(NULL, unmade));
}
WF_END;

WF_TASK(stuck, {}) {
    WF_TRY(wf_sleep(WF_MILLIS(1)));
    WF_TRY(wf_race(NULL, wf_never(), wf_sleep(WF_FOREVER)));
}
WF_END;

WF_TASK(deadlock, {}) {
    WF_TRY(wf_on_every_worker(wf_call(stuck)));
}
WF_END;

WF_TASK(simulated_deadlock, {
    wf_listener listener;
    wf_stream peer;
}) {
    WF_TRY(wf_listener_open(&(wf_address){.family = WF_FAMILY_IPV4}, NULL, &self->listener));
    WF_TRY(wf_accept(self->listener, &self->peer));
}
WF_END;

WF_TASK(failure, {}) {
    WF_RETURN(wf_fail(WF_NOT_FOUND, "open settings.json: not found"));
}
WF_END;

WF_TASK(cancelled, {}) {
    wf_cancel(wf_self());
    WF_TRY(wf_pause());
}
WF_END;

static void say(const char *line) {
    puts(line);
    fflush(stdout);
}

WF_TASK(drain, {}) {
    say("ready");
    WF_TRY(wf_shutdown_requested());
    say("draining");
}
WF_END;

WF_TASK(stubborn, {}) {
    WF_TRY(wf_call(drain));
    WF_TRY(wf_sleep(WF_SECONDS(60)));
}
WF_END;

WF_TASK(settings, {}) {
    const wf_config *config = wf_current_config();
    printf("%d %d %s\n", config->workers, config->blocking_threads, config->io);
}
WF_END;

int main(int count, char **arguments) {
    static const wf_task_type *const scenarios[] = {
        &stale_task,      &unmade_task,          &two_waiters_task,    &twice_in_a_race_task,
        &own_handle_task, &local_output_task,    &local_argument_task, &wrong_worker_task,
        &nested_run_task, &copied_resource_task, &deadlock_task,       &failure_task,
        &cancelled_task,  &drain_task,           &stubborn_task,       &settings_task,
    };
    static const char zeroed_frame[64];

#ifdef __linux__
    if (count == 4 && strcmp(arguments[1], "quota") == 0) {
        return printf("%d\n", wf_cgroup_cores(arguments[2], arguments[3])) < 0;
    }
#endif

    if (count == 2 && strcmp(arguments[1], "simulated_deadlock") == 0)
        return wf_main(&(wf_config){.simulation = &(wf_simulation){0}}, simulated_deadlock);

    for (size_t index = 0; count == 2 && index < WF_COUNT_OF(scenarios); index++) {
        if (strcmp(arguments[1], scenarios[index]->name) == 0) {
            return wf_main_type(&(wf_config){.blocking_threads = 7}, scenarios[index],
                                zeroed_frame);
        }
    }
    return 64;
}
