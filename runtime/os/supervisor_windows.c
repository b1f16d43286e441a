/* Windows has no systemd, and a socket stays with the completion port that it was first given to.
 */
#include "os/supervisor.h"

wf_status wf_os_notify(const char *name, const char *state) {
    (void)name;
    (void)state;
    return wf_fail(WF_UNSUPPORTED, "there is no systemd on Windows");
}

static wf_status refuse_hand_over(void) {
    return wf_fail(WF_UNSUPPORTED, "listeners cannot be handed over on Windows");
}

wf_status wf_os_copy_listener(wf_descriptor listener, wf_descriptor *copy) {
    (void)listener;
    (void)copy;
    return refuse_hand_over();
}

wf_status wf_os_start_successor(const char *const *arguments, const wf_descriptor *listeners,
                                size_t count, int64_t *id) {
    (void)arguments;
    (void)listeners;
    (void)count;
    (void)id;
    return refuse_hand_over();
}

bool wf_os_take_handed_listener(const wf_address *address, wf_descriptor *listener) {
    (void)address;
    (void)listener;
    return false;
}

void wf_os_release_predecessor(void) {
}
