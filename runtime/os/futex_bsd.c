/* The futexes of macOS and FreeBSD. */
#include "os/futex.h"

#if defined(__APPLE__)

/* No header declares these, but the C++ library's atomic wait calls them, so they stay. Their
 * documented successors need macOS 14.4. */
int __ulock_wait(uint32_t operation, void *address, uint64_t value, uint32_t microseconds);
int __ulock_wake(uint32_t operation, void *address, uint64_t value);

enum {
    COMPARE_AND_WAIT = 1
};

/* A limit of 0 means none, so the timeout is rounded up. */
void wf_futex_wait(_Atomic uint32_t *word, uint32_t expected, wf_duration timeout) {
    wf_duration microseconds = timeout == WF_FOREVER ? 0 : (timeout - 1) / 1000 + 1;
    __ulock_wait(COMPARE_AND_WAIT, (void *)word, expected,
                 microseconds < UINT32_MAX ? (uint32_t)microseconds : UINT32_MAX);
}

void wf_futex_wake(_Atomic uint32_t *word) {
    __ulock_wake(COMPARE_AND_WAIT, (void *)word, 0);
}

#elif defined(__FreeBSD__)

#include <sys/types.h>
#include <sys/umtx.h>
#include <time.h>

void wf_futex_wait(_Atomic uint32_t *word, uint32_t expected, wf_duration timeout) {
    struct _umtx_time limit = {._timeout = {timeout / WF_SECONDS(1), timeout % WF_SECONDS(1)},
                               ._clockid = CLOCK_MONOTONIC};

    /* The fourth argument is a size in the guise of a pointer. */
    _umtx_op((void *)word, UMTX_OP_WAIT_UINT_PRIVATE, expected, (void *)sizeof limit,
             timeout == WF_FOREVER ? NULL : &limit);
}

void wf_futex_wake(_Atomic uint32_t *word) {
    _umtx_op((void *)word, UMTX_OP_WAKE_PRIVATE, 1, NULL, NULL);
}

#else
#error "Of the BSDs, Weft knows only macOS and FreeBSD."
#endif
