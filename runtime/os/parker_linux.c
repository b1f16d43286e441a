/* The parker, on a futex. */
#include "os/parker.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    AWAKE,
    WOKEN,
    ASLEEP
};

void wf_parker_sleep(wf_parker *parker, wf_duration timeout) {
    uint32_t expected = AWAKE;

    if (timeout > 0 && atomic_compare_exchange_strong(&parker->state, &expected, ASLEEP)) {
        struct timespec limit = {timeout / WF_SECONDS(1), timeout % WF_SECONDS(1)};
        syscall(SYS_futex, &parker->state, FUTEX_WAIT_PRIVATE, ASLEEP,
                timeout == WF_FOREVER ? NULL : &limit);
    }

    /* An exchange rather than a store, so as to acquire from a wake that comes just now. */
    atomic_exchange(&parker->state, AWAKE);
}

void wf_parker_wake(wf_parker *parker) {
    if (atomic_exchange(&parker->state, WOKEN) != ASLEEP) return;

    int interrupted_error = errno;
    syscall(SYS_futex, &parker->state, FUTEX_WAKE_PRIVATE, 1);
    errno = interrupted_error;
}
