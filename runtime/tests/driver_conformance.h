/* The conformance suite, which every back end passes. */
#ifndef WF_TESTS_DRIVER_CONFORMANCE_H
#define WF_TESTS_DRIVER_CONFORMANCE_H

#include "driver_rig.h"

enum {
    MEBIBYTE = 1 << 20
};

/* Runs the suite on the back end and placement in `rig`, and gives the number of failures. */
int run_driver_conformance(void);

/* The parts of it that have files of their own. */
int run_byte_conformance(void);
int run_ending_conformance(void);
int run_datagram_conformance(void);

/* Calls `run` with `backend` in `rig`, in each placement, and adds up the failures. WEFT_BACKEND
 * and WEFT_IO narrow that down. A back end that does not work here is passed over, with its reason,
 * unless it was asked for. */
int run_in_each_placement(const wf_backend *backend, int (*run)(void));

#endif
