/* The spin lock of a shared resource, when it is contended. */
#include "task/lock.h"

#include <sched.h>

/* A look at the lock takes its cache line from the holder, which costs more than the work that the
 * lock guards. So the loser stays away long enough for the winner to do a run of work at full
 * speed, and a busy resource changes hands in batches. */
enum {
    FIRST_BACKOFF_SPINS = 64,
    BACKOFFS_BEFORE_YIELD = 4
};

bool wf_node_lock(wf_node *node, uint32_t generation) {
    for (int backoffs = 0; !wf_node_try_lock(node, generation); backoffs++) {
        /* Acquire: whoever finds the resource closed sees all that `revoke` did. */
        uint32_t seen = atomic_load_explicit(&node->generation, memory_order_acquire);
        if ((seen & ~WF_GENERATION_LOCK) != generation) return false;

        if (backoffs < BACKOFFS_BEFORE_YIELD) {
            wf_spin(FIRST_BACKOFF_SPINS << backoffs);
        } else {
            sched_yield();
        }
    }
    return true;
}

void wf_panic_wrong_kind(const wf_resource_kind *expected) {
    wf_panic("this handle is not of a %s", expected->name);
}

void *wf_resource_lock(wf_handle handle, const wf_resource_kind *kind) {
    return wf_handle_lock(handle, kind);
}

void wf_resource_unlock(void *state) {
    wf_node *node = wf_node_of(state);
    wf_node_unlock(node, wf_node_generation(node));
}
