/* The usable cores on FreeBSD, which are those of the CPU set, and on macOS, which has no sets. */
#include "os/cores.h"

#include <unistd.h>

#ifdef __FreeBSD__
#include <sys/param.h>

#include <sys/cpuset.h>
#endif

int wf_usable_cores(void) {
#ifdef __FreeBSD__
    cpuset_t set;
    if (cpuset_getaffinity(CPU_LEVEL_WHICH, CPU_WHICH_PID, -1, sizeof set, &set) == 0)
        return CPU_COUNT(&set);
#endif

    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}
