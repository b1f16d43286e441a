/* The parker, on a futex. */
#include "os/parker.h"

#include <errno.h>

#include "os/futex.h"

enum {
    AWAKE,
    WOKEN,
    ASLEEP
};

void wf_parker_sleep(wf_parker *parker, wf_duration timeout) {
    uint32_t expected = AWAKE;

    if (timeout > 0 && atomic_compare_exchange_strong(&parker->state, &expected, ASLEEP))
        wf_futex_wait(&parker->state, ASLEEP, timeout);

    /* An exchange rather than a store, so as to acquire from a wake that comes just now. */
    atomic_exchange(&parker->state, AWAKE);
}

void wf_parker_wake(wf_parker *parker) {
    if (atomic_exchange(&parker->state, WOKEN) != ASLEEP) return;

    int interrupted_error = errno;
    wf_futex_wake(&parker->state);
    errno = interrupted_error;
}
