/* What a process is given by its surroundings: variables and entropy. */
#include <weft/process.h>

#include <stdlib.h>

#include "task/worker.h"

const char *wf_environment(const char *name) {
    return getenv(name);
}

wf_status wf_entropy(void *bytes, size_t size) {
    wf_status status = wf_worker_required()->driver->system->entropy(bytes, size);
    return status == WF_OK ? WF_OK : wf_fail(status, "get entropy: %s", wf_message(status));
}
