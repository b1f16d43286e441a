/* The futex of Windows. */
#include "os/futex.h"

#include "os/time_windows.h"

void wf_futex_wait(_Atomic uint32_t *word, uint32_t expected, wf_duration timeout) {
    WaitOnAddress((void *)word, &expected, sizeof expected, wf_timeout_milliseconds(timeout));
}

void wf_futex_wake(_Atomic uint32_t *word) {
    WakeByAddressSingle((void *)word);
}
