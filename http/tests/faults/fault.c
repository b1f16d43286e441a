/* The countdown to a fault. */
#include "fault.h"

#include <dlfcn.h>
#include <stdatomic.h>

#include <weft/memory.h>

static _Atomic fault_kind armed;
static const char *_Atomic armed_call;
static _Atomic long calls_left;
static const char *_Atomic struck;
static _Thread_local bool is_thread_spared;
static const char *_Atomic calls_seen[128];

void fault_arm(fault_kind kind, const char *call, size_t nth) {
    armed_call = call;
    struck = NULL;
    calls_left = (long)nth;
    armed = kind;
    if (kind == FAULT_HEAP) wf_fail_allocation(nth);
}

const char *fault_struck(void) {
    if (armed != FAULT_HEAP) return struck;

    size_t left = wf_fail_allocation(0);
    wf_fail_allocation(left);
    if (left == 0) struck = "wf_alloc";
    return struck;
}

void fault_disarm(void) {
    (void)fault_struck();
    armed = FAULT_NONE;
    wf_fail_allocation(0);
}

void fault_spare_thread(bool is_spared) {
    is_thread_spared = is_spared;
}

const char *fault_call_seen(size_t index) {
    return calls_seen[index];
}

static void note_call(const char *name) {
    for (size_t index = 0;; index++) {
        const char *known = NULL;
        if (atomic_compare_exchange_strong(&calls_seen[index], &known, name)) return;
        if (strcmp(known, name) == 0) return;
    }
}

bool fault_is_due(fault_kind kind, const char *name) {
    if (armed != kind || is_thread_spared) return false;
    if (kind == FAULT_SYSTEM_CALL) note_call(name);

    const char *wanted = armed_call;
    if ((wanted && strcmp(wanted, name) != 0) || --calls_left != 0) return false;

    struck = name;
    return true;
}

void *fault_original(void *_Atomic *found, const char *name) {
    if (!*found) *found = dlsym(RTLD_NEXT, name);
    return *found;
}
