/* Chooses a back end and opens it. */
#include "io/backends.h"

#include <stdatomic.h>
#include <stdio.h>

#include <weft/log.h>

static wf_status open_backend(const wf_backend *backend, bool threaded, wf_driver **driver) {
    wf_status status = threaded ? wf_io_thread_open(backend, driver) : backend->open(driver);
    if (status == WF_OK) return WF_OK;

    return wf_fail(status, "start the %s back end: %s", backend->name, wf_message(status));
}

static wf_status open_best(bool threaded, wf_driver **driver) {
    /* Every worker of every run would have the same to say. */
    static atomic_flag explained = ATOMIC_FLAG_INIT;

    for (const wf_backend *backend = wf_backends;; backend++) {
        wf_status status = open_backend(backend, threaded, driver);
        if (status == WF_OK || !backend[1].name) return status;

        if (!atomic_flag_test_and_set(&explained))
            wf_log(WF_LOG_INFO, "using %s; could not %s", backend[1].name, wf_message(status));
    }
}

static wf_status fail_unknown(const char *name) {
    char choices[64] = "";

    for (const wf_backend *backend = wf_backends; backend->name; backend++) {
        const char *separator = backend == wf_backends ? "" : backend[1].name ? ", " : " or ";
        size_t used = strlen(choices);
        (void)snprintf(choices + used, sizeof choices - used, "%s%s", separator, backend->name);
    }
    return wf_fail(WF_BAD_SETTING, "WEFT_BACKEND is '%s', but on this system it must be %s", name,
                   choices);
}

wf_status wf_driver_open(const char *name, bool threaded, wf_driver **driver) {
    if (!name) return open_best(threaded, driver);

    for (const wf_backend *backend = wf_backends; backend->name; backend++) {
        if (strcmp(backend->name, name) == 0) return open_backend(backend, threaded, driver);
    }
    return fail_unknown(name);
}
