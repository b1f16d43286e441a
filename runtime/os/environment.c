/* What a process is given by its surroundings: variables and entropy. */
#include <weft/process.h>

#include "os/spawn.h"
#include "task/worker.h"

const char *wf_environment(const char *name) {
    size_t size = strlen(name);

    for (char **variable = wf_os_environment(); variable && *variable; variable++) {
        if (strcspn(*variable, "=") == size && wf_os_same_variable(*variable, name, size))
            return (*variable)[size] ? *variable + size + 1 : NULL;
    }
    return NULL;
}

wf_status wf_entropy(void *bytes, size_t size) {
    wf_status status = wf_worker_required()->driver->system->entropy(bytes, size);
    return status == WF_OK ? WF_OK : wf_fail(status, "get entropy: %s", wf_message(status));
}
