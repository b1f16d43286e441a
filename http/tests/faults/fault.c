/* The countdown to a fault. */
#include "fault.h"

#include <dlfcn.h>

#include <weft/memory.h>

static _Atomic fault_kind armed;
static _Atomic long calls_left;
static const char *_Atomic struck;
static _Thread_local bool is_thread_spared;

void fault_arm(fault_kind kind, size_t nth) {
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

bool fault_is_due(fault_kind kind, const char *name) {
    if (armed != kind || is_thread_spared || --calls_left != 0) return false;

    struck = name;
    return true;
}

void *fault_original(void *_Atomic *found, const char *name) {
    if (!*found) *found = dlsym(RTLD_NEXT, name);
    return *found;
}
