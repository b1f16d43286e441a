/* The futex of Linux. */
#include "os/futex.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Even "forever" is given as a limit. The kernel restarts a wait without one after a signal, and
 * ThreadSanitizer runs the program's handler only once the call has returned. */
void wf_futex_wait(_Atomic uint32_t *word, uint32_t expected, wf_duration timeout) {
    struct timespec limit = {timeout / WF_SECONDS(1), timeout % WF_SECONDS(1)};
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, &limit);
}

void wf_futex_wake(_Atomic uint32_t *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
}
