/* The usable cores on Windows: the process's affinity, and the CPU cap of its job or container. */
#include "os/cores.h"

#include <windows.h>

static int allowed_cores(int present) {
    /* The mask says nothing of a process that may use several groups of 64. */
    DWORD_PTR own, all;
    if (!GetProcessAffinityMask(GetCurrentProcess(), &own, &all) || own == all) return present;
    return own == 0 ? present : __builtin_popcountll(own);
}

static int capped_cores(int present) {
    enum {
        WHOLE_MACHINE = 10000
    };

    JOBOBJECT_CPU_RATE_CONTROL_INFORMATION cap = {0};
    QueryInformationJobObject(NULL, JobObjectCpuRateControlInformation, &cap, sizeof cap, NULL);
    if (!(cap.ControlFlags & JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP)) return present;
    return ((int)cap.CpuRate * present - 1) / WHOLE_MACHINE + 1;
}

int wf_usable_cores(void) {
    int present = (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    int allowed = allowed_cores(present), capped = capped_cores(present);
    int cores = allowed < capped ? allowed : capped;
    return cores > 0 ? cores : 1;
}
