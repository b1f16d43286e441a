/* The simulated back end. */
#ifndef WF_IO_SIMULATED_DRIVER_H
#define WF_IO_SIMULATED_DRIVER_H

#include "io/driver.h"
#include "io/simulated/world.h"

/* What a simulation needs to know about the program that it runs. */
typedef struct wf_simulated_program {
    /* The host that a new socket belongs to; NULL for the first. */
    wf_host *(*current_host)(void);

    /* Whether work on a real thread is awaited, which must take no virtual time. */
    bool (*awaits_thread)(void);

    /* Called before a wait that nothing in the simulation will end. */
    void (*is_stuck)(void);
} wf_simulated_program;

/* Opens a world, and a driver for it. Both belong to the calling thread, as do the functions of the
 * driver's `system`, so it cannot stand behind an IO thread. */
wf_status wf_simulated_open(const wf_simulation *settings, const wf_simulated_program *program,
                            wf_driver **driver);

/* The same for the calling worker, whose tasks are the program. */
wf_status wf_simulated_open_for_worker(const wf_simulation *settings, wf_driver **driver);

#endif
