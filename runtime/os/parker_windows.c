/* The parker, on WaitOnAddress(). */
#include "os/parker.h"

#include "os/time_windows.h"

enum {
    AWAKE,
    WOKEN,
    ASLEEP
};

void wf_parker_sleep(wf_parker *parker, wf_duration timeout) {
    uint32_t expected = AWAKE, asleep = ASLEEP;

    if (timeout > 0 && atomic_compare_exchange_strong(&parker->state, &expected, ASLEEP))
        WaitOnAddress((void *)&parker->state, &asleep, sizeof asleep,
                      wf_timeout_milliseconds(timeout));

    /* An exchange, to acquire from a wake that comes just now. */
    atomic_exchange(&parker->state, AWAKE);
}

void wf_parker_wake(wf_parker *parker) {
    if (atomic_exchange(&parker->state, WOKEN) == ASLEEP)
        WakeByAddressSingle((void *)&parker->state);
}
