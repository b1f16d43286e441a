/* Runs the conformance suite on each back end of this platform, and on the simulated one. */
#include "driver_conformance.h"

#include "io/simulated/driver.h"

static wf_host *first_host(void) {
    return NULL;
}

static bool awaits_no_thread(void) {
    return false;
}

static void allow_sleep(void) {
}

static wf_status open_simulated(wf_driver **driver) {
    static const wf_simulated_program program = {first_host, awaits_no_thread, allow_sleep};
    return wf_simulated_open(&(wf_simulation){.seed = 1}, &program, driver);
}

int main(void) {
    rig.backend = (wf_backend){"simulated", open_simulated};
    int failures = run_driver_conformance();

    for (const wf_backend *backend = wf_backends; backend->name; backend++)
        failures += run_in_each_placement(backend, run_driver_conformance);
    return failures != 0;
}
